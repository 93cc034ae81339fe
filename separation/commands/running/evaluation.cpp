#include "separation/commands/running/evaluation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace mws {

namespace {

constexpr std::uint64_t evaluation_state_version = 1;
constexpr double longest_slice_seconds = 0.1;
/// A slice that lasts so long is polled as it goes.
constexpr std::chrono::milliseconds overdue{250};
/// Bounds the memory that a slice of a batch takes.
constexpr std::uint64_t most_slice_vectors = 8192;

void write_result(const Result& result, ByteWriter& out) {
    out.real(result.search_likelihood);
    for (const ResultList& list : lists_of(result)) {
        out.reals(result.*list.values);
    }
    out.integer(result.points.size());
    for (const std::uint64_t points : result.points) {
        out.integer(points);
    }
    out.text(result.warning);
}

Result read_result(ByteReader& in, const ResultLists& lists) {
    Result result{.search_likelihood = in.real()};
    for (const ResultList& list : lists) {
        result.*list.values = in.reals();
    }
    for (std::uint64_t left = in.integer(); left > 0; --left) {
        result.points.push_back(in.integer());
    }
    result.warning = in.text();
    return result;
}

void write_grid(const GridProgress& grid, ByteWriter& out) {
    out.integer(grid.strips);
    out.integer(grid.sums.size());
    for (const CompensatedSum& sum : grid.sums) {
        out.real(sum.sum);
        out.real(sum.lost);
    }
}

GridProgress read_grid(ByteReader& in) {
    GridProgress grid{.strips = in.integer()};
    for (std::uint64_t left = in.integer(); left > 0; --left) {
        grid.sums.push_back({.sum = in.real(), .lost = in.real()});
    }
    return grid;
}

}  // namespace

Evaluation::Evaluation(Invocation& invocation, Job& job, VectorSource& vectors, ResultRows* rows,
                       const Detail& detail)
    : invocation_(invocation),
      job_(job),
      vectors_(vectors),
      rows_(rows),
      detail_(detail),
      sizer_(new_sizer()),
      checkpoints_(invocation, saved_work()),
      pulse_(supervised([this] {
          if (std::chrono::steady_clock::now() > next_poll_) {
              poll();
          }
      })) {}

bool Evaluation::sums_full_grid() const {
    return job_.grid() != nullptr && job_.likelihood().settings().quadrature == Quadrature::full;
}

SliceSizer Evaluation::new_sizer() const {
    const double seconds =
        std::min(longest_slice_seconds,
                 invocation_.checkpoint_options().interval.value_or(longest_slice_seconds));
    if (sums_full_grid()) {
        const std::uint64_t threads = job_.likelihood().cpu().pool().size();
        return {seconds, {.least = threads, .granule = threads}};
    }
    const std::uint64_t batch = job_.likelihood().batch_size();
    return {seconds, {.granule = batch, .most = std::max(batch, most_slice_vectors)}};
}

const Scores& Evaluation::run() {
    next_poll_ = std::chrono::steady_clock::now() + overdue;
    if (checkpoints_.resume()) {
        poll();
    }
    while (!vectors_.peek(1).empty()) {
        try {
            run_slice();
        } catch (const kernels::BackendError& error) {
            job_.fall_back_to_cpu(error);
            sizer_ = new_sizer();
        }
        if (!vectors_.peek(1).empty()) {
            poll();
        }
    }
    invocation_.client().report_progress(1, "");
    return scores_;
}

void Evaluation::run_slice() {
    // A slice changes nothing until it is whole, so the work is fit to save in the middle of one.
    if (sums_full_grid()) {
        sum_grid_slice(job_.grid()->watched(pulse_));
        return;
    }
    sizer_.run([&](std::uint64_t count) {
        const std::span<const Vector> slice = vectors_.peek(count);
        record(slice, score(slice));
        return slice.size();
    });
}

std::vector<Result> Evaluation::score(std::span<const Vector> vectors) const {
    return job_.likelihood().interruptible(pulse_)->evaluate_many(vectors, detail_);
}

std::uint64_t Evaluation::grid_strips() const {
    return job_.grid() != nullptr ? job_.grid()->grid_strips() : 0;
}

void Evaluation::sum_grid_slice(const Evaluator& evaluator) {
    const std::span<const Vector> next = vectors_.peek(1);
    if (values_fault(with_vector(evaluator.model(), next[0]))) {
        record(next, score(next));
    } else if (grid_.strips < evaluator.grid_strips()) {
        sizer_.run([&](std::uint64_t strips) {
            const std::uint64_t before = grid_.strips;
            evaluator.advance_grid(next[0], grid_, strips);
            return grid_.strips - before;
        });
    } else {
        const Result result = evaluator.finish_grid(next[0], grid_, detail_);
        record(next, {&result, 1});
        grid_ = {};
    }
}

void Evaluation::record(std::span<const Vector> vectors, std::span<const Result> results) {
    if (rows_ != nullptr) {
        rows_->append(results);
    }
    for (const Result& result : results) {
        scores_.failed += result.failed() ? 1 : 0;
        if (!vectors_.from_file() || scores_.tagged.size() < tagged_batch_vectors) {
            scores_.tagged.push_back(result);
        }
    }
    scores_.count += results.size();
    scores_.last_vector = vectors.back();
    scores_.last = results.back();
    vectors_.drop(vectors.size());
}

void Evaluation::poll() {
    next_poll_ = std::chrono::steady_clock::now() + overdue;
    const auto total = vectors_.total();
    const double done = scores_.count + (grid_.strips > 0 ? job_.grid()->grid_fraction(grid_) : 0);
    checkpoints_.poll(total ? done / *total : 0,
                      total == 1U ? "" : fmt::format("vector {}", scores_.count + 1));
}

SavedWork Evaluation::saved_work() {
    if (!vectors_.total() || (rows_ != nullptr && !rows_->resumable())) {
        return {};
    }
    return {.kind = "evaluate",
            .version = evaluation_state_version,
            .describe_inputs = [this](ByteWriter& out) { describe_inputs(out); },
            .save = [this](ByteWriter& out) { save(out); },
            .restore = [this](ByteReader& in, std::uint64_t /*version*/) { restore(in); },
            .saved =
                [this] {
                    if (rows_ != nullptr) {
                        rows_->keep();
                    }
                },
            .allowed = [this] { return job_.may_checkpoint(); }};
}

void Evaluation::describe_inputs(ByteWriter& out) const {
    job_.describe(out);
    // Progress is counted in strips, so a release that cuts them otherwise must start again.
    out.integer(grid_strips());
    out.integer(*vectors_.total());
    out.integer(vectors_.file_checksum());
    out.integer(rows_ != nullptr ? 1 : 0);
    // Only then, so that an exact run's checkpoint is what every release writes.
    if (!detail_.component_likelihoods) {
        out.real(detail_.tolerance);
    }
}

void Evaluation::save(ByteWriter& out) const {
    out.integer(scores_.count);
    out.integer(scores_.failed);
    out.integer(scores_.tagged.size());
    for (const Result& result : scores_.tagged) {
        write_result(result, out);
    }
    write_grid(grid_, out);
    const ResultRows::Position position = rows_ != nullptr ? rows_->sync() : ResultRows::Position{};
    out.integer(position.bytes);
    out.integer(position.checksum);
}

void Evaluation::restore(ByteReader& in) {
    Scores scores{.count = in.integer(), .failed = in.integer()};
    for (std::uint64_t left = in.integer(); left > 0; --left) {
        scores.tagged.push_back(read_result(in, job_.result_lists()));
    }
    GridProgress grid = read_grid(in);
    const ResultRows::Position position{in.integer(), static_cast<std::uint32_t>(in.integer())};

    const auto sums_of = [](const Model& model) {
        return model.areas.size() * (model.streams.size() + 1);
    };
    if (scores.count >= *vectors_.total() || grid.strips > grid_strips() ||
        (grid.strips > 0 && grid.sums.size() != sums_of(job_.grid()->model()))) {
        throw FormatError("its state does not fit the workunit");
    }
    if (rows_ != nullptr) {
        rows_->resume(position);
    }
    vectors_.drop(scores.count);
    scores_ = std::move(scores);
    grid_ = std::move(grid);
}

}  // namespace mws

// Scores a bundle or a batch in slices, between which it can be saved, suspended and stopped.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "separation/commands/jobs/job.hpp"
#include "separation/commands/reports/result_rows.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/running/slices.hpp"
#include "separation/commands/running/vector_source.hpp"

namespace mws {

/// How many of a batch's vectors get tags, so that a validator of tags can still check hosts.
inline constexpr std::size_t tagged_batch_vectors = 10;

/// What is kept of the vectors scored so far.
struct Scores {
    std::uint64_t count = 0;
    std::uint64_t failed = 0;
    /// All of a bundle's results, or the first of a batch's.
    std::vector<Result> tagged;
    /// For -t and -o. Not saved, since no checkpoint is taken after the last vector.
    Vector last_vector;
    Result last;
};

class Evaluation {
public:
    /// `rows` may be null.
    Evaluation(Invocation& invocation, Job& job, VectorSource& vectors, ResultRows* rows,
               const Detail& detail = {});
    Evaluation(const Evaluation&) = delete;
    Evaluation& operator=(const Evaluation&) = delete;

    /// Goes on from the checkpoint, if there is one. Throws Stopped if it is cut short.
    const Scores& run();
    /// Call when every output is written.
    void complete() { checkpoints_.complete(); }

private:
    [[nodiscard]] SliceSizer new_sizer() const;
    [[nodiscard]] bool sums_full_grid() const;
    void run_slice();
    [[nodiscard]] std::vector<Result> score(std::span<const Vector> vectors) const;
    /// 0 for a survey, which has no grid.
    [[nodiscard]] std::uint64_t grid_strips() const;
    void sum_grid_slice(const Evaluator& evaluator);
    void record(std::span<const Vector> vectors, std::span<const Result> results);
    void poll();

    SavedWork saved_work();
    void describe_inputs(ByteWriter& out) const;
    void save(ByteWriter& out) const;
    void restore(ByteReader& in);

    Invocation& invocation_;
    Job& job_;
    VectorSource& vectors_;
    ResultRows* rows_;
    Detail detail_;
    Scores scores_;
    /// Of the next vector.
    GridProgress grid_;
    SliceSizer sizer_;
    Checkpoints checkpoints_;
    std::chrono::steady_clock::time_point next_poll_;
    Pulse pulse_;
};

}  // namespace mws

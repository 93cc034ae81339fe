#include "cl/routine_pass.hpp"

#include <algorithm>
#include <chrono>
#include <unordered_map>

#include "cl/schedule.hpp"
#include "kernels/backend.hpp"

namespace mws::cl {
namespace {

constexpr std::size_t row_size = kernels::LineValues::size;
constexpr std::size_t units_in_a_group = group_size / row_size;
constexpr std::size_t most_slices = 12;
/// In seconds. Sleeping through a shorter wait would cost more than it saves.
constexpr double brief_wait = 2e-3;

}  // namespace

struct RoutinePass::Built {
    FormulaList formulas;
    Program program;
};

/// A workload's copy on the device.
struct RoutinePass::Resident {
    std::shared_ptr<const Built> program;
    /// Without its records and constants.
    Schedule schedule;
    Buffer records;
    Buffer constants;
};

class RoutinePass::Lane {
public:
    Lane(const DeviceContext& context, std::size_t busy_units)
        : context_(context), queue_(context.new_queue()), busy_units_(busy_units) {}

    Buffer upload(std::span<const std::span<const std::byte>> pieces) {
        // One copy of the whole is quicker than one of each piece.
        staged_.clear();
        for (const std::span<const std::byte> piece : pieces) {
            staged_.insert(staged_.end(), piece.begin(), piece.end());
        }
        Buffer buffer = context_.allocate(staged_.size());
        write_buffer(queue_, buffer.get(), staged_, CL_TRUE);
        return buffer;
    }

    void run(const Resident& resident, std::size_t totals,
             std::span<const kernels::Arguments> batch, std::vector<kernels::Outcome>& outcomes) {
        const Schedule& schedule = resident.schedule;
        if (program_ != resident.program) {
            const Program& program = resident.program->program;
            kernels_ = {kernel_of(program, "run_formulas"), kernel_of(program, "run_linear"),
                        kernel_of(program, "add_totals")};
            program_ = resident.program;
        }
        const std::size_t argument_size = pack(batch);
        write_buffer(queue_, arguments_.reserve(context_, numbers_.size() * sizeof(float)),
                     std::as_bytes(std::span(numbers_)), CL_FALSE);
        const std::array sizes{static_cast<cl_uint>(batch.size()),
                               static_cast<cl_uint>(argument_size),
                               static_cast<cl_uint>(schedule.scratch_size),
                               static_cast<cl_uint>(schedule.result_size)};
        const std::size_t bytes = batch.size() * sizeof(float);
        scratch_.reserve(context_, bytes * schedule.scratch_size);
        results_.reserve(context_, bytes * schedule.result_size);
        for (const Kernel& kernel : kernels_) {
            set_arguments(kernel, cl_uint{}, cl_uint{}, cl_uint{}, cl_uint{},
                          resident.records.get(), resident.constants.get(), arguments_.get(),
                          scratch_.get(), results_.get(), sizes);
        }
        found_.resize(batch.size() * schedule.result_size);
        launch_all(schedule, batch.size());
        for (std::span own(found_); !own.empty(); own = own.subspan(schedule.result_size)) {
            kernels::Outcome& outcome = outcomes.emplace_back();
            for (std::size_t total = 0; total < totals; ++total) {
                outcome.totals.push_back(double{own[2 * total]} + own[2 * total + 1]);
            }
            outcome.rows.reserve((schedule.result_size - schedule.first_output) / row_size);
            for (std::size_t at = schedule.first_output; at < schedule.result_size;
                 at += row_size) {
                outcome.rows.push_back(
                    kernels::on_each_line([&](auto line) { return own[at + line]; }));
            }
        }
    }

    /// After a failure, the device may still be reading this lane's memory.
    ~Lane() { api().clFinish(queue_.get()); }
    Lane(const Lane&) = delete;
    Lane& operator=(const Lane&) = delete;

    Usage usage;

private:
    /// Returns the length of one vector's part.
    std::size_t pack(std::span<const kernels::Arguments> batch) {
        const std::size_t size =
            (batch[0].rows.size() + kernels::blocks_for(batch[0].uniforms.size())) * row_size;
        numbers_.resize(batch.size() * size);
        for (std::size_t at = 0; const kernels::Arguments& arguments : batch) {
            float* next = numbers_.data() + size * at++;
            for (const kernels::LineValues& row : arguments.rows) {
                next = std::ranges::copy(row.at, next).out;
            }
            std::ranges::copy(arguments.uniforms, next);
        }
        return size;
    }

    [[nodiscard]] std::size_t slices_of(const Schedule::Launch& launch, std::size_t vectors) const {
        return launch.kernel == Schedule::linear
                   ? std::clamp<std::size_t>(busy_units_ / (launch.count * vectors), 1, most_slices)
                   : 1;
    }
    [[nodiscard]] std::size_t groups_of(const Schedule::Launch& launch, std::size_t vectors) const {
        return (launch.count * vectors * slices_of(launch, vectors) + units_in_a_group - 1) /
               units_in_a_group;
    }

    /// In bursts that keep to the pacing. The last also reads the results.
    void launch_all(const Schedule& schedule, std::size_t vectors) {
        std::size_t left = 0;
        for (const Schedule::Launch& launch : schedule.launches) {
            left += groups_of(launch, vectors);
        }
        const double group_work =
            (schedule.work + 1) * static_cast<double>(vectors) / static_cast<double>(left);
        auto launch = schedule.launches.begin();
        for (std::size_t done = 0; left > 0;) {
            const std::size_t burst = pacer_.next_launch(context_.pacing(), left, group_work);
            const double work = static_cast<double>(burst) * group_work;
            const auto start = std::chrono::steady_clock::now();
            left -= burst;
            for (std::size_t rest = burst; rest > 0;) {
                const std::size_t groups = std::min(rest, groups_of(*launch, vectors) - done);
                const Kernel& kernel = kernels_[launch->kernel];
                set_arguments(kernel, static_cast<cl_uint>(done), launch->first, launch->count,
                              static_cast<cl_uint>(slices_of(*launch, vectors)));
                const std::size_t items = groups * group_size;
                check(api().clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 1, nullptr, &items,
                                                   &group_size, 0, nullptr, nullptr),
                      "launching a kernel");
                rest -= groups;
                done += groups;
                if (done == groups_of(*launch, vectors)) {
                    done = 0;
                    ++launch;
                }
            }
            await(pacer_.expected_seconds(work), left == 0);
            const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
            pacer_.record(work, taken.count());
            usage.add({1, taken.count(), taken.count()});
        }
    }

    void await(double expected_seconds, bool with_results) {
        if (expected_seconds > brief_wait || !with_results) {
            await_queue(queue_, expected_seconds > brief_wait
                                    ? plan_wait(context_.pacing(), expected_seconds)
                                    : Wait{});
        }
        if (with_results) {
            read_buffer(queue_, results_.get(), std::as_writable_bytes(std::span(found_)));
        }
    }

    const DeviceContext& context_;
    Queue queue_;
    std::size_t busy_units_;
    std::shared_ptr<const Built> program_;
    std::array<Kernel, Schedule::kernel_count> kernels_;
    Pacer pacer_;
    Scratch arguments_;
    Scratch scratch_;
    Scratch results_;
    std::vector<std::byte> staged_;
    std::vector<float> numbers_;
    std::vector<float> found_;
};

RoutinePass::RoutinePass(const DeviceContext& context, const Device& device, Build build)
    : context_(context),
      build_(std::move(build)),
      busy_units_(std::size_t{64} * device.compute_units),
      most_scratch_(std::min<std::uint64_t>(device.memory / 16, 1U << 30U)) {}

RoutinePass::~RoutinePass() = default;

std::shared_ptr<const RoutinePass::Built> RoutinePass::program_with(
    const std::vector<FormulaText>& formulas) {
    const std::lock_guard lock(program_mutex_);
    if (program_ && std::ranges::all_of(formulas, [&](const FormulaText& text) {
            return program_->formulas.contains(text);
        })) {
        return program_;
    }
    FormulaList all = program_ ? program_->formulas : FormulaList{};
    for (const FormulaText& text : formulas) {
        all.try_emplace(text);
    }
    for (std::uint32_t next = 0; auto& [text, number] : all) {
        number = next++;
    }
    Program program = build_(routine_source(all));
    return program_ = std::make_shared<const Built>(Built{std::move(all), std::move(program)});
}

std::shared_ptr<const RoutinePass::Resident> RoutinePass::resident(
    const kernels::Workload& workload, std::size_t input_rows, Lane& lane) {
    const std::lock_guard lock(workload.mutex);
    if (workload.resident_on != identity_) {
        std::vector<FormulaText> texts;
        std::unordered_map<const kernels::Formula*, std::uint32_t> numbers;
        for (const kernels::Routine& routine : workload.routines) {
            for (const kernels::Step& step : routine.steps()) {
                if (step.formula != nullptr &&
                    numbers.try_emplace(step.formula, texts.size()).second) {
                    texts.emplace_back(*step.formula);
                }
            }
        }
        const std::shared_ptr<const Built> program = program_with(texts);
        for (auto& [formula, number] : numbers) {
            number = program->formulas.at(texts[number]);
        }
        Schedule schedule(
            workload, [&](const kernels::Formula& formula) { return numbers.at(&formula); },
            input_rows);
        const std::vector<std::uint32_t> own = std::move(schedule.records);
        Buffer records = lane.upload(std::array{std::as_bytes(std::span(own))});
        Buffer constants = lane.upload(std::exchange(schedule.constants, {}));
        workload.resident = std::make_shared<const Resident>(
            Resident{program, std::move(schedule), std::move(records), std::move(constants)});
        workload.resident_on = identity_;
    }
    return std::static_pointer_cast<const Resident>(workload.resident);
}

std::vector<kernels::Outcome> RoutinePass::run(const kernels::Workload& workload,
                                               std::span<const kernels::Arguments> batch) {
    return batcher_.run(&workload, batch, [&](auto all) { return run_in_lane(workload, all); });
}

std::vector<kernels::Outcome> RoutinePass::run_in_lane(const kernels::Workload& workload,
                                                       std::span<const kernels::Arguments> batch) {
    std::unique_ptr<Lane> lane;
    if (const std::lock_guard lock(lane_mutex_); !idle_.empty()) {
        lane = std::move(idle_.back());
        idle_.pop_back();
    }
    if (!lane) {
        lane = std::make_unique<Lane>(context_, busy_units_);
    }
    std::vector<kernels::Outcome> outcomes;
    while (!batch.empty()) {
        const std::shared_ptr<const Resident> own = resident(workload, batch[0].rows.size(), *lane);
        const std::size_t count =
            std::clamp<std::size_t>(most_scratch_ / sizeof(float) /
                                        (own->schedule.scratch_size + own->schedule.result_size),
                                    1, batch.size());
        lane->run(*own, workload.totals, batch.first(count), outcomes);
        batch = batch.subspan(count);
    }
    const std::lock_guard lock(lane_mutex_);
    idle_.push_back(std::move(lane));
    return outcomes;
}

Usage RoutinePass::usage() const {
    const std::lock_guard lock(lane_mutex_);
    Usage all;
    for (const std::unique_ptr<Lane>& lane : idle_) {
        all.add(lane->usage);
    }
    return all;
}

}  // namespace mws::cl

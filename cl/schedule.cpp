#include "cl/schedule.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <unordered_map>

#include "kernels/backend.hpp"

namespace mws::cl {
namespace {

using uint = std::uint32_t;
#include "kernels/opencl/routine_records.h"

static_assert(LINES == kernels::LineValues::size);

/// Formulas have the even phases and linear steps the odd ones. Each phase goes on while it has a
/// step to take, so that the two kernels seldom alternate.
struct Turn {
    uint phase = 0;
    uint depth = 0;

    auto operator<=>(const Turn&) const = default;
};

class Scheduler {
public:
    Scheduler(Schedule& schedule, std::size_t totals, std::size_t input_rows,
              const std::function<uint(const kernels::Formula&)>& number_of)
        : made_(schedule),
          number_of_(number_of),
          first_uniform_(input_rows * LINES),
          parts_(totals) {
        made_.result_size = made_.first_output = kernels::blocks_for(2 * totals) * LINES;
    }

    void add(const kernels::Routine& routine) {
        place_arrays(routine);
        // By array, the first turn of its writer's phase at which it is whole.
        std::vector<Turn> ready(routine.arrays().size());
        for (const kernels::Step& step : routine.steps()) {
            Turn turn;
            routine.for_each_array(step, [&](uint array, bool written) {
                turn = written ? turn : std::max(turn, ready[array]);
            });
            turn = turn.phase % 2 == (step.is_linear() ? 1 : 0) ? turn : Turn{turn.phase + 1};
            routine.for_each_array(step, [&](uint array, bool written) {
                ready[array] =
                    written ? std::max(ready[array], {turn.phase, turn.depth + 1}) : ready[array];
            });
            if (step.is_linear()) {
                turns_[turn].linear.push_back(linear_record(routine, step));
            } else {
                turns_[turn].formulas.push_back(formula_record(routine, step));
            }
        }
        made_.result_size += routine.output_rows() * LINES;
        made_.work += routine.work();
    }

    void finish() {
        for (TotalRecord& total : parts_) {
            total.first = made_.scratch_size;
            made_.scratch_size += total.count;
        }
        made_.scratch_size = kernels::blocks_for(made_.scratch_size) * LINES;
        for (auto& [turn, steps] : turns_) {
            for (FormulaRecord& step : steps.formulas) {
                if (step.parts != NO_ADDRESS) {
                    const TotalRecord total = parts_[step.parts];
                    step.parts = total.first + std::exchange(step.part_stride, total.count);
                }
            }
            // The longest go first, so that all end together.
            std::ranges::stable_sort(steps.formulas, std::greater{}, &FormulaRecord::rows);
            add_launch(Schedule::formulas, steps.formulas);
            add_launch(Schedule::linear, steps.linear);
        }
        add_launch(Schedule::totals, parts_);
        if (std::max({made_.constant_size, made_.scratch_size, made_.result_size}) >> SPACE_SHIFT !=
            0) {
            throw kernels::BackendError("the survey's plan is too large for a device");
        }
    }

private:
    struct Steps {
        std::vector<FormulaRecord> formulas;
        std::vector<LinearRecord> linear;
    };

    template <class Record>
    uint append(std::span<const Record> list) {
        const std::size_t first = made_.records.size();
        made_.records.resize(first + list.size_bytes() / sizeof(uint));
        std::memcpy(&made_.records[first], list.data(), list.size_bytes());
        return first;
    }

    template <class Record>
    void add_launch(Schedule::Kernel kernel, const std::vector<Record>& list) {
        if (!list.empty()) {
            made_.launches.push_back(
                {kernel, append(std::span(list)), static_cast<uint>(list.size())});
        }
    }

    std::size_t add_constants(std::span<const std::byte> bytes) {
        made_.constants.push_back(bytes);
        return std::exchange(made_.constant_size,
                             made_.constant_size + bytes.size() / sizeof(float));
    }

    void place_arrays(const kernels::Routine& routine) {
        const std::size_t own = add_constants(routine.own_rows());
        addresses_.clear();
        const auto add = [&](RoutineSpace space, std::size_t offset) {
            addresses_.push_back(static_cast<uint>(space) << SPACE_SHIFT | offset);
        };
        for (const auto& [space, rows, first, data] : routine.arrays()) {
            const std::size_t size = std::size_t{rows} * LINES;
            if (space == kernels::Array::borrowed) {
                const auto [found, fresh] = borrowed_.try_emplace(data);
                if (fresh) {
                    found->second =
                        add_constants({static_cast<const std::byte*>(data), size * sizeof(float)});
                }
                add(IN_CONSTANTS, found->second);
            } else if (space == kernels::Array::scratch) {
                add(IN_SCRATCH, std::exchange(made_.scratch_size, made_.scratch_size + size));
            } else if (space == kernels::Array::own) {
                add(IN_CONSTANTS, own + std::size_t{first} * LINES);
            } else if (space == kernels::Array::input) {
                add(IN_ARGUMENTS, std::size_t{first} * LINES);
            } else {
                add(IN_RESULTS, made_.result_size + std::size_t{first} * LINES);
            }
        }
    }

    [[nodiscard]] OperandRecord record_of(const kernels::RowSpan& rows) const {
        return {rows ? addresses_[rows.array] + rows.offset : NO_ADDRESS, rows.stride};
    }

    /// Until `finish`, its `parts` is its first total, and its `part_stride` its place among those
    /// that add to that.
    FormulaRecord formula_record(const kernels::Routine& routine, const kernels::Step& step) {
        const auto& [uniforms, heights, knots, tally, by_line] = step.binding;
        FormulaRecord made{.formula = number_of_(*step.formula),
                           .rows = step.rows,
                           .first_operand = static_cast<uint>(made_.records.size()),
                           .uniforms = first_uniform_ + uniforms,
                           .heights = first_uniform_ + heights,
                           .knots = knots,
                           .parts = NO_ADDRESS,
                           .by_line = record_of(by_line).address};
        for (const auto& operand : routine.operands().subspan(step.first, step.end - step.first)) {
            const auto [address, stride] = record_of(operand);
            made_.records.insert(made_.records.end(), {address, stride});
        }
        if (tally != kernels::nowhere) {
            made.parts = tally;
            made.part_stride = parts_[tally].count;
            for (TotalRecord& total : std::span(parts_).subspan(
                     tally, step.formula->splines * knots + step.formula->totals)) {
                ++total.count;
            }
        }
        return made;
    }

    LinearRecord linear_record(const kernels::Routine& routine, const kernels::Step& step) {
        using Kind = kernels::Step::Kind;
        const auto first = static_cast<uint>(made_.records.size());
        for (const kernels::Term& term :
             routine.terms().subspan(step.first, step.end - step.first)) {
            const TermRecord own{record_of(term.rows), record_of(term.matrix),
                                 term.first_column,    term.end_column,
                                 term.column_stride,   term.banded ? 1U : 0U};
            append(std::span(&own, 1));
        }
        return {step.kind == Kind::product      ? PRODUCT
                : step.kind == Kind::dots       ? DOTS
                : step.kind == Kind::along_tile ? ALONG_TILE
                                                : ACROSS_TILE,
                step.rows,
                first,
                static_cast<uint>(made_.records.size()),
                step.number,
                record_of(step.out)};
    }

    Schedule& made_;
    const std::function<uint(const kernels::Formula&)>& number_of_;
    uint first_uniform_;
    /// By total.
    std::vector<TotalRecord> parts_;
    std::map<Turn, Steps> turns_;
    std::unordered_map<const void*, std::size_t> borrowed_;
    /// By array of the routine.
    std::vector<uint> addresses_;
};

}  // namespace

Schedule::Schedule(const kernels::Workload& workload,
                   const std::function<std::uint32_t(const kernels::Formula&)>& number_of,
                   std::size_t input_rows) {
    Scheduler scheduler(*this, workload.totals, input_rows, number_of);
    for (const kernels::Routine& routine : workload.routines) {
        scheduler.add(routine);
    }
    scheduler.finish();
}

}  // namespace mws::cl

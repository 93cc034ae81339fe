// Runs routines on the CPU, one step after another.
#include "kernels/cpu_routines.hpp"

#include <algorithm>
#include <array>

#include "kernels/cpu_backend.hpp"
#include "kernels/cpu_kernels.hpp"

namespace mws::kernels {
namespace {

/// A pulse comes after so many steps.
constexpr std::size_t steps_between_pulses = 256;

/// Room for rows that is not cleared.
template <class Row>
std::unique_ptr<Row[]> room_for(std::size_t rows) {
    return std::make_unique_for_overwrite<Row[]>(rows);
}

const StepKernels& steps_in(Precision precision, const CpuPath& path) {
    return *(precision == Precision::floats ? path.kernels->floats : path.kernels->doubles);
}

/// It lacks the operands and the places of the totals. `room` has the formula's own rows.
template <class Row>
void place(const Formula& formula, std::size_t rows, const Binding& binding, const Row* uniforms,
           Row* room, PlacedFormula& placed) {
    placed.instructions = formula.instructions.data();
    placed.for_points = formula.for_points;
    placed.end = formula.instructions.size();
    placed.rows = rows;
    placed.bank_count = 0;
    placed.add_bank({room, 0});
    placed.add_bank({room + formula.line_rows, LineValues::size});
    placed.add_bank({const_cast<Row*>(uniforms) + binding.uniforms, 0});
    placed.add_bank({const_cast<void*>(formula.literals.data(precision_of<Row>)), 0});
    placed.heights = uniforms + binding.heights;
    placed.splines = formula.splines;
    placed.knots = binding.knots;
}

/// One vector's arguments and outcome, in one precision.
template <class Row>
struct Frame {
    Frame(const Workload& workload, const Arguments& arguments)
        : uniforms(room_for<Row>(arguments.uniforms.size())),
          inputs(room_for<Row>(arguments.rows.size())) {
        for (const Routine& routine : workload.routines) {
            first_outputs.push_back(first_outputs.back() + routine.output_rows());
        }
        outputs.resize(first_outputs.back());
        for (std::size_t at = 0; const double uniform : arguments.uniforms) {
            std::ranges::fill(uniforms[at++].at, uniform);
        }
        for (std::size_t at = 0; const LineValues& row : arguments.rows) {
            std::ranges::copy(row.at, inputs[at++].at);
        }
    }

    std::unique_ptr<Row[]> uniforms;
    std::unique_ptr<Row[]> inputs;
    std::vector<Row> outputs;
    /// By routine.
    std::vector<std::size_t> first_outputs{0};
};

template <class Row>
class RoutineRunner {
public:
    RoutineRunner(const CpuBackend& cpu, const Routine& routine, const Arguments& arguments,
                  const Frame<Row>& frame, double* totals, Row* outputs)
        : cpu_(cpu),
          kernels_(steps_in(precision_of<Row>, cpu.path())),
          routine_(routine),
          arguments_(arguments),
          uniforms_(frame.uniforms.get()),
          totals_(totals),
          room_(room_for<Row>(routine.formula_rows() + routine.scratch_rows())) {
        spaces_[Array::own] =
            reinterpret_cast<Row*>(const_cast<std::byte*>(routine.own_rows().data()));
        spaces_[Array::scratch] = room_.get() + routine.formula_rows();
        spaces_[Array::input] = frame.inputs.get();
        spaces_[Array::output] = outputs;
    }

    void run() {
        for (left_ = routine_.steps(); !left_.empty(); cpu_.pulse()) {
            kernels_.enclose([](void* self) { static_cast<RoutineRunner*>(self)->take_some(); },
                             this);
        }
    }

private:
    void take_some() {
        const std::size_t count = std::min(left_.size(), steps_between_pulses);
        for (const Step& step : left_.first(count)) {
            if (step.is_linear()) {
                take_linear(step);
            } else if (step.kind == Step::Kind::formula) {
                take_formula(step);
            } else {
                take_call(step);
            }
        }
        left_ = left_.subspan(count);
    }

    [[nodiscard]] PlacedRows placed(const RowSpan& rows) const {
        if (!rows) {
            return {};
        }
        const Array& array = routine_.arrays()[rows.array];
        Row* const first = array.space == Array::borrowed
                               ? static_cast<Row*>(const_cast<void*>(array.data))
                               : spaces_[array.space] + array.first;
        return {reinterpret_cast<NumberIn<Row>*>(first) + rows.offset, rows.stride};
    }

    void take_formula(const Step& step) {
        place(*step.formula, step.rows, step.binding, uniforms_, room_.get(), formula_);
        for (std::size_t at = step.first; at < step.end; ++at) {
            formula_.add_bank(placed(routine_.operands()[at]));
        }
        formula_.totals = step.binding.tally != nowhere ? totals_ + step.binding.tally : nullptr;
        formula_.by_line = placed(step.binding.by_line).first;
        kernels_.run_formula(formula_);
    }

    void take_linear(const Step& step) {
        terms_.clear();
        for (const Term& term : routine_.terms().subspan(step.first, step.end - step.first)) {
            terms_.push_back({placed(term.rows), placed(term.matrix), term.first_column,
                              term.end_column, term.column_stride, term.banded});
        }
        kernels_.run_linear(
            {step.kind, placed(step.out), step.rows, terms_.data(), terms_.size(), step.number});
    }

    void take_call(const Step& step) const {
        std::vector<HostRows> operands;
        for (const RowSpan& rows : routine_.operands().subspan(step.first, step.end - step.first)) {
            operands.push_back(
                {static_cast<LineValues*>(placed(rows).first), rows.stride / LineValues::size});
        }
        cpu_.pulse();
        arguments_.calls(step.number, step.rows, operands);
    }

    const CpuBackend& cpu_;
    const StepKernels& kernels_;
    const Routine& routine_;
    const Arguments& arguments_;
    const Row* uniforms_;
    double* totals_;
    std::unique_ptr<Row[]> room_;
    std::array<Row*, Array::space_count> spaces_{};
    std::span<const Step> left_;
    PlacedFormula formula_{};
    std::vector<PlacedTerm> terms_;
};

template <class Row>
Outcome run_one(CpuBackend& cpu, const Workload& workload, const Arguments& arguments) {
    Frame<Row> frame(workload, arguments);
    // Each routine has totals of its own, so their sum does not depend on the threads.
    std::vector<double> parts(workload.routines.size() * workload.totals);
    cpu.for_each(workload.routines.size(), [&](std::size_t at) {
        RoutineRunner<Row>(cpu, workload.routines[at], arguments, frame,
                           parts.data() + at * workload.totals,
                           frame.outputs.data() + frame.first_outputs[at])
            .run();
    });
    Outcome made{std::vector<double>(workload.totals)};
    for (const double* part = parts.data(); part != parts.data() + parts.size();) {
        for (double& total : made.totals) {
            total += *part++;
        }
    }
    if constexpr (std::is_same_v<Row, LineValues>) {
        made.rows = std::move(frame.outputs);
    } else {
        made.rows.reserve(frame.outputs.size());
        for (const Row& row : frame.outputs) {
            made.rows.push_back(converted<LineValues>(row));
        }
    }
    return made;
}

}  // namespace

std::vector<Outcome> CpuBackend::run(const Workload& workload, std::span<const Arguments> batch) {
    const bool single =
        !workload.routines.empty() && workload.routines[0].precision() == Precision::floats;
    const auto one = single ? run_one<FloatRow> : run_one<LineValues>;
    std::vector<Outcome> outcomes(batch.size());
    if (batch.size() == 1) {
        outcomes[0] = one(*this, workload, batch[0]);
    } else {
        for_each(batch.size(),
                 [&](std::size_t at) { outcomes[at] = one(*this, workload, batch[at]); });
    }
    return outcomes;
}

template <class Row>
void combine(const CpuPath& path, PlacedRows out, std::size_t rows,
             std::span<const PlacedTerm> terms, Step::Kind kind, std::size_t number) {
    steps_in(precision_of<Row>, path)
        .run_linear({kind, out, rows, terms.data(), terms.size(), number});
}

void OuterSums::finish() {
    const PlacedRows sums = rows_at(sums_.data());
    if (!rows_.empty()) {
        combine(path_, sums, sums_.size(),
                std::array{PlacedTerm{sums}, product_of(factors_.data(), 1, sums_.size(),
                                                        rows_at(rows_.data()), rows_.size())});
    }
    factors_.clear();
    rows_.clear();
}

template <class Row>
void apply(const CpuPath& path, const Formula& formula, std::size_t rows,
           std::initializer_list<PlacedRows> operands,
           std::type_identity_t<std::span<const Row>> uniforms, const Binding& binding) {
    const auto room = room_for<Row>(formula.line_rows + formula.point_rows);
    PlacedFormula placed{};
    place(formula, rows, binding, uniforms.data(), room.get(), placed);
    for (std::size_t at = 0; const auto [first, stride] : operands) {
        const bool points = (formula.point_operands >> at++ & 1U) != 0;
        placed.add_bank({first, points ? stride : 0});
    }
    steps_in(precision_of<Row>, path).run_formula(placed);
}

void enclose(const CpuPath& path, Precision precision, std::function<void()> steps) {
    steps_in(precision, path)
        .enclose([](void* own) { (*static_cast<std::function<void()>*>(own))(); }, &steps);
}

template decltype(apply<FloatRow>) apply<FloatRow>;
template decltype(apply<LineValues>) apply<LineValues>;
template decltype(combine<FloatRow>) combine<FloatRow>;
template decltype(combine<LineValues>) combine<LineValues>;

}  // namespace mws::kernels

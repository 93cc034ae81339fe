#include "cl/formula_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>
#include <stdexcept>

#include "cl/devices.hpp"

namespace mws::cl {
namespace {

using kernels::Operation;
using kernels::Slot;

/// {0}, {1} and {2} are its inputs, and {3} is its result so far.
std::string_view pattern_of(Operation operation) {
    switch (operation) {
        case Operation::copy:
            return "{0}";
        case Operation::add:
            return "{0} + {1}";
        case Operation::subtract:
            return "{0} - {1}";
        case Operation::multiply:
            return "{0} * {1}";
        case Operation::divide:
            return "{0} / {1}";
        case Operation::multiply_add:
            return "{0} * {1} + {2}";
        case Operation::multiply_subtract:
            return "{0} * {1} - {2}";
        case Operation::subtract_product:
            return "{2} - {0} * {1}";
        case Operation::min:
            return "{1} < {0} ? {1} : {0}";
        case Operation::max:
            return "{1} > {0} ? {1} : {0}";
        case Operation::where_less:
            return "{0} < {1} ? {2} : 0.0f";
        case Operation::abs:
            return "fabs({0})";
        case Operation::sqrt:
            return "sqrt({0})";
        case Operation::exp:
            return "exp({0} > 87.0f ? 87.0f : {0})";
        case Operation::log:
            return "log({0})";
        case Operation::sum:
            return "{3} + {0}";
        case Operation::sum_products:
            return "{3} + {0} * {1}";
        case Operation::literal:
        case Operation::value:
        case Operation::load:
        case Operation::blend:
        case Operation::sin:
        case Operation::total:
        case Operation::blend_total:
            break;
    }
    throw std::logic_error("that operation has no expression");
}

/// Every row that an instruction names becomes a variable.
class FormulaPrinter {
public:
    explicit FormulaPrinter(const kernels::Formula& formula) : formula_(formula) {
        for (std::size_t at = 0; const kernels::Instruction& instruction : formula.instructions) {
            const auto [first, end] = formula.for_points;
            stage_ = at < first ? 0 : at < end ? 1 : 2;
            ++at;
            print(instruction);
        }
    }

    [[nodiscard]] std::string definition() const {
        std::string text =
            "(uint rows, global const float* restrict uniforms, global const float* restrict "
            "heights, uint knots, local float* parts";
        for (const std::size_t operand : operands_) {
            text += fmt::format(", global {}float* restrict o{}, uint stride{}",
                                (formula_.written_operands >> operand & 1U) != 0 ? "" : "const ",
                                operand, operand);
        }
        // A device waits for each load in turn, so those of several rows are made together.
        const std::size_t together = formula_.for_points.size() > 12 ? 4 : 8;
        return fmt::format(R"({0}) {{
{1}{2}    for (uint first = 0; first < rows; first += {6}) {{
        float loaded[{7}][{6}];
#pragma unroll
        for (uint at = 0; at < {6}; ++at) {{
            const uint row = min(first + at, rows - 1);
{3}        }}
#pragma unroll
        for (uint at = 0; at < {6}; ++at) {{
            const uint row = first + at;
            if (row >= rows) {{
                break;
            }}
{4}        }}
    }}
{5}}}
)",
                           text, declarations_, stages_[0], loads_, stages_[1], stages_[2],
                           together, std::max<std::size_t>(load_count_, 1));
    }

    [[nodiscard]] std::string call() const {
        std::string text = "(SHARED";
        for (const std::size_t operand : operands_) {
            text += fmt::format(", ROWS_OF({})", operand);
        }
        return fmt::format("{}); splines = {}; totals = {};{}", text, formula_.splines,
                           formula_.totals, shares_);
    }

private:
    [[nodiscard]] bool has_points(Slot slot) const {
        return (formula_.point_operands >> (slot.bank - Slot::first_operand) & 1U) != 0;
    }

    /// For a row of an operand.
    std::string place_of(Slot slot) {
        const std::size_t operand = slot.bank - Slot::first_operand;
        operands_.insert(operand);
        return fmt::format("o{}[{}{} * LINES]", operand,
                           has_points(slot) ? fmt::format("row * stride{} + ", operand) : "",
                           slot.row());
    }

    std::string name_of(Slot slot, bool read) {
        if (slot.bank == Slot::literals) {
            constexpr double most = std::numeric_limits<float>::max();
            return fmt::format("({:#.9g}f)",
                               static_cast<float>(std::clamp(
                                   formula_.literals.rows()[slot.row()].at[0], -most, most)));
        }
        std::string name = fmt::format("v{}_{}", slot.bank, slot.row());
        if (!declared_.insert(name).second) {
            return name;
        }
        declarations_ += fmt::format("    float {};\n", name);
        if (slot.bank == Slot::uniforms) {
            add(0, fmt::format("{} = uniforms[{}]", name, slot.row()));
        } else if (slot.bank >= Slot::first_operand && read && has_points(slot)) {
            loads_ +=
                fmt::format("            loaded[{}][at] = {};\n", load_count_, place_of(slot));
            add(1, fmt::format("{} = loaded[{}][at]", name, load_count_++));
        } else if (slot.bank >= Slot::first_operand && read) {
            add(0, fmt::format("{} = {}", name, place_of(slot)));
        }
        return name;
    }

    void add(std::size_t stage, const std::string& statement) {
        stages_[stage] += fmt::format("{}{};\n", stage == 1 ? "            " : "    ", statement);
    }

    void print(const kernels::Instruction& instruction) {
        const auto& [operation, number, out, in] = instruction;
        std::array<std::string, 3> inputs;
        for (std::size_t at = 0; at < inputs_of(operation); ++at) {
            inputs[at] = name_of(in[at], true);
        }
        if (operation == Operation::blend_total) {
            shares_ = fmt::format(" shares = OPERAND({}) + {} * LINES;",
                                  in[1].bank - Slot::first_operand, in[1].row());
        }
        if (operation == Operation::total || operation == Operation::blend_total) {
            const std::size_t row = number + (operation == Operation::total ? formula_.splines : 0);
            return add(stage_, fmt::format("parts[{} * PADDED] = {} * {}", row, inputs[0],
                                           inputs[1].empty() ? "1" : inputs[1]));
        }
        const std::string name = name_of(out, false);
        add(stage_, name + " = " +
                        (operation == Operation::blend
                             ? fmt::format("blend(&{}, heights + {} * knots, knots)",
                                           place_of(in[1]), number)
                             : fmt::format(fmt::runtime(pattern_of(operation)), inputs[0],
                                           inputs[1], inputs[2], name)));
        if (out.bank >= Slot::first_operand) {
            add(stage_, fmt::format("{} = {}", place_of(out), name));
        }
    }

    const kernels::Formula& formula_;
    std::set<std::size_t> operands_;
    std::set<std::string> declared_;
    std::string declarations_;
    /// The statements for each line, for each point, and for each line again.
    std::array<std::string, 3> stages_;
    std::size_t stage_ = 0;
    std::string loads_;
    std::size_t load_count_ = 0;
    std::string shares_;
};

}  // namespace

FormulaText::FormulaText(const kernels::Formula& formula)
    : totals(formula.splines + formula.totals) {
    const FormulaPrinter printer(formula);
    definition = printer.definition();
    call = printer.call();
}

std::string routine_source(const FormulaList& formulas) {
    std::string source = fmt::format("#define GROUP_SIZE {}\n", group_size);
    source +=
#include "embedded/routine_spaces.inc"
        ;
    source += "#line 1 \"traced formulas\"\n";
    std::string cases;
    std::size_t most_totals = 1;
    for (const auto& [text, number] : formulas) {
        source += fmt::format("void formula{}{}\n", number, text.definition);
        cases += fmt::format("    case {0}: formula{0}{1} break; \\\n", number, text.call);
        most_totals = std::max(most_totals, text.totals);
    }
    source += fmt::format(
        "#define MOST_TOTALS {}\n#define TAKE_FORMULA(number) switch (number) {{ \\\n{}}}\n",
        most_totals, cases);
    return source +
#include "embedded/routine_steps.inc"
        ;
}

}  // namespace mws::cl

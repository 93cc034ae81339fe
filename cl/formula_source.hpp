// Prints traced formulas as OpenCL C.
#pragma once

#include <map>
#include <string>

#include "kernels/formula/formula.hpp"

namespace mws::cl {

/// Equal formulas have equal texts, whatever was traced to give them.
struct FormulaText {
    explicit FormulaText(const kernels::Formula& formula);

    /// Its function after the name, and the arguments and statements that follow a call's name.
    std::string definition;
    std::string call;
    /// The rows of local memory that it writes.
    std::size_t totals;

    auto operator<=>(const FormulaText&) const = default;
};

/// Each with its number in a program.
using FormulaList = std::map<FormulaText, std::uint32_t>;

/// The whole program that runs routines of those formulas.
std::string routine_source(const FormulaList& formulas);

}  // namespace mws::cl

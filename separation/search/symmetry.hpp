// Vectors that differ and yet describe the same model.
#pragma once

#include "common/error.hpp"
#include "separation/model/parameter_table.hpp"

namespace mws {

/// The same model by values within the bounds, where there are such. A value that has to be moved
/// into its bounds gets a warning.
Vector within_bounds(Vector vector, const ParameterTable& table, const Warn& warn);

/// With both angles from 0 to pi wherever they wrap.
Vector with_canonical_axes(Vector vector, const ParameterTable& table);
/// Also takes whole turns off the other free angles, and sorts by place the components that have
/// the same bounds.
Vector canonical(Vector vector, const ParameterTable& table);

}  // namespace mws

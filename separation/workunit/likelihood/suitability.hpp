// Checks that a model suits its stars. These faults do not stop a run, but bias its result.
#pragma once

#include <span>
#include <string>

#include "common/error.hpp"
#include "kernels/stars.hpp"
#include "separation/model/model.hpp"

namespace mws {

/// Warns of cuts that overlap or leave the area, and of values that have no effect.
void warn_of_model(const Model& model, const Warn& warn);

/// Warns of stars outside the area or inside a cut, where the integrals do not count them.
void warn_of_uncovered_stars(const Model& model, const kernels::StarField& stars, const Warn& warn);

/// Warns of a stretch of the area that has no stars, which a fit would try to explain.
void warn_of_empty_sky(const Model& model, std::span<const Star> stars, const Warn& warn);

/// Names a star or an area that lies where --modfit's efficiency is negative; empty if none does.
std::string beyond_the_efficiency(const Model& model, std::span<const Star> stars);

}  // namespace mws

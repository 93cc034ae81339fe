// Whether a model suits its stars. What these find does not stop a run, but biases its result.
#pragma once

#include <span>
#include <string>

#include "common/error.hpp"
#include "kernels/stars.hpp"
#include "separation/model/model.hpp"

namespace mws {

/// Of cuts that overlap or leave the area, and of values that have no effect.
void warn_of_model(const Model& model, const Warn& warn);

/// Of stars outside the area or inside a cut, where the integrals do not count them.
void warn_of_uncovered_stars(const Model& model, const kernels::StarField& stars, const Warn& warn);

/// Of a stretch of the area in which there are no stars, which a fit would try to explain.
void warn_of_empty_sky(const Model& model, std::span<const Star> stars, const Warn& warn);

/// Which star or area lies where --modfit's efficiency is negative; empty if none does.
std::string beyond_the_efficiency(const Model& model, std::span<const Star> stars);

}  // namespace mws

// From a model's parameters to the kernels' densities, and from their moments back to gradients.
#pragma once

#include <vector>

#include "kernels/density.hpp"
#include "separation/model/model.hpp"

namespace mws {

/// A stream with |sigma| at most this has the integral 0.
inline constexpr double vanishing_sigma = 0.0001;

kernels::Densities densities_of(const Model& model);

/// By component: 1 or exp(e0), then each exp(epsilon).
std::vector<double> component_weights(const Model& model);

/// The derivatives of a weighted sum of the background, each in its value's place.
Background background_gradient(const Model& model, const kernels::Moments& moments);

/// The derivatives of a weighted sum of a stream's density, likewise; 0 for epsilon.
Stream stream_gradient(const Stream& stream, int wedge, const kernels::Moments& moments);

}  // namespace mws

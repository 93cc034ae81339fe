// The likelihood along one value of the vector, or over two, with the others held.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "separation/likelihood/survey/evaluator.hpp"

namespace mws {

namespace limits {
inline constexpr std::size_t sweep_points = 4'000'000;
}

struct SweepAxis {
    /// One of parameter_names.
    std::string name;
    double min = 0;
    double max = 0;
    /// The number of points, including both ends. It must be at least 2.
    std::size_t points = 0;
};

struct Sweep {
    /// The values along each axis.
    std::vector<std::vector<double>> values;
    /// The last axis varies fastest. Unusable vectors have failed_likelihood.
    std::vector<double> search_likelihoods;
};

/// `progress` receives the share that is done, and may throw. `tolerance` is as in Detail.
/// Throws InputError unless there are one or two usable axes.
Sweep sweep(const Likelihood& likelihood, std::span<const double> vector,
            std::span<const SweepAxis> axes, const std::function<void(double)>& progress = {},
            double tolerance = exact_tolerance);
/// The same for a survey, with another quadrature than that of its settings.
inline Sweep sweep(const survey::Evaluator& evaluator, std::span<const double> vector,
                   std::span<const SweepAxis> axes, const std::function<void(double)>& progress,
                   Quadrature quadrature) {
    return sweep(*evaluator.computed_with({quadrature, evaluator.settings().cpu}), vector, axes,
                 progress);
}

}  // namespace mws

#include "separation/fit/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/error.hpp"

namespace mws {
namespace {

/// Returns the number of points.
std::size_t check_axes(std::span<const SweepAxis> axes) {
    if (axes.empty() || axes.size() > 2) {
        throw InputError(fmt::format("a sweep scans one or two parameters, not {}", axes.size()));
    }
    if (axes.size() == 2 && axes[0].name == axes[1].name) {
        throw InputError(fmt::format("the sweep has {} twice", axes[0].name));
    }
    std::size_t points = 1;
    for (const SweepAxis& axis : axes) {
        if (axis.points < 2 || axis.min == axis.max || !std::isfinite(axis.max - axis.min)) {
            throw InputError(fmt::format(
                "the sweep of {} has {} points from {} to {}; it needs at least 2, between "
                "different finite ends",
                axis.name, axis.points, axis.min, axis.max));
        }
        if (axis.points > limits::sweep_points / points) {
            throw InputError(
                fmt::format("a sweep may have at most {} points", limits::sweep_points));
        }
        points *= axis.points;
    }
    return points;
}

std::vector<double> axis_values(const SweepAxis& axis) {
    std::vector<double> values;
    values.reserve(axis.points);
    for (std::size_t point = 0; point < axis.points; ++point) {
        values.push_back(std::lerp(
            axis.min, axis.max, static_cast<double>(point) / static_cast<double>(axis.points - 1)));
    }
    return values;
}

}  // namespace

Sweep sweep(const Likelihood& likelihood, std::span<const double> vector,
            std::span<const SweepAxis> axes, const std::function<void(double)>& progress,
            double tolerance) {
    const ParameterTable table = likelihood.parameters();
    if (vector.size() != table.size()) {
        throw InputError(
            fmt::format("a vector has {} values, not {}", table.size(), vector.size()));
    }
    const std::size_t points = check_axes(axes);
    Sweep swept;
    std::vector<std::size_t> indices;
    for (const SweepAxis& axis : axes) {
        indices.push_back(row_named(table, axis.name));
        swept.values.push_back(axis_values(axis));
    }
    const auto vector_at = [&](std::size_t point) {
        Vector varied(vector.begin(), vector.end());
        for (std::size_t axis = axes.size(); axis-- > 0; point /= axes[axis].points) {
            varied[indices[axis]] = swept.values[axis][point % axes[axis].points];
        }
        return varied;
    };

    const auto report = [&] {
        if (progress) {
            progress(static_cast<double>(swept.search_likelihoods.size()) /
                     static_cast<double>(points));
        }
    };
    const auto watched = likelihood.interruptible(supervised(report));
    for (std::size_t done = 0; done < points;) {
        std::vector<Vector> batch;
        while (done < points && batch.size() < likelihood.batch_size()) {
            batch.push_back(vector_at(done++));
        }
        for (const Result& result : watched->evaluate_many(batch, {false, tolerance})) {
            swept.search_likelihoods.push_back(result.search_likelihood);
        }
        report();
    }
    return swept;
}

}  // namespace mws

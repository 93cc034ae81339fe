#include "il/probe.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace mws::il {
namespace {

/// A frame whose directions cross the Galaxy's plane, so that the disk matters.
constexpr kernels::StripeFrame probe_frame{{0.6, 0.8, 0}, {-0.48, 0.36, 0.8}, {0.64, -0.48, 0.6}};

std::vector<kernels::AngleNode> probe_angles(int count, double step) {
    std::vector<kernels::AngleNode> nodes;
    for (int k = -count / 2; k < count - count / 2; ++k) {
        nodes.push_back({std::cos(k * step), std::sin(k * step), 1 + 0.01 * k});
    }
    return nodes;
}

kernels::Densities probe_densities(const Shape& shape) {
    kernels::Densities densities{
        {.has_disk = shape.disk, .halo_fraction = shape.disk ? 0.9 : 1, .q = 0.6, .r0 = 11}};
    for (std::size_t stream = 0; stream < shape.streams; ++stream) {
        const auto k = static_cast<double>(stream);
        densities.streams.push_back({.centre = {k - 2, 9, 1 - k / 2},
                                     .across_x = probe_frame.mu_90,
                                     .across_y = probe_frame.mu_0,
                                     .axis = probe_frame.pole,
                                     .sigma = 1.5 + k / 4});
    }
    return densities;
}

/// The case has one table. At address 0 it would be found by a kernel that ignores Ray::table.
Batch with_tables_moved(Batch batch) {
    constexpr std::uint32_t doubles = 4;
    batch.tables.insert(batch.tables.begin(), doubles, 0.0);
    for (Ray& ray : batch.rays) {
        ray.table += doubles * sizeof(double);
    }
    return batch;
}

}  // namespace

double probe(const Runner& runner, const Shape& shape, kernels::Backend& reference) {
    // More than two groups of rays, the last of them short. The farthest node makes exp underflow.
    const std::vector<kernels::AngleNode> mu = probe_angles(19, 0.05);
    const std::vector<kernels::AngleNode> nu = probe_angles(7, 0.02);
    constexpr kernels::RadialNode radial[] = {{1, 0.5}, {4, 2},   {8, 3},   {11, 5},
                                              {17, 7},  {40, 11}, {900, 13}};
    const kernels::Patch patch{mu, nu, radial};
    const kernels::Densities densities = probe_densities(shape);
    const Runner moved = [&](const Batch& batch) { return runner(with_tables_moved(batch)); };

    std::vector<double> found;
    std::vector<double> expected;
    if (shape.halo) {
        const std::size_t strips = kernels::strip_count(patch);
        found = sum_strips(moved, probe_frame, patch, densities, 0, strips);
        expected = reference.sum_strips(probe_frame, patch, densities, 0, strips);
    } else {
        const kernels::Density stream[] = {densities[1]};
        const auto planner = [&](std::size_t, const kernels::PatchSink& sink) { sink(patch); };
        found = sum_plans(moved, shape, probe_frame, stream, planner);
        expected = reference.sum_plans(probe_frame, stream, planner);
    }
    double largest = 0;
    for (std::size_t k = 0; k < found.size(); ++k) {
        const double difference = std::abs(found[k] / expected[k] - 1);
        largest = std::isnan(difference) ? std::numeric_limits<double>::infinity()
                                         : std::max(largest, difference);
    }
    return largest;
}

}  // namespace mws::il

#include "separation/likelihood/clumps/grid.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/linear_algebra.hpp"

namespace mws::survey {
namespace {

/// The modes take a time in proportion to its cube.
constexpr double patch_limit = 500;
constexpr double narrowest_bin = 0.1;
constexpr std::size_t slope_neighbours = 8;

/// More stars measure finer clumps, but the clumps' power falls steeply with their size.
double patches_for(const Population& population) {
    const auto stars = static_cast<double>(population.stars.size());
    return std::clamp(std::min(12 * std::pow(stars, 0.27), stars / 20), 4.0, patch_limit);
}

Cells cells_for(const Population& population, kernels::CpuBackend& cpu) {
    const double patches = patches_for(population);
    double size = 0.85 * degrees(std::sqrt(population.sky.rough_area() / patches));
    // A footprint of scattered pieces has far more cells than its area says.
    const auto pieces = [&] {
        std::size_t count = 0;
        for (const std::size_t field : population.sky.fields()) {
            cpu.pulse();
            count += population.sky.region(field).pieces(size, size).size();
        }
        return static_cast<double>(count);
    };
    while (size < 30 && pieces() > 20 * patch_limit) {
        size *= 2;
    }
    Cells cells(population, size, std::min(0.55 * size, 3.0), cpu,
                static_cast<std::size_t>(patches));
    // A selection's factors are sampled at the lines, and so need more of them.
    return population.profiles.empty() ? std::move(cells)
                                       : Cells(cells, std::min(size / 5, 3.0), cpu);
}

Bins bins_for(const Population& population) {
    const Interval magnitudes = population.sky.magnitudes();
    return {magnitudes, static_cast<std::size_t>(std::clamp<double>(
                            magnitudes.width() / narrowest_bin, 3, LineValues::size))};
}

/// From the plane through the patch that fits its nearest neighbours best.
std::vector<ClumpGrid::Neighbour> neighbours_of(const std::vector<Cells::Patch>& patches,
                                                std::size_t own) {
    const Cells::Patch& patch = patches[own];
    std::vector<std::size_t> nearest(patches.size());
    std::iota(nearest.begin(), nearest.end(), 0);
    std::erase(nearest, own);
    std::ranges::stable_sort(nearest, std::greater{}, [&](std::size_t other) {
        return dot(patches[other].middle, patch.middle);
    });
    nearest.resize(std::min(nearest.size(), slope_neighbours));
    std::vector<ClumpGrid::Neighbour> made;
    // Neighbours along one line leave the slope across it at 0.
    constexpr double ridge = 0.02;
    std::array<double, 3> products{ridge, 0, ridge};
    for (const std::size_t other : nearest) {
        const Vec3 step = patches[other].middle - patch.middle;
        const double chord = length(step) + 1e-3 * std::sqrt(patch.area);
        const double x = dot(step, normalised(patch.axes[0])) / chord;
        const double y = dot(step, normalised(patch.axes[1])) / chord;
        products = {products[0] + x * x, products[1] + x * y, products[2] + y * y};
        made.push_back({other, {x / chord, y / chord}});
    }
    const auto [xx, xy, yy] = products;
    ClumpGrid::Neighbour itself{own, {}};
    for (auto& [other, weights, rounded] : made) {
        const auto [x, y] = weights;
        weights = {(yy * x - xy * y) / (xx * yy - xy * xy) / length(patch.axes[0]),
                   (xx * y - xy * x) / (xx * yy - xy * xy) / length(patch.axes[1])};
        itself.weights = {itself.weights[0] - weights[0], itself.weights[1] - weights[1]};
    }
    made.push_back(itself);
    for (auto& [other, weights, rounded] : made) {
        std::ranges::copy(weights, rounded.begin());
    }
    return made;
}

}  // namespace

ClumpGrid::ClumpGrid(const Catalogue& catalogue, const Population& population, const Survey& survey,
                     kernels::CpuBackend& cpu)
    : cells(cells_for(population, cpu)),
      counts(cells, survey, bins_for(population),
             std::min(1e-3, 100 / static_cast<double>(population.stars.size() + 1)), cpu),
      dispersion(catalogue.overdispersion()),
      neighbours_of_others(size()) {
    // Half a star more keeps every weight above 0.
    double total = 0;
    double area = 0;
    for (std::size_t patch = 0; patch < size(); ++patch) {
        total += patch_shares.emplace_back(sum_of(counts.stars()[patch][0]) + 0.5);
        area += cells.patches()[patch].area;
        add_scaled(bin_stars, 1, counts.stars()[patch][0]);
        for (const auto& [other, own, rounded] :
             neighbours.emplace_back(neighbours_of(cells.patches(), patch))) {
            neighbours_of_others[other].push_back({patch, own, rounded});
        }
    }
    std::ranges::for_each(patch_shares, [&](double& share) { share /= total; });
    std::for_each_n(bin_stars.at, counts.bins().count, [](double& stars) { stars += 0.5; });
    patch_size_ = degrees(std::sqrt(area / static_cast<double>(size())));
}

const SkyModes& ClumpGrid::sky_modes(double angle) const {
    const std::lock_guard lock(mutex_);
    if (const auto known = sky_modes_.find(angle); known != sky_modes_.end()) {
        return known->second;
    }
    Matrix weighted(size(), Vector(size()));
    for (std::size_t one = 0; one < size(); ++one) {
        for (std::size_t other = 0; other <= one; ++other) {
            // A patch's level is the mean over its sky, so even it and itself are some way apart.
            const double chord =
                degrees(length(cells.patches()[one].middle - cells.patches()[other].middle));
            weighted[one][other] = weighted[other][one] =
                std::sqrt(patch_shares[one] * patch_shares[other]) *
                std::exp(-std::hypot(chord, patch_size_ / 2) / angle);
        }
    }
    auto [variances, vectors] = eigensystem_of(weighted);
    std::vector<LineValues> by_mode(blocks_for(size()) * size());
    std::vector<LineValues> by_patch = by_mode;
    constexpr std::size_t block = LineValues::size;
    for (std::size_t mode = 0; mode < size(); ++mode) {
        for (std::size_t patch = 0; patch < size(); ++patch) {
            by_mode[patch / block * size() + mode].at[patch % block] =
                by_patch[mode / block * size() + patch].at[mode % block] =
                    vectors[mode][patch] / std::sqrt(patch_shares[patch]);
        }
    }
    return sky_modes_[angle] = {std::move(variances), kernels::Constants(std::move(by_mode)),
                                kernels::Constants(std::move(by_patch))};
}

}  // namespace mws::survey

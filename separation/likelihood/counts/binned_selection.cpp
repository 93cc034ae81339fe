#include "separation/likelihood/counts/binned_selection.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace mws::survey {

std::size_t Bins::of(double magnitude) const {
    return static_cast<std::size_t>(
        std::clamp((magnitude - magnitudes.min) / width(), 0.0, static_cast<double>(count - 1)));
}

double Bins::offset(double magnitude) const {
    return (magnitude - middle(of(magnitude))) / width() * std::sqrt(12.0);
}

std::shared_ptr<const MagnitudeSelection> selection_in(const Bins& bins, const Field& field,
                                                       Sun sun, const Population& population,
                                                       const FieldSelections& others) {
    constexpr double hair = 1e-7;
    const Interval own = field.magnitudes;
    if (own.max - hair <= bins.magnitudes.min || own.min + hair >= bins.magnitudes.max) {
        return nullptr;
    }
    const std::size_t first = bins.of(own.min + hair);
    const std::size_t last = bins.of(own.max - hair);
    Field wider = field;
    wider.magnitudes = {bins.middle(first) - bins.width() / 2,
                        bins.middle(last) + bins.width() / 2};
    if (wider.magnitudes.min < own.min - hair || wider.magnitudes.max > own.max + hair) {
        wider.completeness = {{own.min - hair, 0}, {own.min, listed_completeness(field, own.min)}};
        std::ranges::copy_if(
            field.completeness, std::back_inserter(wider.completeness),
            [&](auto& point) { return point.magnitude > own.min && point.magnitude < own.max; });
        wider.completeness.push_back({own.max, listed_completeness(field, own.max)});
        wider.completeness.push_back({own.max + hair, 0});
    }
    const auto alike = std::ranges::find_if(
        others, [&](const auto& other) { return other && other->serves(wider); });
    return alike != others.end() ? *alike
                                 : std::make_shared<const MagnitudeSelection>(
                                       wider, sun, wider.magnitudes, population.luminosity_function,
                                       population.depths, last + 1 - first);
}

BinnedSelection::BinnedSelection(const Bins& bins, const Panels& nodes,
                                 std::shared_ptr<const Selection> own, const DistanceGrids& grids)
    : selection(std::move(own)), grids_(grids) {
    for (std::size_t node = 0; node < nodes.size(); ++node) {
        bin_of_node.push_back(bins.of(nodes.node(node)));
        offset_of_node.push_back(bins.offset(nodes.node(node)));
    }
}

void BinnedSelection::work_out(std::size_t term, const DistanceRun& run, Chunk& chunk) const {
    const auto [first, end] = selection->response->nodes_for(run);
    std::array<double, DistanceGrids::order> weights{};
    for (std::size_t node = first; node < end; ++node) {
        selection->response->basis(node, run.grid).write(run, weights.data());
        for (std::size_t row = 0; row < run.count; ++row) {
            const double weight = weights[row] * selection->factors[term][node];
            chunk[row].stars.at[bin_of_node[node]] += weight;
            chunk[row].offsets.at[bin_of_node[node]] += weight * offset_of_node[node];
        }
    }
}

void BinnedSelection::find(std::size_t term, const DistanceRun& run, const Row** rows) const {
    constexpr std::uint64_t size = DistanceGrids::order;
    const std::lock_guard lock(mutex_);
    for (std::uint64_t row = run.first; row < run.first + run.count;) {
        const std::uint64_t first = row / size * size;
        const auto [chunk, fresh] = chunks_.try_emplace({term, run.grid, first});
        if (fresh) {
            work_out(term, {run.grid, first, std::min(size, grids_.size(run.grid) - first)},
                     chunk->second);
        }
        for (; row < std::min(first + size, run.first + run.count); ++row) {
            *rows++ = &chunk->second[row - first];
        }
    }
}

}  // namespace mws::survey

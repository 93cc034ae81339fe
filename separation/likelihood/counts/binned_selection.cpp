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
    std::vector<LineValues> rows(2 * nodes.size());
    for (std::size_t node = 0; node < nodes.size(); ++node) {
        const std::size_t bin = bin_of_node_.emplace_back(bins.of(nodes.node(node)));
        rows[2 * node].at[bin] = 1;
        rows[2 * node + 1].at[bin] = bins.offset(nodes.node(node));
    }
    by_magnitude_ = kernels::Constants(std::move(rows));
}

kernels::RowSpan BinnedSelection::bins_in(kernels::Routine& routine,
                                          kernels::IndexRange nodes) const {
    return routine.constant(by_magnitude_, 2).from(nodes.first);
}

kernels::RowSpan BinnedSelection::bins_in(kernels::Routine& routine, std::size_t term,
                                          const DistanceRun& run) const {
    return by_distance_[term].in(routine, grids_, run, 2, [&](const DistanceRun& own, auto rows) {
        const auto [first, end] = selection->response->nodes_for(own);
        Vector weights(own.count);
        for (std::size_t node = first; node < end; ++node) {
            selection->response->basis(node, own.grid).write(own, weights.data());
            const std::size_t bin = bin_of_node_[node];
            const double offset = by_magnitude_.rows()[2 * node + 1].at[bin];
            for (std::size_t row = 0; row < weights.size(); ++row) {
                const double weight = weights[row] * selection->factors[term][node];
                rows[2 * row].at[bin] += weight;
                rows[2 * row + 1].at[bin] += weight * offset;
            }
        }
    });
}

}  // namespace mws::survey

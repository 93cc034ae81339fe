// A survey's densities for one vector of parameters, and the quadrature that resolves them.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "separation/likelihood/catalogue.hpp"
#include "separation/model/survey/kind.hpp"

namespace mws::survey {

/// By component, at the survey's own values.
std::vector<std::unique_ptr<ComponentDensity>> component_densities(const Survey& survey);

struct RateModel {
    /// `own_model` must have the catalogue's fields, and valid parameters.
    RateModel(const Catalogue& own_catalogue, const Survey& own_model);

    const Catalogue& catalogue;
    const Survey& model;
    /// Each component's density.
    std::vector<std::unique_ptr<ComponentDensity>> densities;
    /// The index in the vector of each component's first parameter, and last that of the fields'.
    std::vector<std::size_t> first_values{0};

    [[nodiscard]] std::size_t value_count(std::size_t component) const {
        return first_values[component + 1] - first_values[component];
    }
};

/// The components that matter in one patch of sky, and the nodes at which each is evaluated.
struct View {
    struct Part {
        std::size_t component;
        std::size_t level;
        /// The distance nodes of that level at which the component is not negligible.
        kernels::IndexRange distances;
    };

    std::size_t magnitude_level = 0;
    std::vector<Part> parts;
};

/// A component is negligible below this ln(density r^3), where no star count sets the scale. It
/// amounts to a millionth of a star on the whole sky.
inline constexpr double log_nothing = -16;

/// Resolves each component in the cone to about a millionth. The caller sets `magnitude_level`.
View close_view(const RateModel& rate_model, const Population& population, const Cone& cone);

/// A node of the plan's tree: a tile, and the components that are evaluated on its own lines.
struct Branch {
    const Lattice::Tile* tile;
    View view;
    /// The convolved density is clamped to this from below, since interpolation may undershoot 0.
    double floor = 0;
    std::vector<Branch> halves;
};

struct QuadraturePlan {
    std::vector<Branch> branches;
    /// A component that even the finest nodes do not resolve.
    std::optional<std::size_t> unresolved;
};

enum class Purpose {
    /// Gives ln L to a few tenths. Each component is evaluated in the largest tile that resolves
    /// it, and interpolated from there to the halves. All views share one magnitude level.
    likelihood,
    /// Gives a Fisher matrix to a few percent. No branch has halves.
    errors,
    /// Gives a coarser Fisher matrix, which only has to set the direction of a step.
    step,
};

/// Chooses the tiles and nodes for one tracer. `selections` has an entry for each field.
QuadraturePlan plan_of(const RateModel& rate_model, const Population& population,
                       const std::vector<SelectionWeights>& selections,
                       Purpose purpose = Purpose::likelihood);

/// A cone about the mean of the directions that contains them all.
template <class Range, class Direction>
Cone cone_about(const Range& range, Direction direction) {
    Vec3 sum{1e-9, 0, 0};
    for (const auto& one : range) {
        sum = sum + std::invoke(direction, one);
    }
    const Vec3 middle = normalised(sum);
    double least = 1;
    for (const auto& one : range) {
        least = std::min(least, dot(middle, std::invoke(direction, one)));
    }
    return {middle, std::acos(std::max(least, -1.0))};
}

}  // namespace mws::survey

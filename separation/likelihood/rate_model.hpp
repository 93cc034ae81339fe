// A survey at one vector, and how finely its components have to be looked at.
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
    /// `model` has the census's fields, and values that can be scored.
    RateModel(const Catalogue& own_catalogue, const Survey& own_model);

    const Catalogue& catalogue;
    const Survey& model;
    /// By component.
    std::vector<std::unique_ptr<ComponentDensity>> densities;
    /// Where each component's values begin in a vector, and last where the fields' do.
    std::vector<std::size_t> first_values{0};

    [[nodiscard]] std::size_t value_count(std::size_t component) const {
        return first_values[component + 1] - first_values[component];
    }
};

/// How one part of the sky is looked at.
struct View {
    struct Part {
        std::size_t component;
        std::size_t level;
        /// The nodes of that level where it is not negligible.
        kernels::IndexRange distances;
    };

    std::size_t magnitude_level = 0;
    std::vector<Part> parts;
};

/// The ln(density r^3) that is left out where no star count sets the scale: a millionth of a star
/// on the whole sky.
inline constexpr double log_nothing = -16;

/// To about a millionth of each component. The caller sets the level of magnitudes.
View close_view(const RateModel& rate_model, const Population& population, const Cone& cone);

/// A tile, the components that are looked at on its own lines, and its halves.
struct Branch {
    const Lattice::Tile* tile;
    View view;
    /// What is seen counts as no less, since an interpolated density may be negative.
    double floor = 0;
    std::vector<Branch> halves;
};

struct QuadraturePlan {
    std::vector<Branch> branches;
    /// A component that even the finest nodes do not resolve.
    std::optional<std::size_t> unresolved;
};

enum class Purpose {
    /// ln L to some tenths. A component is looked at in the largest tile that resolves it, and
    /// interpolated from there to the halves. All views have one level of magnitudes.
    likelihood,
    /// A Fisher matrix to a few percent. No branch has halves.
    errors,
    /// Likewise, but it only has to point the way.
    step,
};

/// `exposures` are by field.
QuadraturePlan plan_of(const RateModel& rate_model, const Population& population,
                       const std::vector<SelectionWeights>& selections,
                       Purpose purpose = Purpose::likelihood);

/// About those directions.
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

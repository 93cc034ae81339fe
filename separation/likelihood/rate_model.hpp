// A survey's densities and selections for one vector of parameters.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "separation/likelihood/catalogue.hpp"
#include "separation/model/survey/kind.hpp"

namespace mws::survey {

/// By component, at the survey's own values.
std::vector<std::unique_ptr<ComponentDensity>> component_densities(const Survey& survey);

/// The indices of a field's parameters in the vector.
struct FieldRows {
    std::optional<std::size_t> calibration;
    std::optional<std::size_t> faint_limit;
};

struct RateModel {
    /// `own_model` must have the catalogue's fields, and valid parameters. Both must outlive it.
    RateModel(const Catalogue& own_catalogue, const Survey& own_model);

    const Catalogue& catalogue;
    const Survey& model;
    std::vector<std::unique_ptr<ComponentDensity>> densities;
    /// By component, a bound on its feature scales. It is infinite but for an opaque kind.
    Vector finest;
    /// The index in the vector of each component's first parameter, and last that of the fields'.
    std::vector<std::size_t> first_values{0};
    std::vector<FieldRows> field_rows;
    /// The length of the vector.
    std::size_t size = 0;

    [[nodiscard]] kernels::IndexRange values_of(std::size_t component) const {
        return {first_values[component], first_values[component + 1]};
    }
    /// Nothing if the component is negligible in the cone, or within its reach.
    [[nodiscard]] std::optional<FeatureScale> feature_scale(std::size_t component,
                                                            const SkyCone& sky_cone) const;
};

/// By field. Fields whose selections are equal share one.
using Selections = std::vector<std::shared_ptr<const Selection>>;
Selections selections_of(const RateModel& rate_model);

}  // namespace mws::survey

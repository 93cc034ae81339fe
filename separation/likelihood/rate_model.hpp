// A survey's densities and selections for one vector of parameters.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "separation/likelihood/catalogue.hpp"
#include "separation/model/densities/as_seen.hpp"

namespace mws::survey {

/// A component as one tracer sees it.
struct SeenComponent {
    /// It is null if the tracer does not see the component.
    std::unique_ptr<SeenDensity> density;
    /// The derivative by a row of the vector is Σ factor × that of a slot.
    struct Link {
        std::size_t slot;
        std::size_t row;
        double factor;
    };
    std::vector<Link> links;
};

struct RateModel {
    /// `own_model` must have the catalogue's fields, and valid parameters. Both must outlive it.
    RateModel(const Catalogue& own_catalogue, const Survey& own_model);

    const Catalogue& catalogue;
    const Survey& model;
    /// By component, a bound on its feature scales. It is infinite but for an opaque kind.
    Vector finest;
    /// The same model at other vectors, for all of which a plan made from this one must hold.
    std::vector<const RateModel*> others;
    /// The index in the vector of each component's first parameter, and last that of the fields'.
    std::vector<std::size_t> first_values{0};
    /// By field, the indices in the vector of the values that it has.
    std::vector<std::array<std::optional<std::size_t>, field_value_count>> field_rows;
    /// The length of the vector.
    std::size_t size = 0;

    [[nodiscard]] std::size_t components() const { return model.components.size(); }
    /// Without its ratios.
    [[nodiscard]] kernels::IndexRange values_of(std::size_t component) const {
        return {first_values[component],
                first_values[component] + model.components[component].values.size()};
    }
    [[nodiscard]] const SeenComponent& seen(const Population& population,
                                            std::size_t component) const {
        return seen_[population.number * components() + component];
    }
    /// With its current values.
    [[nodiscard]] const Tracer& tracer_of(const Population& population) const {
        return model.fields[population.sky.fields().front()].tracer;
    }
    // These two take the most demanding of this vector and the others.
    [[nodiscard]] std::optional<double> gaussian_depth(const Population& population,
                                                       std::size_t component) const;
    /// Nothing if the component is negligible in the cone, or within its reach.
    [[nodiscard]] std::optional<FeatureScale> feature_scale(const Population& population,
                                                            std::size_t component,
                                                            const SkyCone& sky_cone) const;

private:
    void add_seen(std::size_t field, std::size_t component, std::size_t magnitude_row);

    std::vector<SeenComponent> seen_;
};

/// By field. Fields whose selections are equal share one.
using Selections = std::vector<std::shared_ptr<const Selection>>;
Selections selections_of(const RateModel& rate_model);

}  // namespace mws::survey

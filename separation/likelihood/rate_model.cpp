#include "separation/likelihood/rate_model.hpp"

#include <algorithm>
#include <limits>

#include "separation/model/parameters/values.hpp"

namespace mws::survey {
namespace {

FeatureScale finer_of(const FeatureScale& a, const FeatureScale& b) {
    return {
        std::min(a.angle, b.angle),
        std::min(a.depth, b.depth),
        {std::min(a.distances.min, b.distances.min), std::max(a.distances.max, b.distances.max)},
        std::max(a.log_peak, b.log_peak),
        std::min(a.gap, b.gap),
        a.cusp || b.cusp,
        a.uneven || b.uneven,
        a.kink_on_plane || b.kink_on_plane,
        std::max({a.greatest_depth, b.greatest_depth, a.depth, b.depth})};
}

}  // namespace

RateModel::RateModel(const Catalogue& own_catalogue, const Survey& own_model)
    : catalogue(own_catalogue),
      model(own_model),
      finest(components(), std::numeric_limits<double>::infinity()),
      field_rows(model.fields.size()) {
    for (const Component& component : model.components) {
        first_values.push_back(size += component.values.size() + component.ratios.size());
    }
    for (std::size_t field = 0; field < model.fields.size(); ++field) {
        for (std::size_t value = 0; value < field_value_count; ++value) {
            if (model.fields[field].*field_values()[value].member) {
                field_rows[field][value] = size++;
            }
        }
        if (catalogue.population_of(field).sky.fields().front() == field) {
            for (std::size_t component = 0; component < components(); ++component) {
                add_seen(field, component, size);
            }
            size += model.fields[field].tracer.fitted_magnitude ? 1 : 0;
        }
    }
}

void RateModel::add_seen(std::size_t field, std::size_t component, std::size_t magnitude_row) {
    const Component& own = model.components[component];
    SeenComponent& made = seen_.emplace_back(SeenComponent{density_as_seen(model, own, field)});
    made.links.reserve(own.values.size());
    for (std::size_t slot = 0; slot < own.values.size(); ++slot) {
        made.links.push_back({slot, first_values[component] + slot, 1});
    }
    if (const auto ratio = own.ratios.find(tracer_name(model, field)); ratio != own.ratios.end()) {
        const std::size_t row = values_of(component).end + std::distance(own.ratios.begin(), ratio);
        for (std::size_t slot = 0; slot < density_count(own); ++slot) {
            made.links.push_back({slot, row, 1 / ratio->second.value});
        }
    }
    if (model.fields[field].tracer.fitted_magnitude && !own.kind->contaminant) {
        made.links.push_back({own.values.size(), magnitude_row, 1});
    }
}

std::optional<double> RateModel::gaussian_depth(const Population& population,
                                                std::size_t component) const {
    const auto& density = seen(population, component).density;
    std::optional<double> depth = density ? density->gaussian_depth() : std::nullopt;
    for (const RateModel* const other : others) {
        depth = std::min(depth, other->gaussian_depth(population, component));
    }
    return depth;
}

std::optional<FeatureScale> RateModel::feature_scale(const Population& population,
                                                     std::size_t component,
                                                     const SkyCone& sky_cone) const {
    const auto& density = seen(population, component).density;
    std::optional<FeatureScale> scale = density ? density->feature_scale(sky_cone) : std::nullopt;
    if (scale &&
        (scale->distances.max < sky_cone.reach.min || scale->distances.min > sky_cone.reach.max)) {
        scale.reset();
    }
    for (const RateModel* const other : others) {
        if (const auto own = other->feature_scale(population, component, sky_cone)) {
            scale = finer_of(scale.value_or(*own), *own);
        }
    }
    if (scale) {
        scale->angle = std::min(scale->angle, finest[component]);
        scale->depth = std::min(scale->depth, finest[component]);
    }
    return scale;
}

Selections selections_of(const RateModel& rate_model) {
    Selections selections;
    for (const Field& field : rate_model.model.fields) {
        selections.push_back(rate_model.catalogue.selections()[selections.size()]->at(field));
    }
    return selections;
}

}  // namespace mws::survey

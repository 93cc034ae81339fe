#include "separation/likelihood/rate_model.hpp"

#include <algorithm>
#include <limits>

namespace mws::survey {

std::vector<std::unique_ptr<ComponentDensity>> component_densities(const Survey& survey) {
    std::vector<std::unique_ptr<ComponentDensity>> densities;
    densities.reserve(survey.components.size());
    for (const Component& component : survey.components) {
        densities.push_back(component.kind->density(values_of(component), component.stream_frame,
                                                    survey.sun_distance));
    }
    return densities;
}

RateModel::RateModel(const Catalogue& own_catalogue, const Survey& own_model)
    : catalogue(own_catalogue),
      model(own_model),
      densities(component_densities(model)),
      finest(densities.size(), std::numeric_limits<double>::infinity()) {
    for (const Component& component : model.components) {
        first_values.push_back(size += component.values.size());
    }
    for (const Field& field : model.fields) {
        field_rows.push_back({field.calibration ? std::optional(size++) : std::nullopt,
                              field.faint_limit ? std::optional(size++) : std::nullopt});
    }
}

std::optional<FeatureScale> RateModel::feature_scale(std::size_t component,
                                                     const SkyCone& sky_cone) const {
    std::optional<FeatureScale> scale = densities[component]->feature_scale(sky_cone);
    if (!scale || scale->distances.max < sky_cone.reach.min ||
        scale->distances.min > sky_cone.reach.max) {
        return {};
    }
    scale->angle = std::min(scale->angle, finest[component]);
    scale->depth = std::min(scale->depth, finest[component]);
    return scale;
}

Selections selections_of(const RateModel& rate_model) {
    Selections selections;
    for (const Field& field : rate_model.model.fields) {
        selections.push_back(
            rate_model.catalogue.detections()[selections.size()].selection()->at(field));
    }
    return selections;
}

}  // namespace mws::survey

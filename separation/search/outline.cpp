#include "separation/search/outline.hpp"

#include <algorithm>
#include <utility>

#include "common/error.hpp"
#include "separation/model/survey/kind.hpp"

namespace mws::survey {
namespace {

ComponentOutline outline_of(const Component& component) {
    const auto& [pole, origin, knots, smoothness, by_spline] = component.stream_frame;
    ComponentOutline outline{component.name, component.kind->name};
    return knots.empty() ? outline
                         : ComponentOutline{outline.name,         outline.kind, {pole.l, pole.b},
                                            {origin.l, origin.b}, knots,        smoothness};
}

/// A file that a fit has written has the components that its search added, with their bounds.
bool describes(ComponentOutline outline, const Component& component) {
    outline.bounds.clear();
    outline.ratios.clear();
    outline.spline_smoothness.clear();
    return outline == outline_of(component);
}

Component added_component(const ComponentOutline& outline) {
    if (outline.kind != "cloud" && outline.kind != "satellite" && outline.kind != "track") {
        throw InputError("it has a kind of component that no search adds");
    }
    Component component{outline.name,
                        kind_named(outline.kind),
                        {{outline.pole[0], outline.pole[1]},
                         {outline.origin[0], outline.origin[1]},
                         outline.knots,
                         outline.smoothness}};
    for (const Quantity& quantity : component.kind->quantities) {
        for (std::size_t at = 0; at < quantity.size(component.stream_frame); ++at) {
            if (component.values.size() == outline.bounds.size()) {
                throw InputError("an added component has too few bounds");
            }
            const Interval& bounds = outline.bounds[component.values.size()];
            component.values.push_back(quantity.scale == Quantity::Scale::angle
                                           ? Value{}
                                           : Value{0, bounds.min, bounds.max});
        }
    }
    if (outline.bounds.size() != component.values.size() + outline.ratios.size()) {
        throw InputError("an added component has not one pair of bounds for each value");
    }
    for (std::size_t at = component.values.size(); const std::string& tracer : outline.ratios) {
        component.ratios[tracer] = {1, outline.bounds[at].min, outline.bounds[at].max};
        ++at;
    }
    return component;
}

}  // namespace

SurveyOutline outline_of(const Survey& model, std::size_t given) {
    const ParameterTable table = parameter_table(model);
    SurveyOutline outline{model.sun_distance, {}, column(table, &Parameter::unit), model.clumps};
    for (const Component& component : model.components) {
        outline.components.push_back(outline_of(component));
        outline.components.back().spline_smoothness = component.stream_frame.spline_smoothness;
        for (const auto& [tracer, ratio] : component.ratios) {
            if (outline.components.size() > given) {
                outline.components.back().ratios.push_back(tracer);
            }
        }
        for (const Parameter& row : table) {
            if (outline.components.size() > given && row.component == component.name) {
                outline.components.back().bounds.push_back(row.bound);
            }
        }
    }
    return outline;
}

Survey model_from(const Survey& start, const SurveyOutline& outline, const Vector& vector) {
    Survey model = start;
    for (std::size_t at = 0; at < std::max(start.components.size(), outline.components.size());
         ++at) {
        if (at >= start.components.size()) {
            model.components.push_back(added_component(outline.components[at]));
        } else if (at >= outline.components.size() ||
                   !describes(outline.components[at], start.components[at])) {
            throw InputError("it is a fit of a survey with other components");
        }
        // What the file gives stays.
        if (StreamFrame& frame = model.components[at].stream_frame; frame.smoothness == 1) {
            const auto& chosen = outline.components[at].spline_smoothness;
            frame.spline_smoothness.insert(chosen.begin(), chosen.end());
        }
    }
    std::erase_if(model.clumps, [](const auto& one) { return !one.second.fixed; });
    model.clumps.insert(outline.clumps.begin(), outline.clumps.end());
    model = with_vector(std::move(model), vector);
    if (const Fault fault = survey_fault(model)) {
        throw InputError(*fault);
    }
    return model;
}

}  // namespace mws::survey

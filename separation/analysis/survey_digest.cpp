// The digest by which a survey's reports and checkpoints name their inputs.
#include <algorithm>
#include <functional>

#include "separation/analysis/digest.hpp"
#include "separation/fit/survey/fit.hpp"
#include "separation/input/script_tables.hpp"
#include "separation/likelihood/catalogue.hpp"
#include "separation/model/parameters/values.hpp"

namespace mws::survey {
namespace {

/// For the keys that came after version 1. It takes their content, and not their files' names.
void add_setting(Digest& add, const ScriptValue& value) {
    if (const auto* const rows = std::any_cast<Shared<Rows>>(&value.data)) {
        add((*rows)->titles.back() == "distance_max");
        std::ranges::for_each((*rows)->cells, std::ref(add));
    } else if (const auto* const map = std::any_cast<Shared<SkyMap>>(&value.data)) {
        (*map)->for_each_pixel([&](const SkyMap::Pixel& pixel) {
            add(pixel.order, pixel.nested >> 20U, pixel.nested & 0xfffffU, pixel.value);
        });
    }
    add(value.number.value_or(0));
    std::ranges::for_each(value.text, std::ref(add));
    for (const ScriptValue& item : value.items) {
        add_setting(add, item);
    }
    for (const auto& [key, entry] : value.fields) {
        add_setting(add, entry);
    }
}

void add_shape(Digest& add, const Shape& shape) {
    add_setting(add, lua_list(shape.frame));
    for (const auto& [longitude, latitude] : shape.boxes) {
        add(longitude.min, longitude.max, latitude.min, latitude.max);
    }
    add_setting(add, shape.circles   ? lua(shape.circles)
                     : shape.polygon ? lua(shape.polygon)
                     : shape.map     ? lua(shape.map)
                                     : lua_list());
}

void add_footprint(Digest& add, const Footprint& footprint) {
    const auto& [frame, boxes, cuts, nside, nested, pixels, pixel_file, circles, polygon, map,
                 other_cuts] = footprint;
    add(static_cast<int>(frame.type), frame.stripe, frame.pole.l, frame.pole.b, frame.origin.l,
        frame.origin.b, boxes.size(), nside, nested);
    for (const auto* list : {&boxes, &cuts}) {
        for (const auto& [longitude, latitude] : *list) {
            add(longitude.min, longitude.max, latitude.min, latitude.max);
        }
    }
    for (std::size_t at = 0; pixels && at < pixels->size(); ++at) {
        add((*pixels)[at] >> 16U, (*pixels)[at] & 0xffffU);
    }
    if (circles || polygon || map) {
        add_shape(add, {frame, {}, circles, polygon, map});
    }
    for (const Shape& cut : other_cuts) {
        add_shape(add, cut);
    }
}

void add_field(Digest& add, const Field& field) {
    const Tracer& tracer = field.tracer;
    add(tracer.turnoff.has_value(), tracer.absolute_magnitude, tracer.spread, field.magnitudes.min,
        field.magnitudes.max, field.faint_width.value_or(0));
    for (const auto [magnitude, share] : field.completeness) {
        add(magnitude, share);
    }
    add_footprint(add, field.footprint);
    for (const auto [magnitude, share] : tracer.luminosity_function) {
        add(magnitude, share);
    }
    std::ranges::for_each(tracer.name, std::ref(add));
    for (const SelectionFactor& factor : field.factors) {
        std::ranges::for_each(factor.key, std::ref(add));
        add_setting(add, factor.setting ? *factor.setting : lua_list());
    }
}

/// The parameters as version 1 of the digest has them. Its default bounds on a stream's size were
/// higher, and stored reports and checkpoints must go on matching their surveys.
ParameterTable digested_table(const Survey& survey) {
    ParameterTable table = parameter_table(survey);
    auto row = table.begin();
    for (const Component& component : survey.components) {
        for_each_own_value(
            component, [&](const Quantity& quantity, std::size_t, const Value& value) {
                const bool is_size = quantity.name == "sigma" || quantity.name == "width" ||
                                     quantity.name == "depth";
                if (component.kind->centreline && is_size && !value.min) {
                    row->bound.min = std::min(quantity.name == "depth" ? 0.05 : 0.5, value.value);
                }
                ++row;
            });
    }
    return table;
}

}  // namespace

std::string catalogue_digest(const Evaluator& evaluator) {
    // A selection is a part of the model, but the stars' magnitudes must be on one scale.
    Digest add;
    std::ranges::for_each(evaluator.catalogue().star_prints(), std::ref(add));
    // Empty sky is data too, and the clumps' patches follow the footprint's own shapes.
    for (const Field& field : evaluator.survey().fields) {
        add(field.magnitudes.min, field.magnitudes.max);
        add_footprint(add, field.footprint);
    }
    return add.text();
}

std::string digest_of(const Evaluator& evaluator) {
    const Survey& survey = evaluator.survey();
    Digest add;
    add(survey.sun_distance);
    if (survey.sun_height != 0) {
        add(survey.sun_height);
    }
    for (const Field& field : survey.fields) {
        add_field(add, field);
    }
    for (const Component& component : survey.components) {
        const auto& [pole, origin, knots, smoothness, by_spline] = component.stream_frame;
        add(pole.l, pole.b, origin.l, origin.b, smoothness);
        std::ranges::for_each(knots, std::ref(add));
        for (const auto& [spline, own] : by_spline) {
            if (own != smoothness) {
                add(spline.front(), spline.back(), own);
            }
        }
        std::ranges::for_each(component.kind->name + component.tracer, std::ref(add));
        for (const auto& [tracer, ratio] : component.ratios) {
            std::ranges::for_each(tracer, std::ref(add));
        }
    }
    for (const auto& [tracer, clumps] : survey.clumps) {
        if (clumps.fixed) {
            std::ranges::for_each(tracer, std::ref(add));
            add(clumps.amplitude, clumps.angle, clumps.depth, clumps.fine);
        }
    }
    for (const Parameter& row : digested_table(survey)) {
        const Prior prior = row.prior.value_or(Prior{0, 0});
        add(row.free ? 0 : row.value, row.wraps ? 0 : row.bound.min, row.wraps ? 0 : row.bound.max,
            row.free, prior.mean, prior.sigma);
    }
    std::ranges::for_each(evaluator.catalogue().star_prints(), std::ref(add));
    return add.text();
}

}  // namespace mws::survey

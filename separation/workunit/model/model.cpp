#include "separation/model/model.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "common/error.hpp"
#include "kernels/density.hpp"
#include "separation/model/parameters.hpp"
#include "separation/workunit/model/schema.hpp"

namespace mws {
namespace {

static_assert(limits::streams <= kernels::max_streams);

Fault range_fault(std::string_view name, const Range& range, double reach) {
    if (range.steps < 1 || range.steps > limits::steps) {
        return fmt::format("{} has {} steps; it needs from 1 to {}", name, range.steps,
                           limits::steps);
    }
    if (!(std::abs(range.min) <= reach && std::abs(range.max) <= reach)) {
        return fmt::format("{} runs from {} to {}; it must stay between -{} and {}", name,
                           range.min, range.max, reach, reach);
    }
    if (range.min >= range.max) {
        return fmt::format("{} runs from {} to {}; its minimum must be below its maximum", name,
                           range.min, range.max);
    }
    return {};
}

}  // namespace

std::string_view name_of(Generation generation) {
    return generation == Generation::disk ? "disk" : "classic";
}

std::string_view name_of(ModelFlags flags) {
    if (flags.modfit) {
        return flags.newbg ? "--modfit --newbg" : "--modfit";
    }
    return flags.newbg ? "--newbg" : "no flags";
}

Generation generation_named(std::string_view name) {
    for (const Generation generation : {Generation::disk, Generation::classic}) {
        if (name == name_of(generation)) {
            return generation;
        }
    }
    throw InputError(fmt::format("unknown model '{}': choose disk or classic", name));
}

std::size_t vector_size(const Model& model) {
    return background_values + stream_values * model.streams.size();
}

Vector vector_of(const Model& model) {
    Vector vector;
    for_each_field(model, [&](const auto& field, const auto& component, std::size_t) {
        vector.push_back(component.*field.member);
    });
    return vector;
}

Model with_vector(Model model, std::span<const double> vector) {
    if (vector.size() != vector_size(model)) {
        throw InputError(fmt::format("a vector for {} streams has {} values, not {}",
                                     model.streams.size(), vector_size(model), vector.size()));
    }
    auto value = vector.begin();
    for_each_field(model, [&](const auto& field, auto& component, std::size_t) {
        component.*field.member = *value++;
    });
    return model;
}

std::vector<std::string> parameter_names(const Model& model) {
    std::vector<std::string> names;
    for_each_field(model, [&](const auto& field, const auto&, std::size_t number) {
        names.push_back((number == 0 ? "" : component_name(number) + '.').append(field.name));
    });
    return names;
}

Fault magnitude_range_fault(const Range& range) {
    return range_fault("r (a magnitude)", range, limits::magnitude);
}

Fault mu_range_fault(const Range& range) { return range_fault("mu", range, limits::mu); }

Fault nu_range_fault(const Range& range) { return range_fault("nu", range, 90); }

Fault background_fault(const Background& background, Generation generation) {
    for (const BackgroundMember& one : background_members) {
        if (!std::isfinite(background.*one.member)) {
            return fmt::format("the background has the value {}", background.*one.member);
        }
    }
    if (background.q == 0) {
        return "q is 0";
    }
    if (generation == Generation::disk && (background.weight < 0 || background.weight > 1)) {
        return fmt::format("the halo fraction h is {}; it must be from 0 to 1", background.weight);
    }
    return {};
}

Fault stream_fault(const Stream& stream) {
    for (const auto& field : stream_fields()) {
        if (!std::isfinite(stream.*field.member)) {
            return fmt::format("{} is {}", field.name, stream.*field.member);
        }
    }
    if (stream.sigma == 0) {
        return "sigma is 0";
    }
    return {};
}

Fault star_fault(const Star& star) {
    if (!std::isfinite(star.l)) {
        return fmt::format("the longitude l is {}", star.l);
    }
    if (!(std::abs(star.b) <= 90)) {
        return fmt::format("the latitude b is {}; it must be from -90 to 90", star.b);
    }
    if (!(star.r > 0 && star.r <= limits::distance)) {
        return fmt::format("the distance r is {}; it must be above 0 and at most {} kpc", star.r,
                           limits::distance);
    }
    return {};
}

Fault values_fault(const Model& model) {
    if (Fault fault = background_fault(model.background, model.generation)) {
        return fault;
    }
    for (std::size_t index = 0; index < model.streams.size(); ++index) {
        if (const Fault fault = stream_fault(model.streams[index])) {
            return fmt::format("stream {}: {}", index + 1, *fault);
        }
    }
    return {};
}

Fault structure_fault(const Model& model) {
    if (model.wedge < 0 || model.wedge > limits::wedge) {
        return fmt::format("wedge is {}; it must be from 0 to {}", model.wedge, limits::wedge);
    }
    if (model.convolve < 1 || model.convolve > limits::convolve) {
        return fmt::format("convolve is {}; it must be from 1 to {}", model.convolve,
                           limits::convolve);
    }
    if (model.streams.size() > limits::streams) {
        return fmt::format("there are {} streams; the limit is {}", model.streams.size(),
                           limits::streams);
    }
    if (model.areas.empty()) {
        return "there is no area";
    }
    if (model.areas.size() - 1 > limits::cuts) {
        return fmt::format("there are {} cuts; the limit is {}", model.areas.size() - 1,
                           limits::cuts);
    }
    std::size_t radial_nodes = 0;
    for (std::size_t index = 0; index < model.areas.size(); ++index) {
        for (const AreaSide& side : area_sides) {
            if (const Fault fault = side.fault(model.areas[index].*side.member)) {
                return fmt::format("area {}: {}", index + 1, *fault);
            }
        }
        radial_nodes += static_cast<std::size_t>(model.areas[index].magnitude.steps) *
                        static_cast<std::size_t>(model.convolve);
    }
    if (radial_nodes > limits::radial_nodes) {
        return fmt::format("r steps times convolve come to {} over all areas; the limit is {}",
                           radial_nodes, limits::radial_nodes);
    }
    return {};
}

}  // namespace mws

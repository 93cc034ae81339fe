#include "separation/workunit/model/as_components.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "common/error.hpp"
#include "separation/model/parameters.hpp"
#include "separation/workunit/model/densities.hpp"

namespace mws {
namespace {

survey::Component component_with(std::string name, std::shared_ptr<const survey::Kind> kind,
                                 const Vector& values) {
    survey::Component component{std::move(name), std::move(kind)};
    for (const double value : values) {
        component.values.push_back({value});
    }
    // It may have no weight at all.
    component.values[0].value = std::clamp(values[0], -250.0, 250.0);
    return component;
}

/// Its values after ln_density are r0, the two slopes and q.
std::shared_ptr<const survey::Kind> broken_power_law(const kernels::Background& background) {
    const auto with_values = [background](std::span<const double> values) {
        kernels::Background made = background;
        std::tie(made.r0, made.inner, made.outer, made.q) =
            std::tie(values[0], values[1], values[2], values[3]);
        return made;
    };
    const auto density = [=](auto values, std::span<const Vec3> points, std::span<double> out) {
        std::ranges::transform(points, out.begin(), [own = with_values(values)](Vec3 point) {
            return density_at(own, point);
        });
    };
    survey::Kind kind =
        *survey::function_kind("broken_power_law", {"radius", "inner", "outer", "q"}, density, 0.1);
    kind.halo = [=](std::span<const double> values) {
        const kernels::Background own = with_values(values.subspan(1));
        return survey::HaloShape{
            .q = [own](double) { return own.q; },
            .log_density = [own, scale = values[0]](
                               double s) { return scale + std::log(density_at(own, {s, 0, 0})); },
            .inner_slope = own.inner,
            .outer_slope = own.outer,
            .break_radius = own.r0};
    };
    // No rule settles across its jump, and checks and pictures need no finer one.
    kind.opaque = false;
    return std::make_shared<const survey::Kind>(std::move(kind));
}

void add_background(const kernels::Background& background, double ln_scale,
                    std::vector<survey::Component>& made) {
    const auto& [profile, has_disk, h, q, r0, inner, outer] = background;
    switch (profile) {
        case kernels::Profile::broken_power_law:
            made.push_back(component_with("halo", broken_power_law(background),
                                          {ln_scale, r0, inner, outer, std::abs(q)}));
            return;
        case kernels::Profile::hernquist:
        case kernels::Profile::general_hernquist:
            break;
    }
    if (!(r0 > 0 && h >= 0 && h <= 1)) {
        throw InputError("the background needs a positive r0, and an h from 0 to 1");
    }
    made.push_back(component_with("halo", survey::kind_named("double_power_law"),
                                  {ln_scale + std::log(h) - (3 + outer) * std::log(r0), r0, inner,
                                   3 + outer, 1, std::abs(q), 1, 0}));
    if (has_disk) {
        made.push_back(component_with(
            "disk", survey::kind_named("disk"),
            {ln_scale + std::log(1 - h) - kernels::disk_radial_decay * kernels::sun_distance,
             1 / kernels::disk_radial_decay, 1 / kernels::disk_vertical_decay}));
    }
}

}  // namespace

survey::Component tube_of(const Model& model, std::size_t number, double ln_density) {
    const Stream& stream = model.streams[number - 1];
    const auto [l, b] = galactic_angles(std::copysign(1, stream.r) *
                                        stripe_direction(stripe_frame(model.wedge), stream.mu, 0));
    return component_with(component_name(number), survey::kind_named("tube"),
                          {ln_density, l, b, std::max(std::abs(stream.r), 1e-9),
                           degrees(stream.theta), degrees(stream.phi), std::abs(stream.sigma)});
}

std::vector<survey::Component> components_of(const Model& model, std::span<const double> scales) {
    std::vector<survey::Component> made;
    add_background(densities_of(model).background, std::log(scales[0]), made);
    for (std::size_t number = 1; number <= model.streams.size(); ++number) {
        made.push_back(tube_of(model, number, std::log(scales[number])));
    }
    return made;
}

}  // namespace mws

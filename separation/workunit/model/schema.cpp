#include "separation/workunit/model/schema.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

using Scale = survey::Quantity::Scale;

/// The disk holds about as many stars as the halo where 1 - h is a few times 0.002.
constexpr Warp near_one{1 + 0.002, -1};

/// The spread in true distance of the stars at one magnitude, relative to that distance.
constexpr double relative_depth = 0.3;

double at_least_a_kpc(double distance) { return std::max(std::abs(distance), 1.0); }

double unit_error(const Stream& /*stream*/, double noise) { return 2.5 * noise; }

/// The bounds are those of the production search. The original takes a value of either sign.
survey::Quantity original_quantity(const char* name, const char* unit, Interval bounds,
                                   Scale scale = Scale::linear, Role role = Role::plain) {
    return {.name = name,
            .unit = unit,
            .bounds = bounds,
            .scale = scale,
            .stride = 0,
            .role = role,
            .limit = Interval{}};
}

}  // namespace

// clang-format off
std::span<const ValueSlot<Background>> background_fields(Generation generation) {
    static const std::array<ValueSlot<Background>, background_values + 1> slots{{
        {{.name = "h", .bounds = {0.8, 1}, .stride = 0, .limit = {{0, 1}}, .warp = near_one},
         &Background::weight,
         [](const Background& it, double noise) { return 5 * noise * near_one.slope(it.weight); }},
        {original_quantity("q", "", {0.25, 1.75}, Scale::logarithmic), &Background::q,
         [](const Background& it, double noise) {
             return 2 * noise * std::max(std::abs(it.q), 0.1);
         }},
        {original_quantity("r0", "kpc", {1, 30}, Scale::logarithmic), &Background::r0,
         [](const Background& it, double noise) { return 5 * noise * at_least_a_kpc(it.r0); }}}};
    return std::span(slots).subspan(generation == Generation::disk ? 0 : 1, background_values);
}

std::span<const ValueSlot<Stream>> stream_fields() {
    constexpr Interval half_turn{0, std::numbers::pi};
    // The bounds of mu and r come from the area.
    static const std::array<ValueSlot<Stream>, stream_values> slots{{
        {original_quantity("epsilon", "", {-20, 20}, Scale::linear, Role::weight),
         &Stream::epsilon, unit_error},
        {original_quantity("mu", "deg", {}, Scale::angle, Role::place), &Stream::mu,
         [](const Stream& it, double noise) {
             return unit_error(it, noise) * degrees(std::abs(it.sigma) / at_least_a_kpc(it.r));
         }},
        {original_quantity("r", "kpc", {}), &Stream::r,
         [](const Stream& it, double noise) {
             return unit_error(it, noise) *
                    (std::abs(it.sigma) + relative_depth * at_least_a_kpc(it.r));
         }},
        {original_quantity("theta", "rad", half_turn, Scale::angle, Role::polar),
         &Stream::theta, unit_error},
        {original_quantity("phi", "rad", half_turn, Scale::angle, Role::azimuth),
         &Stream::phi, unit_error},
        {original_quantity("sigma", "kpc", {0.1, 25}, Scale::logarithmic, Role::width),
         &Stream::sigma,
         [](const Stream& it, double noise) { return unit_error(it, noise) * std::abs(it.sigma); }}}};
    return slots;
}
// clang-format on

}  // namespace mws

#include "separation/workunit/model/schema.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

constexpr Warp logarithmic{0, 1};
/// The disk holds about as many stars as the halo where 1 - h is a few times 0.002.
constexpr Warp near_one{1 + 0.002, -1};
/// The spread in true distance of the stars at one magnitude, relative to that distance.
constexpr double relative_depth = 0.3;

double size_of(double distance) { return std::max(std::abs(distance), 1.0); }
double unit_scale(const Stream& /*stream*/, double noise) { return 2.5 * noise; }
Interval half_turn(const Area& /*area*/) { return {0, std::numbers::pi}; }

// clang-format off
constexpr ValueSlot<Background> halo_fraction{
    "h", &Background::weight, [](const Area&) { return Interval{0.8, 1}; },
    [](const Background& it, double noise) { return 5 * noise * near_one.slope(it.weight); },
    "", Role::plain, 0, near_one, {0, 1}};
constexpr ValueSlot<Background> flattening{
    "q", &Background::q, [](const Area&) { return Interval{0.25, 1.75}; },
    [](const Background& it, double noise) { return 2 * noise * std::max(std::abs(it.q), 0.1); },
    "", Role::plain, 0, logarithmic};
constexpr ValueSlot<Background> scale_radius{
    "r0", &Background::r0, [](const Area&) { return Interval{1, 30}; },
    [](const Background& it, double noise) { return 5 * noise * size_of(it.r0); },
    "kpc", Role::plain, 0, logarithmic};

constexpr std::array halo_and_disk{halo_fraction, flattening};
constexpr std::array halo_alone{flattening, scale_radius};

constexpr std::array<ValueSlot<Stream>, 6> straight_stream{{
    {"epsilon", &Stream::epsilon, [](const Area&) { return Interval{-20, 20}; }, unit_scale,
     "", Role::weight},
    {"mu", &Stream::mu, [](const Area& area) { return Interval{area.mu.min, area.mu.max}; },
     [](const Stream& it, double noise) {
         return unit_scale(it, noise) * degrees(std::abs(it.sigma) / size_of(it.r));
     },
     "deg", Role::place, 360},
    {"r", &Stream::r,
     [](const Area& area) {
         return Interval{distance_at(area.magnitude.min), distance_at(area.magnitude.max)};
     },
     [](const Stream& it, double noise) {
         return unit_scale(it, noise) * (std::abs(it.sigma) + relative_depth * size_of(it.r));
     },
     "kpc"},
    {"theta", &Stream::theta, half_turn, unit_scale, "rad", Role::polar, std::numbers::pi},
    {"phi", &Stream::phi, half_turn, unit_scale, "rad", Role::azimuth, 2 * std::numbers::pi},
    {"sigma", &Stream::sigma, [](const Area&) { return Interval{0.1, 25}; },
     [](const Stream& it, double noise) { return unit_scale(it, noise) * std::abs(it.sigma); },
     "kpc", Role::width, 0, logarithmic}}};
// clang-format on

static_assert(halo_and_disk.size() == background_values && halo_alone.size() == background_values &&
              straight_stream.size() == stream_values);

}  // namespace

std::span<const ValueSlot<Background>> background_fields(Generation generation) {
    return generation == Generation::disk ? halo_and_disk : halo_alone;
}

std::span<const ValueSlot<Stream>> stream_fields() { return straight_stream; }

}  // namespace mws

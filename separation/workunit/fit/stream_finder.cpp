#include "separation/workunit/fit/stream_finder.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "separation/fit/check.hpp"
#include "separation/model/coordinates.hpp"
#include "separation/model/parameters/values.hpp"
#include "separation/search/shapes.hpp"

namespace mws {
namespace {

/// A stream's stars, over those that one peak of the residuals shows of it.
constexpr double beyond_the_peak = 3;
constexpr double coarse_cells = 600;
constexpr double fine_cells = 8000;
/// They take up all that is broader than a streak.
constexpr Clumps broad_features{.amplitude = 0.5, .angle = 10, .depth = 1, .fixed = true};
constexpr double least_promise = -7;
constexpr std::size_t kept_peaks = 12;
constexpr std::size_t most_known_peaks = 32;
// The suggestions, by where their shares end: a streak, and a stream anywhere in the stripe's
// plane. The rest are on the residuals' peaks.
constexpr double streak_share = 0.3;
constexpr double in_plane_share = 0.75;
/// In degrees.
constexpr double in_plane_width = 2;
/// Of the streaks, if so many stars stray.
constexpr double stray_share = 0.4;
constexpr std::size_t fewest_strays = 20;
constexpr std::size_t variants = 12;

/// The highest, none of which touch.
std::vector<survey::Peak> distinct_peaks(const survey::Evaluator& stripe,
                                         const survey::FineGrid& grid, bool strips) {
    std::vector<survey::Peak> peaks;
    stripe.with_clump_term([&](const survey::ClumpTerm& term) {
        for (const survey::Peak& peak :
             survey::ResidualMap(grid, term).peaks(least_promise, strips, Random(1), term.cpu)) {
            if (peaks.size() < kept_peaks && (!strips || peak.width < 4 * grid.cell_size) &&
                std::ranges::none_of(peaks, [&](const survey::Peak& other) {
                    return course_of(peak).gap_to(course_of(other)) < 0;
                })) {
                peaks.push_back(peak);
            }
        }
    });
    return peaks;
}

/// The most significant is taken most often.
const survey::Peak* drawn_from(const std::vector<survey::Peak>& peaks, Random& random) {
    const survey::Peak* drawn = nullptr;
    for (double highest = 0; const survey::Peak& peak : peaks) {
        if (const double claim =
                std::sqrt(peak.promise - least_promise) * (1 + 2 * random.uniform());
            claim > highest) {
            highest = claim;
            drawn = &peak;
        }
    }
    return drawn;
}

survey::FineGrid grid_of(const survey::Evaluator& stripe, double cells) {
    return {stripe.clump_grids().of(stripe.catalogue().populations().front(), stripe.cpu()),
            stripe.survey(), cells, stripe.cpu()};
}

}  // namespace

void point_along(Stream& stream, Vec3 axis) {
    stream.theta = std::atan2(std::hypot(axis.x, axis.y), axis.z);
    stream.phi = std::atan2(axis.y, axis.x);
}

StreamFinder::Maps::Maps(const survey::Evaluator& own, std::span<const Star> stars,
                         std::shared_ptr<kernels::CpuBackend> cpu)
    : stripe(own.with_cpu(std::move(cpu))),
      coarse(grid_of(own, coarse_cells)),
      fine(grid_of(own, fine_cells)) {
    survey::Survey lumpy = own.survey();
    lumpy.clumps[tracer_name(lumpy, 0)] = broad_features;
    streaks = distinct_peaks(own.with_model(std::move(lumpy)), fine, true);
    const Interval& magnitudes = own.catalogue().populations().front().sky.magnitudes();
    for (std::uint32_t at = 0; const Star& star : stars) {
        const double magnitude = magnitude_at(star.r);
        if (!std::ranges::binary_search(own.kept(), at++) && magnitude > magnitudes.min &&
            magnitude < magnitudes.max) {
            strays.push_back(galactic_direction(star.l, star.b));
        }
    }
}

const StreamFinder::Maps& StreamFinder::maps(const Pulse& pulse) const {
    return *maps_.get([&] {
        Model background = evaluator_.model();
        for (Stream& stream : background.streams) {
            stream = {.epsilon = -20,
                      .mu = background.areas.front().mu.min,
                      .r = 20,
                      .theta = 1,
                      .phi = 1,
                      .sigma = 10};
        }
        return std::make_unique<const Maps>(
            as_survey(evaluator_.watched(pulse), stars_, vector_of(background)), stars_,
            evaluator_.settings().cpu);
    });
}

StreamFinder::Peaks StreamFinder::residual_peaks(const Vector& vector, const Pulse& pulse) const {
    if (const std::lock_guard lock(mutex_); known_peaks_.contains(vector)) {
        return known_peaks_.at(vector);
    }
    const Maps& own = maps(pulse);
    Peaks peaks = distinct_peaks(
        own.stripe.with_model(as_survey(evaluator_.watched(pulse), vector, own.stripe.star_count()))
            .watched(pulse),
        own.coarse, false);
    const std::lock_guard lock(mutex_);
    if (known_peaks_.size() >= most_known_peaks) {
        known_peaks_.clear();
    }
    return known_peaks_[vector] = std::move(peaks);
}

Stream StreamFinder::stream_on(const survey::Peak& peak, double stars) const {
    const survey::Waypoint middle = course_of(peak).middle();
    const Range& mu = evaluator_.model().areas.front().mu;
    return {.epsilon = std::log(stars / static_cast<double>(stars_.size())),
            .mu = stripe_angles(stripe_frame(evaluator_.model().wedge), middle.direction,
                                (mu.min + mu.max) / 2)
                      .mu,
            .r = middle.distance,
            .sigma = middle.distance * radians(middle.width)};
}

Stream StreamFinder::through_streak(const survey::Peak& peak, Random& random) const {
    const kernels::StripeFrame frame = stripe_frame(evaluator_.model().wedge);
    Stream stream = stream_on(peak, beyond_the_peak * peak.excess);
    const Vec3 place = stream.r * peak.frame.mu_0;
    // A round peak is a stream that is seen end on.
    const Vec3 axis = peak.length > 0 ? peak.frame.mu_90 + 2 * random.normal() * peak.frame.mu_0
                                      : place - random.uniform(0.2, 0.8) * stream.r *
                                                    stripe_direction(frame, stream.mu, 0);
    const Vec3 centre = place - dot(place, frame.pole) / dot(axis, frame.pole) * axis;
    if (const double r = length(centre); std::isfinite(r) && r > 0) {
        stream.mu = stripe_angles(frame, normalised(centre), stream.mu).mu;
        stream.r = r;
    }
    point_along(stream, axis);
    return stream;
}

survey::Peak StreamFinder::peak_on_a_stray(const Maps& own, Random& random) {
    const Vec3 stray = own.strays[random.below(own.strays.size())];
    return {.grid = &own.fine,
            .frame = frame_about(normalised(cross(stray, {1, 1, 1})), stray),
            .width = random.uniform(0.5, 2),
            .magnitudes = {19, 22},
            .excess = static_cast<double>(own.strays.size()) / 2};
}

std::vector<Stream> StreamFinder::suggestions(const Vector& vector, Random& random,
                                              const Pulse& pulse) const {
    const Model& model = evaluator_.model();
    const double kind = random.uniform();
    std::vector<Stream> streams;
    try {
        const Maps& own = maps(pulse);
        Peaks peaks = kind < streak_share ? own.streaks : residual_peaks(vector, pulse);
        if (kind < stray_share * streak_share && own.strays.size() >= fewest_strays) {
            peaks = {peak_on_a_stray(own, random)};
        }
        const survey::Peak* const peak = drawn_from(peaks, random);
        const double first_turn = random.uniform();
        for (std::size_t at = 0; peak != nullptr && at < variants; ++at) {
            if (kind < streak_share) {
                streams.push_back(through_streak(*peak, random));
                continue;
            }
            Stream& stream = streams.emplace_back(stream_on(*peak, beyond_the_peak * peak->excess));
            Vec3 axis{random.normal(), random.normal(), random.normal()};
            if (kind < in_plane_share) {
                // Few random axes lie in the stripe's plane, where a thin stream has many stars.
                axis = stripe_direction(stripe_frame(model.wedge),
                                        180 * (first_turn + static_cast<double>(at)) / variants, 0);
                stream.sigma = stream.r * radians(in_plane_width);
            }
            point_along(stream, axis);
        }
    } catch (const InputError&) {
        return {};
    }
    return streams;
}

}  // namespace mws

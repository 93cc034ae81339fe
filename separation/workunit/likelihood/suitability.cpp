#include "separation/workunit/likelihood/suitability.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "separation/model/selection/turnoff.hpp"
#include "separation/workunit/model/schema.hpp"
#include "separation/workunit/model/stripe_area.hpp"

namespace mws {
namespace {

/// Rounded positions put a few stars of any catalogue just outside.
constexpr double tolerated_share = 0.001;
/// An overlap shorter than this, in degrees or magnitudes, is only the rounding of a range's end.
constexpr double negligible_length = 1e-6;

double length_of(const Range& range) { return range.max - range.min; }

/// The length of the overlap of two areas along one side. mu is compared modulo 360 degrees.
double shared_length(const Area& one, const Area& other, const AreaSide& side) {
    const Range& a = one.*side.member;
    const Range& b = other.*side.member;
    const int turns = side.member == &Area::mu ? static_cast<int>(2 * limits::mu / 360) : 0;
    double shared = 0;
    for (int turn = -turns; turn <= turns; ++turn) {
        shared += std::max(
            0.0, std::min(a.max, b.max + 360 * turn) - std::max(a.min, b.min + 360 * turn));
    }
    return shared;
}

/// The side's name as the user knows it.
std::string side_text(const Area& area, const AreaSide& side) {
    return fmt::format("{} from {} to {}", side.key, (area.*side.member).min,
                       (area.*side.member).max);
}

/// For each of `bins` along the side, the share of the area there that no cut takes.
std::vector<double> open_shares(const Model& model, Range Area::* along, std::size_t bins) {
    constexpr int samples = 8;
    const Area& area = model.areas.front();
    const kernels::StripeFrame frame = stripe_frame(model.wedge);
    const StripeArea footprint(model);
    const auto at = [](const Range& range, double share) {
        return std::lerp(range.min, range.max, share);
    };
    std::vector<double> shares(bins);
    for (std::size_t bin = 0; bin < bins; ++bin) {
        const double here = (static_cast<double>(bin) + 0.5) / static_cast<double>(bins);
        for (int across = 0; across < samples; ++across) {
            const double there = (across + 0.5) / samples;
            const Vec3 direction =
                stripe_direction(frame, at(area.mu, along == &Area::mu ? here : there),
                                 at(area.nu, along == &Area::mu ? there : here));
            for (int depth = 0; depth < samples; ++depth) {
                const double distance = distance_at(at(area.magnitude, (depth + 0.5) / samples));
                shares[bin] += footprint.covers(direction, distance) ? 1.0 / samples / samples : 0;
            }
        }
    }
    return shares;
}

}  // namespace

void warn_of_model(const Model& model, const Warn& warn) {
    const std::vector<Area>& areas = model.areas;
    for (std::size_t cut = 1; cut < areas.size(); ++cut) {
        const auto* outside = std::ranges::find_if(area_sides, [&](const AreaSide& side) {
            return shared_length(areas[cut], areas[0], side) <
                   length_of(areas[cut].*side.member) - negligible_length;
        });
        if (outside != area_sides.end()) {
            warn(fmt::format("cut {} has {}, but the area has {}; all of the cut is subtracted",
                             cut, side_text(areas[cut], *outside), side_text(areas[0], *outside)));
        }
        for (std::size_t earlier = 1; earlier < cut; ++earlier) {
            if (std::ranges::all_of(area_sides, [&](const AreaSide& side) {
                    return shared_length(areas[cut], areas[earlier], side) > negligible_length;
                })) {
                warn(fmt::format("cuts {} and {} overlap, and what they share is subtracted twice",
                                 earlier, cut));
                break;
            }
        }
    }
    const Background& background = model.background;
    if (model.newbg && (background.a != 0 || background.b != 0 || background.c != 0)) {
        warn("the quadratic term's a, b and c have no effect with --newbg");
    }
}

void warn_of_uncovered_stars(const Model& model, const kernels::StarField& stars,
                             const Warn& warn) {
    const StripeArea footprint(model);
    // counts[0] is the number of stars outside the area, and counts[n] the number inside cut n.
    std::vector<std::size_t> counts(model.areas.size());
    for (std::size_t star = 0; star < stars.star_count; ++star) {
        const kernels::StarBlock& block = stars.blocks[star / kernels::StarBlock::size];
        const std::size_t lane = star % kernels::StarBlock::size;
        const Vec3 direction{block.x[lane], block.y[lane], block.z[lane]};
        counts[0] += footprint.area().holds(direction, block.distance[lane]) ? 0 : 1;
        for (std::size_t cut = 1; cut < counts.size(); ++cut) {
            counts[cut] += footprint.cuts()[cut - 1].holds(direction, block.distance[lane]) ? 1 : 0;
        }
    }
    const auto all = static_cast<double>(stars.star_count);
    if (static_cast<double>(counts[0]) > tolerated_share * all) {
        warn(fmt::format("{} of the {} stars lie outside the area, which biases the fit", counts[0],
                         stars.star_count));
    }
    std::size_t in_cuts = 0;
    std::string numbers;
    for (std::size_t cut = 1; cut < counts.size(); ++cut) {
        // However small it is, a cut that was never emptied holds about its share of the stars.
        double expected = all;
        for (const AreaSide& side : area_sides) {
            expected *=
                length_of(model.areas[cut].*side.member) / length_of(model.areas[0].*side.member);
        }
        const auto count = static_cast<double>(counts[cut]);
        if (count > tolerated_share * all || count >= std::max(10.0, expected / 4)) {
            in_cuts += counts[cut];
            numbers += fmt::format("{}{}", numbers.empty() ? "" : ", ", cut);
        }
    }
    if (in_cuts > 0) {
        warn(fmt::format("{} of the {} stars lie inside a cut, which biases the fit (cut {})",
                         in_cuts, stars.star_count, numbers));
    }
}

void warn_of_empty_sky(const Model& model, std::span<const Star> stars, const Warn& warn) {
    constexpr std::size_t bins = 200;
    // A gap is reported if evenly spread stars would put this many there. No model's density falls
    // to a tenth of its mean.
    constexpr double telling_stars = 100;
    const Area& area = model.areas.front();
    const kernels::StripeFrame frame = stripe_frame(model.wedge);
    std::vector<StripeAngles> places;
    places.reserve(std::min<std::size_t>(stars.size(), 1 << 18));
    for (std::size_t at = 0; at < stars.size(); at += 1 + (stars.size() >> 18U)) {
        places.push_back(stripe_angles(frame, galactic_direction(stars[at].l, stars[at].b),
                                       (area.mu.min + area.mu.max) / 2));
    }
    for (const AreaSide& side : std::span(area_sides).subspan(1)) {
        const Range& range = area.*side.member;
        const double bin_length = length_of(range) / bins;
        std::array<bool, bins> occupied{};
        for (const StripeAngles& place : places) {
            const double bin =
                ((side.member == &Area::mu ? place.mu : place.nu) - range.min) / bin_length;
            if (bin >= 0 && bin < bins) {
                occupied[static_cast<std::size_t>(bin)] = true;
            }
        }
        const std::vector<double> open = open_shares(model, side.member, bins);
        for (std::size_t first = 0, end = 0; first < bins; first = end + 1) {
            double expected = 0;
            for (end = first; end < bins && !occupied[end]; ++end) {
                expected += open[end] * static_cast<double>(places.size()) / bins;
            }
            if (expected >= telling_stars) {
                warn(fmt::format(
                    "there are no stars with {} from {:.4g} to {:.4g}, which biases the fit; "
                    "narrow the area, or cut that out",
                    side.key, range.min + bin_length * static_cast<double>(first),
                    range.min + bin_length * static_cast<double>(end)));
            }
        }
    }
}

std::string beyond_the_efficiency(const Model& model, std::span<const Star> stars) {
    if (!model.modfit) {
        return {};
    }
    const std::string limit =
        fmt::format("--modfit's efficiency is negative beyond {:.0f} kpc", modfit_reach);
    const auto star =
        std::ranges::find_if(stars, [](const Star& one) { return one.r > modfit_reach; });
    if (star != stars.end()) {
        return fmt::format("star {} is at {} kpc, and {}", star - stars.begin() + 1, star->r,
                           limit);
    }
    const double faintest = model.areas.front().magnitude.max;
    return distance_at(faintest) > modfit_reach
               ? fmt::format("the area reaches magnitude {}, or {:.0f} kpc, and {}", faintest,
                             distance_at(faintest), limit)
               : "";
}

}  // namespace mws

#include "separation/analysis/agreement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "separation/analysis/mock.hpp"
#include "separation/analysis/voids.hpp"
#include "separation/model/sky/misplacement.hpp"

namespace mws::survey {
namespace {

/// A reference has so many points for each star, up to so many for each field.
constexpr std::size_t points_for_a_star = 3;
constexpr std::size_t most_points = 4000;
/// A larger catalogue is thinned evenly, since the search for voids copies it.
constexpr std::size_t most_stars = 1'200'000;
/// A void must lack so many stars. The two ends of the magnitudes are so few places to look that
/// the second number is no chance either.
constexpr double many_stars = 30;
constexpr double many_at_an_end = 20;
/// Before a fit, a void must lack so many, in a field that has four times as many.
constexpr double many_before_fit = 100;
/// Of a field's stars, the share that a void on the sky must lack, or half of it along an edge.
constexpr double large_share = 0.02;
/// In magnitudes, and in degrees.
constexpr double narrowest_magnitudes = 0.05;
constexpr double narrowest_band = 0.05;
/// In radians and magnitudes. Two rows that agree this well are one star.
constexpr double same_place = radians(1.0 / 3600);
constexpr double same_brightness = 0.15;

const TracerSky& sky_of(const Evaluator& evaluator, std::size_t field) {
    return evaluator.catalogue().population_of(field).sky;
}

/// With no reference yet.
std::vector<StarsAndReference> stars_by_field(const Evaluator& evaluator) {
    const std::size_t stride = evaluator.star_count() / most_stars + 1;
    std::vector<StarsAndReference> fields(evaluator.survey().fields.size(),
                                          {.thinning = static_cast<double>(stride)});
    for (const Population& population : evaluator.catalogue().populations()) {
        for (std::size_t at = 0; at < population.stars.size(); at += stride) {
            fields[population.stars[at].field].stars.push_back(population.stars[at]);
        }
    }
    return fields;
}

/// The reference is a mock of the model. It has no points if none can be drawn.
std::vector<StarsAndReference> beside_the_model(const Evaluator& evaluator) {
    std::vector<StarsAndReference> fields = stars_by_field(evaluator);
    const std::size_t count =
        std::min(points_for_a_star * evaluator.star_count(), most_points * (fields.size() + 1));
    Random random(1);
    // So few points need no fine search for the density's peaks.
    const MockRequest request{.surveys = {&evaluator.survey(), 1},
                              .count = count,
                              .progress = [&](double) { evaluator.cpu().pulse(); },
                              .finest_search = 0.25};
    const Mock mock = draw_stars(request, random, evaluator.cpu()).value_or(Mock{});
    for (const ObservedStar& star : mock.stars) {
        fields[star.field].points.push_back(
            {galactic_direction(star.l, star.b), star.magnitude, star.field});
    }
    for (StarsAndReference& field : fields) {
        field.weight = static_cast<double>(evaluator.star_count()) / static_cast<double>(count) /
                       field.thinning;
    }
    return fields;
}

/// The points lie evenly on the field's sky, and in magnitude as its completeness does.
void add_even_reference(const Evaluator& evaluator, std::uint32_t index, StarsAndReference& own) {
    const Field& field = evaluator.survey().fields[index];
    const TracerSky& sky = sky_of(evaluator, index);
    const Region& region = sky.region(index);
    const std::vector<Piece> pieces = region.pieces(
        region.has_shape() ? std::min(30.0, degrees(std::sqrt(region.rough_area())) / 4) : 30, 30);
    Vector areas(pieces.size());
    std::transform_inclusive_scan(pieces.begin(), pieces.end(), areas.begin(), std::plus{},
                                  [](const Piece& piece) { return piece.area; });
    const std::size_t count = std::min(points_for_a_star * own.stars.size(), most_points);
    Random random(1, index);
    for (int round = 0; own.points.size() < count && round < 100; ++round) {
        SelectionQuery query;
        std::vector<CountedStar> trials;
        while (trials.size() < count) {
            const auto piece =
                std::upper_bound(areas.begin(), areas.end() - 1, random.uniform(0, areas.back()));
            const double s = random.uniform();
            const double t = random.uniform();
            trials.push_back({region.direction_in(pieces[piece - areas.begin()], s, t),
                              random.uniform(field.magnitudes.min, field.magnitudes.max), index});
            query.add(trials.back().direction, trials.back().magnitude);
        }
        const Vector shares = query.completeness(field, evaluator.survey().sun());
        for (std::size_t at = 0; at < count && own.points.size() < count; ++at) {
            const Vec3 direction = trials[at].direction;
            if (random.chance(shares[at] * region.share(direction)) &&
                (sky.fields().size() == 1 || sky.owner(direction) == index)) {
                own.points.push_back(trials[at]);
            }
        }
    }
    own.weight = static_cast<double>(own.stars.size()) / static_cast<double>(own.points.size() + 1);
    own.needs_sharp_edge = true;
}

std::string unlisted_overlap(const Field& owner, const Field& lister) {
    return fmt::format(
        "Only the table of {0} lists the stars there, but that part of the overlap counts for {1}. "
        "List them for {1} too, or cut the overlap out of the footprint of {1}.",
        lister.name, owner.name);
}

/// Calls `visit(direction, star, owner)` for the sampled rows that a field could count.
template <class Visit>
void for_each_owned_row(const Evaluator& evaluator, Visit visit) {
    const std::vector<Field>& fields = evaluator.survey().fields;
    for (const ObservedStar& star : evaluator.catalogue().sampled_rows()) {
        if (star.field == ObservedStar::any_field) {
            continue;
        }
        const Vec3 direction = galactic_direction(star.l, star.b);
        const std::optional<std::size_t> owner = sky_of(evaluator, star.field).owner(direction);
        if (owner && fields[*owner].magnitudes.holds(star.magnitude)) {
            visit(direction, star, *owner);
        }
    }
}

/// Throws for a void on the sky, with the cause that fits. `holds` tests a direction.
[[noreturn]] void refuse_sky(const Evaluator& evaluator, std::size_t index, const std::string& what,
                             const std::function<bool(Vec3)>& holds) {
    const std::vector<Field>& fields = evaluator.survey().fields;
    // By the field that lists them, these are the rows in the void.
    std::vector<std::size_t> rows(fields.size());
    for_each_owned_row(evaluator, [&](Vec3 direction, const ObservedStar& star, std::size_t owner) {
        rows[star.field] += owner == index && holds(direction) ? 1 : 0;
    });
    const std::size_t lister = std::ranges::max_element(rows) - rows.begin();
    Fault cause = misplacement(evaluator.survey(), index, sky_of(evaluator, index).region(index),
                               evaluator.catalogue().sampled_rows());
    if (!cause && lister != index && rows[lister] >= 10) {
        cause = unlisted_overlap(fields[index], fields[lister]);
    }
    throw InputError(fmt::format(
        "{} {}. {}", fields[index].name, what,
        cause.value_or("If the catalogue does not cover that sky, take it out of the footprint.")));
}

std::string lack_of(const StarsAndReference& own, double stars, const std::string& where,
                    double expected) {
    const std::string found = own.thinning > 1 ? "next to no"
                              : stars == 0     ? "no"
                                               : fmt::format("only {}", stars);
    return fmt::format("has {} stars {}, where about {:.0f} are expected", found, where,
                       expected * own.thinning);
}

void require_stars_in_bands(const Evaluator& evaluator, std::size_t index,
                            const StarsAndReference& own, const VoidLimits& least) {
    const Frame& frame = evaluator.survey().fields[index].footprint.frame;
    struct Axes {
        Frame frame;
        const char* longitude;
        const char* latitude;
    };
    // Catalogues also end at a Galactic latitude or a declination, whatever the footprint's frame.
    std::vector<Axes> all{{{Frame::Type::galactic}, "l", "b"},
                          {{Frame::Type::equatorial}, "RA", "Dec"}};
    if (frame.type == Frame::Type::equatorial) {
        std::swap(all[0], all[1]);
    } else if (frame.type != Frame::Type::galactic) {
        all.insert(all.begin(), {frame, "the footprint's longitude", "the footprint's latitude"});
    }
    const std::vector<Box>& boxes = evaluator.survey().fields[index].footprint.boxes;
    const double near = boxes.empty() ? 180 : boxes[0].longitude.middle();
    const auto require = [&](const char* name, const std::function<double(Vec3)>& angle) {
        const auto coordinate = [&](const CountedStar& star) { return angle(star.direction); };
        Interval whole{coordinate(own.points[0]), coordinate(own.points[0])};
        for (const CountedStar& point : own.points) {
            const double value = coordinate(point);
            whole = {std::min(whole.min, value - 1e-6), std::max(whole.max, value + 1e-6)};
        }
        if (const auto found = empty_range(own, coordinate, whole, least)) {
            const Interval range = found->range;
            refuse_sky(
                evaluator, index,
                lack_of(own, found->stars,
                        fmt::format("with {} from {:.2f} to {:.2f}", name, range.min, range.max),
                        found->expected),
                [&](Vec3 direction) { return range.holds(angle(direction)); });
        }
    };
    for (const Axes& axes : all) {
        const kernels::StripeFrame turned = axes.frame.axes();
        require(axes.latitude, [&](Vec3 direction) {
            return degrees(std::asin(std::clamp(dot(direction, turned.pole), -1.0, 1.0)));
        });
        if (&axes == &all.front()) {
            require(axes.longitude,
                    [&](Vec3 direction) { return stripe_angles(turned, direction, near).mu; });
        }
    }
}

void require_stars_on_sky(const Evaluator& evaluator, std::size_t index,
                          const StarsAndReference& own, double many) {
    const double large = large_share * static_cast<double>(own.stars.size());
    require_stars_in_bands(evaluator, index, own,
                           {narrowest_band, std::max(many, large / 2), std::max(many, large)});
    if (const EmptyPatches found = empty_patches(own); found.expected >= std::max(many, large)) {
        const auto [l, b] = galactic_angles(found.middle);
        refuse_sky(
            evaluator, index,
            lack_of(
                own, 0,
                fmt::format("in parts of its sky, the largest near l = {:.1f}, b = {:.1f}", l, b),
                found.expected),
            [&](Vec3 direction) {
                return std::ranges::any_of(found.cones, [&](const Cone& cone) {
                    return dot(direction, cone.middle) >= std::cos(cone.radius);
                });
            });
    }
}

void require_stars_in_magnitudes(const Field& field, const StarsAndReference& own,
                                 const VoidLimits& least) {
    const auto found = empty_range(own, &CountedStar::magnitude, field.magnitudes, least);
    // A free faint limit may yet move to where the stars end.
    if (!found ||
        (own.needs_sharp_edge && found->at_top && field.faint_limit && !field.faint_limit->fixed)) {
        return;
    }
    const auto shown = [&](double magnitude) {
        return field.in_distances ? apparent_distance(field.tracer, magnitude) : magnitude;
    };
    const double first = shown(found->range.min);
    const double last = shown(found->range.max);
    const char* const noun = field.in_distances ? "distance" : "magnitude";
    std::string mend =
        fmt::format("If the catalogue leaves those {}s out, say so in its `completeness`.", noun);
    if (found->at_top) {
        mend = fmt::format(
            "Its range of {0}s goes past the stars: end `{0}s` at {1:.2f}, or, if they "
            "fade out, give a `faint_limit` or a freer model.",
            noun, first);
    } else if (found->at_bottom) {
        mend = fmt::format("Its range of {0}s begins before the stars do: begin `{0}s` at {1:.2f}.",
                           noun, last);
    }
    throw InputError(fmt::format(
        "{} {}. {}", field.name,
        lack_of(own, found->stars, fmt::format("from {} {:.2f} to {:.2f}", noun, first, last),
                found->expected),
        mend));
}

void require_some_stars(const Evaluator& evaluator, std::size_t index, const StarsAndReference& own,
                        double many) {
    const double expected = own.weight * static_cast<double>(own.points.size());
    if (own.stars.empty() && expected >= many && own.points.size() >= 10) {
        const Field& field = evaluator.survey().fields[index];
        refuse_sky(evaluator, index,
                   lack_of(own, 0,
                           fmt::format("in its footprint from magnitude {} to {}",
                                       field.magnitudes.min, field.magnitudes.max),
                           expected),
                   [](Vec3) { return true; });
    }
}

/// However thin an overlap is, the stars that one table has there tell what the other should have.
void require_listed_overlaps(const Evaluator& evaluator) {
    const std::vector<Field>& fields = evaluator.survey().fields;
    // By owner and lister, these are the rows that each has in the owner's part of the overlap.
    std::map<std::pair<std::size_t, std::size_t>, std::array<double, 2>> overlaps;
    std::vector<std::vector<std::pair<Vec3, double>>> counted(fields.size());
    for_each_owned_row(evaluator, [&](Vec3 direction, const ObservedStar& star, std::size_t owner) {
        if (owner == star.field) {
            counted[owner].emplace_back(direction, star.magnitude);
        } else if (fields[star.field].magnitudes.holds(star.magnitude) &&
                   sky_of(evaluator, owner).region(star.field).offset(direction)) {
            ++overlaps[{owner, star.field}][1];
        }
    });
    const auto density = [&](std::size_t field) {
        return static_cast<double>(counted[field].size()) / evaluator.catalogue().areas()[field];
    };
    for (auto& [pair, rows] : overlaps) {
        const auto [owner, lister] = pair;
        const Region& region = sky_of(evaluator, lister).region(lister);
        for (const auto& [direction, magnitude] : counted[owner]) {
            rows[0] +=
                fields[lister].magnitudes.holds(magnitude) && region.offset(direction) ? 1 : 0;
        }
        // The owner may be the sparser catalogue.
        if (rows[1] * std::min(1.0, density(owner) / density(lister)) >=
            many_stars + 15 * rows[0]) {
            throw InputError(fmt::format("{} has next to no stars in its overlap with {}. {}",
                                         fields[owner].name, fields[lister].name,
                                         unlisted_overlap(fields[owner], fields[lister])));
        }
    }
}

/// Rounded coordinates put other stars at one place too. Their magnitudes differ as any do, so the
/// pairs that differ by up to seven times `same_brightness` tell how many agree by chance.
/// A cluster or a cusp has close pairs of one magnitude, but then it has them further apart too.
void require_single_listing(const Evaluator& evaluator) {
    constexpr std::ptrdiff_t most_compared = 32;
    const std::vector<Field>& fields = evaluator.survey().fields;
    // The key is a cube of 40 arcseconds, and then a hash that shuffles the stars within it.
    std::vector<std::pair<std::uint64_t, const CountedStar*>> keyed;
    keyed.reserve(evaluator.star_count());
    for (const Population& population : evaluator.catalogue().populations()) {
        for (const CountedStar& star : population.stars) {
            std::uint64_t key = 0;
            for (const double axis : {star.direction.x, star.direction.y, star.direction.z}) {
                key = (key << 14U) + static_cast<std::uint64_t>((axis + 1.00003) * 5000);
            }
            keyed.emplace_back((key << 22U) + ((star.place * 2654435761U) >> 10U), &star);
        }
    }
    std::ranges::sort(keyed);
    evaluator.cpu().pulse();
    double twins = 0;
    double by_chance = 0;
    double neighbours = 0;
    std::pair<const CountedStar*, const CountedStar*> example;
    for (auto one = keyed.begin(); one != keyed.end(); ++one) {
        for (auto next = one + 1; next != keyed.end() && next - one <= most_compared &&
                                  next->first >> 22U == one->first >> 22U;
             ++next) {
            const CountedStar& a = *one->second;
            const CountedStar& b = *next->second;
            const double angle = length(a.direction - b.direction);
            if (angle > 3 * same_place) {
                continue;
            }
            // Two tracers give one distance two magnitudes.
            const double offset = fields[a.field].tracer.absolute_magnitude -
                                  fields[b.field].tracer.absolute_magnitude;
            const double apart = std::min(std::abs(a.magnitude - b.magnitude),
                                          std::abs(a.magnitude - b.magnitude - offset));
            if (angle > same_place) {
                neighbours += apart <= same_brightness ? 1 : 0;
            } else if (apart <= same_brightness) {
                ++twins;
                example = {&a, &b};
            } else if (apart <= 7 * same_brightness) {
                by_chance += 1.0 / 6;
            }
        }
    }
    if (twins - 3 * (by_chance + neighbours) <
        std::max(10.0, 1e-3 * static_cast<double>(keyed.size()))) {
        return;
    }
    const auto [one, other] = example;
    const auto [l, b] = galactic_angles(one->direction);
    std::string mend = "Remove the duplicates from the table.";
    if (one->field != other->field) {
        mend = fmt::format("The tables of {} and {} both have it; keep each star in one.",
                           fields[one->field].name, fields[other->field].name);
    } else if (fields.size() > 1) {
        mend +=
            " If it joins the tables of fields that overlap, a column `field` may say whose "
            "each row is instead.";
    }
    throw InputError(fmt::format(
        "about {:.0f} stars are listed twice, such as the one of {} at l = {:.5f}, b = {:.5f} with "
        "the magnitude {:.3f}. {}",
        twins - by_chance, fields[one->field].name, l, b, one->magnitude, mend));
}

}  // namespace

void require_agreement_before_fit(const Evaluator& evaluator) {
    require_single_listing(evaluator);
    std::vector<StarsAndReference> fields = stars_by_field(evaluator);
    if (fields.size() > 1) {
        require_listed_overlaps(evaluator);
    }
    for (std::uint32_t index = 0; index < fields.size(); ++index) {
        evaluator.cpu().pulse();
        StarsAndReference& own = fields[index];
        if (static_cast<double>(own.stars.size()) >= 4 * many_before_fit) {
            add_even_reference(evaluator, index, own);
        }
        if (!own.points.empty()) {
            require_stars_on_sky(evaluator, index, own, many_before_fit);
            require_stars_in_magnitudes(evaluator.survey().fields[index], own,
                                        {narrowest_magnitudes, many_before_fit, many_before_fit});
        }
    }
    // Only a model can tell what a field without any star should have.
    if (std::ranges::any_of(fields, [](const auto& own) { return own.stars.empty(); })) {
        for (std::size_t index = 0; const StarsAndReference& own : beside_the_model(evaluator)) {
            require_some_stars(evaluator, index++, own, many_before_fit);
        }
    }
}

void require_agreement(const Evaluator& fitted) {
    for (std::size_t index = 0; const StarsAndReference& own : beside_the_model(fitted)) {
        fitted.cpu().pulse();
        require_some_stars(fitted, index, own, many_at_an_end);
        if (!own.points.empty()) {
            require_stars_on_sky(fitted, index, own, many_stars);
            require_stars_in_magnitudes(fitted.survey().fields[index], own,
                                        {narrowest_magnitudes, many_at_an_end, many_stars});
        }
        ++index;
    }
}

}  // namespace mws::survey

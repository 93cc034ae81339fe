#include "separation/search/proposals.hpp"

#include <algorithm>
#include <cmath>

#include "separation/model/densities/as_seen.hpp"
#include "separation/model/parameters/values.hpp"

namespace mws::survey {
namespace {

/// For each round. They must not depend on the number of threads, or the result would.
constexpr std::size_t residual_peaks = 6;
constexpr std::size_t clump_peaks = 1;
/// A filter holds about this share of a Gaussian's stars.
constexpr double share_in_a_filter = 0.7;
/// In widths. A longer track is no cloud, and a shorter cloud is no track.
constexpr double longest_cloud = 10;
constexpr double shortest_track = 3;
/// In degrees. Nor is a longer one a cloud, a wider cloud a satellite, or a track worth extending.
constexpr double longest_cloud_degrees = 55;
constexpr double widest_satellite = 4;
constexpr double longest_track = 300;
/// Of the stars of two components that overlap. One with fewer may only mend the other's shape.
constexpr double lesser_share = 0.2;

/// A filter's peaks are tried until so many that promised more have clearly failed.
constexpr std::ptrdiff_t most_failures = 2;
/// In ln(evidence).
constexpr double clear_failure = -5;
/// A mark is stored as a row of numbers. One whose trial clearly failed has its promise too.
enum MarkPart : std::uint8_t {
    mark_type,
    mark_x,
    mark_y,
    mark_z,
    mark_ln_distance,
    mark_radius,
    mark_size,
    mark_promise
};

/// `radius` is in degrees. Marks whose `size` differs by over 1 are of different changes.
Vector mark_at(Change::Type type, const Waypoint& place, double radius, double size) {
    return {static_cast<double>(type),
            place.direction.x,
            place.direction.y,
            place.direction.z,
            std::log(place.distance),
            radians(radius),
            size};
}

bool are_one_change(const Vector& one, const Vector& other) {
    return std::min(one.size(), other.size()) > mark_size && one[mark_type] == other[mark_type] &&
           std::hypot(one[mark_x] - other[mark_x], one[mark_y] - other[mark_y],
                      one[mark_z] - other[mark_z]) <
               std::max(one[mark_radius], other[mark_radius]) &&
           std::abs(one[mark_ln_distance] - other[mark_ln_distance]) < 0.3 &&
           std::abs(one[mark_size] - other[mark_size]) < 1;
}

bool has_name(const Survey& model, const std::string& name) {
    return std::ranges::count(model.components, name, &Component::name) +
               std::ranges::count(model.fields, name,
                                  [](auto& field) { return field.tracer.name; }) +
               std::ranges::count(model.fields, name, &Field::name) >
           0;
}

/// A free ratio for each tracer but the first field's. Each starts as that of `like`.
void share_among_tracers(Component& component, const Component& like, const Survey& model) {
    const auto usual = [&](std::size_t field) {
        const double ratio = ratio_for(like, tracer_name(model, field));
        return ratio > 0 ? ratio : 1;
    };
    for (std::size_t field = 1; field < model.fields.size(); ++field) {
        if (first_of_tracer(model, field) == field) {
            component.ratios[tracer_name(model, field)] = {usual(field) / usual(0)};
        }
    }
}

}  // namespace

bool Change::contends_with(const Change& other) const {
    return std::ranges::find_first_of(removed, other.removed) != removed.end() ||
           course.gap_to(other.course) < 1;
}

Vector Change::mark_after(double merit) const {
    Vector made = mark;
    if (is_new() && merit < clear_failure) {
        made.push_back(promise);
    }
    return made;
}

Survey Change::applied_to(Survey model, const Survey& start) const {
    std::erase_if(model.components,
                  [&](const Component& own) { return std::ranges::count(removed, own.name) > 0; });
    if (without_clumps) {
        model.clumps.erase(*without_clumps);
    }
    if (added) {
        Component component = *added;
        for (int number = 1; component.name.empty() || has_name(model, component.name) ||
                             has_name(start, component.name);
             ++number) {
            component.name = component.kind->name + std::to_string(number);
        }
        model.components.push_back(std::move(component));
    }
    return with_pinned_bounds(std::move(model));
}

Proposer::Proposer(const Evaluator& evaluator, Vector expected, std::size_t given,
                   const std::deque<FineGrid>& grids, const std::vector<Vector>& tried)
    : evaluator_(evaluator), given_(given), tried_(tried), expected_(std::move(expected)) {
    evaluator.with_clump_term([&](const ClumpTerm& term) {
        for (const FineGrid& grid : grids) {
            maps_.emplace_back(grid, term);
            if (!term.fields[grid.cells.population().number].amplitudes().empty()) {
                smooth_maps_.emplace_back(grid, term, false);
            }
            satellites_ &= grid.cells.population().luminosity_function.gaussian_sigma().has_value();
            finest_ = {std::max(finest_.width, fineness_of(grid).width),
                       std::max(finest_.depth, fineness_of(grid).depth)};
        }
    });
}

bool Proposer::was_tried(const Vector& mark) const {
    return std::ranges::any_of(tried_,
                               [&](const Vector& other) { return are_one_change(mark, other); });
}

bool Proposer::better_ones_failed(const Change& change) const {
    return std::ranges::count_if(tried_, [&](const Vector& other) {
               return other.size() > mark_promise && other[mark_type] == change.mark[mark_type] &&
                      std::abs(other[mark_size] - change.mark[mark_size]) < 0.1 &&
                      other[mark_promise] >= change.promise;
           }) >= most_failures;
}

void Proposer::offer(Change change, double stars, const Population* population,
                     std::vector<Change>& list) const {
    Component& component = change.added.value();
    Survey alone = evaluator_.survey();
    if (change.is_new()) {
        share_among_tracers(component, alone.components.front(), alone);
    }
    alone.components = {component};
    alone.components[0].name = "trial";
    if (component_fault(alone.components[0])) {
        return;
    }
    const RateModel rate_model(evaluator_.catalogue(), alone);
    double expected = 0;
    try {
        for (const Population& own : evaluator_.catalogue().populations()) {
            if (population == nullptr || population == &own) {
                for (const BinSums& sums :
                     evaluator_.clump_grids()
                         .of(own, evaluator_.cpu())
                         .counts.expected(rate_model, {evaluator_.cpu(), Precision::floats})) {
                    expected += sum_of(sums[0]);
                }
            }
        }
    } catch (const Unresolved&) {
        return;
    }
    if (expected > 0) {
        for (Value& ln_density : std::span(component.values).first(density_count(component))) {
            ln_density.value = std::clamp(
                ln_density.value + std::log(std::max(stars, 1.0) / expected), -39.0, 39.0);
        }
        list.push_back(std::move(change));
    }
}

std::vector<Change> Proposer::additions(double least_promise, Random random) const {
    std::vector<Change> list;
    add_peaks(maps_, residual_peaks, least_promise, random, list);
    add_peaks(smooth_maps_, clump_peaks, least_promise, random, list);
    return list;
}

void Proposer::add_peaks(const std::deque<ResidualMap>& maps, std::size_t count,
                         double least_promise, Random random, std::vector<Change>& list) const {
    const std::size_t most = list.size() + count;
    std::vector<Peak> peaks;
    for (const ResidualMap& map : maps) {
        std::ranges::copy(map.peaks(least_promise, true, random, evaluator_.cpu()),
                          std::back_inserter(peaks));
    }
    std::ranges::stable_sort(peaks, std::greater{}, &Peak::promise);
    for (auto peak = peaks.begin(); peak != peaks.end() && list.size() < most; ++peak) {
        const Course course = course_of(*peak);
        const Population& population = peak->grid->cells.population();
        const auto type = peak->is_most_of_clumps ? Change::Type::in_place_of_clumps
                          : peak->length > 0      ? Change::Type::new_track
                                                  : Change::Type::new_blob;
        Change change{type,
                      {},
                      {},
                      course,
                      mark_at(type, course.middle(), std::max(peak->width, peak->length / 2),
                              std::log(peak->width) / 1.5),
                      peak->promise};
        // A strip and a blob may be tried in one place, unless the first promises far more.
        if (was_tried(change.mark) ||
            (std::isfinite(least_promise) && better_ones_failed(change)) ||
            std::ranges::any_of(list, [&](const Change& other) {
                return other.contends_with(change) &&
                       (other.type == type || other.promise > 10 + 1.5 * peak->promise);
            })) {
            continue;
        }
        if (type == Change::Type::in_place_of_clumps) {
            change.without_clumps =
                tracer_name(evaluator_.survey(), population.sky.fields().front());
        }
        change.added = peak->length > 0 ? track_along(course, finest_)
                       : satellites_ && peak->width < 2 * peak->grid->cell_size
                           ? satellite_on(course, finest_)
                           : cloud_along(course, finest_);
        // A start must be strong enough for its counts not to be negligible.
        for (Value& ln_density :
             std::span(change.added->values).first(density_count(*change.added))) {
            ln_density.value = std::log(
                peak->excess / std::pow(radians(peak->width) * course.middle().distance, 3));
        }
        offer(std::move(change), peak->excess / share_in_a_filter, &population, list);
    }
}

void Proposer::offer_in_place(Change::Type type, std::vector<std::size_t> removed,
                              const Course& course, Component added, const Vector& mark,
                              std::vector<Change>& list) const {
    if (was_tried(mark)) {
        return;
    }
    const std::vector<Component>& components = evaluator_.survey().components;
    Change change{type, {}, std::move(added), course, mark};
    double stars = 0;
    for (const std::size_t at : removed) {
        change.removed.push_back(components[at].name);
        stars += expected_[at];
    }
    share_among_tracers(*change.added, components[removed.front()], evaluator_.survey());
    offer(std::move(change), stars, nullptr, list);
}

Change Proposer::lengthened(Change change, const Component& track) const {
    change.course = extended(extended(course_of(track), true, maps_), false, maps_);
    change.added = track_along(change.course, finest_);
    share_among_tracers(*change.added, track, evaluator_.survey());
    return change;
}

std::vector<Change> Proposer::growths() const {
    const std::vector<Component>& components = evaluator_.survey().components;
    std::vector<Change> list;
    for (std::size_t at = given_; at < components.size(); ++at) {
        const Course course = course_of(components[at]);
        for (const bool at_start : {true, false}) {
            const Waypoint& end = at_start ? course.waypoints.front() : course.waypoints.back();
            const Vector mark = mark_at(Change::Type::extension, end, 2 + end.width, 0);
            if (!components[at].kind->has_splines() || was_tried(mark) ||
                course.length() > longest_track) {
                continue;
            }
            const Course longer = extended(course, at_start, maps_);
            Component track = track_along(longer, finest_);
            track.stream_frame.spline_smoothness = components[at].stream_frame.spline_smoothness;
            share_among_tracers(track, components[at], evaluator_.survey());
            // It acts only where it is new.
            const Course tip{{at_start ? longer.waypoints.front() : longer.waypoints.back(), end},
                             course.depth};
            list.push_back(
                {Change::Type::extension, {components[at].name}, std::move(track), tip, mark});
        }
        for (std::size_t other = given_; other < at; ++other) {
            const Course second = course_of(components[other]);
            const double share = expected_[at] / (expected_[at] + expected_[other]);
            // A cloud has no ends, so what it shares with another is laid out by their stars.
            const bool overlap =
                (components[at].kind->name == "cloud" || components[other].kind->name == "cloud") &&
                course.gap_to(second) < 0;
            if (!may_join(course, second) &&
                !(overlap && std::min(share, 1 - share) < lesser_share)) {
                continue;
            }
            const Course both = !overlap      ? joined(course, second)
                                : share > 0.5 ? blended(course, second, share)
                                              : blended(second, course, 1 - share);
            Waypoint place = course.middle();
            place.direction = normalised(place.direction + second.middle().direction);
            // A blend has another turn when its length or the number of components has changed.
            offer_in_place(Change::Type::merger, {at, other}, both, track_along(both, finest_),
                           mark_at(Change::Type::merger, place, 3,
                                   overlap ? 8 * std::log1p(both.length()) +
                                                 50 * static_cast<double>(components.size())
                                           : 0),
                           list);
        }
    }
    return list;
}

std::vector<Change> Proposer::other_kinds() const {
    const std::vector<Component>& components = evaluator_.survey().components;
    std::vector<Change> list;
    for (std::size_t at = given_; at < components.size(); ++at) {
        const Course course = course_of(components[at]);
        const Waypoint& middle = course.middle();
        const std::string& kind = components[at].kind->name;
        const auto offer_kind = [&](double number, Component (*make)(const Course&, Fineness)) {
            const auto type = course.length() > longest_cloud_degrees
                                  ? Change::Type::long_cloud_as_track
                                  : Change::Type::other_kind;
            offer_in_place(type, {at}, course, make(course, finest_),
                           mark_at(type, middle, 1 + middle.width, 2 * number), list);
        };
        const bool compact =
            course.length() < std::min(longest_cloud * middle.width, longest_cloud_degrees);
        if (kind != "cloud" && compact) {
            offer_kind(0, cloud_along);
        }
        if (kind == "cloud" && course.length() > shortest_track * middle.width) {
            // It may have stood for only a part of the stream, so another length has another turn.
            offer_kind(2 + 4 * std::log1p(course.length()), track_along);
        }
        if (satellites_ && kind != "satellite" && middle.width < widest_satellite && compact) {
            offer_kind(1, satellite_on);
        }
    }
    return list;
}

std::vector<Change> Proposer::removals() const {
    const std::vector<Component>& components = evaluator_.survey().components;
    std::vector<Change> list;
    for (std::size_t at = given_; at < components.size(); ++at) {
        const Course course = course_of(components[at]);
        const Waypoint& middle = course.middle();
        // Any component that comes or goes may leave this one without a use.
        const Vector mark =
            mark_at(Change::Type::removal, middle, 1, 2 * static_cast<double>(components.size()));
        if (!was_tried(mark)) {
            list.push_back({Change::Type::removal, {components[at].name}, {}, course, mark});
        }
    }
    return list;
}

}  // namespace mws::survey

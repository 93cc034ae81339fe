#include "separation/search/proposals.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "separation/model/densities/as_seen.hpp"
#include "separation/model/parameters/values.hpp"

namespace mws::survey {
namespace {

using Match = PeakFinder::Match;
using Peak = PeakFinder::Peak;

constexpr double wanted_cells = 1500;
constexpr double bin_width = 0.25;
constexpr std::array shell_depths{0.12, 0.3};
/// In cells.
constexpr std::array peak_widths{0.8, 1.6, 3.2, 6.4};
constexpr std::size_t kept_peaks = 12;
/// So that one star where almost none is expected makes no peak.
constexpr double least_expected = 0.3;
/// A new component starts below its peak, since the others have already taken up some of it.
constexpr double first_share = 0.8;
/// In degrees, of the steps in which a track's ends are chosen, and of its knots.
constexpr double track_step = 4;
constexpr double knot_spacing = 20;
constexpr std::size_t most_knots = 6;

double angle_between(Vec3 one, Vec3 other) {
    return std::acos(std::clamp(dot(one, other), -1.0, 1.0));
}

bool overlap(const Peak& one, const Peak& other) {
    return angle_between(one.direction, other.direction) < 1.2 * (one.width + other.width) &&
           std::abs(std::log(one.shell.distance / other.shell.distance)) <
               1.5 * (one.shell.depth + other.shell.depth);
}

double ln_density_for(const Match& match, double distance) {
    return std::clamp(
        std::log(first_share * match.slope / match.curvature) - 3 * std::log(distance), -39.0,
        39.0);
}

struct Strip {
    kernels::StripeFrame frame;
    double width;
    /// Of ln(distance), for each degree.
    double slope;
    /// In degrees from the peak.
    Interval ends;
    Match match;
};

/// Gives the strip the ends that gain most.
Strip with_best_span(const Peak& peak, Strip strip) {
    constexpr int steps = 16;
    const auto& [cell_size, directions, shells, of_cells, field] = *peak.map;
    std::array<Match, 2 * steps> matches{};
    std::array<std::size_t, 2 * steps> nearest{};
    for (int step = 0; step < 2 * steps; ++step) {
        const double distance =
            peak.shell.distance * std::exp(strip.slope * track_step * (step - steps + 0.5));
        const auto miss = [&](const PeakFinder::Shell& shell) {
            return std::pair{shell.depth != peak.shell.depth,
                             std::max(shell.distance / distance, distance / shell.distance)};
        };
        nearest.at(step) = std::ranges::min_element(shells, {}, miss) - shells.begin();
    }
    for (std::size_t cell = 0; cell < directions.size(); ++cell) {
        if (const double off = dot(directions[cell], strip.frame.pole) / strip.width;
            std::abs(off) < 3) {
            const int step = static_cast<int>(std::floor(
                                 stripe_angles(strip.frame, directions[cell], 0).mu / track_step)) +
                             steps;
            if (step >= 0 && step < 2 * steps) {
                matches.at(step).add(std::exp(-off * off / 2), of_cells[cell][nearest.at(step)]);
            }
        }
    }
    for (int first = steps - 2; first >= 0; --first) {
        Match sum;
        for (int last = first; last < 2 * steps; ++last) {
            sum.add(1, matches.at(last));
            if (last > steps && sum.gain() > strip.match.gain()) {
                strip.ends = {track_step * (first - steps), track_step * (last + 1 - steps)};
                strip.match = sum;
            }
        }
    }
    return strip;
}

}  // namespace

PeakFinder::Map::Map(const Population& population, const Survey& survey, kernels::CpuBackend& cpu)
    : cell_size(std::max(0.7, degrees(std::sqrt(population.sky.rough_area() / wanted_cells)))),
      cells(population, cell_size, true, cpu),
      counts(cells, survey, bin_width, cpu),
      yields(survey.fields.size()) {
    const LuminosityFunction& luminosity_function = population.luminosity_function;
    const Interval magnitudes = population.sky.magnitudes();
    for (const double depth : shell_depths) {
        for (const double magnitude : bin_edges(magnitudes, 2.2 * depth)) {
            shells.push_back({luminosity_function.distance_at(magnitude), depth});
        }
    }
    for (const std::size_t field : population.sky.fields()) {
        cpu.pulse();
        const Vector& edges = counts.edges(field);
        yields[field].resize(shells.size());
        for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
            const Interval range{edges[bin], edges[bin + 1]};
            const double detected =
                range.width() *
                detected_at(survey.fields[field], luminosity_function, range.middle());
            const std::vector<WeightedPoint> points = luminosity_function.points(range.middle());
            for (std::size_t shell = 0; shell < shells.size(); ++shell) {
                double seen = 0;
                const double middle = std::log(shells[shell].distance);
                for (const auto [ln_r, share] : points) {
                    const double off = (ln_r - middle) / shells[shell].depth;
                    seen += std::abs(off) < 5 ? share * std::exp(-off * off / 2) : 0;
                }
                yields[field][shell].push_back(detected * seen);
            }
        }
    }
}

PeakFinder::Matches PeakFinder::Map::matches(const RateModel& rate_model,
                                             kernels::CpuBackend& cpu) const {
    const std::vector<Vector> expected = counts.expected(rate_model, cpu);
    std::vector all(expected.size(), std::vector<Match>(shells.size()));
    std::vector<Vec3> directions;
    for (std::size_t at = 0; at < all.size(); ++at) {
        const Cells::Cell& cell = cells.all()[at];
        directions.push_back(cell.cone.middle);
        for (std::size_t bin = 0; bin < expected[at].size(); ++bin) {
            const double weight = 1 / (expected[at][bin] + least_expected);
            const Match own{weight * (counts.stars()[at][bin] - expected[at][bin]), weight, 1};
            const double area = cell.area * counts.mean_factor(at, bin);
            for (std::size_t shell = 0; shell < shells.size(); ++shell) {
                all[at][shell].add(area * yields[cell.field][shell][bin], own);
            }
        }
    }
    return {cell_size, directions, shells, std::move(all), cells.population().sky.fields().front()};
}

PeakFinder::PeakFinder(const Evaluator& evaluator) {
    for (const Population& population : evaluator.catalogue().populations()) {
        maps_.emplace_back(population, evaluator.survey(), evaluator.cpu());
    }
}

std::vector<Peak> PeakFinder::peaks(const Evaluator& evaluator) const {
    const RateModel rate_model = evaluator.rate_model();
    std::vector<Peak> kept;
    const auto by_gain = [](std::vector<Peak>& peaks) {
        std::ranges::stable_sort(peaks, std::greater{},
                                 [](const Peak& peak) { return peak.match.gain(); });
    };
    for (const Map& map : maps_) {
        const auto matches =
            std::make_shared<const Matches>(map.matches(rate_model, evaluator.cpu()));
        const std::vector<Cells::Cell>& cells = map.cells.all();
        std::vector<Peak> found(cells.size() * peak_widths.size());
        evaluator.cpu().for_each(found.size(), [&](std::size_t at) {
            const Vec3 middle = cells[at / peak_widths.size()].cone.middle;
            const double width = radians(map.cell_size * peak_widths.at(at % peak_widths.size()));
            std::vector<Match> sums(map.shells.size());
            for (std::size_t cell = 0; cell < cells.size(); ++cell) {
                if (const double half_squared =
                        (1 - dot(middle, cells[cell].cone.middle)) / (width * width);
                    half_squared < 3) {
                    const double weight = std::exp(-half_squared);
                    for (std::size_t shell = 0; const Match& match : matches->of_cells[cell]) {
                        sums[shell++].add(weight, match);
                    }
                }
            }
            const auto best = std::ranges::max_element(sums, {}, &Match::gain);
            found[at] = {matches, middle, width, map.shells[best - sums.begin()], *best};
        });
        by_gain(found);
        const std::size_t first = kept.size();
        for (Peak& peak : found) {
            if (kept.size() < first + kept_peaks && peak.match.gain() > 0 &&
                std::ranges::none_of(std::span(kept).subspan(first),
                                     [&](auto& other) { return overlap(peak, other); })) {
                kept.push_back(std::move(peak));
            }
        }
    }
    by_gain(kept);
    return kept;
}

Component cloud_at(const Peak& peak, Random& random) {
    const auto [l, b] = galactic_angles(peak.direction);
    const double distance = peak.shell.distance;
    // What is far finer than the map was not seen in it, and could close on a single star.
    const auto sigma = [&](double share) {
        return Value{std::max(share, 0.05) * distance, 0.04 * distance, 3 * distance};
    };
    return {"",
            kind_named("cloud"),
            {},
            {{ln_density_for(peak.match, distance)},
             {l},
             {std::clamp(b, -89.0, 89.0)},
             {distance},
             sigma(peak.shell.depth),
             sigma(1.25 * peak.width),
             sigma(0.8 * peak.width),
             {90 - b},
             {l},
             {random.uniform(0, 180)}}};
}

Component track_through(const Peak& peak, std::size_t most_values, Random& random) {
    constexpr int turns = 18;
    const auto around = frame_about(
        peak.direction, normalised({random.normal(), random.normal(), random.normal()}));
    Strip best{
        frame_about(around.mu_0, peak.direction), peak.width, 0, {-2 * track_step, 2 * track_step}};
    for (int turn = 0; turn < turns; ++turn) {
        const auto frame =
            frame_about(stripe_direction(around, 180.0 * turn / turns, 0), peak.direction);
        for (const double width : {0.5 * peak.width, peak.width}) {
            for (const double slope : {0.0, -0.006, 0.006, -0.013, 0.013}) {
                best = std::ranges::max(best, with_best_span(peak, {frame, width, slope}), {},
                                        [](const Strip& strip) { return strip.match.gain(); });
            }
        }
    }
    const std::size_t knots =
        std::clamp<std::size_t>(std::lround(best.ends.width() / knot_spacing + 1.5), 2,
                                std::min(most_knots, (most_values - 1) / 4));
    Component track{"",
                    kind_named("track"),
                    {galactic_angles(best.frame.pole), galactic_angles(peak.direction)}};
    for (std::size_t knot = 0; knot < knots; ++knot) {
        track.stream_frame.knots.push_back(best.ends.min + best.ends.width() *
                                                               static_cast<double>(knot) /
                                                               static_cast<double>(knots - 1));
    }
    track.values.resize(4 * knots);
    // What is finer than the map was not seen in it, and would make every later evaluation dear.
    const double narrowest = std::min(peak.map->cell_size, 6.0);
    for (std::size_t knot = 0; knot < knots; ++knot) {
        const double distance =
            peak.shell.distance * std::exp(best.slope * track.stream_frame.knots[knot]);
        track.values[knot] = {
            ln_density_for(best.match.gain() > 0 ? best.match : peak.match, distance)};
        track.values[2 * knots + knot] = {distance};
        track.values[3 * knots + knot] = {std::clamp(degrees(best.width), 1.2 * narrowest, 12.0),
                                          narrowest};
    }
    track.values.push_back({peak.shell.depth, 0.08});
    return track;
}

void share_among_tracers(Component& component, const Peak& peak, const Survey& model) {
    const auto usual = [&](std::size_t field) {
        const double ratio = ratio_for(model.components.front(), tracer_name(model, field));
        return ratio > 0 ? ratio : 1;
    };
    for (std::size_t field = 1; field < model.fields.size(); ++field) {
        if (first_of_tracer(model, field) == field) {
            component.ratios[tracer_name(model, field)] = {usual(field) / usual(0)};
        }
    }
    for (Value& ln_density : std::span(component.values).first(density_count(component))) {
        ln_density.value -= std::log(usual(peak.map->field) / usual(0));
    }
}

}  // namespace mws::survey

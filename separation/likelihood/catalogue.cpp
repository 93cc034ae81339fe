#include "separation/likelihood/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace mws::survey {
namespace {

constexpr std::size_t run_of_stars = 8192;
constexpr std::size_t most_sampled_rows = 100'000;
/// In degrees. It only decides how the footprints are cut up.
constexpr double catalogue_cell = 10;

struct Verdict {
    enum Reason : std::uint8_t {
        counts,
        outside_magnitudes,
        outside_footprint,
        neighbour_has_it,
        neighbour_lacks_it
    };
    Reason reason;
    std::uint32_t field;
    Vec3 direction;
};

Verdict verdict_on(const ObservedStar& star, const Survey& survey, const TracerSky& sky) {
    const Vec3 direction = galactic_direction(star.l, star.b);
    const std::optional<std::size_t> owner = sky.owner(direction);
    if (!owner || (star.field != ObservedStar::any_field && owner != star.field)) {
        if (!owner || !sky.region(star.field).offset(direction)) {
            return {Verdict::outside_footprint};
        }
        const auto in_range = [&](std::size_t field) {
            return survey.fields[field].magnitudes.holds(star.magnitude);
        };
        return {in_range(star.field) && !in_range(*owner) ? Verdict::neighbour_lacks_it
                                                          : Verdict::neighbour_has_it};
    }
    return {survey.fields[*owner].magnitudes.holds(star.magnitude) ? Verdict::counts
                                                                   : Verdict::outside_magnitudes,
            static_cast<std::uint32_t>(*owner), direction};
}

/// `tallies` are by Verdict::Reason.
std::string left_out_sentence(const std::array<std::size_t, 5>& tallies, std::size_t given) {
    const auto [counted, faint_or_bright, elsewhere, shared, lost] = tallies;
    std::vector<std::string> reasons;
    for (const auto& [count, reason] : {std::pair{elsewhere, "outside the footprint"},
                                        {faint_or_bright, "outside the magnitudes"},
                                        {shared + lost, "on sky that another field owns"}}) {
        if (count > 0) {
            reasons.push_back(fmt::format("{} {}", count, reason));
        }
    }
    return reasons.empty() ? ""
                           : fmt::format("Left out {} of {} stars: {}.", given - counted, given,
                                         fmt::join(reasons, ", "));
}

void check_stars(const Survey& survey, std::span<const ObservedStar> stars, bool one_tracer) {
    if (stars.size() > limits::stars) {
        throw InputError(
            fmt::format("there are {} stars; the limit is {}", stars.size(), limits::stars));
    }
    for (std::size_t at = 0; const ObservedStar& star : stars) {
        ++at;
        if (!(std::isfinite(star.l) && std::abs(star.b) <= 90 && std::isfinite(star.magnitude))) {
            throw InputError(fmt::format("star {} has l = {}, b = {} and the magnitude {}", at,
                                         star.l, star.b, star.magnitude));
        }
        if (star.field == ObservedStar::any_field ? !one_tracer
                                                  : star.field >= survey.fields.size()) {
            throw InputError(fmt::format(
                "star {} is of no field; with several tracers, each star needs its field", at));
        }
    }
}

/// Its equator follows the samples, whose middle is at the longitude 0.
kernels::StripeFrame frame_along(const std::vector<Sampling::Sample>& samples) {
    std::array<Vec3, 3> moments{};
    Vec3 mean;
    for (const auto& [u, area, piece] : samples) {
        moments = {moments[0] + area * u.x * u, moments[1] + area * u.y * u,
                   moments[2] + area * u.z * u};
        mean = mean + area * u;
    }
    // The adjugate's strongest direction is the moments' weakest.
    const std::array adjugate{cross(moments[1], moments[2]), cross(moments[2], moments[0]),
                              cross(moments[0], moments[1])};
    Vec3 pole = normalised({0.3, 0.5, 0.8});
    for (int step = 0; step < 50; ++step) {
        pole = normalised(1e-30 * pole + Vec3{dot(adjugate[0], pole), dot(adjugate[1], pole),
                                              dot(adjugate[2], pole)});
    }
    const bool lopsided = length(cross(pole, mean)) > 1e-3 * length(mean) + 1e-9;
    return frame_about(pole, lopsided ? mean : Vec3{pole.y + 0.1, pole.z - 0.2, -pole.x});
}

MagnitudeKernel kernel_of(const Population& population) {
    const LuminosityFunction& luminosity_function = population.luminosity_function;
    const Interval magnitudes = population.sky.magnitudes();
    const LuminosityFunction::Node& nearest = luminosity_function.nodes().front();
    return {
        .points = [&luminosity_function](
                      double magnitude) { return luminosity_function.points(magnitude); },
        .magnitudes = magnitudes,
        .spread = luminosity_function.width(),
        .cut_off = nearest.t_squared > 0
                       ? std::exp(-luminosity_function.falloff(magnitudes.max) * nearest.t_squared)
                       : 0,
        .power = 3};
}

}  // namespace

Catalogue::Catalogue(const Survey& survey, std::span<const ObservedStar> stars,
                     kernels::CpuBackend& cpu)
    : areas_(survey.fields.size()) {
    for (TracerSky& sky : TracerSky::of(survey)) {
        populations_.emplace_back(std::move(sky));
    }
    check_stars(survey, stars, populations_.size() == 1);
    count_stars(survey, stars, cpu);
    for (Population& population : populations_) {
        lay_lattice(population, survey, cpu);
    }
    for (const Field& field : survey.fields) {
        const Population& own = *std::ranges::find(populations_, field.tracer,
                                                   [](auto& one) { return one.sky.tracer(); });
        detections_.emplace_back(field, own.luminosity_function, *own.lattice);
    }
    for (const Population& population : populations_) {
        for (const CountedStar& star : population.stars) {
            detections_[star.field].add_star(survey.fields[star.field], star.magnitude);
        }
    }
    for (std::size_t field = 0; !stars.empty() && field < detections_.size(); ++field) {
        if (detections_[field].star_count() == 0) {
            warnings_.push_back(fmt::format("{} has no stars, which counts as an empty sky",
                                            survey.fields[field].name));
        }
    }
}

void Catalogue::count_stars(const Survey& survey, std::span<const ObservedStar> stars,
                            kernels::CpuBackend& cpu) {
    std::vector<Population*> by_field(survey.fields.size());
    for (Population& population : populations_) {
        for (const std::size_t field : population.sky.fields()) {
            by_field[field] = &population;
        }
    }
    const auto population_of = [&](const ObservedStar& star) {
        return by_field[star.field == ObservedStar::any_field ? 0 : star.field];
    };
    std::vector<Verdict> verdicts(stars.size());
    cpu.for_each((stars.size() + run_of_stars - 1) / run_of_stars, [&](std::size_t run) {
        for (std::size_t at = run * run_of_stars;
             at < std::min(stars.size(), (run + 1) * run_of_stars); ++at) {
            verdicts[at] = verdict_on(stars[at], survey, population_of(stars[at])->sky);
        }
    });

    std::array<std::size_t, 5> tallies{};
    std::vector<std::size_t> lost(survey.fields.size());
    const std::size_t stride = stars.size() / most_sampled_rows + 1;
    for (std::uint32_t at = 0; at < stars.size(); ++at) {
        const auto& [reason, field, direction] = verdicts[at];
        ++tallies[reason];
        if (at % stride == 0) {
            sampled_rows_.push_back(stars[at]);
        }
        if (reason == Verdict::neighbour_lacks_it) {
            ++lost[stars[at].field];
        }
        if (reason == Verdict::counts) {
            population_of(stars[at])->stars.push_back(
                {direction, stars[at].magnitude, field, static_cast<std::uint32_t>(kept_.size())});
            kept_.push_back(at);
            const std::array values{1.0 + field, stars[at].l, stars[at].b, stars[at].magnitude};
            for (std::size_t value = 0; value < values.size(); ++value) {
                star_prints_[value] += values[value];
            }
        }
    }
    left_out_ = left_out_sentence(tallies, stars.size());
    for (std::size_t field = 0; field < lost.size(); ++field) {
        if (lost[field] > 0) {
            warnings_.push_back(
                fmt::format("{} stars of {} do not count: their sky goes to another field, whose "
                            "magnitudes leave them out",
                            lost[field], survey.fields[field].name));
        }
    }
}

void Catalogue::lay_lattice(Population& population, const Survey& survey,
                            const kernels::CpuBackend& cpu) {
    Tiling tiling{.across = Lattice::along, .finest = 4 * population.sky.spacing(), .pulse = [&] {
                      cpu.pulse();
                  }};
    const Sampling sampling = population.sky.sampling(catalogue_cell, tiling.pulse);
    const kernels::StripeFrame frame = frame_along(sampling.samples);
    Interval longitude{180, -180};
    Interval latitude{90, -90};
    const auto placed = [&](Vec3 direction) {
        const StripeAngles at = stripe_angles(frame, direction, 0);
        longitude = {std::min(longitude.min, at.mu - 1e-3), std::max(longitude.max, at.mu + 1e-3)};
        latitude = {std::min(latitude.min, at.nu - 1e-3), std::max(latitude.max, at.nu + 1e-3)};
        return at;
    };
    for (const auto& [direction, area, piece] : sampling.samples) {
        const auto [mu, nu] = placed(direction);
        tiling.samples.push_back({mu, nu, area, sampling.pieces[piece].field});
        areas_[sampling.pieces[piece].field] += area;
    }
    for (const std::size_t field : population.sky.fields()) {
        if (!(areas_[field] > 0)) {
            throw InputError(fmt::format(
                "{} has no sky: its cuts, or other fields of its tracer, take all of it",
                survey.fields[field].name));
        }
    }
    std::vector<Source> sources;
    sources.reserve(population.stars.size());
    for (const CountedStar& star : population.stars) {
        if (sources.size() % run_of_stars == 0) {
            cpu.pulse();
        }
        const auto [mu, nu] = placed(star.direction);
        sources.push_back({mu, nu, star.magnitude});
    }
    const Lattice& lattice = population.lattice.emplace(
        frame, longitude, latitude, kernel_of(population), sources, std::move(tiling));

    std::vector<CountedStar> ordered;
    ordered.reserve(sources.size());
    for (const std::uint32_t origin : lattice.origins()) {
        ordered.push_back(population.stars[origin]);
    }
    population.stars = std::move(ordered);
    for (std::size_t level = 0; level < Depths::distance_levels; ++level) {
        for (std::size_t node = 0; node < lattice.distances(level).size(); ++node) {
            const double r = distance_at(lattice.distances(level).node(node));
            population.r[level].push_back(kernels::on_each_line([&](auto) { return r; }));
            population.ln_r[level].push_back(
                kernels::on_each_line([ln_r = std::log(r)](auto) { return ln_r; }));
        }
    }
}

}  // namespace mws::survey

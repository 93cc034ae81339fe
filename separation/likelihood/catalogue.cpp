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
/// A footprint has one sample for so many stars, within that range, and no further apart than so
/// many degrees. Whatever is thinner than their spacing gets samples of its own.
constexpr double stars_for_a_sample = 20;
constexpr Interval sample_counts{10'000, 300'000};
constexpr double widest_spacing = 1.2;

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
    add_detections(survey);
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
    // The verdicts are made a batch at a time, since those of all stars would take much memory.
    constexpr std::size_t batch = 64 * run_of_stars;
    std::vector<Verdict> verdicts;
    const auto judge_from = [&](std::size_t first) {
        verdicts.resize(std::min(batch, stars.size() - first));
        cpu.for_each((verdicts.size() + run_of_stars - 1) / run_of_stars, [&](std::size_t run) {
            for (std::size_t at = run * run_of_stars;
                 at < std::min(verdicts.size(), (run + 1) * run_of_stars); ++at) {
                verdicts[at] =
                    verdict_on(stars[first + at], survey, population_of(stars[first + at])->sky);
            }
        });
    };
    // What is reserved takes no memory until it is used, and growing would take it twice.
    for (Population& population : populations_) {
        population.stars.reserve(std::ranges::count(stars, &population, population_of));
    }

    std::array<std::size_t, 5> tallies{};
    std::vector<std::size_t> lost(survey.fields.size());
    const std::size_t stride = stars.size() / most_sampled_rows + 1;
    for (std::uint32_t at = 0; at < stars.size(); ++at) {
        if (at % batch == 0) {
            judge_from(at);
        }
        const auto& [reason, field, direction] = verdicts[at % batch];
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
    const Pulse pulse = [&] { cpu.pulse(); };
    const double samples =
        std::clamp(static_cast<double>(population.stars.size()) / stars_for_a_sample,
                   sample_counts.min, sample_counts.max);
    const double spacing = degrees(std::sqrt(population.sky.rough_area() / samples));
    population.sampling =
        population.sky.sampling(std::min(spacing, widest_spacing), catalogue_cell, pulse);
    for (const auto& [direction, area, piece] : population.sampling.samples) {
        areas_[population.sampling.pieces[piece].field] += area;
    }
    for (const std::size_t field : population.sky.fields()) {
        if (!(areas_[field] > 0)) {
            throw InputError(fmt::format(
                "{} has no sky: its cuts, or other fields of its tracer, take all of it",
                survey.fields[field].name));
        }
    }
    population.lattice.emplace(population.depths, population.sampling, population.stars, pulse);
}

void Catalogue::add_detections(const Survey& survey) {
    for (const Field& field : survey.fields) {
        const Population& own = *std::ranges::find(populations_, field.tracer,
                                                   [](auto& one) { return one.sky.tracer(); });
        const auto alike = std::ranges::find_if(
            detections_, [&](const Detection& one) { return one.selection()->serves(field); });
        detections_.emplace_back(
            alike != detections_.end()
                ? alike->selection()
                : std::make_shared<const MagnitudeSelection>(field, field.magnitudes,
                                                             own.luminosity_function, own.depths));
    }
    for (const Population& population : populations_) {
        for (const CountedStar& star : population.stars) {
            detections_[star.field].add_star(survey.fields[star.field], star.magnitude);
        }
    }
}

}  // namespace mws::survey

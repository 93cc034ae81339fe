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

/// The profiles of a tracer's samples have at most about so many numbers.
constexpr double most_profile_shares = 6e7;
/// In magnitudes. A star's own spread is raised to this, since offsets are in units of it.
constexpr double least_spread = 1e-4;

struct Verdict {
    enum Reason : std::uint8_t {
        counts,
        outside_magnitudes,
        outside_footprint,
        unselected,
        neighbour_has_it,
        neighbour_lacks_it,
        reasons
    };
    Reason reason;
    std::uint32_t field;
    Vec3 direction;
    /// The footprint's share times the listed completeness.
    double share;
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
    const Field& field = survey.fields[*owner];
    if (!field.magnitudes.holds(star.magnitude)) {
        return {Verdict::outside_magnitudes};
    }
    return {Verdict::counts, static_cast<std::uint32_t>(*owner), direction,
            listed_completeness(field, star.magnitude) *
                (has_partial_sky(field.footprint) ? sky.region(*owner).share(direction) : 1)};
}

/// The factors of the stars that count so far, by field. Each field's are by layer and then by
/// star.
std::vector<Vector> factors_of(std::span<const Verdict> verdicts,
                               std::span<const ObservedStar> stars,
                               const FieldSelections& selections) {
    std::vector<SelectionQuery> queries(selections.size());
    for (std::size_t at = 0; at < verdicts.size(); ++at) {
        if (const Verdict& own = verdicts[at];
            own.reason == Verdict::counts && selections[own.field]->is_patchy()) {
            queries[own.field].add(own.direction, stars[at].magnitude);
        }
    }
    std::vector<Vector> factors(selections.size());
    for (std::size_t field = 0; field < factors.size(); ++field) {
        factors[field] = selections[field]->factors_at(queries[field]);
    }
    return factors;
}

std::string left_out_sentence(const std::array<std::size_t, Verdict::reasons>& tallies,
                              std::size_t given, bool in_distances) {
    const auto [counted, faint_or_bright, elsewhere, unselected, shared, lost] = tallies;
    std::vector<std::string> reasons;
    for (const auto& [count, reason] :
         {std::pair{elsewhere, "outside the footprint"},
          {faint_or_bright, in_distances ? "outside the distances" : "outside the magnitudes"},
          {unselected, "where the selection is 0"},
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
        if (!(star.spread <= limits::own_spread &&
              Interval{0, limits::weight}.holds(star.weight))) {
            throw InputError(fmt::format(
                "star {} has a spread of {:.3g} magnitudes and the weight {}; they must be from 0 "
                "to "
                "{} and to {}",
                at, std::max(star.spread, 0.0F), star.weight, limits::own_spread, limits::weight));
        }
    }
}

}  // namespace

Catalogue::Catalogue(const Survey& survey, std::span<const ObservedStar> stars,
                     kernels::CpuBackend& cpu, const std::function<void()>& release)
    : tracers_(survey.fields.size()), areas_(survey.fields.size()) {
    for (TracerSky& sky : TracerSky::of(survey)) {
        for (const std::size_t field : sky.fields()) {
            tracers_[field] = populations_.size();
        }
        populations_.emplace_back(populations_.size(), std::move(sky));
    }
    check_stars(survey, stars, populations_.size() == 1);
    add_detections(survey);
    count_stars(survey, stars, cpu);
    if (release) {
        release();
    }
    for (Population& population : populations_) {
        lay_lattice(population, survey, cpu);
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
    const auto population_of = [&](const ObservedStar& star) {
        return &populations_[tracers_[star.field == ObservedStar::any_field ? 0 : star.field]];
    };
    // The verdicts are made a batch at a time, since those of all stars would take much memory.
    constexpr std::size_t batch = 32 * run_of_stars;
    std::vector<Verdict> verdicts;
    std::vector<Vector> factors;
    std::vector<std::size_t> taken;
    const auto judge_from = [&](std::size_t first) {
        verdicts.resize(std::min(batch, stars.size() - first));
        cpu.for_each((verdicts.size() + run_of_stars - 1) / run_of_stars, [&](std::size_t run) {
            for (std::size_t at = run * run_of_stars;
                 at < std::min(verdicts.size(), (run + 1) * run_of_stars); ++at) {
                verdicts[at] =
                    verdict_on(stars[first + at], survey, population_of(stars[first + at])->sky);
            }
        });
        factors = factors_of(verdicts, stars.subspan(first), selections_);
        taken.assign(factors.size(), 0);
    };
    // What is reserved takes no memory until it is used, and growing would take it twice.
    kept_.reserve(stars.size());
    for (Population& population : populations_) {
        population.stars.reserve(std::ranges::count(stars, &population, population_of));
    }

    std::array<std::size_t, Verdict::reasons> tallies{};
    Vector shares;
    std::vector<std::size_t> lost(survey.fields.size());
    const std::size_t stride = stars.size() / most_sampled_rows + 1;
    for (std::uint32_t at = 0; at < stars.size(); ++at) {
        if (at % batch == 0) {
            judge_from(at);
        }
        auto [reason, field, direction, share] = verdicts[at % batch];
        if (reason == Verdict::counts) {
            shares.assign(selections_[field]->layers(), share);
            const std::size_t star = taken[field]++;
            for (std::size_t layer = 0; !factors[field].empty() && layer < shares.size(); ++layer) {
                shares[layer] *=
                    factors[field][layer * factors[field].size() / shares.size() + star];
            }
            reason = shares[0] > 0 ? reason : Verdict::unselected;
        }
        ++tallies[reason];
        if (at % stride == 0) {
            sampled_rows_.push_back(stars[at]);
        }
        if (reason == Verdict::neighbour_lacks_it) {
            ++lost[stars[at].field];
        }
        if (reason == Verdict::counts) {
            keep(stars[at], at, field, direction, shares);
        }
    }
    if (!kept_.empty() && total_weight_ == 0) {
        throw InputError("every star that counts has the weight 0");
    }
    left_out_ = left_out_sentence(tallies, stars.size(),
                                  std::ranges::all_of(survey.fields, &Field::in_distances));
    for (std::size_t field = 0; field < lost.size(); ++field) {
        if (lost[field] > 0) {
            warnings_.push_back(
                fmt::format("{} stars of {} do not count: their sky goes to another field, whose "
                            "magnitudes leave them out",
                            lost[field], survey.fields[field].name));
        }
    }
}

void Catalogue::keep(const ObservedStar& star, std::uint32_t place, std::uint32_t field,
                     Vec3 direction, std::span<const double> shares) {
    Population& population = populations_[tracers_[field]];
    population.stars.push_back(
        {direction, star.magnitude, field, static_cast<std::uint32_t>(kept_.size())});
    detections_[field].add_star(star.magnitude, star.weight, shares);
    total_weight_ += star.weight;
    squared_weight_ += star.weight * star.weight;
    const std::array prints{1.0 + field, star.l, star.b, star.magnitude};
    for (std::size_t value = 0; value < prints.size(); ++value) {
        star_prints_[value] += prints[value];
    }
    kept_.push_back(place);

    const Tracer& tracer = population.sky.tracer();
    const auto keep_own = [&](std::vector<float>& all, float usual, float own, bool differs) {
        if (differs || !all.empty()) {
            all.resize(kept_.size(), usual);
            all.back() = differs ? own : usual;
            star_prints_.resize(prints.size() + 2);
            star_prints_[prints.size() + (&all == &population.weights ? 1 : 0)] += all.back();
        }
    };
    const auto at_least = [](double spread) {
        return static_cast<float>(std::max(spread, least_spread));
    };
    keep_own(population.weights, 1, star.weight, star.weight != 1);
    keep_own(population.spreads, at_least(tracer.spread), at_least(star.spread), star.spread >= 0);
    if (star.spread >= 0 && !population.unit_spread) {
        if (!population.luminosity_function.gaussian_sigma()) {
            throw InputError(
                "a star's own spread or distance_error takes the place of its tracer's, so that "
                "tracer must be a Gaussian");
        }
        population.unit_spread.emplace(Tracer{std::nullopt, tracer.absolute_magnitude, 1});
    }
}

void Catalogue::lay_lattice(Population& population, const Survey& survey,
                            kernels::CpuBackend& cpu) {
    const Pulse pulse = [&] { cpu.pulse(); };
    double samples = static_cast<double>(population.stars.size()) / stars_for_a_sample;
    for (const std::size_t field : population.sky.fields()) {
        if (const MagnitudeSelection& own = *selections_[field]; own.is_patchy()) {
            samples = std::min(samples, most_profile_shares /
                                            static_cast<double>(own.layers() * own.nodes().size()));
        }
    }
    const double spacing = degrees(std::sqrt(
        population.sky.rough_area() / std::clamp(samples, sample_counts.min, sample_counts.max)));
    const Sampling& sampling = population.sampling =
        population.sky.sampling(std::min(spacing, widest_spacing), catalogue_cell, pulse);
    population.profiles = profiles_of(population.sky, selections_, sampling, cpu);
    double area = 0;
    for (std::size_t at = 0; at < sampling.samples.size(); ++at) {
        const Sampling::Sample& sample = sampling.samples[at];
        const std::size_t field = sampling.pieces[sample.piece].field;
        area += sample.area;
        areas_[field] += sample.area;
        population.mean_selections[field] +=
            sample.area * (selections_[field]->is_patchy() ? population.profiles[at].mean() : 1);
    }
    for (const std::size_t field : population.sky.fields()) {
        if (!(areas_[field] > 0)) {
            throw InputError(fmt::format(
                "{} has no sky: its cuts, or other fields of its tracer, take all of it",
                survey.fields[field].name));
        }
        population.mean_selections[field] *= selections_[field]->depth() / area;
        if (!(population.mean_selections[field] > 0)) {
            throw InputError(fmt::format("the selection of {} is 0 all over its sky and magnitudes",
                                         survey.fields[field].name));
        }
    }
    population.lattice.emplace(population.depths, sampling, population.profiles, population.stars,
                               population.weights, pulse);
}

void Catalogue::add_detections(const Survey& survey) {
    for (const Field& field : survey.fields) {
        const Population& own = population_of(selections_.size());
        const auto alike =
            std::ranges::find_if(selections_, [&](const auto& one) { return one->serves(field); });
        selections_.push_back(
            alike != selections_.end()
                ? *alike
                : std::make_shared<const MagnitudeSelection>(field, survey.sun(), field.magnitudes,
                                                             own.luminosity_function, own.depths));
        detections_.emplace_back(selections_.back());
    }
}

}  // namespace mws::survey

#include "separation/likelihood/star_counts.hpp"

#include <algorithm>
#include <map>

#include "separation/likelihood/clumps/term.hpp"

namespace mws::survey {
namespace {

void add_share(const ClumpTerm& term, const Population& population, std::size_t component,
               Tally& tally) {
    const ClumpField& field = term.fields[population.number];
    const std::vector<ClumpState::Part>& parts = term.state->tracers[population.number].parts;
    PatchSums own(field.smooth().size());
    add_counts(parts[component].lines->counts, *parts[component].counts, own);
    // Without clumps, the tracer's counts follow the parameters in full.
    const double taken_up = field.amplitudes().empty() ? 0 : 1;
    PatchSums by_own(own.size());
    PatchSums by_others(own.size());
    for (std::size_t patch = 0; patch < own.size(); ++patch) {
        for (std::size_t bin = 0; bin < LineValues::size; ++bin) {
            const double smooth = field.smooth()[patch][0].at[bin];
            const double factor = smooth > 0 ? field.clumpy()[patch][0].at[bin] / smooth : 0;
            const double stars = factor * own[patch][0].at[bin];
            const double share =
                smooth > 0 ? taken_up * std::clamp(own[patch][0].at[bin] / smooth, 0.0, 1.0) : 0;
            tally.stars += stars;
            tally.variance += field.modes.grid.dispersion * share * stars;
            by_own[patch][0].at[bin] = factor * (1 - share);
            by_others[patch][0].at[bin] = -factor * share;
        }
    }
    for (std::size_t other = 0; other < parts.size(); ++other) {
        add_count_derivatives(term.rate_model, population, other, parts[other].lines->counts,
                              term.selections[population.number],
                              other == component ? by_own : by_others, true, tally.derivatives,
                              term.cpu);
    }
}

}  // namespace

std::vector<Tallies> tally(const RateModel& rate_model, kernels::CpuBackend& cpu) {
    const Selections actual = selections_of(rate_model);
    std::map<const MagnitudeSelection*, std::shared_ptr<const Selection>> known;
    Selections perfect;
    for (const auto& selection : rate_model.catalogue.selections()) {
        auto& own = known[selection.get()];
        perfect.push_back(own = own ? own : selection->perfect());
    }
    std::vector<Tallies> all;
    for (std::size_t component = 0; component < rate_model.components(); ++component) {
        const Plan plan(rate_model, {.stars = false, .component = component}, cpu);
        const auto count = [&](const Selections& selections) {
            Sums sums = sums_of(rate_model, plan, selections, Wanted::gradient, cpu);
            // Without its stars, ln L is minus the integral.
            std::ranges::transform(sums.derivatives, sums.derivatives.begin(), std::negate{});
            return Tally{sums.expected[component], std::move(sums.derivatives)};
        };
        all.push_back({count(actual), count(perfect)});
    }
    return all;
}

void apply_clumps(const ClumpTerm& term, std::vector<Tallies>& tallies) {
    const RateModel& rate_model = term.rate_model;
    for (std::size_t component = 0; component < tallies.size(); ++component) {
        Tally clumpy{0, Vector(rate_model.size)};
        for (const Population& population : rate_model.catalogue.populations()) {
            add_share(term, population, component, clumpy);
        }
        auto& [seen, corrected] = tallies[component];
        if (!(seen.stars > 0)) {
            continue;
        }
        const double correction = corrected.stars / seen.stars;
        for (std::size_t row = 0; row < rate_model.size; ++row) {
            corrected.derivatives[row] =
                correction * clumpy.derivatives[row] +
                clumpy.stars / seen.stars *
                    (corrected.derivatives[row] - correction * seen.derivatives[row]);
        }
        corrected.stars = correction * clumpy.stars;
        corrected.variance = correction * correction * clumpy.variance;
        seen = clumpy;
    }
}

}  // namespace mws::survey

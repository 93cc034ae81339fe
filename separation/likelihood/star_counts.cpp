#include "separation/likelihood/star_counts.hpp"

#include <algorithm>
#include <map>

#include "separation/likelihood/sums/sums.hpp"

namespace mws::survey {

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

}  // namespace mws::survey

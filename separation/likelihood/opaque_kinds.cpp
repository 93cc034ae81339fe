#include "separation/likelihood/opaque_kinds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "separation/likelihood/sums/sums.hpp"

namespace mws::survey {
namespace {

/// The first scale that is tried, and the one at which the stars are checked, in ln r.
constexpr double coarsest_scale = 0.15;
constexpr double checking_scale = 0.002;
constexpr std::size_t most_checked_stars = 2048;
/// The mean change of a star's ln rate that counts as none.
constexpr double settled_log_rate = 1e-3;
/// The same for the expected stars: a number, and a share of them.
constexpr double settled_stars = 0.05;
constexpr double settled_share = 3e-5;
/// A function takes about a second for so many points.
constexpr double most_function_points = 2e7;

/// Each checked star's ln(seen).
Vector checked_log_rates(const RateModel& rate_model, kernels::CpuBackend& cpu) {
    Vector logs;
    for (const Population& population : rate_model.catalogue.populations()) {
        std::vector<CountedStar> stars;
        for (std::size_t at = 0; at < population.stars.size();
             at += population.stars.size() / most_checked_stars + 1) {
            stars.push_back(population.stars[at]);
        }
        const Vector seen = seen_at(rate_model, population, {}, stars, cpu);
        for (auto star = seen.begin(); star != seen.end();
             star += std::ssize(rate_model.model.components)) {
            logs.push_back(std::log(
                std::accumulate(star, star + std::ssize(rate_model.model.components), least_seen)));
        }
    }
    return logs;
}

/// About how many points the integral takes at that scale.
double points_at(const Catalogue& catalogue, double scale) {
    double volume = 0;
    for (const Population& population : catalogue.populations()) {
        volume +=
            population.lattice->root().area * population.depths.distances().ln_reach().width();
    }
    return volume * std::pow(1.5 / scale, 3);
}

void resolve(RateModel& rate_model, std::size_t component, kernels::CpuBackend& cpu) {
    const Selections selections = selections_of(rate_model);
    double& finest = rate_model.finest[component];
    const auto stars_at = [&](double scale, Demand demand) {
        finest = scale;
        demand.stars = false;
        demand.component = component;
        const Plan plan(rate_model, demand, cpu);
        return sums_of(rate_model, plan, selections, Wanted::value, cpu).expected[component];
    };
    finest = checking_scale;
    const Vector exact = checked_log_rates(rate_model, cpu);
    for (double scale = coarsest_scale;
         points_at(rate_model.catalogue, scale / 2) < most_function_points; scale /= 2) {
        // One tile or one order may serve both scales, and would then agree with itself.
        const double finer = stars_at(scale / 2, {.nats = 1e-3, .tiles = false});
        const double stars = stars_at(scale, {});
        const Vector logs = checked_log_rates(rate_model, cpu);
        const double change =
            std::transform_reduce(logs.begin(), logs.end(), exact.begin(), 0.0, std::plus{},
                                  [](double one, double other) { return std::abs(one - other); });
        // A function that is not finite passes here, and fails in the likelihood.
        if (!(std::abs(finer - stars) > settled_stars + settled_share * finer) &&
            !(change > settled_log_rate * static_cast<double>(logs.size()))) {
            return;
        }
    }
    throw Unresolved(
        fmt::format("the function of {} has a jump, or a feature under {:.1g} of its distance, "
                    "which is too fine "
                    "to integrate over all this sky; make that feature a cloud, a tube or a track",
                    rate_model.model.components[component].name, finest));
}

}  // namespace

void resolve_opaque_kinds(RateModel& rate_model, kernels::CpuBackend& cpu) {
    for (std::size_t component = 0; component < rate_model.components(); ++component) {
        if (rate_model.model.components[component].kind->opaque) {
            resolve(rate_model, component, cpu);
        }
    }
}

}  // namespace mws::survey

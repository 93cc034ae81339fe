#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mws {

/// The search_likelihood of a vector that cannot be scored.
inline constexpr double failed_likelihood = -999;

/// What one vector scores. Each list has an entry for each component, or is empty if this kind of
/// model does not have it. What could not be computed, or was not asked for, is NaN.
struct Result {
    /// ln L / (stars ln 10), without priors; or failed_likelihood.
    double search_likelihood = failed_likelihood;

    /// A workunit's components, the background first: the integral that normalises each one.
    std::vector<double> integrals;
    /// The mean over the stars of log10 of that component's own probability.
    std::vector<double> likelihoods;
    /// How many points each integral took, over all areas.
    std::vector<std::uint64_t> points;

    /// Why search_likelihood is failed_likelihood; otherwise empty.
    std::string warning;

    /// A survey's components: the number of stars that each one expects.
    std::vector<double> expected_stars;
    /// The mean over the stars of the probability of belonging to that component.
    std::vector<double> shares;

    [[nodiscard]] bool failed() const { return !warning.empty(); }
};

}  // namespace mws

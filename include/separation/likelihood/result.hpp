#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mws {

/// The search_likelihood of a vector that cannot be scored.
inline constexpr double failed_likelihood = -999;

/// What one vector scores. Lists are by component: the background, then each stream.
/// What could not be computed, or was not asked for, is NaN.
struct Result {
    /// The mean over stars of log10 of the model's probability, or failed_likelihood.
    double search_likelihood = failed_likelihood;
    std::vector<double> integrals;
    std::vector<double> likelihoods;
    /// How many points each integral took, over all areas.
    std::vector<std::uint64_t> points;
    /// Why search_likelihood is failed_likelihood; otherwise empty.
    std::string warning;

    [[nodiscard]] bool failed() const { return !warning.empty(); }
};

}  // namespace mws

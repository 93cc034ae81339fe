// The random vectors that a global search starts from. All are within the bounds.
#pragma once

#include <cstddef>
#include <span>

#include "common/random.hpp"
#include "separation/search/problem.hpp"

namespace mws {

/// Those that have a weight and a free value. `reseeded` needs one.
std::vector<ComponentRows> replaceable_components(const ParameterTable& table);

/// Every free value is drawn afresh.
Vector random_vector(const ParameterTable& table, Random& random);

/// Vectors of which the likeliest is worth polishing.
struct Proposal {
    std::vector<Vector> vectors;
    /// The search_likelihood of the vector that they derive from.
    double parent = failed_likelihood;
};

/// An objective's suggestions are worth screening so many times as many variants.
inline constexpr std::size_t suggested_variants = 3;

/// Variants of one member of `population`, each with one component replaced, turned or
/// mirrored.
Proposal reseeded(const Problem& problem, std::span<const Candidate> population,
                  std::size_t variants, Random& random, const Pulse& pulse);

}  // namespace mws

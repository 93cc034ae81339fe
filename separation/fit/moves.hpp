// The random vectors that a global search starts from. All are within the bounds.
#pragma once

#include <cstddef>
#include <span>

#include "separation/fit/objective.hpp"
#include "separation/fit/random.hpp"
#include "separation/fit/search_state.hpp"

namespace mws {

/// Every free value is drawn afresh.
Vector random_vector(const Objective& objective, Random& random);

/// Vectors of which the likeliest is worth polishing.
struct Proposal {
    std::vector<Vector> vectors;
    /// The search_likelihood of the vector that they derive from.
    double parent = failed_likelihood;
};

/// Variants of one member of `population`, each with one stream replaced or turned.
Proposal reseeded(const Objective& objective, std::span<const Candidate> population,
                  std::size_t variants, Random& random);

}  // namespace mws

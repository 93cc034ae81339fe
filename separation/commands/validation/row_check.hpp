#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "separation/commands/running/vector_source.hpp"
#include "separation/commands/validation/result_comparison.hpp"
#include "separation/commands/validation/saved_results.hpp"

namespace mws {

/// Checks that `saved` has a result for each of `vectors`, whose total must be known, and scores
/// `rescored` of them again, drawn afresh on each call. Returns a summary, or throws InputError.
std::string check_rows(SavedResults& saved, VectorSource& vectors, const Likelihood& likelihood,
                       std::optional<std::uint64_t> rescored, const ResultTolerance& allowed);

}  // namespace mws

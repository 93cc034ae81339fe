// Stops a fit whose stars disagree with the sky and the magnitudes that its fields claim.
// docs/agreement.md has the thresholds.
#pragma once

#include "separation/likelihood/survey/evaluator.hpp"

namespace mws::survey {

// Both throw InputError, which says where, the cause that fits and its mend.

/// Looks for what the stars and the fields show by themselves: stars that are listed twice, an
/// overlap that its owner does not list, and voids at whose edge the stars stop abruptly.
void require_agreement_before_fit(const Evaluator& evaluator);

/// Looks for sky or magnitudes where the evaluator's model expects many stars and there are none.
void require_agreement(const Evaluator& fitted);

}  // namespace mws::survey

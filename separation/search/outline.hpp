// Between a survey's model and the outline that a checkpoint or a report keeps of it.
#pragma once

#include <cstddef>

#include "separation/fit/outline.hpp"
#include "separation/model/survey/survey.hpp"

namespace mws::survey {

/// The first `given` components are the user's.
SurveyOutline outline_of(const Survey& model, std::size_t given);
/// `start` with the outline's further components, and those values. Throws InputError.
Survey model_from(const Survey& start, const SurveyOutline& outline, const Vector& vector);

}  // namespace mws::survey

// A component as one tracer sees it: times its ratio, and at the distances that the tracer's
// nominal absolute magnitude gives to its stars.
#pragma once

#include <memory>

#include "separation/model/survey/kind.hpp"

namespace mws::survey {

/// It is 0 if that tracer does not see the component.
double ratio_for(const Component& component, const std::string& tracer);

/// Null if the field's tracer does not see the component. If that tracer has a fitted magnitude,
/// the derivative by it follows those by the component's values.
std::unique_ptr<ComponentDensity> density_as_seen(const Survey& survey, const Component& component,
                                                  std::size_t field);

}  // namespace mws::survey

// Other optima that explain the stars about as well as a report's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/vec3.hpp"
#include "separation/fit/report.hpp"

namespace mws {

/// An optimum is a rival if it is less than this far behind in ln L.
inline constexpr double rival_reach = 5;
/// The same beside clumps, whose amplitude and scales were chosen to suit the best optimum alone.
inline constexpr double clumpy_rival_reach = 8;
inline constexpr std::size_t most_rivals = 5;

/// Sets the report's rivals to those of the candidates that are near enough and distinct, with
/// their streams matched. Given the pole of a stripe's plane, it warns of mirror images.
void set_rivals(FitReport& report, std::vector<Rival> candidates, std::optional<Vec3> pole);

/// Describes in text how each rival differs from the fit.
std::string format_rivals(const FitReport& report);

}  // namespace mws

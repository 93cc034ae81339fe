// Densities, ratios and calibrations multiply one another, so the stars may tell only their
// products.
#pragma once

#include <string>
#include <vector>

#include "separation/model/survey/survey.hpp"

namespace mws::survey {

/// Fixes as few ratios and calibrations as leave the others, and the densities, one meaning each.
/// It holds a calibration before a ratio, and an earlier one before a later. Returns their names.
std::vector<std::string> hold_shared_scales(Survey& survey);

}  // namespace mws::survey

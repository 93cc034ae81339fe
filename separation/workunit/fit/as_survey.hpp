// The parts of a workunit in a survey's terms.
#pragma once

#include "separation/model/survey/kind.hpp"

namespace mws {

/// The stream of that number, counted from 1.
survey::Component tube_of(const Model& model, std::size_t number, double ln_density);

}  // namespace mws

// The parts of a workunit's model in a survey's terms.
#pragma once

#include <span>
#include <vector>

#include "separation/model/survey/kind.hpp"

namespace mws {

/// The stream of that number, counted from 1.
survey::Component tube_of(const Model& model, std::size_t number, double ln_density);

/// The halo, the disk if there is one, and the streams. `scales` multiply the densities of the
/// workunit's components. Throws InputError if the background has no such form.
std::vector<survey::Component> components_of(const Model& model, std::span<const double> scales);

}  // namespace mws

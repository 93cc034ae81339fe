// Finds how fine the features of a user's function are, which it cannot tell itself.
#pragma once

#include "separation/likelihood/rate_model.hpp"

namespace mws::survey {

/// For each component of an opaque kind, halves RateModel::finest until neither its integral nor
/// the stars' rates change with it. Throws Unresolved if they do not settle.
void resolve_opaque_kinds(RateModel& rate_model, kernels::CpuBackend& cpu);

}  // namespace mws::survey

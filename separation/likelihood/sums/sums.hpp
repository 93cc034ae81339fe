// Runs a plan: ln L, its gradient, its Fisher matrix, and each star's memberships.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "separation/likelihood/hardware.hpp"
#include "separation/likelihood/plan/plan.hpp"

namespace mws::survey {

/// What is wanted beside ln L.
enum class Wanted { value, members, gradient };

struct Sums {
    /// It has the terms that the plan's demand asked for.
    double log_likelihood = 0;
    /// For each component, its expected number of stars. That is infinite for too steep a cusp.
    Vector expected;
    /// With Wanted::members: for each component, the sum of the stars' memberships.
    Vector members;
    /// With Wanted::gradient: d ln L / d parameter, in the vector's order.
    Vector derivatives;
};

/// The plan must hold for the model. `selections` are needed only for the integral.
Sums sums_of(const RateModel& rate_model, const Plan& plan, const Selections& selections,
             Wanted wanted, const Hardware& hardware);
/// The same for a batch of at least one vector.
std::vector<Sums> sums_of(std::span<const RateModel* const> models, const Plan& plan,
                          std::span<const Selections> selections, Wanted wanted,
                          const Hardware& hardware);

/// The Fisher matrix as the stars estimate it: Σ s s^T, where s = d ln rate / d parameter. It takes
/// about so many stars, or more where the plan is fine, and weights them to stand for all.
std::vector<Vector> information_of(const RateModel& rate_model, const Plan& plan, std::size_t stars,
                                   const Hardware& hardware);

/// `seen` at each of the stars, at [star * components + component]. Neighbours should follow one
/// another.
Vector seen_at(const RateModel& rate_model, const Population& population, const Demand& demand,
               std::span<const CountedStar> stars, kernels::CpuBackend& cpu);

/// What is added to each star's `seen`, so that one where the model has nothing costs much, but not
/// everything.
inline constexpr double least_seen = 1e-30;

}  // namespace mws::survey

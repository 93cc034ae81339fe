// The formulas that the back ends run for a kind. All follow from its one traced density.
#pragma once

#include <map>
#include <mutex>

#include "separation/model/densities/density.hpp"

namespace mws::survey {

struct DensityFormulas {
    /// With `shifted`, the density is seen at e^shift times each distance. The shift is then
    /// -magnitude / magnitudes_per_e_fold, where the magnitude follows so many values.
    DensityFormulas(const ComponentDensity& component, std::size_t values, Sun sun, bool shifted);

    /// Its operands are the lines, r, ln r, the weights and a factor for each line. It then writes
    /// density r^3, `kept` layers for `slopes`, and `line_rows` rows. The first of those has each
    /// line's factor × Σ weight × density r^3, which is also its total.
    kernels::Formula density;
    std::size_t kept = 0;
    std::size_t line_rows = 1;
    /// It takes all those, a second factor and an influence at each point. Its
    /// totals give the derivatives of Σ (influence + both factors × weight) × density r^3.
    kernels::Formula slopes;
    /// From the lines to the two rows of a DepthPeak.
    std::optional<kernels::Formula> peak;

    /// From the values to what the formulas share.
    kernels::VectorFormula uniforms;
    /// From the values, and then the totals of `slopes` after its splines', to the derivatives.
    kernels::VectorFormula chain;
};

/// Each kind keeps those that it has needed. Threads may use it at once.
class TracedFormulas {
public:
    std::shared_ptr<const DensityFormulas> of(const ComponentDensity& component, std::size_t values,
                                              Sun sun, bool shifted);

private:
    std::mutex mutex_;
    std::map<Vector, std::shared_ptr<const DensityFormulas>> known_;
};

}  // namespace mws::survey

// The term of ln L that stands in place of the integral, for a survey that has clumps.
#pragma once

#include <deque>

#include "separation/likelihood/clumps/field.hpp"
#include "separation/likelihood/sums/sums.hpp"

namespace mws::survey {

/// What an evaluation leaves for the next, which works out again only what has changed.
struct ClumpState {
    /// A component's key is its values, the fields' values and its frame.
    struct Lines {
        /// They hold while the key stays within the drifts of this one.
        Vector key;
        Vector drifts;
        CountPlan counts;
    };
    struct Part {
        std::string name;
        std::shared_ptr<const Lines> lines;
        Vector key;
        std::shared_ptr<const PatchSums> counts;
        Precision precision = Precision::doubles;
        /// For a cusp, the plan of what lies within the innermost ring.
        std::shared_ptr<const Plan> tail;
    };
    struct Tracer {
        std::shared_ptr<const ClumpModes> modes;
        /// By component.
        std::vector<Part> parts;
        ModeValues amplitudes;
    };

    std::vector<Tracer> tracers;
};

/// At one vector. Its arguments must outlive it.
class ClumpTerm {
public:
    /// `last` may be of any model of these stars, or null. `tolerance` is a ClumpField's.
    /// Throws Unresolved.
    ClumpTerm(const RateModel& own_model, const ClumpGrids& grids, const ClumpState* last,
              double tolerance, const Hardware& own_hardware);

    /// Adds the term, the components' expected stars and, if the sums have any, the derivatives.
    /// With `only_free`, those by fixed values may be left out.
    void add_to(Sums& sums, bool only_free) const;

    const RateModel& rate_model;
    Hardware hardware;
    kernels::CpuBackend& cpu = hardware.cpu;
    std::shared_ptr<ClumpState> state;
    // By tracer.
    std::vector<Counts::Selections> selections;
    std::deque<ClumpField> fields;
};

}  // namespace mws::survey

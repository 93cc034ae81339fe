// The integral of the components' rates over one block of lines.
#pragma once

#include "separation/likelihood/steps/beams.hpp"
#include "separation/likelihood/sums/sums.hpp"

namespace mws::survey {

/// The totals get each component's expected stars, and the derivatives of those by the fields'
/// values, without the calibrations.
class IntegralSteps {
public:
    /// Its arguments must outlive it. With no coverage there is no integral.
    IntegralSteps(Beams& beams, const Selections& selections, std::span<const Coverage> coverage,
                  Wanted wanted);

    Beam look(std::size_t component, RowSpan lines, const DistanceRun& run);
    /// Adds the derivatives of Σ influence × density r^3, less the integral.
    void pull(const Beam& beam, const DistanceRun& run, RowSpan influence);

private:
    /// The fields that share a selection, or one patchy field.
    struct Group {
        const Selection* selection;
        const Exposure* exposure;
        /// Each field's number and solid angles. An exposure has those itself.
        std::vector<std::pair<std::size_t, RowSpan>> fields;
        /// Their sum, with the calibrations.
        RowSpan areas;
    };

    RowSpan weights_of(const Group& group, std::size_t term, const DistanceRun& run);
    void add_field_derivatives(const Group& group, const Beam& beam, const DistanceRun& run);

    Beams& beams_;
    Wanted wanted_;
    std::vector<Group> groups_;
};

}  // namespace mws::survey

// One tracer's observed and expected stars, in cells of sky and bins of magnitude, for checks and
// pictures.
#pragma once

#include <algorithm>

#include "separation/likelihood/clumps/field.hpp"
#include "separation/likelihood/survey/evaluator.hpp"

namespace mws {

/// In degrees: the given size, or else one that holds about so many stars and is at least `least`.
/// Throws InputError if the given one is unusable.
double cell_size_for(const survey::Population& population, std::optional<double> given,
                     double least, double wanted_stars);

/// The counts are by cell and then by bin.
class CellCounts {
public:
    /// Components, each with its expected stars in a cell, without clumps.
    using Parts = std::vector<std::pair<std::size_t, double>>;

    CellCounts(const survey::Evaluator& evaluator, const survey::Population& population,
               double size, double bin_width);

    /// Multiplies `expected` by the likeliest clumps, if the evaluator's model has any.
    void add_clumps(const survey::Evaluator& evaluator);

    /// The part of that bin which the cell's field has. It may have no width.
    [[nodiscard]] Interval magnitudes(const survey::Field& field, std::size_t bin) const {
        return {std::max(edges[bin], field.magnitudes.min),
                std::min(edges[bin + 1], field.magnitudes.max)};
    }

    survey::Cells cells;
    Vector edges;
    std::vector<Vector> stars;
    std::vector<Vector> expected;
    std::vector<std::vector<Parts>> parts;
    /// With clumps: how the expected counts change under each of some draws from the clumps'
    /// posterior. The fit has taken up that much of the counts' noise.
    std::vector<std::vector<kernels::LineValues>> doubts;

private:
    /// Within a cell and bin, each factor weighs as the smooth model's stars do.
    void multiply_by(const survey::ClumpField& field, const kernels::CpuBackend& cpu);
};

}  // namespace mws

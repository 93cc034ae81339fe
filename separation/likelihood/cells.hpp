// Divides one tracer's footprint into cells, and gives the observed and expected counts in each.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "separation/likelihood/rate_model.hpp"

namespace mws::survey {

class Cells {
public:
    struct Cell {
        std::size_t field;
        kernels::IndexRange pieces;
        kernels::IndexRange samples;
        Cone cone;
        /// The solid angle, in steradians.
        double area = 0;
    };

    /// Makes cells about `size` degrees across. Rough ones give counts to a few percent.
    Cells(const Population& population, double size, bool rough, kernels::CpuBackend& cpu);

    [[nodiscard]] const Population& population() const { return population_; }
    [[nodiscard]] const std::vector<Cell>& all() const { return cells_; }
    [[nodiscard]] const Sampling& sampling() const { return sampling_; }
    [[nodiscard]] bool rough() const { return rough_; }
    /// Returns nothing if the star lies in a sliver of sky that has no quadrature sample.
    [[nodiscard]] std::optional<std::size_t> cell_of(const CountedStar& star) const;

private:
    const Population& population_;
    double size_;
    bool rough_;
    Sampling sampling_;
    std::vector<Cell> cells_;
};

/// The star counts of the cells, in bins of magnitude. A star counts with its weight.
class Counts {
public:
    /// Cuts each field's range into bins about `width` magnitudes wide.
    Counts(const Cells& cells, const Survey& survey, double width, kernels::CpuBackend& cpu);

    /// The edges of a field's magnitude bins.
    [[nodiscard]] const Vector& edges(std::size_t field) const { return edges_[field]; }
    /// The mean of the field's SelectionFactors in a cell and bin. It is rough.
    [[nodiscard]] double mean_factor(std::size_t cell, std::size_t bin) const;
    // The observed and the expected counts are both indexed by cell, then by bin.
    [[nodiscard]] const std::vector<Vector>& stars() const { return stars_; }
    [[nodiscard]] std::vector<Vector> expected(const RateModel& rate_model,
                                               kernels::CpuBackend& cpu) const;

private:
    const Cells& cells_;
    std::vector<Vector> edges_;
    std::vector<Vector> stars_;
    /// By field, the selection in each bin. Patchy fields and those of other tracers have none.
    std::vector<std::shared_ptr<const std::deque<MagnitudeSelection>>> bins_;
    /// By field. A patchy one has one selection, whose panels divide the bins.
    FieldSelections patchy_;
    std::vector<Profile> profiles_;
};

/// The edges of equal bins about `width` magnitudes wide.
Vector bin_edges(const Interval& magnitudes, double width);

}  // namespace mws::survey

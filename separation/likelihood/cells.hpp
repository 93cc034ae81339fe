// Divides one tracer's footprint into cells, and gives the observed and expected counts in each.
#pragma once

#include <functional>
#include <vector>

#include "separation/likelihood/convolver.hpp"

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

    /// Makes cells about `size` degrees across.
    Cells(const Population& population, double size, kernels::CpuBackend& cpu);

    [[nodiscard]] const Population& population() const { return population_; }
    [[nodiscard]] const std::vector<Cell>& all() const { return cells_; }
    [[nodiscard]] const Sampling& sampling() const { return sampling_; }
    [[nodiscard]] std::size_t magnitude_level() const { return magnitude_level_; }
    [[nodiscard]] const Panels& nodes() const {
        return population_.lattice->magnitudes(magnitude_level_);
    }
    /// Returns nothing if the star lies in a sliver of sky that has no quadrature sample.
    [[nodiscard]] std::optional<std::size_t> cell_of(const CountedStar& star) const;

    /// `look` convolves the model along each block of each cell's samples, and then calls `visit`
    /// with the samples' solid angles. Cells run in parallel, and a cell's blocks in order.
    using Visit =
        std::function<void(std::size_t cell, const View&, Convolver&, const LineValues& areas)>;
    void look(const RateModel& rate_model, kernels::CpuBackend& cpu, const Visit& visit,
              bool derivatives = false) const;

private:
    const Population& population_;
    double size_;
    std::size_t magnitude_level_;
    Sampling sampling_;
    std::vector<Cell> cells_;
};

/// The star counts of the cells, in bins of magnitude.
class Counts {
public:
    /// Cuts each field's range into bins about `width` magnitudes wide.
    Counts(const Cells& cells, const Survey& survey, double width, kernels::CpuBackend& cpu);

    /// The edges of a field's magnitude bins.
    [[nodiscard]] const Vector& edges(std::size_t field) const { return edges_[field]; }
    // The observed and the expected counts are both indexed by cell, then by bin.
    [[nodiscard]] const std::vector<Vector>& stars() const { return stars_; }
    [[nodiscard]] std::vector<Vector> expected(const RateModel& rate_model,
                                               kernels::CpuBackend& cpu) const;

private:
    const Cells& cells_;
    std::vector<Vector> edges_;
    std::vector<Vector> stars_;
};

/// The edges of equal bins about `width` magnitudes wide.
Vector bin_edges(const Interval& magnitudes, double width);

}  // namespace mws::survey

// One tracer's sky in cells, and what a model expects in each.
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
        /// In steradians.
        double area = 0;
    };

    /// About `size` degrees across.
    Cells(const Population& population, double size, kernels::CpuBackend& cpu);

    [[nodiscard]] const Population& population() const { return population_; }
    [[nodiscard]] const std::vector<Cell>& all() const { return cells_; }
    [[nodiscard]] const Sampling& sampling() const { return sampling_; }
    [[nodiscard]] std::size_t magnitude_level() const { return magnitude_level_; }
    [[nodiscard]] const Panels& nodes() const {
        return population_.lattice->magnitudes(magnitude_level_);
    }
    /// Nothing in a sliver that has no sample.
    [[nodiscard]] std::optional<std::size_t> cell_of(const CountedStar& star) const;

    /// Calls `visit` for each block of each cell's samples, with their areas, in order within a
    /// cell.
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

/// The stars of some cells, in bins of magnitude.
class Counts {
public:
    /// Each field's magnitudes are cut into bins about that wide.
    Counts(const Cells& cells, const Survey& survey, double width, kernels::CpuBackend& cpu);

    /// Of a field: their edges.
    [[nodiscard]] const Vector& edges(std::size_t field) const { return edges_[field]; }
    // Both are by cell and bin.
    [[nodiscard]] const std::vector<Vector>& stars() const { return stars_; }
    [[nodiscard]] std::vector<Vector> expected(const RateModel& rate_model,
                                               kernels::CpuBackend& cpu) const;

private:
    const Cells& cells_;
    std::vector<Vector> edges_;
    std::vector<Vector> stars_;
};

/// Of equal bins about that wide.
Vector bin_edges(const Interval& magnitudes, double width);

}  // namespace mws::survey

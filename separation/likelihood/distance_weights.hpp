// A selection in magnitude, as quadrature weights in true distance. With them the integral of the
// rate along a line of sight is Σ weight × density r^3, and needs no convolution.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "separation/likelihood/lattice/depths.hpp"

namespace mws::survey {

/// Threads may use it at once.
class DistanceWeights {
public:
    /// `weights` are those of panels that resolve the selection. `grids` must outlive it.
    DistanceWeights(const DistanceGrids& grids, DistanceGrid grid, Vector weights);

    /// Writes the weights of the run's nodes.
    void write(const DistanceRun& run, double* weights) const;

private:
    [[nodiscard]] Vector weights_of(DistanceGrid grid) const;
    /// Within one of its own panels, the selection is the polynomial that has those weights.
    [[nodiscard]] double selection_at(double ln_r) const;

    const DistanceGrids& grids_;
    DistanceGrid grid_;
    Panels panels_;
    Vector weights_;
    std::unique_ptr<Lazy<Vector>[]> tables_;
};

/// The linear map from a smooth factor of the selection, at nodes in magnitude, to DistanceWeights.
class SelectionResponse {
public:
    /// The selection is 0 outside `magnitudes`, and has the field's listed completeness within
    /// them.
    SelectionResponse(const Field& field, Interval magnitudes, const Panels& nodes,
                      const LuminosityFunction& luminosity_function, const Depths& depths);

    [[nodiscard]] DistanceWeights weights(std::span<const double> factors) const;

private:
    /// One distance node's weight is Σ entries[at] × factors[first + at].
    struct Row {
        std::size_t first = 0;
        Vector entries;
    };

    const DistanceGrids& grids_;
    DistanceGrid grid_;
    std::vector<Row> rows_;
};

}  // namespace mws::survey

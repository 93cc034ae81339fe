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
/// Threads may use it at once.
class SelectionResponse {
public:
    /// The selection is 0 outside `magnitudes`, and has that listed completeness within them. The
    /// factor may jump between panels if `jumps` is set. The last two must outlive it.
    SelectionResponse(std::vector<CompletenessPoint> completeness, Interval magnitudes,
                      Panels nodes, bool jumps, const LuminosityFunction& luminosity_function,
                      const Depths& depths);

    /// They serve grids that are apparent if that one is.
    [[nodiscard]] DistanceWeights weights(std::span<const double> factors, DistanceGrid grid) const;
    /// The same for the factor that is 1 at that node, and 0 at the others.
    [[nodiscard]] const DistanceWeights& basis(std::size_t node, DistanceGrid grid) const;
    /// For each of those nodes, its basis on the run, in as many rows as hold that.
    [[nodiscard]] std::vector<kernels::LineValues> basis_on(kernels::IndexRange nodes,
                                                            const DistanceRun& run) const;
    /// The nodes whose basis reaches the run.
    [[nodiscard]] kernels::IndexRange nodes_for(const DistanceRun& run) const;

private:
    /// One distance node's weight is Σ entries[at] × factors[first + at].
    struct Row {
        std::size_t first = 0;
        Vector entries;
    };
    /// For true distances, and for apparent ones.
    struct Form {
        DistanceGrid grid;
        Lazy<std::vector<Row>> rows;
        std::unique_ptr<Lazy<DistanceWeights>[]> basis;
    };

    [[nodiscard]] const Form& form_of(DistanceGrid grid) const {
        return forms_[grid.type == DistanceGrid::Type::apparent ? 1 : 0];
    }
    [[nodiscard]] std::vector<Row> rows_on(DistanceGrid grid) const;

    /// It has only the completeness.
    Field field_;
    Interval magnitudes_;
    Panels nodes_;
    bool jumps_;
    const LuminosityFunction& luminosity_function_;
    const DistanceGrids& grids_;
    std::array<Form, 2> forms_;
};

}  // namespace mws::survey

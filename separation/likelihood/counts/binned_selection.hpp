// A field's selection in bins of magnitude, as weights in distance.
#pragma once

#include <memory>

#include "separation/likelihood/catalogue.hpp"

namespace mws::survey {

/// Equal bins of magnitude. A LineValues has a number for each.
struct Bins {
    Interval magnitudes;
    std::size_t count;

    [[nodiscard]] double width() const { return magnitudes.width() / static_cast<double>(count); }
    [[nodiscard]] double middle(std::size_t bin) const {
        return magnitudes.min + (static_cast<double>(bin) + 0.5) * width();
    }
    /// The nearest bin.
    [[nodiscard]] std::size_t of(double magnitude) const;
    /// From that bin's middle, in units that give a variance of 1 over the bin.
    [[nodiscard]] double offset(double magnitude) const;
};

/// The selection over the whole bins that the field reaches, with a panel's edge at each of theirs.
/// Null if it reaches none. One of `others` serves if it can.
std::shared_ptr<const MagnitudeSelection> selection_in(const Bins& bins, const Field& field,
                                                       Sun sun, const Population& population,
                                                       const FieldSelections& others);

/// At one vector. Threads may use it at once.
class BinnedSelection {
public:
    BinnedSelection(const Bins& bins, const Panels& nodes, std::shared_ptr<const Selection> own,
                    const DistanceGrids& grids);

    /// Two layers for each node in distance, unless the field is patchy: what each bin gets of its
    /// density r^3 for each steradian, and that times Bins::offset.
    kernels::RowSpan bins_in(kernels::Routine& routine, std::size_t term,
                             const DistanceRun& run) const;
    /// The same for nodes in magnitude, each of which lies in one bin.
    kernels::RowSpan bins_in(kernels::Routine& routine, kernels::IndexRange nodes) const;

    std::shared_ptr<const Selection> selection;

private:
    const DistanceGrids& grids_;
    /// As bins_in gives them, for all nodes in magnitude.
    kernels::Constants by_magnitude_;
    std::vector<std::size_t> bin_of_node_;
    std::array<GridRows, Selection::terms> by_distance_;
};

}  // namespace mws::survey

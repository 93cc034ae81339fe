// A field's selection in bins of magnitude, as weights in distance.
#pragma once

#include <map>
#include <memory>
#include <mutex>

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
    /// A node in distance gives each bin its density r^3 times `stars`, for each steradian.
    struct Row {
        LineValues stars;
        /// The same times Bins::offset.
        LineValues offsets;
    };

    BinnedSelection(const Bins& bins, const Panels& nodes, std::shared_ptr<const Selection> own,
                    const DistanceGrids& grids);

    /// Points `rows` at those of the run, unless the field is patchy.
    void find(std::size_t term, const DistanceRun& run, const Row** rows) const;

    std::shared_ptr<const Selection> selection;
    // By node in magnitude.
    std::vector<std::size_t> bin_of_node;
    Vector offset_of_node;

private:
    using Chunk = std::array<Row, DistanceGrids::order>;

    void work_out(std::size_t term, const DistanceRun& run, Chunk& chunk) const;

    const DistanceGrids& grids_;
    mutable std::mutex mutex_;
    /// By term, grid and first row.
    mutable std::map<std::tuple<std::size_t, DistanceGrid, std::uint64_t>, Chunk> chunks_;
};

}  // namespace mws::survey

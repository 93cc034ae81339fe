// Where a model explains too few stars, by matched filters: round ones, and strips along great
// circles, each at several widths and depths.
#pragma once

#include <deque>
#include <functional>
#include <limits>

#include "common/random.hpp"
#include "separation/likelihood/clumps/term.hpp"

namespace mws::survey {

/// Small cells of one tracer's sky, in the bins of its clumps.
struct FineGrid {
    FineGrid(const ClumpGrid& coarse, const Survey& survey, double most_cells,
             kernels::CpuBackend& cpu);

    /// In degrees.
    double cell_size;
    Cells cells;
    Counts counts;
};

struct Peak {
    const FineGrid* grid;
    /// It is at the longitude 0, and a strip runs along the equator.
    kernels::StripeFrame frame;
    /// The filter's sides, in degrees. A round one has no length.
    double width;
    double length;
    Interval magnitudes;
    /// About how many stars the model lacks there, and how much more they would gain in ln L than
    /// the best that noise gives the filter.
    double excess;
    double promise;
    /// It has so much of what the clumps gain that they may stand for nothing else.
    bool is_most_of_clumps = false;
};

class ResidualMap {
public:
    /// The grid must outlive it. A map without the term's clumps shows what they have taken up, and
    /// has only the filters that are wide enough for that.
    ResidualMap(const FineGrid& grid, const ClumpTerm& term, bool with_clumps = true);
    ResidualMap(const ResidualMap&) = delete;
    ResidualMap& operator=(const ResidualMap&) = delete;

    /// The best of each filter in each part of the sky, where it promises so much, highest first.
    /// The filters' places follow from `random`.
    [[nodiscard]] std::vector<Peak> peaks(double least_promise, bool strips, Random random,
                                          kernels::CpuBackend& cpu) const;

    /// How far a strip gains most, in degrees along the frame's equator, and what it gains.
    /// `magnitudes` are by longitude.
    [[nodiscard]] std::pair<double, double> best_reach(
        const kernels::StripeFrame& frame, double width, double longest,
        const std::function<Interval(double)>& magnitudes) const;

    [[nodiscard]] const FineGrid& grid() const { return grid_; }

    /// The stars and the expected stars of each bin and all before it.
    struct Sums {
        LineValues stars;
        LineValues expected;
    };
    struct Pixel {
        Vec3 direction;
        /// They lie apart, so that a search among the directions stays in the cache.
        const Sums* sums;
    };

private:
    const FineGrid& grid_;
    /// In degrees.
    double least_width_ = 0;
    /// What the clumps gain in ln L, if the map leaves them out and they are free.
    double clumps_gain_ = std::numeric_limits<double>::infinity();
    /// By z.
    std::vector<Pixel> pixels_;
    std::deque<Sums> sums_;
};

}  // namespace mws::survey

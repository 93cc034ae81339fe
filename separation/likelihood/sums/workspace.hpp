// What one thread needs to evaluate the components of a model.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <vector>

#include "separation/likelihood/rate_model.hpp"

namespace mws::survey {

class Workspace {
public:
    /// The rows of points that are evaluated at once. They fit the fastest cache.
    static constexpr std::size_t rows = 32;

    Workspace(const RateModel& own_model, const Population& population,
              const kernels::CpuPath& own_path);

    /// The calls that follow are for that tracer. Its derivatives must be drained before the next.
    void turn_to(const Population& population) { population_ = &population; }
    [[nodiscard]] const Population& population() const { return *population_; }
    [[nodiscard]] const SeenComponent& seen(std::size_t component) const {
        return rate_model.seen(*population_, component);
    }

    /// For points on that grid. A component meets only one comb.
    Sightlines& sightlines(std::size_t component, DistanceGrid grid = {});
    /// Each line's derivatives by the component's slots, as summed so far.
    LineValues* by_value(std::size_t component);
    /// Adds those to `derivatives`, and starts them again from 0.
    void drain(std::span<double> derivatives);

    /// Calls `visit(points, run)` for each piece of the runs that the rows can hold, with its nodes
    /// on every line.
    template <class Visit>
    void for_each_piece(const DistanceGrids& grids, std::span<const DistanceRun> runs,
                        Visit visit) {
        for (const DistanceRun& run : runs) {
            for (std::uint64_t done = 0; done < run.count; done += rows) {
                const DistanceRun piece{run.grid, run.first + done,
                                        std::min<std::uint64_t>(rows, run.count - done)};
                visit(place(grids, piece), piece);
            }
        }
    }
    /// The first rows of `r` and `ln_r`, which the caller has written.
    Distances placed(std::size_t count) {
        placed_grids_ = nullptr;
        return {{r, count}, {ln_r, count}};
    }

    const RateModel& rate_model;
    const kernels::CpuPath& path;
    LineValues r[rows];
    LineValues ln_r[rows];
    LineValues weights[rows];
    LineValues densities[rows];

private:
    Distances place(const DistanceGrids& grids, const DistanceRun& run);

    const Population* population_;
    /// By tracer and component, and then for a comb or not.
    std::vector<std::array<std::unique_ptr<Sightlines>, 2>> sightlines_;
    std::vector<LineValues> by_value_;
    std::vector<bool> in_use_;
    /// What `r` and `ln_r` hold, unless the first is null.
    const DistanceGrids* placed_grids_ = nullptr;
    DistanceRun placed_run_;
};

}  // namespace mws::survey

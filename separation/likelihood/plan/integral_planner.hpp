// Plans one component's integral: on tiles where they resolve it, and else on lines of its own.
#pragma once

#include <vector>

#include "separation/likelihood/plan/own_lines.hpp"

namespace mws::survey {

class IntegralPlanner {
public:
    IntegralPlanner(const Resolution& resolution, std::size_t component, TracerPlan& plan);

    /// The tile's cone. If the component may need lines of its own, the cone also holds every piece
    /// that has a sample in the tile, since the component may lie between the samples.
    [[nodiscard]] Cone cone_of(const Lattice::Tile& tile) const;
    /// Plans the integral over that tile.
    void add(const Lattice::Tile& tile);
    /// Notes that the lattice gives the integral over that tile.
    void skip(const Lattice::Tile& tile) { covered_.push_back(tile.samples); }
    /// Call it once every tile has been added or skipped.
    void finish();

private:
    /// Adds the lines to the plan, and returns their parts.
    std::vector<IntegralPart> parts_of(const OwnLines& lines);

    const Resolution& resolution_;
    std::size_t component_;
    TracerPlan& plan_;
    double margin_ = 0;
    /// The samples that tiles stand for.
    std::vector<kernels::IndexRange> covered_;
    /// The pieces that no tile resolves.
    std::vector<std::size_t> pieces_;
};

}  // namespace mws::survey

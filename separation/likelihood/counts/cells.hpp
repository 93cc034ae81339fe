// Divides one tracer's footprint into cells, and gathers those into patches.
#pragma once

#include <array>
#include <cstdint>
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
        std::size_t patch = 0;
    };

    /// One cell, or several that are neighbours.
    struct Patch {
        std::vector<std::uint32_t> cells;
        Vec3 middle;
        /// dot(direction - middle, axis) has a variance of 1 over the patch's sky.
        std::array<Vec3, 2> axes;
        double area = 0;

        [[nodiscard]] double along(std::size_t axis, Vec3 direction) const {
            return dot(direction - middle, axes[axis]);
        }
    };

    /// Makes cells about `size` degrees across, with samples `spacing` degrees apart. Each is a
    /// patch, unless there are more than `most_patches`.
    Cells(const Population& population, double size, double spacing, kernels::CpuBackend& cpu,
          std::size_t most_patches = ~std::size_t{0});
    /// The same cells and patches, with other samples.
    Cells(const Cells& other, double spacing, kernels::CpuBackend& cpu);

    [[nodiscard]] const Population& population() const { return population_; }
    [[nodiscard]] const std::vector<Cell>& all() const { return cells_; }
    [[nodiscard]] const Sampling& sampling() const { return sampling_; }
    [[nodiscard]] const std::vector<Patch>& patches() const { return patches_; }
    [[nodiscard]] std::size_t patch_of(std::size_t cell) const { return cells_[cell].patch; }
    /// Returns nothing if the star lies in a sliver of sky that has no quadrature sample.
    [[nodiscard]] std::optional<std::size_t> cell_of(const CountedStar& star) const;

private:
    void join_patches(std::size_t most, kernels::CpuBackend& cpu);
    void find_axes(Patch& patch) const;

    const Population& population_;
    double size_;
    Sampling sampling_;
    std::vector<Cell> cells_;
    std::vector<Patch> patches_;
};

/// The edges of equal bins about `width` magnitudes wide.
Vector bin_edges(const Interval& magnitudes, double width);

}  // namespace mws::survey

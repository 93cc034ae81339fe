// What a survey sees of its components along one block of lines.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/cpu_kernels.hpp"
#include "separation/likelihood/rate_model.hpp"

namespace mws::survey {

/// Rows that are used again and again, and so are neither cleared nor freed.
class Rows {
public:
    LineValues* at_least(std::size_t count);
    [[nodiscard]] LineValues* data() const { return rows_.get(); }

private:
    std::unique_ptr<LineValues[]> rows_;
    std::size_t count_ = 0;
};

/// For one thread.
class Convolver {
public:
    /// One part of the view: ComponentDensity::with_derivatives at its distances, or the density
    /// alone.
    struct Image {
        Rows channels;
        Rows factors;
    };

    Convolver(const RateModel& rate_model, const Population& population,
              const kernels::CpuPath& path)
        : rate_model_(rate_model), population_(population), path_(path) {}

    /// Adds what is seen of all the parts, by magnitude node. `view` must outlast what is then
    /// asked.
    void add_seen(const View& view, const kernels::TileLines& lines, bool derivatives,
                  LineValues* seen);
    /// The same into `total`.
    void look(const View& view, const kernels::TileLines& lines, bool derivatives);

    [[nodiscard]] const Image& image(std::size_t part) const { return images_[part]; }
    [[nodiscard]] std::span<const LineValues> total() const { return total_; }

    /// What is seen of some values at those distances of a level. It fills in the nodes that it
    /// returns, and the others stand for 0.
    kernels::IndexRange convolve(std::size_t level, kernels::IndexRange distances,
                                 const LineValues* values, LineValues* seen) const;
    /// Takes weights by magnitude node back to the points.
    void apply_adjoint(std::span<const LineValues> weights);
    /// The same for weights that differ between the lines only by their areas.
    void apply_adjoint(const Vector& weights, const LineValues& areas);
    /// On each line, the sum of those weights times what is seen of a part's channel.
    [[nodiscard]] LineValues weighted_sum(std::size_t part, std::size_t channel = 0) const;

private:
    /// The parts of one level share their convolutions.
    struct Layer {
        kernels::IndexRange distances;
        /// By node of the level: their sum, and after `trace` the weights.
        Rows rows;
    };

    [[nodiscard]] const kernels::Convolution& convolution(std::size_t level) const {
        return population_.lattice->convolution(view_->magnitude_level, level);
    }
    void take_image(const View::Part& part, const kernels::TileLines& lines, bool derivatives,
                    Image& image) const;

    const RateModel& rate_model_;
    const Population& population_;
    const kernels::CpuPath& path_;
    const View* view_ = nullptr;
    std::vector<Image> images_;
    std::array<Layer, Depths::distance_levels> layers_;
    Rows seen_;
    std::vector<LineValues> total_;
};

inline std::size_t size_of(kernels::IndexRange range) { return range.end - range.first; }

/// In an order that any width of register can keep.
inline double sum_of(const LineValues& values) {
    constexpr std::size_t lanes = 8;
    double sums[lanes];
    for (std::size_t at = 0; at < lanes; ++at) {
        sums[at] = (values.at[at] + values.at[at + lanes]) +
                   (values.at[at + 2 * lanes] + values.at[at + 3 * lanes]);
    }
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) +
           ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

inline LineValues operator*(const LineValues& a, const LineValues& b) {
    return kernels::on_each_line([&](auto line) { return a.at[line] * b.at[line]; });
}

inline void add_scaled(LineValues& sum, double scale, const LineValues& values) {
    sum = kernels::on_each_line([&](auto line) { return sum.at[line] + scale * values.at[line]; });
}

}  // namespace mws::survey

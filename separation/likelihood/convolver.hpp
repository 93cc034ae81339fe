// Convolves densities with the luminosity function, along one block of lines of sight. The result,
// called `seen`, is the convolved density: the mean of density r^3 over the true distances r that
// contribute to an apparent magnitude. The rate is seen × selection.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/cpu_kernels.hpp"
#include "separation/likelihood/rate_model.hpp"

namespace mws::survey {

/// A scratch buffer that only grows, and is not cleared between uses.
class Rows {
public:
    LineValues* at_least(std::size_t count);
    [[nodiscard]] LineValues* data() const { return rows_.get(); }

private:
    std::unique_ptr<LineValues[]> rows_;
    std::size_t count_ = 0;
};

/// A Convolver keeps scratch buffers, so each thread needs its own.
class Convolver {
public:
    /// One component at its distance nodes: the output of ComponentDensity::with_derivatives, or
    /// the density alone.
    struct Image {
        Rows channels;
        Rows factors;
    };

    Convolver(const RateModel& rate_model, const Population& population,
              const kernels::CpuPath& path)
        : rate_model_(rate_model), population_(population), path_(path) {}

    /// Adds the convolved density of all the view's parts to `seen`, by magnitude node. Later calls
    /// refer to `view`, so it must outlive them.
    void add_seen(const View& view, const kernels::TileLines& lines, bool derivatives,
                  LineValues* seen);
    /// Sets `total()` to the convolved density of all the view's parts.
    void look(const View& view, const kernels::TileLines& lines, bool derivatives);

    [[nodiscard]] const Image& image(std::size_t part) const { return images_[part]; }
    [[nodiscard]] std::span<const LineValues> total() const { return total_; }

    /// Convolves `values`, which are given at those distance nodes of a level. It writes only the
    /// magnitude nodes that it returns; the result is 0 at the others.
    kernels::IndexRange convolve(std::size_t level, kernels::IndexRange distances,
                                 const LineValues* values, LineValues* seen) const;
    /// Applies the transposed convolution: weights on magnitude nodes become weights on distances.
    void apply_adjoint(std::span<const LineValues> weights);
    /// Applies it to the weights `weights[node] * areas[line]`.
    void apply_adjoint(const Vector& weights, const LineValues& areas);
    /// After apply_adjoint, gives each line's Σ weight × the convolution of one part's channel.
    [[nodiscard]] LineValues weighted_sum(std::size_t part, std::size_t channel = 0) const;

private:
    /// Parts with the same distance level are summed first, and convolved once.
    struct Layer {
        kernels::IndexRange distances;
        /// At each distance node: the parts' summed density, and after apply_adjoint the weight.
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

/// Sums the lines in a fixed order that suits every width of register.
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

// Estimates the clumps' amplitude and scales. About the present field, the counts are taken for
// Gaussian data with the grid's product of weights. Each mode is then measured by itself, and the
// model's values enter linearly, so the restricted likelihood has a closed form.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "separation/likelihood/clumps/response.hpp"

namespace mws::survey {
namespace {

/// Further values reach so few patches that they hardly matter.
constexpr std::size_t most_columns = 120;
/// The angles halve from this, in degrees, down to that share of a patch.
constexpr double widest_angle = 90;
constexpr double finest_angle = 0.3;
/// The depths fall from this by factors of √2, in magnitudes, down to a bin.
constexpr double greatest_depth = 8;
constexpr std::array fine_shares{0.0, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6};
constexpr double usual_amplitude = 0.3;
constexpr double greatest_amplitude = 2;
/// In ln L. Below this, the scales are too poorly known to climb to, so all are looked at.
constexpr double clear_gain = 7;

/// The data and each value's score, on the modes of one pair of scales.
class Projection {
public:
    /// `weighted` are the scores and last the data, times the weights.
    Projection(const ClumpGrid& grid, const Clumps& clumps, const std::vector<Levels>& weighted,
               const kernels::CpuPath& path)
        : modes_(grid, clumps, path), path_(path) {
        for (const Levels& levels : weighted) {
            columns_.push_back(modes_.project(levels, path));
        }
    }

    /// The part of each product of two columns that clumps of that amplitude explain, and
    /// Σ ln(1 + strength).
    [[nodiscard]] std::pair<Matrix, double> explained(double amplitude) const {
        const double ratio = amplitude == 0 ? 0 : std::pow(amplitude / modes_.clumps.amplitude, 2);
        Matrix made(columns_.size(), Vector(columns_.size()));
        double log_determinant = 0;
        ModeValues shares = modes_.strengths;
        for (LineValues& block : shares) {
            for (double& share : block.at) {
                log_determinant += std::log1p(ratio * share);
                share = ratio / (1 + ratio * share) / modes_.grid.dispersion;
            }
        }
        ModeValues weighted(shares.size());
        for (std::size_t one = 0; one < columns_.size(); ++one) {
            std::ranges::transform(columns_[one], shares, weighted.begin(), std::multiplies{});
            for (std::size_t other = 0; other <= one; ++other) {
                made[one][other] = made[other][one] = dot(weighted, columns_[other], path_);
            }
        }
        return {std::move(made), log_determinant};
    }

private:
    ClumpModes modes_;
    const kernels::CpuPath& path_;
    std::vector<ModeValues> columns_;
};

class RestrictedLikelihood {
public:
    /// `curvature` is that of the columns' values, without clumps. `pull` is the slope of ln L by
    /// each, with the present clumps.
    RestrictedLikelihood(const ClumpModes& present, std::vector<Levels> weighted, Matrix curvature,
                         const Vector& pull, const kernels::CpuBackend& cpu)
        : grid_(present.grid),
          weighted_(std::move(weighted)),
          curvature_(std::move(curvature)),
          cpu_(cpu),
          reference_(present.clumps.amplitude > 0 ? 1.5 * present.clumps.amplitude
                                                  : usual_amplitude) {
        Clumps strong = present.clumps;
        strong.amplitude = strong.amplitude > 0 ? reference_ : 0;
        const Projection own(grid_, strong, weighted_, cpu.path());
        present_slopes_ = own.explained(present.clumps.amplitude).first.back();
        std::ranges::transform(present_slopes_, pull, present_slopes_.begin(), std::plus{});
        at_present = at(own, present.clumps.amplitude);
        at_none = at(own, 0);
    }

    /// The best amplitude for those scales, and its height.
    [[nodiscard]] std::pair<Clumps, double> best_at(Clumps clumps) const {
        clumps.amplitude = reference_;
        const Projection projection(grid_, clumps, weighted_, cpu_.path());
        std::map<int, double> heights;
        const auto amplitude = [&](double rung) {
            return std::min(greatest_amplitude, reference_ * std::pow(1.5, rung));
        };
        const auto height = [&](int rung) {
            return heights.contains(rung) ? heights[rung]
                                          : heights[rung] = at(projection, amplitude(rung));
        };
        int rung = -1;
        for (const int step : {-1, 1}) {
            while (rung + step > -15 && rung + step < 4 && height(rung + step) > height(rung)) {
                rung += step;
            }
        }
        const double slope = (height(rung + 1) - height(rung - 1)) / 2;
        const double bend = 2 * height(rung) - height(rung + 1) - height(rung - 1);
        clumps.amplitude = amplitude(rung + (bend > 0 ? std::clamp(slope / bend, -0.5, 0.5) : 0));
        return {clumps, at(projection, clumps.amplitude)};
    }

    double at_present = 0;
    double at_none = 0;

private:
    [[nodiscard]] double at(const Projection& projection, double amplitude) const {
        cpu_.pulse();
        const auto [explained, log_determinant] = projection.explained(amplitude);
        Matrix left = curvature_;
        Vector pull(left.size());
        for (std::size_t one = 0; one < left.size(); ++one) {
            pull[one] = explained.back()[one] - present_slopes_[one];
            std::ranges::transform(left[one], explained[one], left[one].begin(), std::minus{});
        }
        const Solution moved = solved(left, {pull});
        const double height =
            (explained.back().back() - log_determinant - moved.log_determinant +
             std::inner_product(pull.begin(), pull.end(), moved.vectors[0].begin(), 0.0)) /
            2;
        return std::isfinite(height) ? height : -std::numeric_limits<double>::max();
    }

    const ClumpGrid& grid_;
    std::vector<Levels> weighted_;
    Matrix curvature_;
    const kernels::CpuBackend& cpu_;
    double reference_;
    Vector present_slopes_;
};

/// Of the angle, the depth and the fine share.
using Rungs = std::array<int, 3>;
/// Fine clumps let the others be deeper, so ridges run across the rungs.
constexpr std::array<Rungs, 12> ladder_steps{{{0, 1, 0},
                                              {0, -1, 0},
                                              {0, 0, 1},
                                              {0, -1, 1},
                                              {0, -2, 2},
                                              {0, -1, 4},
                                              {0, -3, 6},
                                              {0, 0, -1},
                                              {0, 1, -1},
                                              {0, 2, -2},
                                              {-1, 0, 0},
                                              {1, 0, 0}}};

double angle_rung(double angle) { return std::log2(widest_angle / angle); }

/// Climbs over the rungs of the two scales.
std::pair<Clumps, double> best_scales(const RestrictedLikelihood& likelihood,
                                      const ClumpModes& present) {
    const auto depth_rung = [](double depth) { return 2 * std::log2(greatest_depth / depth); };
    const ClumpGrid& grid = present.grid;
    const Rungs last{std::max(0, static_cast<int>(angle_rung(finest_angle * grid.patch_size()))),
                     std::max(0, static_cast<int>(depth_rung(grid.counts.bins().width()))),
                     std::ssize(fine_shares) - 1};
    std::map<Rungs, std::pair<Clumps, double>> known;
    std::optional<Rungs> best;
    const auto visit = [&](Rungs rungs) {
        rungs = {std::clamp(rungs[0], 0, last[0]), std::clamp(rungs[1], 0, last[1]),
                 std::clamp(rungs[2], 0, last[2])};
        if (known.contains(rungs)) {
            return false;
        }
        known[rungs] = likelihood.best_at({0, std::ldexp(widest_angle, -rungs[0]),
                                           greatest_depth * std::exp2(-rungs[1] / 2.0),
                                           fine_shares.at(rungs[2])});
        known[rungs].second -= price_of(known[rungs].first);
        const bool better = !best || known[rungs].second > known[*best].second;
        best = better ? rungs : best;
        return better;
    };
    const bool fresh = present.clumps.amplitude == 0;
    const Rungs start{
        static_cast<int>(std::lround(angle_rung(fresh ? first_angle(grid) : present.clumps.angle))),
        static_cast<int>(std::lround(depth_rung(fresh ? 1 : present.clumps.depth))),
        static_cast<int>(std::ranges::lower_bound(fine_shares, present.clumps.fine) -
                         fine_shares.begin())};
    visit(start);
    for (int at = 0; known[*best].second < likelihood.at_none + clear_gain && at < 9; ++at) {
        visit({start[0] + 2 * (at / 3 - 1), start[1] + 3 * (at % 3 - 1), 0});
    }
    for (bool moved = true; moved;) {
        moved = false;
        for (const Rungs step : ladder_steps) {
            while (visit({(*best)[0] + step[0], (*best)[1] + step[1], (*best)[2] + step[2]})) {
                moved = true;
            }
        }
    }
    return known[*best];
}

}  // namespace

double price_of(const Clumps& clumps) {
    constexpr double three_values = 3;
    constexpr double fine_share = 1.5;
    return clumps.fixed || clumps.amplitude == 0
               ? 0
               : three_values + (clumps.fine > 0 ? fine_share : 0);
}

double first_angle(const ClumpGrid& grid) {
    return widest_angle / std::exp2(std::max(0.0, std::round(angle_rung(3 * grid.patch_size()))));
}

CountResponse::Estimate CountResponse::likeliest(const Matrix& others, bool at_optimum) const {
    const ClumpGrid& grid = field_.modes.grid;
    const kernels::CpuPath& path = term_.cpu.path();
    std::vector<const Column*> columns;
    columns.reserve(columns_.size());
    for (const Column& column : columns_) {
        columns.push_back(&column);
    }
    std::ranges::stable_sort(columns, std::greater{},
                             [](const Column* column) { return column->patches.size(); });
    columns.resize(std::min(columns.size(), most_columns));

    std::vector<Levels> weighted;
    Matrix curvature(columns.size(), Vector(columns.size()));
    for (std::size_t one = 0; one < columns.size(); ++one) {
        term_.cpu.pulse();
        const Levels scores = levels_of(*columns[one]);
        Levels& own = weighted.emplace_back(grid.size());
        for (const std::size_t patch : columns[one]->patches) {
            own[patch] = scores[patch] * grid.weights(patch);
        }
        for (std::size_t other = 0; other <= one; ++other) {
            curvature[one][other] = curvature[other][one] =
                (dot(scores, weighted[other], path) +
                 others[columns[one]->row][columns[other]->row]) /
                grid.dispersion;
        }
    }
    Levels& data = weighted.emplace_back(grid.size());
    Levels excess(grid.size());
    for (std::size_t patch = 0; patch < grid.size(); ++patch) {
        excess[patch] = grid.counts.stars()[patch][0];
        add_scaled(excess[patch], -1, field_.clumpy()[patch][0]);
        data[patch] = field_.field()[patch][0] * grid.weights(patch);
        add_scaled(data[patch], 1, excess[patch]);
    }
    Vector pull(columns.size());
    for (std::size_t one = 0; !at_optimum && one < columns.size(); ++one) {
        pull[one] = dot(levels_of(*columns[one]), excess, path) / grid.dispersion;
    }
    const RestrictedLikelihood likelihood(field_.modes, std::move(weighted), std::move(curvature),
                                          pull, term_.cpu);
    const auto [clumps, height] = best_scales(likelihood, field_.modes);
    return {clumps, height - (likelihood.at_present - price_of(field_.modes.clumps)),
            height - likelihood.at_none};
}

}  // namespace mws::survey

#include "separation/search/residual_map.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "kernels/cpu_routines.hpp"

namespace mws::survey {
namespace {

using Pixel = ResidualMap::Pixel;
using kernels::rows_at;

/// The filters' widths double from so many cells, up to so many degrees.
constexpr double narrowest_filter = 1.5;
constexpr double widest_filter = 24;
/// A strip that is one degree wide is so long. A wider one is stubbier.
constexpr double unit_length = 14;
/// The least depth of a filter, in widths of the luminosity function, and how often it doubles.
constexpr double shallowest_filter = 2.5;
constexpr std::size_t filter_depths = 3;
/// So that a star or two where next to none is expected make no peak.
constexpr double least_expected = 0.3;
constexpr double least_noise = 8;
/// A filter has only about half the gain of a component that it matches.
constexpr double most_of_the_clumps = 0.3;

double fine_cell_size(const Population& population, double most_cells) {
    const double cells =
        std::min(most_cells, 1000 + 2 * static_cast<double>(population.stars.size()));
    return degrees(std::sqrt(population.sky.rough_area() / cells));
}

/// In ln L, when the excess is explained.
Symbol gain_of(Symbol stars, Symbol expected) {
    const Symbol floor = expected + least_expected;
    return where_less(floor, stars, stars * log((stars + 1e-9) / floor) - (stars - floor));
}

/// A strip's sums up to each bin. The zeros let a row begin so many bins earlier.
struct Strip {
    LineValues no_stars{};
    LineValues stars;
    LineValues none_expected{};
    LineValues expected;
};
constexpr std::size_t strip_rows = sizeof(Strip) / sizeof(LineValues);

/// Calls `visit(pixel)` for those within that chord.
void for_each_near(std::span<const Pixel> pixels, Vec3 middle, double chord, const auto& visit) {
    const double polar = std::acos(std::clamp(middle.z, -1.0, 1.0));
    const double top = std::cos(std::max(0.0, polar - 1.1 * chord));
    for (auto pixel = std::ranges::lower_bound(
             pixels, std::cos(std::min(std::numbers::pi, polar + 1.1 * chord)), {},
             [](const Pixel& own) { return own.direction.z; });
         pixel != pixels.end() && pixel->direction.z <= top; ++pixel) {
        if (dot(pixel->direction, middle) > 1 - chord * chord / 2) {
            visit(*pixel);
        }
    }
}

/// Pixels' directions, no two of which are nearer than that.
std::vector<Vec3> centres_among(std::span<const Pixel> pixels, double spacing, Random& random) {
    std::vector<std::size_t> order(pixels.size());
    for (std::size_t at = 0; at < order.size(); ++at) {
        order[at] = std::exchange(order[random.below(at + 1)], at);
    }
    std::vector<bool> covered(pixels.size());
    std::vector<Vec3> centres;
    for (const std::size_t at : order) {
        if (!covered[at]) {
            centres.push_back(pixels[at].direction);
            for_each_near(pixels, centres.back(), spacing,
                          [&](const Pixel& pixel) { covered[&pixel - pixels.data()] = true; });
        }
    }
    return centres;
}

/// One shape on the sky, at every place and magnitude.
class Filter {
public:
    Filter(const FineGrid& grid, double width, double length)
        : grid_(grid), width_(width), length_(length) {
        const double least = shallowest_filter *
                             grid.cells.population().luminosity_function.width() /
                             grid.counts.bins().width();
        for (std::size_t depth = 0; depth < filter_depths; ++depth) {
            depths_[depth] = std::min(grid.counts.bins().count,
                                      static_cast<std::size_t>(std::max(2.0, least)) << depth);
        }
    }

    /// For each centre and depth, keeps the best of its turns and offsets at each magnitude.
    void scan(std::span<const Pixel> pixels, Random random, const kernels::CpuBackend& cpu) {
        const double side = radians(length_ > 0 ? length_ : width_);
        const int turns = static_cast<int>(std::ceil(1.3 * std::numbers::pi * length_ / width_));
        const auto steps = static_cast<std::size_t>(2 * std::ceil(0.6 * length_ / width_) + 2);
        const double step = radians(width_) / 2;
        std::vector<Pixel> near;
        // A strip is two steps wide. A round filter has all its pixels in the first. The last list
        // takes those outside, since a branch on that could not be predicted.
        std::vector<std::vector<kernels::PlacedTerm>> members(steps + 1);
        std::vector<std::size_t> sizes(steps + 1);
        std::vector<int> lists;
        std::vector<ResidualMap::Sums> halves(steps);
        std::vector<Strip> strips(steps - 1);
        for (const Vec3 centre : centres_among(pixels, 0.35 * side, random)) {
            cpu.pulse();
            const auto around = frame_about(
                centre, normalised({random.normal(), random.normal(), random.normal()}));
            near.clear();
            for_each_near(pixels, centre, 0.56 * side + (length_ > 0 ? step : 0),
                          [&](const Pixel& pixel) { near.push_back(pixel); });
            lists.resize(near.size());
            for (auto& own : members) {
                own.resize(std::max(own.size(), near.size()));
            }
            Best& best = bests_.emplace_back();
            for (int turn = 0; turn < std::max(turns, 1); ++turn) {
                // With a sine and a cosine here, g++ 12.2 vectorises the pole before it has them.
                const Vec3 pole = stripe_direction(around, 180.0 * turn / std::max(turns, 1), 0);
                const Vec3 along = cross(pole, centre);
                const double middle = static_cast<double>(steps) / 2;
                if (turns > 0) {
                    std::ranges::transform(near, lists.begin(), [&](const Pixel& pixel) {
                        const double across = dot(pixel.direction, pole) / step;
                        const double beyond =
                            std::max(std::abs(across) - middle,
                                     std::abs(dot(pixel.direction, along)) - side / 2);
                        const auto outside = static_cast<int>(beyond >= 0);
                        return static_cast<int>(across + middle) * (1 - outside) +
                               static_cast<int>(steps) * outside;
                    });
                }
                std::ranges::fill(sizes, 0);
                for (std::size_t at = 0; const int list : lists) {
                    members[list][sizes[list]++].rows = rows_at(near[at++].sums);
                }
                for (std::size_t at = 0; at < steps; ++at) {
                    combine(cpu.path(), rows_at(&halves[at]), 2,
                            std::span(members[at]).first(sizes[at]));
                }
                // Only strips that expect stars are matched.
                places_.clear();
                for (std::size_t at = 1; at < steps; ++at) {
                    Strip& strip = strips[places_.size()];
                    combine(cpu.path(), rows_at(&strip.stars, 2), 2,
                            std::array{kernels::PlacedTerm{rows_at(&halves[at - 1])},
                                       kernels::PlacedTerm{rows_at(&halves[at])}});
                    if (strip.expected.at[LineValues::size - 1] > 0) {
                        places_.push_back(static_cast<double>(at) - middle);
                    }
                }
                match(strips, best, cpu.path(), [&](double place) -> kernels::StripeFrame {
                    const Vec3 own = normalised(centre + place * step * pole);
                    return turns == 0 ? frame_about(around.mu_0, centre)
                                      : kernels::StripeFrame{own, along, cross(own, along)};
                });
            }
            // Only what may pass is kept, since a small filter has many centres.
            if (std::ranges::all_of(best, [](const auto& own) { return own.gain < 1; })) {
                bests_.pop_back();
            }
        }
    }

    /// Clumps make the residuals smaller than Poisson's where the fit has taken them up, and larger
    /// where they are too fine for that. So a gain counts by the filter's own scatter.
    void add_peaks(double least_promise, double clumps_gain, std::vector<Peak>& peaks) const {
        const Bins& bins = grid_.counts.bins();
        // About the highest gain that noise gives among so many places.
        const double noise = std::max(least_noise, std::log(matches_ + 1));
        for (const Best& best : bests_) {
            for (std::size_t depth = 0; depth < filter_depths; ++depth) {
                const auto& [gain, excess, last, frame] = best[depth];
                const bool is_most = gain > most_of_the_clumps * clumps_gain;
                // Such a peak is itself the cause of the scatter.
                const double variance = is_most ? 1 : variance_at(depth, last);
                if (gain / variance > noise + least_promise) {
                    peaks.push_back({&grid_,
                                     frame,
                                     width_,
                                     length_,
                                     {bins.middle(last + 1 - std::min(last + 1, depths_[depth])) -
                                          bins.width() / 2,
                                      bins.middle(last) + bins.width() / 2},
                                     excess / std::clamp(variance, 0.3, 1.0),
                                     gain / variance - noise,
                                     is_most});
                }
            }
        }
    }

private:
    struct Match {
        double gain = 0;
        double excess = 0;
        std::size_t last_bin = 0;
        kernels::StripeFrame frame{};
    };
    using Best = std::array<Match, filter_depths>;

    [[nodiscard]] double variance_at(std::size_t depth, std::size_t bin) const {
        // So many residuals of Poisson's size come before the filter's own.
        constexpr double prior_count = 20;
        const double mean = std::sqrt(2 / std::numbers::pi);
        return std::max(0.2, std::pow((sizes_[depth].at[bin] / mean + prior_count) /
                                          (counts_[depth].at[bin] + prior_count),
                                      2));
    }

    /// The first strips are those at `places_`.
    void match(std::span<const Strip> strips, Best& best, const kernels::CpuPath& path,
               const auto& frame_at) {
        static const kernels::Formula formula =
            kernels::formula_of([](kernels::Tape& tape) -> kernels::Tape::Results {
                const Symbol stars = max(tape.point(0, 1) - tape.point(1, 0), 0);
                const Symbol expected = max(tape.point(0, 3) - tape.point(1, 2), 0);
                const Symbol gain = gain_of(stars, expected);
                const Symbol size = abs(stars - expected) / sqrt(expected + 1e-9);
                return {{{gain, 2, 0},
                         {stars - expected, 2, 1},
                         {tape.line(3) + sum(where_less(2, expected, 1)), 3},
                         {tape.line(4) + sum(where_less(2, expected, size)), 4}}};
            });
        matches_ += static_cast<double>(places_.size());
        found_.resize(places_.size());
        for (std::size_t depth = 0; depth < filter_depths; ++depth) {
            apply(path, formula, places_.size(),
                  {rows_at(strips.data(), strip_rows),
                   rows_at(strips[0].no_stars.at + LineValues::size - depths_[depth], strip_rows),
                   rows_at(found_.data(), 2), rows_at(&counts_[depth]), rows_at(&sizes_[depth])});
            for (std::size_t at = 0; const auto& [gains, excess] : found_) {
                // Few are better than the best so far, so each test is well predicted.
                for (std::size_t bin = 0; bin < grid_.counts.bins().count; ++bin) {
                    if (gains.at[bin] > best[depth].gain) {
                        best[depth] = {gains.at[bin], excess.at[bin], bin, frame_at(places_[at])};
                    }
                }
                ++at;
            }
        }
    }

    const FineGrid& grid_;
    double width_;
    double length_;
    /// In bins.
    std::array<std::size_t, filter_depths> depths_{};
    std::vector<Best> bests_;
    /// Of one turn: the strips' steps from its middle, and their gains and excesses.
    Vector places_;
    std::vector<std::array<LineValues, 2>> found_;
    double matches_ = 0;
    /// By depth, the number of residuals and the sum of their sizes.
    std::array<LineValues, filter_depths> counts_{};
    std::array<LineValues, filter_depths> sizes_{};
};

}  // namespace

FineGrid::FineGrid(const ClumpGrid& coarse, const Survey& survey, double most_cells,
                   kernels::CpuBackend& cpu)
    : cell_size(fine_cell_size(coarse.cells.population(), most_cells)),
      cells(coarse.cells.population(), cell_size, 1.2 * cell_size, cpu),
      counts(cells, survey, coarse.counts.bins(), 1e-2, cpu) {
    double area = 0;
    for (const Cells::Cell& cell : cells.all()) {
        area += cell.area;
    }
    cell_size = degrees(std::sqrt(area / static_cast<double>(cells.all().size())));
}

ResidualMap::ResidualMap(const FineGrid& grid, const ClumpTerm& term, bool with_clumps)
    : grid_(grid) {
    const PatchSums expected = grid.counts.expected(term.rate_model, term.hardware);
    const ClumpField& field = term.fields[grid.cells.population().number];
    const std::vector<Cells::Cell>& cells = grid.cells.all();
    std::vector<std::size_t> order(cells.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](std::size_t at) { return grid.cells.patches()[at].middle.z; });
    pixels_.reserve(order.size());
    // Weights above 1 would pass for more stars than there are.
    const LineValues scale = kernels::on_all_lines(1 / field.modes.grid.dispersion);
    // The clumps are free to rescale the whole model.
    double smooth = 0;
    double clumpy = 0;
    for (std::size_t patch = 0; patch < field.smooth().size(); ++patch) {
        smooth += sum_of(field.smooth()[patch][0]);
        clumpy += sum_of(field.clumpy()[patch][0]);
    }
    if (!with_clumps && !field.modes.clumps.fixed) {
        double gain = 0;
        for (std::size_t patch = 0; patch < field.smooth().size(); ++patch) {
            kernels::for_each_line([&](auto bin) {
                const double with = field.clumpy()[patch][0].at[bin];
                const double without = field.smooth()[patch][0].at[bin] * clumpy / smooth;
                gain += with * std::log((with + 1e-9) / (without + 1e-9));
            });
        }
        clumps_gain_ = gain / field.modes.grid.dispersion + least_noise;
    }
    least_width_ = with_clumps ? 0 : field.modes.grid.patch_size() / 3;
    for (const std::size_t at : order) {
        const Vec3 inside = grid.cells.sampling().samples[cells[at].samples.first].direction;
        Sums& sums =
            sums_.emplace_back(Sums{scale * grid.counts.stars()[at][0],
                                    scale * expected[at][0] *
                                        (with_clumps ? field.factors_at(inside, cells[at].field)
                                                     : kernels::on_all_lines(clumpy / smooth))});
        for (LineValues* const own : {&sums.stars, &sums.expected}) {
            std::partial_sum(own->at, own->at + LineValues::size, own->at);
        }
        pixels_.push_back({grid.cells.patches()[at].middle, &sums});
    }
}

std::vector<Peak> ResidualMap::peaks(double least_promise, bool strips, Random random,
                                     kernels::CpuBackend& cpu) const {
    std::vector<std::pair<Filter, Random>> filters;
    const double across = grid_.cell_size * std::sqrt(static_cast<double>(pixels_.size()));
    for (int doublings = 0;; ++doublings) {
        const double width = std::ldexp(narrowest_filter * grid_.cell_size, doublings);
        if (doublings > 0 && width > std::min(widest_filter, across)) {
            break;
        }
        if (width < least_width_) {
            continue;
        }
        const double length = std::min({unit_length * std::sqrt(width), 16 * width, 50.0});
        filters.emplace_back(Filter(grid_, width, 0), Random(random.below(1U << 30U)));
        if (strips && length > 3 * width) {
            filters.emplace_back(Filter(grid_, width, length), Random(random.below(1U << 30U)));
        }
    }
    cpu.for_each(filters.size(),
                 [&](std::size_t at) { filters[at].first.scan(pixels_, filters[at].second, cpu); });
    std::vector<Peak> peaks;
    for (const auto& [filter, own] : filters) {
        filter.add_peaks(least_promise, clumps_gain_, peaks);
    }
    std::ranges::stable_sort(peaks, std::greater{}, &Peak::promise);
    return peaks;
}

std::pair<double, double> ResidualMap::best_reach(
    const kernels::StripeFrame& frame, double width, double longest,
    const std::function<Interval(double)>& magnitudes) const {
    constexpr std::size_t steps = 12;
    const double step = longest / steps;
    width = std::max(width, grid_.cell_size);
    const Bins& bins = grid_.counts.bins();
    std::array<std::array<double, 2>, steps> sums{};
    for_each_near(pixels_, frame.mu_0, radians(longest + width), [&](const Pixel& pixel) {
        const auto [along, across] = stripe_angles(frame, pixel.direction, 0);
        if (along >= 0 && along < longest && std::abs(across) < width / 2) {
            const Interval range = magnitudes(along);
            const std::size_t first = bins.of(range.min);
            const auto within = [&](const LineValues& all) {
                return all.at[bins.of(range.max)] - (first == 0 ? 0 : all.at[first - 1]);
            };
            auto& [stars, expected] =
                sums[std::min(steps - 1, static_cast<std::size_t>(along / step))];
            stars += within(pixel.sums->stars);
            expected += within(pixel.sums->expected);
        }
    });
    std::pair best{0.0, 0.0};
    double stars = 0;
    double expected = 0;
    for (std::size_t at = 0; at < steps; ++at) {
        const double gain = gain_of(stars += sums[at][0], expected += sums[at][1]).plain();
        best = gain > best.second ? std::pair{step * static_cast<double>(at + 1), gain} : best;
    }
    return best;
}

}  // namespace mws::survey

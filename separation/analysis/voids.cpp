#include "separation/analysis/voids.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "separation/likelihood/rate_model.hpp"
#include "separation/model/sky/cone.hpp"

namespace mws::survey {
namespace {

constexpr std::ptrdiff_t void_bins = 1000;
/// Fewer points of the reference than this do not measure what a place expects.
constexpr double telling_points = 10;
/// A void has fewer stars than one in so many of those that it expects.
constexpr double expected_for_a_stray = 15;
/// The same for an even reference, which the thin edge of a disk falls far below.
constexpr double evenly_expected_for_a_stray = 100;
/// A reference is poor if the stars beside a void are under this share of those that it expects.
/// An empty range must then lack more stars, and a patch does not count.
constexpr double poor_ratio = 0.35;
constexpr double many_for_a_poor_reference = 100;

/// The stars and the expected stars in bins of one coordinate.
class Histogram {
public:
    Histogram(const StarsAndReference& field,
              const std::function<double(const CountedStar&)>& coordinate, Interval whole)
        : field_(field) {
        const auto bin_of = [&](const CountedStar& star) {
            return static_cast<std::size_t>(std::clamp(
                (coordinate(star) - whole.min) / whole.width() * void_bins, 0.0, void_bins - 1.0));
        };
        for (const CountedStar& star : field.stars) {
            ++stars[bin_of(star)];
        }
        for (const CountedStar& point : field.points) {
            expected[bin_of(point)] += field.weight;
        }
    }

    /// Stars over expected stars beside a void, from `bin` on by `step`. It is 0 if that side does
    /// not bear the void out. The void is `length` bins long, and has those strays.
    [[nodiscard]] double ratio_beside(std::ptrdiff_t bin, int step, std::ptrdiff_t length,
                                      double strays) const {
        if (is_comb(bin, step, length)) {
            return 0;
        }
        const double wanted = field_.needs_sharp_edge ? 100 + 30 * strays : 30;
        Vector sums{0};
        double model = 0;
        for (; sums.back() < wanted || sums.size() <= 8; bin += step) {
            if (bin < 0 || bin >= void_bins) {
                return 0;
            }
            sums.push_back(sums.back() + stars[bin]);
            model += expected[bin];
        }
        // At a sharp edge the nearer half of these stars takes half of their range. In an
        // exponential tail it takes 87%.
        const auto half = std::ranges::lower_bound(sums, sums.back() / 2) - sums.begin();
        if (field_.needs_sharp_edge &&
            static_cast<double>(half) > 0.65 * static_cast<double>(sums.size())) {
            return 0;
        }
        return sums.back() / std::max(model, field_.weight);
    }

    Vector stars = Vector(void_bins);
    Vector expected = Vector(void_bins);

private:
    /// Rounded values leave gaps too, but then the next gaps are about as long.
    [[nodiscard]] bool is_comb(std::ptrdiff_t bin, int step, std::ptrdiff_t length) const {
        for (std::ptrdiff_t filled = 0, gap = 0; filled <= 3 && bin >= 0 && bin < void_bins;
             bin += step) {
            gap = stars[bin] == 0 ? gap + 1 : 0;
            filled += gap == 0 ? 1 : 0;
            if (3 * gap > length) {
                return true;
            }
        }
        return false;
    }

    const StarsAndReference& field_;
};

/// Stars over expected stars around the star that is nearest to a patch. It is 0 if they thin out
/// toward the patch, and a sharp edge is needed.
double ratio_around(const StarsAndReference& field, Vec3 middle) {
    constexpr std::size_t near = 16;
    if (field.stars.size() <= 4 * near) {
        return 0;
    }
    const Vec3 edge = std::ranges::max(field.stars, {}, [&](const CountedStar& star) {
                          return dot(star.direction, middle);
                      }).direction;
    const auto gap_to = [&](const CountedStar& star) { return length(star.direction - edge); };
    Vector gaps(field.stars.size());
    std::ranges::transform(field.stars, gaps.begin(), gap_to);
    std::ranges::partial_sort(gaps, gaps.begin() + 4 * near + 1);
    // At a sharp edge, four times as many stars lie within twice the radius.
    if (field.needs_sharp_edge && gaps[4 * near] < 1.6 * gaps[near]) {
        return 0;
    }
    const auto points = std::ranges::count_if(
        field.points, [&](const CountedStar& point) { return gap_to(point) <= gaps[near]; });
    // Half of that disc lies in the void.
    return 2 * near / (field.weight * static_cast<double>(points + 1));
}

/// Halves the points along their widest axis, until a part has no star or expects under `least`.
void add_empty_parts(std::span<CountedStar> stars, std::span<CountedStar> points, std::size_t least,
                     std::vector<std::pair<Cone, std::size_t>>& parts) {
    if (points.size() < least) {
        return;
    }
    if (stars.empty()) {
        parts.emplace_back(cone_about(points, &CountedStar::direction), points.size());
        return;
    }
    const auto extent = [&](double Vec3::* axis) {
        const auto [low, high] = std::ranges::minmax_element(
            points, {}, [&](const CountedStar& point) { return point.direction.*axis; });
        return high->direction.*axis - low->direction.*axis;
    };
    const auto axis = std::ranges::max({&Vec3::x, &Vec3::y, &Vec3::z}, {}, extent);
    const auto along = [axis](const CountedStar& star) { return star.direction.*axis; };
    const std::size_t half = points.size() / 2;
    std::ranges::nth_element(points, points.begin() + static_cast<std::ptrdiff_t>(half), {}, along);
    const std::size_t above = std::ranges::partition(stars, [&](const CountedStar& star) {
                                  return along(star) < along(points[half]);
                              }).size();
    add_empty_parts(stars.first(stars.size() - above), points.first(half), least, parts);
    add_empty_parts(stars.last(above), points.subspan(half), least, parts);
}

}  // namespace

std::optional<EmptyRange> empty_range(const StarsAndReference& field,
                                      const std::function<double(const CountedStar&)>& coordinate,
                                      Interval whole, const VoidLimits& least) {
    const Histogram bins(field, coordinate, whole);
    const auto sum = [](const Vector& values, std::ptrdiff_t first, std::ptrdiff_t end) {
        return std::accumulate(values.begin() + first, values.begin() + end, 0.0);
    };
    const auto edge = [&](std::ptrdiff_t bin) {
        return whole.min + whole.width() * static_cast<double>(bin) / void_bins;
    };
    std::optional<EmptyRange> largest;
    const auto weigh = [&](std::ptrdiff_t first, std::ptrdiff_t end) {
        EmptyRange found{{edge(first), edge(end)},
                         false,
                         false,
                         sum(bins.expected, first, end),
                         sum(bins.stars, first, end)};
        if (found.range.width() < least.width || found.expected < telling_points * field.weight) {
            return;
        }
        found.at_bottom = sum(bins.stars, 0, first) <= found.expected / expected_for_a_stray;
        found.at_top = sum(bins.stars, end, void_bins) <= found.expected / expected_for_a_stray;
        const double ratio = std::max(bins.ratio_beside(first - 1, -1, end - first, found.stars),
                                      bins.ratio_beside(end, 1, end - first, found.stars));
        found.expected *= std::min(1.0, ratio);
        const double needed =
            std::max(found.at_bottom || found.at_top ? least.at_end : least.inside,
                     ratio < poor_ratio ? many_for_a_poor_reference : 0);
        const double for_a_stray =
            field.needs_sharp_edge ? evenly_expected_for_a_stray : expected_for_a_stray;
        if (found.expected >= needed + for_a_stray * found.stars &&
            (!largest || found.expected > largest->expected)) {
            largest = found;
        }
    };
    // A run of bins scores its expected stars less a cost for each star, and ends where the score
    // peaks. At the first cost no star is allowed.
    for (const double cost : {1e9, expected_for_a_stray}) {
        double score = 0;
        double peak = 0;
        for (std::ptrdiff_t first = 0, end = 0, bin = 0; bin <= void_bins; ++bin) {
            score = bin < void_bins ? score + bins.expected[bin] - cost * bins.stars[bin] : -1;
            if (score >= peak) {
                peak = score;
                end = bin + 1;
            } else if (score < 0) {
                if (peak > 0) {
                    weigh(first, end);
                }
                first = bin + 1;
                score = peak = 0;
            }
        }
    }
    return largest;
}

EmptyPatches empty_patches(StarsAndReference field) {
    const double least = std::max(
        {telling_points, 12 / field.weight, 0.005 * static_cast<double>(field.points.size())});
    std::vector<std::pair<Cone, std::size_t>> parts;
    add_empty_parts(field.stars, field.points, static_cast<std::size_t>(least), parts);
    if (parts.empty()) {
        return {};
    }
    std::ranges::stable_sort(parts, std::greater{}, [](const auto& part) { return part.second; });
    EmptyPatches found{parts[0].first.middle};
    Vector ratios;
    for (const auto& [cone, points] : parts) {
        found.cones.push_back(cone);
        found.expected += field.weight * static_cast<double>(points);
        if (ratios.size() < 15) {
            ratios.push_back(ratio_around(field, cone.middle));
        }
    }
    std::ranges::sort(ratios);
    const double ratio = std::min(1.0, ratios[ratios.size() / 2]);
    found.expected *= ratio < poor_ratio ? 0 : ratio;
    return found;
}

}  // namespace mws::survey

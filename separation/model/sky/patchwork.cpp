#include "separation/model/sky/patchwork.hpp"

#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace mws::survey {
namespace {

/// Squares are halved until more than so many are undecided, or they have that side.
constexpr std::size_t most_open = 48;
constexpr double finest_side = 1.0 / 128;
/// A part's squares are not all alike, so their cones are this much wider than their share of its.
constexpr double distortion = 1.15;

double left_by(double share, bool rival) { return rival && share > 0 ? 0 : 1 - share; }

}  // namespace

Scatter::Scatter(const Plot& plot) {
    // In single precision, so that hosts whose sines differ in the last digit agree.
    for (const double number :
         {plot.s.middle() + 1000, plot.t.middle() + 2, plot.s.width(), plot.t.width()}) {
        state_ = (state_ + plot.face) * 0x100000001b3 ^
                 std::bit_cast<std::uint32_t>(static_cast<float>(number));
    }
}

double Scatter::next() {
    // Steele, Lea and Flood's SplitMix.
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27U) * 0x94d049bb133111eb;
    return static_cast<double>(static_cast<std::int64_t>(bits >> 11U)) * 0x1p-53;
}

Patchwork::Patchwork(const Region& region, std::span<const Region* const> rivals, const Plot& plot)
    : region_(region), plot_(plot) {
    const bool needs_cone = !rivals.empty() || !region.cuts().empty() || region.has_shape();
    const Cone cone = needs_cone ? region.cone_of(plot) : Cone{};
    const std::optional<double> outline = region.outline_over(plot, cone);
    outlined_ = !outline;
    even_ = outline.value_or(1);
    const auto add = [&](const SkyShape& shape, bool rival) {
        if (const std::optional<double> share = shape.over(cone)) {
            even_ *= left_by(*share, rival);
        } else {
            edges_.emplace_back(&shape, rival);
        }
    };
    for (const auto& cut : region.cuts()) {
        add(*cut, false);
    }
    for (const Region* rival : rivals) {
        add(*rival, true);
    }
}

std::optional<double> Patchwork::even_share() const {
    return even_ == 0 || (!outlined_ && edges_.empty()) ? std::optional(even_) : std::nullopt;
}

std::optional<double> Patchwork::over(const Plot& plot, const Cone& cone) const {
    std::optional<double> share = outlined_ ? region_.outline_over(plot, cone) : 1.0;
    for (auto edge = edges_.begin(); share != 0.0 && edge != edges_.end(); ++edge) {
        const std::optional<double> own = edge->first->over(cone);
        const double left = left_by(own.value_or(0), edge->second);
        share = left == 0 ? 0.0 : own && share ? std::optional(*share * left) : std::nullopt;
    }
    return share;
}

std::vector<Patchwork::Patch> Patchwork::patches_of(const Plot& part) const {
    if (const std::optional<double> share = even_share()) {
        return {{0, 0, 1, *share}};
    }
    const double radius = distortion * region_.cone_of(part).radius;
    const auto within = [](const Interval& whole, double from, double side) {
        return Interval{whole.min + from * whole.width(),
                        whole.min + (from + side) * whole.width()};
    };
    std::vector<Patch> patches;
    std::vector<Patch> open{{0, 0, 1}};
    while (!open.empty() && open.size() <= most_open && open[0].side > finest_side) {
        for (const auto [s, t, side, weight] : std::exchange(open, {})) {
            const double half = side / 2;
            if (const std::optional<double> share =
                    over({within(part.s, s, side), within(part.t, t, side), part.face},
                         {region_.direction_in(part, s + half, t + half), side * radius})) {
                patches.push_back({s, t, side, even_ * *share * side * side});
            } else {
                open.insert(open.end(), {{s, t, half},
                                         {s + half, t, half},
                                         {s, t + half, half},
                                         {s + half, t + half, half}});
            }
        }
    }
    Scatter scatter(part);
    for (const Patch& square : open) {
        const double s = square.s + square.side * scatter.next();
        const double t = square.t + square.side * scatter.next();
        const Vec3 direction = region_.direction_in(part, s, t);
        double share = even_ * (outlined_ ? region_.outline_share(direction) : 1);
        for (const auto& [shape, rival] : edges_) {
            share *= left_by(shape->share(direction), rival);
        }
        patches.push_back({s, t, 0, share * square.side * square.side});
    }
    return patches;
}

Patchwork::Mean Patchwork::mean_in(const Plot& part) const {
    Mean sum;
    for (const auto [s, t, side, weight] : patches_of(part)) {
        sum = {sum.share + weight, sum.s + weight * (s + side / 2),
               sum.t + weight * (t + side / 2)};
    }
    return sum.share > 0 ? Mean{sum.share, sum.s / sum.share, sum.t / sum.share} : sum;
}

void Patchwork::spread(std::span<Vec3> directions) const {
    const std::vector<Patch> patches = patches_of(plot_);
    double total = 0;
    for (const Patch& patch : patches) {
        total += patch.weight;
    }
    // Within a patch they form a Fibonacci lattice.
    Scatter scatter(plot_);
    const double step = total / static_cast<double>(directions.size());
    double due = step * scatter.next();
    double across = scatter.next();
    auto direction = directions.begin();
    for (const auto [s, t, side, weight] : patches) {
        for (; due < weight && direction != directions.end(); due += step) {
            across += std::numbers::phi - (across + std::numbers::phi >= 2 ? 2 : 1);
            *direction++ = region_.direction_in(plot_, s + side * due / weight, t + side * across);
        }
        due -= weight;
    }
}

}  // namespace mws::survey

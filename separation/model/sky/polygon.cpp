#include "separation/model/sky/polygon.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "common/error.hpp"

namespace mws::survey {
namespace {

/// In radians. Nearer corners are one.
constexpr double same_corner = 1e-10;

}  // namespace

Ball Polygon::Side::ball() const {
    const Vec3 middle = normalised(from + to);
    return {middle, length(from - middle) + same_corner};
}

/// A corner that lies on the other's great circle counts as to its right, so two sides that meet
/// there are crossed once between them.
bool Polygon::Side::crosses(const Side& other) const {
    const bool leftward = dot(other.pole, to) > 0;
    return (dot(other.pole, from) > 0) != leftward && (dot(pole, other.from) > 0) == leftward &&
           (dot(pole, other.to) > 0) != leftward;
}

std::vector<Polygon::Side> Polygon::sides_of(const kernels::StripeFrame& frame,
                                             const Rows& corners) {
    const auto corner = [&](std::size_t at) {
        return stripe_direction(frame, corners[at % corners.size()][0],
                                corners[at % corners.size()][1]);
    };
    std::vector<Side> sides;
    for (std::size_t at = 0; at < corners.size(); ++at) {
        const Vec3 from = corner(at);
        const Vec3 to = corner(at + 1);
        if (length(from + to) < 1e-6) {
            throw InputError(fmt::format(
                "the polygon's corner {} is opposite to the next; put another between them",
                at + 1));
        }
        if (length(from - to) > same_corner) {
            sides.push_back({from, to, normalised(cross(from, to - from)), at + 1});
        }
    }
    if (sides.size() < 3) {
        throw InputError("the polygon needs three different corners");
    }
    return sides;
}

BallTree Polygon::tree_of(const std::vector<Side>& sides) {
    std::vector<Ball> balls(sides.size());
    std::ranges::transform(sides, balls.begin(), &Side::ball);
    return BallTree(balls);
}

Polygon::Polygon(const kernels::StripeFrame& frame, const Rows& corners)
    : sides_(sides_of(frame, corners)), tree_(tree_of(sides_)) {
    require_no_crossing();
    // By Gauss and Bonnet, the area to the left is a whole turn less the turns at the corners.
    double turns = 0;
    for (const Side* before = &sides_.back(); const Side& side : sides_) {
        turns += std::atan2(dot(cross(before->pole, side.pole), side.from),
                            dot(before->pole, side.pole));
        before = &side;
    }
    area_ = 2 * std::numbers::pi - std::abs(turns);
    if (std::abs(turns) < 1e-6 || area_ < 1e-13) {
        throw InputError("the polygon has no smaller side, or no area");
    }
    const Side longest =
        std::ranges::max(sides_, {}, [](const Side& side) { return length(side.to - side.from); });
    inside_ = normalised(normalised(0.618 * longest.from + 0.382 * longest.to) +
                         std::copysign(10 * same_corner, turns) * longest.pole);
}

void Polygon::require_no_crossing() const {
    for (std::size_t at = 0; at < sides_.size(); ++at) {
        const Side& side = sides_[at];
        tree_.find(
            [&, own = side.ball()](const Ball& ball) {
                return own.meets(ball) && std::abs(dot(ball.centre, side.pole)) <= ball.radius;
            },
            [&](std::size_t other, const Ball&) {
                const bool apart = other > at + 1 && other - at + 1 < sides_.size();
                // Rounding decides nothing for two sides on one great circle.
                if (apart && length(cross(side.pole, sides_[other].pole)) > 1e-7 &&
                    side.crosses(sides_[other])) {
                    throw InputError(fmt::format(
                        "the polygon crosses itself, in the sides after its corners {} and {}",
                        side.corner, sides_[other].corner));
                }
                return false;
            });
    }
}

double Polygon::share(Vec3 direction) const {
    const Vec3 pole = normalised(cross(inside_, direction - inside_) + Vec3{0, 0, 1e-150});
    const Side way{inside_, direction, pole};
    bool inside = true;
    tree_.find([&](const Ball& ball) { return std::abs(dot(ball.centre, pole)) <= ball.radius; },
               [&](std::size_t side, const Ball&) {
                   inside = inside != sides_[side].crosses(way);
                   return false;
               });
    return inside ? 1 : 0;
}

std::optional<double> Polygon::over(const Cone& cone) const {
    const bool crossed =
        tree_.find([&](const Ball& ball) { return ball.meets({cone.middle, cone.radius}); },
                   [&](std::size_t side, const Ball&) {
                       return std::abs(dot(cone.middle, sides_[side].pole)) <= cone.radius;
                   });
    return crossed ? std::nullopt : std::optional(share(cone.middle));
}

}  // namespace mws::survey

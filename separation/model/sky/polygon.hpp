// A polygon on the sphere, which need not be convex.
#pragma once

#include "separation/model/sky/ball_tree.hpp"
#include "separation/model/sky/shapes.hpp"

namespace mws::survey {

class Polygon final : public SkyShape {
public:
    /// Throws InputError if the corners do not bound one part of the sky.
    Polygon(const kernels::StripeFrame& frame, const Rows& corners);

    [[nodiscard]] double share(Vec3 direction) const override;
    [[nodiscard]] std::optional<double> over(const Cone& cone) const override;
    [[nodiscard]] double rough_area() const override { return area_; }

private:
    struct Side {
        Vec3 from;
        Vec3 to;
        /// The pole of its great circle, which lies to its left.
        Vec3 pole;
        /// The number of its first corner, from 1.
        std::size_t corner;

        [[nodiscard]] Ball ball() const;
        [[nodiscard]] bool crosses(const Side& other) const;
    };

    static std::vector<Side> sides_of(const kernels::StripeFrame& frame, const Rows& corners);
    static BallTree tree_of(const std::vector<Side>& sides);
    void require_no_crossing() const;

    std::vector<Side> sides_;
    BallTree tree_;
    double area_ = 0;
    /// A direction that is inside.
    Vec3 inside_;
};

}  // namespace mws::survey

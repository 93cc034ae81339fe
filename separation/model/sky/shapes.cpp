#include "separation/model/sky/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "separation/model/sky/polygon.hpp"

namespace mws::survey {
namespace {

class BoxesShape final : public SkyShape {
public:
    explicit BoxesShape(const Shape& shape) : frame_(shape.frame.axes()), boxes_(shape.boxes) {}

    [[nodiscard]] double share(Vec3 direction) const override {
        return over({direction, 0}).value_or(1);
    }

    [[nodiscard]] std::optional<double> over(const Cone& cone) const override {
        const Vec3 own = in_axes(frame_, cone.middle);
        const double latitude = degrees(std::asin(std::clamp(own.z, -1.0, 1.0)));
        const Interval band{std::max(-90.0, latitude - degrees(cone.radius)),
                            std::min(90.0, latitude + degrees(cone.radius))};
        std::optional<double> found = 0;
        for (const auto& [longitudes, latitudes] : boxes_) {
            if (band.min > latitudes.max || band.max < latitudes.min) {
                continue;
            }
            double room = 0;
            double half = 0;
            if (longitudes.width() < 360) {
                const double off = degrees(std::atan2(own.y, own.x)) - longitudes.middle();
                room = longitudes.width() / 2 - std::abs(std::remainder(off, 360));
                half = std::max(-band.min, band.max) < 90
                           ? degrees(std::asin(std::sin(cone.radius) / std::cos(radians(latitude))))
                           : 360;
            }
            if (room >= half && latitudes.holds(band.min) && latitudes.holds(band.max)) {
                return 1;
            }
            found = room < -half ? found : std::nullopt;
        }
        return found;
    }

    [[nodiscard]] double rough_area() const override {
        double area = 0;
        for (const auto& [longitudes, latitudes] : boxes_) {
            area += radians(longitudes.width()) *
                    (std::sin(radians(latitudes.max)) - std::sin(radians(latitudes.min)));
        }
        return area;
    }

private:
    kernels::StripeFrame frame_;
    std::vector<Box> boxes_;
};

class CirclesShape final : public SkyShape {
public:
    explicit CirclesShape(const std::vector<Ball>& balls) : tree_(balls) {
        for (const Ball& ball : balls) {
            area_ += std::numbers::pi * ball.radius * ball.radius;
        }
    }

    static std::vector<Ball> balls_of(const kernels::StripeFrame& frame, const Rows& circles) {
        std::vector<Ball> balls(circles.size());
        for (std::size_t at = 0; at < balls.size(); ++at) {
            balls[at] = {stripe_direction(frame, circles[at][0], circles[at][1]),
                         2 * std::sin(radians(circles[at][2]) / 2)};
        }
        return balls;
    }

    [[nodiscard]] double share(Vec3 direction) const override {
        return over({direction, 0}).value_or(1);
    }

    [[nodiscard]] std::optional<double> over(const Cone& cone) const override {
        // A cone that meets so many circles is hardly within one.
        int patience = 8;
        std::optional<double> found = 0;
        tree_.find([&](const Ball& ball) { return ball.meets({cone.middle, cone.radius}); },
                   [&](std::size_t, const Ball& circle) {
                       const bool within =
                           length(cone.middle - circle.centre) + cone.radius <= circle.radius;
                       found = within ? std::optional(1.0) : std::nullopt;
                       return within || --patience == 0;
                   });
        return found;
    }

    [[nodiscard]] double rough_area() const override {
        return std::min(area_, 4 * std::numbers::pi);
    }

private:
    BallTree tree_;
    double area_ = 0;
};

class MapShape final : public SkyShape {
public:
    explicit MapShape(const Shape& shape) : frame_(shape.frame.axes()), map_(shape.map) {
        map_->for_each_pixel([&](const SkyMap::Pixel& pixel) {
            area_ += std::numbers::pi / 3 / static_cast<double>(1ULL << 2 * pixel.order);
        });
    }

    [[nodiscard]] double share(Vec3 direction) const override {
        return map_->at(in_axes(frame_, direction));
    }
    [[nodiscard]] std::optional<double> over(const Cone& cone) const override {
        return map_->over({in_axes(frame_, cone.middle), cone.radius});
    }
    [[nodiscard]] double rough_area() const override { return area_; }

private:
    kernels::StripeFrame frame_;
    Shared<SkyMap> map_;
    double area_ = 0;
};

}  // namespace

std::unique_ptr<const SkyShape> sky_shape(const Shape& shape) {
    if (shape.circles) {
        return std::make_unique<CirclesShape>(
            CirclesShape::balls_of(shape.frame.axes(), *shape.circles));
    }
    if (shape.polygon) {
        return std::make_unique<Polygon>(shape.frame.axes(), *shape.polygon);
    }
    if (shape.map) {
        return std::make_unique<MapShape>(shape);
    }
    return std::make_unique<BoxesShape>(shape);
}

}  // namespace mws::survey

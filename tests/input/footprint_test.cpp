#include <cmath>
#include <numbers>

#include "separation/input/coverage.hpp"
#include "separation/input/mask_file.hpp"
#include "separation/model/sky/region.hpp"
#include "tests/input/scratch_file.hpp"

namespace mws::testing_input {
namespace {

class FootprintOfStars : public ReaderTest {
protected:
    /// Of even stars around l = 100 and b = 50, where `inside` takes offsets in units of `reach`.
    survey::Footprint found(std::size_t count, double reach, bool (*inside)(double, double)) {
        const auto frame = frame_about(galactic_direction(280, 40), galactic_direction(100, 50));
        std::vector<survey::ObservedStar> stars;
        while (stars.size() < count) {
            const double east = uniform(-1, 1);
            const double north = uniform(-1, 1);
            if (inside(east, north)) {
                const auto [l, b] =
                    galactic_angles(stripe_direction(frame, reach * east, reach * north));
                stars.push_back({l, b, 15});
            }
        }
        return survey::footprint_of(stars, [] {});
    }
};

TEST_F(FootprintOfStars, ARoundFieldGetsItsCircle) {
    for (const std::size_t count : {300, 1000, 20'000}) {
        for (const double radius : {0.2, 6.0}) {
            const survey::Footprint sky =
                found(count, radius, [](double x, double y) { return std::hypot(x, y) < 1; });
            EXPECT_TRUE(sky.circles) << count << ' ' << radius;
            EXPECT_NEAR(degrees(degrees(survey::Region(sky).rough_area())) / radius / radius,
                        std::numbers::pi, 0.15);
        }
    }
}

TEST_F(FootprintOfStars, NoOtherShapeGetsABoxOrACircle) {
    using Shape = bool (*)(double, double);
    for (const Shape shape : {+[](double x, double y) { return std::hypot(x, 1.4 * y) < 1; },
                              +[](double x, double y) { return x + y < 0; }}) {
        EXPECT_GT(found(1500, 6, shape).nside, 0);
    }
}

TEST_F(FootprintOfStars, ASparseBoxStaysABox) {
    for (int trial = 0; trial < 20; ++trial) {
        std::vector<survey::ObservedStar> stars(400);
        for (survey::ObservedStar& star : stars) {
            star = {uniform(60, 140), degrees(std::asin(uniform(0.5, 0.9))), 15};
        }
        const survey::Footprint sky = survey::footprint_of(stars, [] {});
        EXPECT_EQ(sky.frame.type, survey::Frame::Type::galactic);
        EXPECT_EQ(sky.boxes.size(), 1U);
    }
}

TEST_F(FootprintOfStars, ATextMaskIsAListOrAWholeMap) {
    const auto pixels = [&](const std::string& text) {
        return *survey::read_mask_file(saved(text), {1, true}).pixels;
    };
    EXPECT_THAT(pixels("pixel\n0\n1\n"), ElementsAre(0, 1));
    EXPECT_THAT(pixels("0\n0\n1.0\nnan\n0\n0\n0\n0\n0\n0\n0\n1\n"), ElementsAre(2, 11));
    EXPECT_THAT(refusal([&] { pixels("0\n1\n1\n"); }), HasSubstr("a whole map of nside 1 has 12"));
    EXPECT_THAT(refusal([&] { pixels("3\n12\n"); }), HasSubstr(":2: there is no pixel 12"));
}

}  // namespace
}  // namespace mws::testing_input

#include <numbers>

#include "separation/likelihood/catalogue.hpp"
#include "separation/model/sky/healpix.hpp"
#include "tests/survey/small_survey.hpp"

namespace mws::survey {
namespace {

class Footprints : public SurveyTest {
protected:
    static std::string field(const std::string& name, const std::string& footprint,
                             const std::string& tracer = "{ 0.6, 0.15 }") {
        return "{ name = '" + name + "', tracer = " + tracer +
               ", magnitudes = { 14, 19 }, footprint = " + footprint + " },";
    }

    double area_of(const std::string& fields) {
        const Catalogue catalogue(parsed(fields, plain_halo), {}, *cpu());
        return std::accumulate(catalogue.areas().begin(), catalogue.areas().end(), 0.0);
    }

    static double box(double length, double low, double high) {
        return radians(length) * (std::sin(radians(high)) - std::sin(radians(low)));
    }
};

TEST_F(Footprints, BoxesLessCutsHaveTheirArea) {
    EXPECT_NEAR(area_of(field("a",
                              "{ 'equatorial', { { -20, 20, 0, 30 }, { 10, 30, 20, 40 } }, { { "
                              "355, 365, 5, 10 } } }")),
                box(40, 0, 30) + box(20, 20, 40) - box(10, 20, 30) - box(10, 5, 10), 1e-9);
}

TEST_F(Footprints, OneTracerCountsAnOverlapOnceAndTwoCountItTwice) {
    const std::string first = field("a", "{ boxes = { { 0, 40, 30, 50 } } }");
    const std::string boxes = "{ boxes = { { 25, 60, 30, 50 } } }";
    EXPECT_NEAR(area_of(first + field("b", boxes)), box(60, 30, 50), 2e-4);
    EXPECT_NEAR(area_of(first + field("b", boxes, "{ 2, 0.15 }")), box(75, 30, 50), 1e-9);

    const std::vector<ObservedStar> listed_twice{
        {30, 40, 16, 0}, {30, 40, 16, 1}, {50, 40, 16, 1}, {50, 40, 19.5, 1}, {90, 40, 16, 1}};
    EXPECT_THAT(Evaluator(parsed(first + field("b", boxes), plain_halo), listed_twice).kept(),
                ::testing::ElementsAre(0, 2));
}

TEST_F(Footprints, AMaskHasItsPixelsInEitherOrder) {
    // With nside 2, these are the same three pixels.
    const std::string ring = field("a", "{ nside = 2, nested = false, pixels = { 0, 5, 13 } }");
    const std::string nested = field("a", "{ nside = 2, nested = true, pixels = { 3, 1, 0 } }");
    EXPECT_NEAR(area_of(ring), std::numbers::pi / 4, 1e-9);
    const Survey model = parsed(ring, plain_halo);
    const std::vector<ObservedStar> stars = draw_mock(model, 500, 1, *cpu()).stars;
    const Evaluator other(parsed(nested, plain_halo), stars);
    EXPECT_EQ(other.star_count(), 500U);
    EXPECT_DOUBLE_EQ(ln_l(other, vector_of(model)),
                     ln_l(Evaluator(model, stars), vector_of(model)));
}

TEST_F(Footprints, ASmallRoundFieldTakesItsSkyFromABox) {
    const std::string fields = field("a", "{ boxes = { { 0, 40, 30, 50 } } }") +
                               field("b", "{ circles = { { 21.3, 40.7, 0.2 } } }");
    const Catalogue catalogue(parsed(fields, plain_halo), {}, *cpu());
    const double circle = 2 * std::numbers::pi * (1 - std::cos(radians(0.2)));
    EXPECT_NEAR(catalogue.areas()[1], circle, 2e-4 * circle);
    EXPECT_NEAR(catalogue.areas()[0], box(40, 30, 50) - circle, 0.02 * circle);
}

TEST_F(Footprints, APolygonIsItsSmallerSideInEitherOrder) {
    for (const std::string corners : {"{ 0, 0 }, { 90, 0 }, { 0, 90 }",
                                      "{ 0, 90 }, { 90, 0 }, { 45, 0 }, { 0, 0 }, { 0, 90 }"}) {
        EXPECT_NEAR(area_of(field("a", "{ polygon = { " + corners + " } }")), std::numbers::pi / 2,
                    1e-4);
    }
}

TEST_F(Footprints, ManySmallHolesTakeTheirArea) {
    Survey model = parsed(field("a", "{ boxes = { { 0, 40, -10, 10 } } }"), plain_halo);
    Rows holes{{"lon", "lat", "radius"}};
    for (int column = 0; column < 100; ++column) {
        for (int row = 0; row < 50; ++row) {
            holes.cells.insert(holes.cells.end(), {0.4 * column + uniform(0.1, 0.3),
                                                   0.4 * row - 10 + uniform(0.1, 0.3), 0.05});
        }
    }
    model.fields[0].footprint.other_cuts = {{.circles = {std::make_shared<const Rows>(holes)}}};
    const double taken = 5000 * std::numbers::pi * radians(0.05) * radians(0.05);
    EXPECT_NEAR(Catalogue(model, {}, *cpu()).areas()[0], box(40, -10, 10) - taken, 0.01 * taken);
}

TEST_F(Footprints, AMapGivesBackItsPixelsAndKnowsWhereItIsEven) {
    SkyMap map;
    const auto value_of = [](std::uint32_t pixel) {
        return static_cast<float>(pixel / 50 % 3) / 2;
    };
    for (std::uint32_t pixel = 0; pixel < 12 * 32 * 32; ++pixel) {
        map.set({5, pixel, value_of(pixel)});
    }
    map.merge();
    int even = 0;
    for (int trial = 0; trial < 2000; ++trial) {
        const Vec3 direction = galactic_direction(uniform(0, 360), uniform(-90, 90));
        EXPECT_EQ(map.at(direction),
                  value_of(healpix::nested_pixel(healpix::place_of(direction), 32)));
        if (const std::optional<double> value = map.over({direction, 0.01})) {
            ++even;
            const Vec3 aside =
                cross(direction, galactic_direction(uniform(0, 360), uniform(-90, 90)));
            EXPECT_EQ(map.at(normalised(direction + 0.01 * normalised(aside))), value);
        }
    }
    EXPECT_GT(even, 500);
    EXPECT_THROW(map.set({4, 13, 0.25}), InputError);
}

TEST_F(Footprints, HealpixMapsBothWays) {
    for (int trial = 0; trial < 500; ++trial) {
        const Vec3 direction = galactic_direction(uniform(0, 360), uniform(-90, 90));
        const healpix::Place place = healpix::place_of(direction);
        EXPECT_LT(length(healpix::direction_of(place) - direction), 1e-7);
        const healpix::Place corner =
            healpix::southern_corner(healpix::nested_pixel(place, 64), 64);
        EXPECT_EQ(corner.face, place.face);
        EXPECT_NEAR(place.x - corner.x, 1.0 / 128, 1.0 / 128);
        EXPECT_NEAR(place.y - corner.y, 1.0 / 128, 1.0 / 128);
    }
}

TEST_F(Footprints, CompletenessAndCalibrationScaleTheStars) {
    const auto stars = [&](const std::string& keys) {
        return expected_stars(on_a_mock(
            parsed(testing_input::replaced(candle_field, "name =", keys + "name ="), plain_halo),
            50));
    };
    const double all = stars("");
    EXPECT_NEAR(stars("completeness = 0.5, calibration = 0.4,"), 0.2 * all, 1e-9 * all);
    EXPECT_NEAR(stars("faint_limit = 17, faint_width = 0.05,"),
                stars("completeness = { { 16.9, 1 }, { 17.1, 1e-9 } },"), 0.003 * all);
    EXPECT_LT(stars("faint_limit = 17,"), 0.8 * all);
}

}  // namespace
}  // namespace mws::survey

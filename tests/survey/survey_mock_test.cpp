#include <algorithm>
#include <cmath>
#include <numbers>

#include "separation/model/survey/kind.hpp"
#include "tests/survey/small_survey.hpp"

namespace mws::survey {
namespace {

using SurveyMock = SurveyTest;

void expect_poisson(std::size_t count, double mean) {
    EXPECT_NEAR(static_cast<double>(count), mean, 4 * std::sqrt(mean));
}

TEST_F(SurveyMock, AClumpThatTheProbesMissIsDrawnInFullAndNoStarTwice) {
    constexpr double radius = 0.5;
    constexpr double contrast = 30;
    const Vec3 middle = 15 * galactic_direction(75.4, 56.1) - Vec3{8.2, 0, 0};
    Survey model = parsed(
        "{ name = 'f', tracer = { 0.6, 0 }, magnitudes = { 16, 17 }, "
        "footprint = { boxes = { { 68, 84, 50, 64 } } } }",
        plain_halo);
    const auto density = [&](auto, std::span<const Vec3> points, std::span<double> out) {
        std::ranges::transform(points, out.begin(), [&](Vec3 point) {
            return length(point - middle) < radius ? contrast : 1;
        });
    };
    model.components = {{"lumpy", function_kind("lumpy", {}, density, 1), {}, {{std::log(200.0)}}}};
    std::vector<ObservedStar> stars = draw_mock(model, {}, 1, *cpu(2)).stars;
    expect_poisson(std::ranges::count_if(stars,
                                         [&](const ObservedStar& star) {
                                             const double r =
                                                 std::pow(10, (star.magnitude - 10.6) / 5);
                                             return length(r * galactic_direction(star.l, star.b) -
                                                           Vec3{8.2, 0, 0} - middle) < radius;
                                         }),
                   200 * contrast * 4 / 3 * std::numbers::pi * std::pow(radius, 3));
    std::ranges::sort(stars, {}, &ObservedStar::l);
    EXPECT_EQ(std::ranges::adjacent_find(stars, {}, &ObservedStar::l), stars.end());
}

TEST_F(SurveyMock, AThinCloudHasItsVolumeTimesItsDensity) {
    const Survey model =
        parsed(candle_field,
               "{ kind = 'cloud', ln_density = 20, l = 75, b = 57, distance = 15, sigma = 0.01 }");
    expect_poisson(draw_mock(model, {}, 1, *cpu()).stars.size(),
                   std::exp(20) * std::pow(2 * std::numbers::pi, 1.5) * 1e-6);
}

TEST_F(SurveyMock, ACuspHasItsStars) {
    const Survey model = parsed(
        "{ name = 'f', tracer = { 0.6, 0 }, magnitudes = { 14, 16 }, "
        "footprint = { boxes = { { -11, 9, -9, 12 } } } }",
        "{ kind = 'double_power_law', ln_density = 5, radius = 1, inner = 2.5, outer = 2.5, q = 1 "
        "}");
    const auto within =
        std::ranges::count_if(draw_mock(model, {}, 1, *cpu()).stars, [](const ObservedStar& star) {
            const double r = std::pow(10, (star.magnitude - 10.6) / 5);
            return length(r * galactic_direction(star.l, star.b) - Vec3{8.2, 0, 0}) < 0.1;
        });
    expect_poisson(within, std::exp(5) * 8 * std::numbers::pi * std::sqrt(0.1));
}

TEST_F(SurveyMock, ARaggedMaskHasWhatTheLikelihoodExpects) {
    Survey model = parsed(candle_field, plain_halo);
    std::vector<std::uint32_t> pixels;
    for (std::uint32_t pixel = 0; pixel < 600; pixel += pixel < 300 ? 2 : 11) {
        pixels.push_back(pixel);
    }
    model.fields[0].footprint = {.nside = 32, .pixels = std::make_shared<decltype(pixels)>(pixels)};
    model.components[0].values[0].value = 5;
    const Evaluator evaluator = on_a_mock(model);
    expect_poisson(evaluator.star_count(), expected_stars(evaluator));
}

TEST_F(SurveyMock, TheThreadsDoNotChangeTheStars) {
    const Survey model = parsed(candle_field, plain_halo);
    EXPECT_TRUE(std::ranges::equal(draw_mock(model, 20'000, 1, *cpu(1)).stars,
                                   draw_mock(model, 20'000, 1, *cpu(3)).stars, {}, &ObservedStar::l,
                                   &ObservedStar::l));
}

}  // namespace
}  // namespace mws::survey

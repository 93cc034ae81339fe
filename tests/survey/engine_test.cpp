// What is thin, steep or opaque, against answers that need no quadrature of ours.
#include <fmt/format.h>

#include <numbers>

#include "separation/fit/survey/fit.hpp"
#include "separation/likelihood/plan/plan.hpp"
#include "tests/survey/small_survey.hpp"

namespace mws::survey {
namespace {

using ::testing::HasSubstr;

class Engine : public SurveyTest {
protected:
    static constexpr double gaussian_volume = 15.749609945722419;

    /// A round cloud of so many stars, 15 kpc away.
    static std::string round_cloud(double stars, double sigma) {
        return fmt::format(
            "{{ kind = 'cloud', ln_density = {}, l = 75, b = 57, distance = 15, sigma = {} }}",
            std::log(stars / gaussian_volume / std::pow(sigma, 3)), sigma);
    }

    /// A cusp that ends abruptly at 1 kpc, in a field that holds all of it.
    Survey cusp(double slope) {
        return parsed(
            "{ tracer = { 0.6, 0.1 }, magnitudes = { 12, 18 }, "
            "footprint = { boxes = { { -20, 20, -20, 20 } } } }",
            fmt::format("{{ kind = 'double_power_law', ln_density = 4, radius = 1, inner = {}, "
                        "outer = 12, sharpness = 4, q = 0.7 }}",
                        slope));
    }

    /// One component, whose density is that function of the distance from the Sun.
    Survey around_the_sun(const std::function<double(double)>& density) {
        const auto function = [=](auto, std::span<const Vec3> points, std::span<double> out) {
            std::ranges::transform(points, out.begin(),
                                   [&](Vec3 at) { return density(length(at + Vec3{8.2, 0, 0})); });
        };
        return parsed(
            "{ tracer = { 0.6, 0.05 }, magnitudes = { 15, 18 }, "
            "footprint = { boxes = { { 0, 10, -5, 5 } } } }",
            "{ kind = 'own' }", {.kinds = {function_kind("own", {}, function)}});
    }

    /// Across the distances of `around_the_sun`.
    static std::vector<ObservedStar> row_of_stars() {
        std::vector<ObservedStar> stars(100);
        for (double at = 0; ObservedStar & star : stars) {
            star = {1 + 0.08 * at, 0, 16.3 + 0.004 * at};
            ++at;
        }
        return stars;
    }

    static double miss_in_errors(const FitReport& report, const Evaluator& truth,
                                 std::string_view name) {
        const std::size_t row = row_named(truth.parameters(), name);
        return std::abs(report.vector[row] - truth.parameters()[row].value) /
               std::sqrt(report.covariance[row][row]);
    }
};

TEST_F(Engine, ACloudOfAnySizeHasItsStars) {
    for (const double sigma : {0.5, 0.05, 0.002}) {
        const Evaluator evaluator =
            on_a_mock(parsed(candle_field, round_cloud(1000, sigma) + ", " + plain_halo));
        const Vector truth = vector_of(evaluator.survey());
        EXPECT_NEAR(evaluator.evaluate(truth).expected_stars[0], 1000, 0.1) << sigma;
        EXPECT_NEAR(ln_l(evaluator, truth), ln_l(evaluator, truth, Quadrature::full), 0.1) << sigma;
    }
}

TEST_F(Engine, AColdStreamsWidthIsFittedFromFarAbove) {
    const auto with_width = [&](double width) {
        return parsed(candle_field,
                      fmt::format("{}, {{ name = 'cold', kind = 'track', pole = {{ 170, 5 }}, "
                                  "origin = {{ 80, 0 }}, knots = {{ -68, -48 }}, ln_density = {}, "
                                  "distance = 15, width = {}, depth = 0.05 }}",
                                  plain_halo, 4 - std::log(width), width));
    };
    const Evaluator truth = on_a_mock(with_width(0.05));
    const FitReport report = fit(truth.with_model(with_width(0.6)), {.strategy = Strategy::local});
    EXPECT_LT(miss_in_errors(report, truth, "cold.width1"), 3.5);
    EXPECT_LT(miss_in_errors(report, truth, "cold.width2"), 3.5);
}

TEST_F(Engine, ACuspHasTheStarsOfItsRadialIntegral) {
    for (const double slope : {1.0, 2.5, 2.9}) {
        // The integral of t^(2 - slope) (1 + t^4)^((slope - 12) / 4) is a beta function.
        const double stars =
            std::exp(4) * std::numbers::pi * 0.7 * std::beta((3 - slope) / 4, 2.25);
        EXPECT_NEAR(expected_stars(on_a_mock(cusp(1)).with_model(cusp(slope))), stars, 1e-3 * stars)
            << slope;
    }
}

TEST_F(Engine, ACuspOfEndlessStarsHasNoScore) {
    const Evaluator evaluator = on_a_mock(cusp(1));
    for (const double slope : {3.0, 3.5}) {
        const Result result = evaluator.evaluate(vector_of(cusp(slope)));
        EXPECT_TRUE(result.failed());
        EXPECT_THAT(result.warning, HasSubstr("infinitely many stars"));
    }
}

TEST_F(Engine, ADiskIsWholeDespiteItsKinks) {
    // The field holds the centre and lies askew to the plane, and the disk has faded before its
    // end.
    const Survey model = parsed(
        "{ tracer = { 0.6, 0.1 }, magnitudes = { 10, 18 }, "
        "footprint = { frame = 'equatorial', boxes = { { 215, 320, -70, 15 } } } }",
        "{ kind = 'disk', ln_density = -17, length = 0.3, height = 0.1 }");
    const double stars = std::exp(-17 + 8.2 / 0.3) * 4 * std::numbers::pi * 0.3 * 0.3 * 0.1;
    EXPECT_NEAR(expected_stars(on_a_mock(model)), stars, 0.1);
}

TEST_F(Engine, ACloudAtTheFaintEndIsHalfSeen) {
    for (const double sigma : {0.6, 1.0, 1.4, 2.0}) {
        const Evaluator evaluator = on_a_mock(parsed(
            candle_field,
            fmt::format("{{ kind = 'cloud', ln_density = 6, l = 75, b = 57, distance = 47.9, "
                        "theta = 33, phi = 75, sigma = {{ {}, 0.4, 0.4 }} }}",
                        sigma)));
        const Vector truth = vector_of(evaluator.survey());
        const double whole = std::exp(6) * gaussian_volume * sigma * 0.4 * 0.4;
        EXPECT_NEAR(expected_stars(evaluator), whole / 2, 0.02 * whole) << sigma;
        EXPECT_NEAR(ln_l(evaluator, truth), ln_l(evaluator, truth, Quadrature::full), 0.1) << sigma;
    }
}

TEST_F(Engine, ATubeAlongTheLineOfSightHasItsRates) {
    // On its axis the density is 1 at every distance, so a star's rate is the mean of r^3.
    const Survey model = parsed(
        "{ tracer = { 0.6, 0.6 }, magnitudes = { 14, 19 }, "
        "footprint = { boxes = { { 40, 110, 40, 75 } } } }",
        "{ kind = 'tube', l = 75, b = 57, distance = 15, theta = 33, phi = 75, sigma = 0.15 }");
    const std::vector<ObservedStar> stars{{75, 57, 15.6}, {76, 57, 18}};
    const auto log_rates = [&](std::span<const ObservedStar> some) {
        const Evaluator evaluator(model, some, cpu());
        return ln_l(evaluator, vector_of(model)) + expected_stars(evaluator);
    };
    const double e_fold = std::numbers::ln10 / 5;
    EXPECT_NEAR(log_rates(stars) - log_rates(std::span(stars).last(1)),
                std::log(e_fold * 1e3) + std::pow(3 * 0.6 * e_fold, 2) / 2, 2e-3);
}

TEST_F(Engine, AFunctionIsResolvedOnTheSkyToo) {
    // A sheet, whose stars per steradian are a Gaussian in sin b.
    const auto sheet = [](auto, std::span<const Vec3> points, std::span<double> out) {
        std::ranges::transform(points, out.begin(), [](Vec3 at) {
            const double r = length(at + Vec3{8.2, 0, 0});
            return 1e4 * std::exp(-std::pow((at.z / r - 0.3) / 0.02, 2) / 2) / (r * r * r);
        });
    };
    const Survey model = parsed(
        "{ tracer = { 0.6, 0.05 }, magnitudes = { 15, 18 }, "
        "footprint = { boxes = { { 100, 130, 5, 30 } } } }",
        "{ kind = 'own' }", {.kinds = {function_kind("own", {}, sheet)}});
    const std::vector<ObservedStar> stars{{110, 17, 16}};
    EXPECT_NEAR(
        expected_stars({model, stars, cpu()}),
        1e4 * 0.02 * std::sqrt(2 * std::numbers::pi) * radians(30) * 0.6 * std::numbers::ln10, 0.2);
}

TEST_F(Engine, ATubesSlideAlongItsAxisIsUnconstrained) {
    const FitReport report = fit(
        on_a_mock(parsed(candle_field, std::string(plain_halo) +
                                           ", { kind = 'tube', ln_density = 9, l = 75, b = 57, "
                                           "distance = 15, theta = 70, phi = 20, sigma = 0.02 }")),
        {.strategy = Strategy::local});
    EXPECT_EQ(std::ranges::count(report.status, ParameterStatus::unconstrained), 1);
}

TEST_F(Engine, AFunctionsThinShellIsFoundWithoutAHint) {
    constexpr double sigma = 0.2;
    const Evaluator evaluator(around_the_sun([](double r) {
                                  return 1e3 * std::exp(-std::pow((r - 15) / sigma, 2) / 2) / r / r;
                              }),
                              row_of_stars(), cpu());
    const double stars =
        1e3 * sigma * std::sqrt(2 * std::numbers::pi) * radians(10) * 2 * std::sin(radians(5));
    EXPECT_NEAR(expected_stars(evaluator), stars, 0.05);
}

TEST_F(Engine, AFunctionThatJumpsIsRefused) {
    const Evaluator evaluator(around_the_sun([](double r) { return r < 15 ? 1e4 : 1e2; }),
                              row_of_stars(), cpu());
    EXPECT_THAT(evaluator.evaluate(vector_of(evaluator.survey())).warning,
                HasSubstr("the function of"));
}

TEST_F(Engine, AComponentsOwnTermsGiveTheDifferencesOfTheWhole) {
    // With the second number of stars, most stand on the lattice.
    for (const std::size_t count : {3'000, 150'000}) {
        const Evaluator evaluator =
            on_a_mock(parsed(candle_field, round_cloud(300, 0.4) + ", " + plain_halo), count);
        const Vector start = vector_of(evaluator.survey());
        Vector moved = start;
        moved[1] += 0.01;
        const KeptPlan whole = evaluator.gradient(start).plan;
        const KeptPlan own{std::make_shared<const Plan>(whole.sums, 0)};
        EXPECT_EQ(whole.sums->tracers[0].branches.empty(), count < 10'000);
        const auto slopes = [&](const Vector& vector, const KeptPlan& plan) {
            return evaluator.gradient(vector, exact_tolerance, plan).derivatives;
        };
        const std::array found{slopes(start, whole), slopes(moved, whole), slopes(start, own),
                               slopes(moved, own)};
        EXPECT_NE(found[0], found[2]);
        for (std::size_t row = 0; row < start.size(); ++row) {
            EXPECT_NEAR(found[1][row] - found[0][row], found[3][row] - found[2][row], 1e-12) << row;
        }
    }
}

}  // namespace
}  // namespace mws::survey

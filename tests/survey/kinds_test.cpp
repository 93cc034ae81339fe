#include <numbers>

#include "tests/survey/added_kinds.hpp"
#include "tests/survey/small_survey.hpp"

namespace mws::survey {
namespace {

const std::map<std::string, std::string>& values_by_kind() {
    static const std::map<std::string, std::string> table{
        {"double_power_law",
         "ln_density = 2, radius = 15, inner = 1, outer = 5, sharpness = 4, p = 0.8, turn = 30"},
        {"einasto", "ln_density = 1, radius = 18, n = 1.7, q = 0.6, p = 0.9, turn = -20"},
        {"power_law",
         "ln_density = 2.5, slope = { 2, 3, 4.5 }, breaks = { 14, 25 }, p = 0.8, turn = 20, tilt = "
         "15, "
         "q_outer = 0.9, q_radius = 15"},
        {"satellite", "ln_density = 9, l = 72, b = 57, distance = 16, radius = 0.25"},
        {"contaminant", "tracer = 'field2', knots = { 17, 20, 22.5 }, ln_density = { 1, 2, 5 }"},
        {"disk", "ln_density = 9, length = 3, height = 1.1"},
        {"cloud",
         "ln_density = 4, l = 70, b = 55, distance = 15, sigma = { 2, 1.2, 0.7 }, theta = 50, phi "
         "= 20, roll = 30"},
        {"tube",
         "ln_density = 3.5, l = 75, b = 60, distance = 14, theta = 100, phi = 150, sigma = 0.8"},
        {"track",
         "pole = { 170, 5 }, origin = { 80, 0 }, knots = { -72, -60, -45 }, ln_density = { 3, 3.5, "
         "3 },"
         "across = { -2, 1, 2 }, distance = { 12, 15, 20 }, width = { 1.5, 2, 3 }, depth = { 0.08, "
         "0.1, 0.15 }"},
        {"plummer", "ln_density = 5, radius = 12"},
        {"shell", "ln_density = 0, radius = 20"}};
    return table;
}

class EveryKind : public SurveyTest, public ::testing::WithParamInterface<std::string> {
public:
    static std::vector<std::string> names() {
        std::vector<std::string> all;
        for (const auto& kind : with_added_kinds()) {
            all.push_back(kind->name);
        }
        return all;
    }

protected:
    /// It stands on a halo, and is seen by two tracers.
    Evaluator mock() {
        return on_a_mock(
            parsed(std::string(candle_field) +
                       R"(, { tracer = "sdss_turnoff", magnitudes = { 16, 22.5 }, calibration = 1.3,
                faint_limit = 22.8, footprint = { boxes = { { 68, 80, 52, 62 } } } })",
                   std::string(plain_halo) + ", { kind = '" + GetParam() + "', " +
                       values_by_kind().at(GetParam()) + " }",
                   {.kinds = with_added_kinds()}));
    }

    /// What each value's error would be if the others were known.
    static Vector lone_errors(const Evaluator& evaluator) {
        Vector errors;
        for (const Vector& row : evaluator.information(vector_of(evaluator.survey()))) {
            errors.push_back(1 / std::sqrt(row[errors.size()]));
        }
        return errors;
    }
};

TEST_P(EveryKind, TheLatticeHasTheDifferencesOfTheStars) {
    const Evaluator evaluator = mock();
    const Vector truth = vector_of(evaluator.survey());
    ASSERT_GT(evaluator.evaluate(truth).expected_stars[1], 300);
    const auto error_at = [&](const Vector& vector) {
        return ln_l(evaluator, vector) - ln_l(evaluator, vector, Quadrature::full);
    };
    const double at_truth = error_at(truth);
    EXPECT_NE(at_truth, 0);
    const Vector errors = lone_errors(evaluator);
    for (int trial = 0; trial < 2; ++trial) {
        Vector moved = truth;
        std::ranges::transform(truth, errors, moved.begin(), [&](double value, double error) {
            return value + uniform(-2, 2) * error;
        });
        EXPECT_NEAR(error_at(moved), at_truth, 0.1);
    }
}

TEST_P(EveryKind, TheGradientIsThatOfTheLikelihood) {
    const Evaluator evaluator = mock();
    const Vector truth = vector_of(evaluator.survey());
    const Vector slopes = evaluator.gradient(truth).derivatives;
    const Vector errors = lone_errors(evaluator);
    for (std::size_t row = 0; row < truth.size(); ++row) {
        const auto at = [&](double steps) {
            Vector moved = truth;
            moved[row] += steps * errors[row];
            return ln_l(evaluator, moved);
        };
        EXPECT_NEAR(slopes[row] * evaluator.log_scale() * errors[row],
                    (at(1e-4) - at(-1e-4)) / 2e-4, 2e-3)
            << row;
        // The Fisher matrix is the curvature, but for the noise of this one mock.
        if (parameter_table(evaluator.survey())[row].unit != "deg") {
            EXPECT_NEAR(2 * at(0) - at(1) - at(-1), 1, 0.5) << row;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Kinds, EveryKind, ::testing::ValuesIn(EveryKind::names()),
                         [](const auto& kind) { return kind.param; });

using Counts = SurveyTest;

TEST_F(Counts, ASmallCloudHasItsVolumeTimesItsDensity) {
    const Survey model = parsed(candle_field,
                                "{ kind = 'cloud', ln_density = 5, l = 75, b = 57, distance = 15, "
                                "sigma = { 1, 0.6, 0.8 } }");
    const double stars = std::exp(5) * std::pow(2 * std::numbers::pi, 1.5) * 1 * 0.6 * 0.8;
    EXPECT_NEAR(expected_stars(on_a_mock(model, 100)), stars, 1e-4 * stars);
}

TEST_F(Counts, AMockHasEachComponentsShare) {
    const Survey model = parsed(candle_field, std::string(plain_halo) + ", { kind = 'tube', " +
                                                  values_by_kind().at("tube") + " }");
    const Mock mock = draw_mock(model, {}, 3, *cpu(2));
    const Evaluator evaluator(model, mock.stars, cpu());
    EXPECT_EQ(evaluator.star_count(), mock.stars.size());
    const double expected = evaluator.evaluate(vector_of(model)).expected_stars[1];
    EXPECT_NEAR(static_cast<double>(std::ranges::count(mock.components, 1)), expected,
                4 * std::sqrt(expected));
    EXPECT_EQ(draw_mock(model, {}, 3, *cpu(1)).components, mock.components);
}

TEST_F(Counts, EveryPathGivesTheSameLikelihood) {
    const Evaluator evaluator =
        on_a_mock(parsed(candle_field, std::string(plain_halo) + ", { kind = 'track', " +
                                           values_by_kind().at("track") + " }"));
    const Vector truth = vector_of(evaluator.survey());
    for (const kernels::CpuPath& path : kernels::cpu_paths()) {
        if (path.usable) {
            EXPECT_NEAR(
                ln_l(evaluator.with_cpu(std::make_shared<kernels::CpuBackend>(path, 2)), truth),
                ln_l(evaluator, truth), 1e-6)
                << path.name;
        }
    }
}

}  // namespace
}  // namespace mws::survey

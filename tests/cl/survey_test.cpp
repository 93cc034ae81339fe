// A survey on the device, against the CPU's doubles.
#include "cl/backend.hpp"
#include "separation/fit/survey/fit.hpp"
#include "tests/cl/on_device.hpp"
#include "tests/survey/added_kinds.hpp"
#include "tests/survey/single_precision.hpp"

namespace mws::survey {
namespace {

class Surveys : public SurveyTest {
protected:
    void SetUp() override {
        SurveyTest::SetUp();
        cl::choose_or_skip(device);
    }

    /// When its last copy has gone, `details` has what the device did.
    Evaluator on_device(const Evaluator& evaluator, bool all_work = true) {
        const auto detail = [this](const std::string& line) { details += line; };
        return evaluator.with_settings(
            {.cpu = cpu(2),
             .device =
                 cl::open_backend(device, cpu(), {.detail = detail, .takes_all_work = all_work})});
    }

    void expect_device_agrees(const Evaluator& evaluator, std::size_t count = 4) {
        expect_close_to_doubles(on_device(evaluator), evaluator, count);
        EXPECT_THAT(details, ::testing::ContainsRegex("ran [1-9][0-9]* launches"));
    }

    cl::Device device;
    std::string details;
};

/// Small enough for a simulator.
TEST_F(Surveys, AgreeOnATinyCase) {
    const Survey model = parsed(R"(
        { tracer = { 0.6, 0.15 }, magnitudes = { 16, 17 },
          footprint = { boxes = { { 74, 77, 56, 58 } } } },
        { name = "wide", tracer = { 4, 0.6 }, magnitudes = { 19, 20 },
          footprint = { boxes = { { 74, 76, 56, 57 } } } })",
                                std::string(plain_halo) + ", " + stream_text(4, 0.2));
    const Evaluator evaluator = on_device(on_a_mock(model, 400));
    EXPECT_LT(evaluator.check_device(), 1);
}

TEST_F(Surveys, TheBundledSurveyAgrees) {
    const Survey model = read_survey_file(MWS_SOURCE_DIR "/data/survey/truth.lua", warn);
    expect_device_agrees(on_a_mock(model, 30'000));
}

TEST_F(Surveys, AnAddedKindRunsBesideAFunctionAndClumps) {
    Survey model = parsed(candle_field,
                          "{ kind = 'plummer', ln_density = 2 }, "
                          "{ kind = 'shell', ln_density = -2, radius = 25 }",
                          {.kinds = with_added_kinds()});
    model.clumps["cap"] = {.amplitude = 0.5, .angle = 15, .depth = 0.8, .fine = 0.1};
    expect_device_agrees(on_a_mock(model));
}

TEST_F(Surveys, TheCheckAllowsForValuesThatTheStarsDoNotFeel) {
    const Survey model = parsed(candle_field, cloud_text(50'000, 1));
    EXPECT_LT(on_device(on_a_mock(model)).check_device(), 0.3);
}

TEST_F(Surveys, AFitEndsAtTheCpusOptimum) {
    // With no clumps to choose, the device takes all but the last polish.
    const Evaluator evaluator = on_a_mock(
        without_clumps(parsed(candle_field, std::string(plain_halo) + ", " + cloud_text(300, 1))));
    const FitReport expected = fit(evaluator.in_doubles(), {.strategy = Strategy::local});
    const FitReport found = fit(on_device(evaluator), {.strategy = Strategy::local});
    EXPECT_THAT(details, ::testing::ContainsRegex("ran [1-9][0-9]+ launches"));
    for (std::size_t row = 0; row < found.vector.size(); ++row) {
        EXPECT_NEAR(found.vector[row], expected.vector[row],
                    0.1 * std::sqrt(expected.covariance[row][row]));
    }
}

TEST_F(Surveys, ASearchFindsWhatTheCpusDoes) {
    const Evaluator evaluator =
        on_a_mock(parsed(candle_field, std::string(plain_halo) + ", " + cloud_text(600, 1)))
            .with_model(parsed(candle_field, plain_halo));
    const FitSettings settings{.strategy = Strategy::grow, .patience = 1};
    const FitReport expected = fit(evaluator, settings);
    const FitReport found = fit(on_device(evaluator), settings);
    EXPECT_THAT(details, ::testing::ContainsRegex("ran [1-9][0-9]+ launches"));
    ASSERT_EQ(found.star_counts.size(), 2U);
    EXPECT_NEAR(found.log_likelihood, expected.log_likelihood, 0.3);
}

TEST_F(Surveys, ASmallGradientStaysOnTheCpu) {
    const Evaluator evaluator = on_a_mock(parsed(candle_field, plain_halo), 500);
    const Vector vector = vector_of(evaluator.survey());
    EXPECT_EQ(on_device(evaluator, false).gradient(vector, loose_tolerance).derivatives,
              evaluator.gradient(vector, loose_tolerance).derivatives);
    EXPECT_THAT(details, ::testing::Not(::testing::ContainsRegex("ran [1-9]")));
}

}  // namespace
}  // namespace mws::survey

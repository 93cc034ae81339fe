// The likelihood with clumps, and their keys in a survey file.
#include <fmt/format.h>

#include "separation/fit/survey/fit.hpp"
#include "tests/survey/small_survey.hpp"

namespace mws::survey {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

class Clumpy : public SurveyTest {
protected:
    static constexpr Clumps lumps{.amplitude = 0.5, .angle = 15, .depth = 0.8, .fine = 0.1};

    /// A halo and a cloud, with clumps in the first tracer.
    Survey one_tracer() { return with_fields(candle_field); }

    Survey two_tracers() {
        Survey model = with_fields(std::string(candle_field) + R"(,
            { name = "deep", tracer = { 2, 0.4 }, magnitudes = { 16, 21 }, calibration = 0.7,
              faint_limit = 20.5, footprint = { boxes = { { 60, 100, 45, 65 } } } })");
        model.clumps["deep"] = {.amplitude = 0.3, .angle = 40, .depth = 2};
        return model;
    }

    static Survey with_amplitude(Survey model, double amplitude) {
        model.clumps["cap"].amplitude = amplitude;
        return model;
    }

private:
    Survey with_fields(const std::string& fields) {
        Survey model = parsed(fields, std::string(plain_halo) + R"(,
            { kind = "cloud", ln_density = 3.5, l = 70, b = 55, distance = 15,
              sigma = { 1.5, 1, 0.8 }, theta = 60, phi = 20, roll = 30 })");
        model.clumps["cap"] = lumps;
        return model;
    }
};

TEST_F(Clumpy, AComponentThatIsFarTooBrightIsNoGain) {
    Survey model = parsed(candle_field, std::string(plain_halo) +
                                            ", { kind = 'tube', ln_density = 3, l = 75, b = 55, "
                                            "distance = 15, theta = 60, phi = 160, sigma = 0.8 }");
    model.clumps["cap"] = lumps;
    const Evaluator evaluator = on_a_mock(model);
    const double truth = ln_l(evaluator, vector_of(model));
    model.components[1].values[0].value = 39;
    EXPECT_LT(ln_l(evaluator, vector_of(model)), truth);
}

TEST_F(Clumpy, TheirPartOfTheGradientAgreesWithFiniteDifferences) {
    constexpr double step = 1e-4;
    for (const Survey& model : {one_tracer(), two_tracers()}) {
        const Evaluator clumpy = on_a_mock(model, 4000);
        // The sum over the stars cancels, and with it the engine's own small error in its gradient.
        const Evaluator poisson = clumpy.with_model(without_clumps(model));
        const Vector start = vector_of(model);
        const Vector with = clumpy.gradient(start).derivatives;
        const Vector without = poisson.gradient(start).derivatives;
        for (std::size_t row = 0; row < start.size(); ++row) {
            const auto gain = [&](double offset) {
                Vector moved = start;
                moved[row] += offset;
                return ln_l(clumpy, moved) - ln_l(poisson, moved);
            };
            const double slope = (gain(step) - gain(-step)) / (2 * step);
            EXPECT_NEAR((with[row] - without[row]) * clumpy.log_scale(), slope,
                        2e-4 * (1 + std::abs(slope)))
                << clumpy.parameters()[row].name << " with " << model.fields.size() << " tracers";
        }
    }
}

TEST_F(Clumpy, AVanishingAmplitudeGivesThePoissonLikelihood) {
    for (const Survey& model : {one_tracer(), two_tracers()}) {
        const Evaluator poisson = on_a_mock(without_clumps(model));
        const Evaluator faint = poisson.with_model(with_amplitude(poisson.survey(), 1e-5));
        const Vector truth = vector_of(model);
        EXPECT_NEAR(ln_l(faint, truth), ln_l(poisson, truth), 0.1);
        // These stars have no clumps, so strong ones are a worse model.
        EXPECT_LT(ln_l(poisson.with_model(model), truth), ln_l(poisson, truth) - 10);
    }
}

TEST_F(Clumpy, TheyTakeInformationFromEveryValue) {
    const Evaluator poisson = on_a_mock(without_clumps(one_tracer()));
    const ParameterTable table = poisson.parameters();
    const Vector truth = vector_of(poisson.survey());
    const auto information = [&](double amplitude) {
        return poisson.with_model(with_amplitude(one_tracer(), amplitude)).information(truth);
    };
    const std::vector<Vector> none = poisson.information(truth);
    const std::vector<Vector> faint = information(1e-5);
    const std::vector<Vector> weak = information(0.1);
    const std::vector<Vector> strong = information(0.5);
    for (std::size_t row = 0; row < table.size(); ++row) {
        if (table[row].free) {
            SCOPED_TRACE(table[row].name);
            EXPECT_NEAR(faint[row][row] / none[row][row], 1, 0.06);
            EXPECT_LT(weak[row][row], faint[row][row]);
            EXPECT_LT(strong[row][row], weak[row][row]);
            EXPECT_GT(strong[row][row], 0);
        }
    }
    EXPECT_LT(strong[0][0], 0.1 * none[0][0]);
}

TEST_F(Clumpy, TheThreadsChangeNothing) {
    const Survey model = two_tracers();
    const Evaluator one = on_a_mock(model, 4000);
    const Evaluator three(model, draw_mock(model, 4000, 1, *cpu(3)).stars, cpu(3));
    const Vector truth = vector_of(model);
    EXPECT_EQ(ln_l(three, truth), ln_l(one, truth));
    EXPECT_EQ(three.gradient(truth).derivatives, one.gradient(truth).derivatives);
    EXPECT_EQ(three.information(truth), one.information(truth));

    const FitReport alone = fit(one, {.strategy = Strategy::local});
    const FitReport shared = fit(three, {.strategy = Strategy::local});
    EXPECT_EQ(shared.vector, alone.vector);
    EXPECT_EQ(shared.log_evidence, alone.log_evidence);
    EXPECT_EQ(fitted_survey(model, shared).clumps, fitted_survey(model, alone).clumps);
}

class ClumpKeys : public SurveyTest {
protected:
    /// The track's keys are on line 6, and the globals start on line 7.
    Survey read(std::string_view globals, std::string_view track_keys = "") {
        constexpr const char* text = R"(sky = {{ boxes = {{ {{ 40, 110, 40, 75 }} }} }}
fields = {{ {{ name = "cap", tracer = {{ 0.6, 0.1 }}, magnitudes = {{ 14, 19 }}, footprint = sky }},
  {{ name = "deep", tracer = {{ 2, 0.4, name = "blue" }}, magnitudes = {{ 16, 21 }}, footprint = sky }} }}
components = {{ {{ kind = "einasto" }},
  {{ kind = "track", pole = {{ 170, 0 }}, origin = {{ 80, 0 }}, knots = {{ -70, -55, -40 }},
    distance = 15, {} }} }}
{})";
        return read_survey_file(saved(fmt::format(fmt::runtime(text), track_keys, globals)), warn);
    }

    Survey written_and_read(const Survey& model) {
        return read_survey_file(saved(format_survey_file(model)), warn);
    }
};

TEST_F(ClumpKeys, EachFormIsReadAndWrittenBack) {
    const Clumps off{.fixed = true};
    const Clumps given{0.5, 45, 0.7};
    for (const auto& [text, wanted] : std::initializer_list<std::pair<const char*, TracerClumps>>{
             {"", {}},
             {"clumps = true", {}},
             {"clumps = false", {{"cap", off}, {"blue", off}}},
             {"clumps = False", {{"cap", off}, {"blue", off}}},
             {"clumps = { amplitude = 0.5, angle = 45, depth = 0.7 }",
              {{"cap", given}, {"blue", given}}},
             {"clumps = { cap = true, blue = false }", {{"blue", off}}},
             {"clumps = { cap = false, blue = { amplitude = 0.5, angle = 45, depth = 0.7 } }",
              {{"cap", off}, {"blue", given}}},
             {"clumps = { cap = { amplitude = 1/3, angle = 9, depth = 2, fine = 0.1, fixed = true "
              "} }",
              {{"cap", {1.0 / 3, 9, 2, 0.1, true}}}}}) {
        const Survey model = read(text);
        EXPECT_EQ(model.clumps, wanted) << text;
        EXPECT_EQ(written_and_read(model).clumps, wanted) << text;
    }
    EXPECT_THAT(warnings, IsEmpty());
    read("Clumps = false");
    EXPECT_THAT(warnings, ::testing::ElementsAre(HasSubstr("is not read; clumps is")));
}

TEST_F(ClumpKeys, ASmoothnessIsReadAndWrittenBackBySpline) {
    const auto both_frames = [&](std::string_view keys) {
        const Survey model = read("", keys);
        return std::array{model.components[1].stream_frame,
                          written_and_read(model).components[1].stream_frame};
    };
    for (const StreamFrame& frame : both_frames("smoothness = { ln_density = 0.25, across = 4 }")) {
        EXPECT_EQ(frame.spline_smoothness,
                  (std::map<std::string, double>{{"ln_density", 0.25}, {"across", 4}}));
        EXPECT_EQ(frame.smoothness_of("width"), 1);
    }
    for (const StreamFrame& frame : both_frames("smoothness = 3")) {
        EXPECT_EQ(frame.smoothness_of("width"), 3);
    }
    // A fit must keep a 1 that is given, and may change the default.
    for (const StreamFrame& frame : both_frames("smoothness = 1")) {
        EXPECT_TRUE(frame.spline_smoothness.contains("width"));
    }
    for (const StreamFrame& frame : both_frames("")) {
        EXPECT_THAT(frame.spline_smoothness, IsEmpty());
    }
}

TEST_F(ClumpKeys, AMistakeGetsItsLineAndItsCause) {
    using Mistakes = std::initializer_list<std::pair<const char*, const char*>>;
    for (const auto& [value, cause] :
         Mistakes{{"{ amplitude = 2.5, angle = 9, depth = 1 }", "amplitude is 2.5"},
                  {"{ amplitude = 0/0, angle = 9, depth = 1 }", "amplitude"},
                  {"{ amplitude = 1, angle = 0, depth = 1 }", "angle is 0"},
                  {"{ amplitude = 1, angle = 9, depth = -1 }", "depth is -1"},
                  {"{ amplitude = 1, angle = 9, depth = 1, fine = 2 }", "fine is 2"},
                  {"{ amplitude = 1, angle = 9, depth = 1, fixed = 'yes' }", "fixed"},
                  {"{ amplitude = 1, angle = 9 }", "depth"},
                  {"{ amplitude = 1, angel = 9, depth = 1 }", "angel"},
                  {"{ blue = { amplitude = 3, angle = 9, depth = 1 } }", "amplitude is 3"},
                  {"{ amplitude = 1, angle = 9, depth = 1, fix = true }", "'fix'"},
                  {"{ deep = false }", "deep"}}) {
        const std::string text = std::string("clumps = ") + value;
        EXPECT_THAT(refusal([&] { read(text); }), AllOf(StartsWith(":7:"), HasSubstr(cause)))
            << text;
    }
    // Only a table has a line.
    EXPECT_THAT(refusal([&] { read("clumps = 'false'"); }), HasSubstr("true, false or a table"));
    for (const auto& [value, cause] : Mistakes{{"{ acros = 4 }", "acros"},
                                               {"{ across = 'stiff' }", "across"},
                                               {"{ across = -1 }", "smoothness is -1"},
                                               {"{ 1, 2, 3 }", "smoothness"}}) {
        const std::string text = std::string("smoothness = ") + value;
        EXPECT_THAT(refusal([&] { read("", text); }),
                    AllOf(::testing::ContainsRegex("^:[56]:"), HasSubstr(cause)))
            << text;
    }
}

}  // namespace
}  // namespace mws::survey

#include "separation/model/parameters/values.hpp"
#include "tests/survey/small_survey.hpp"

namespace mws::survey {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using testing_input::replaced;
using SurveyFile = SurveyTest;

constexpr const char* every_key = R"(sun_distance = 8.3
fields = {
  { name = "cap", tracer = { absolute_magnitude = 0.6, spread = 0.1 }, magnitudes = { 14, 19 },
    completeness = { { 14, 1 }, { 19, 0.5 } }, calibration = { 1.1, prior = { 1, 0.2 } },
    footprint = { frame = "equatorial", boxes = { { 150, 220, 0, 40 } }, cuts = { { 160, 170, 5, 9 } } } },
  { name = "strip", tracer = "sdss_turnoff", magnitudes = { 16, 22 }, faint_limit = 23,
    footprint = { nside = 4, nested = true, pixels = { 3, 7 } } },
}
components = {
  { name = "halo", kind = "einasto", q = { 0.6, min = 0.4, max = 0.9 },
    n = { 2, fixed = true } },
  { name = "arm", kind = "track", pole = { 94, 13 }, origin = { 6, -14 }, knots = { 200, 230, 260 },
    distance = { 14, { 18, fixed = true }, 23 }, width = 2 },
})";

TEST_F(SurveyFile, NamesItsValuesAndIsWrittenBackWhole) {
    const Survey model = read_survey_file(saved(every_key), warn);
    const ParameterTable table = parameter_table(model);
    const auto row = [&](const char* name) { return table.at(row_named(table, name)); };
    EXPECT_EQ(row("halo.q").bound, (Interval{0.4, 0.9}));
    EXPECT_FALSE(row("arm.distance2").free);
    EXPECT_EQ(row("arm.width3").value, 2);
    EXPECT_EQ(row("cap.calibration").prior.value().sigma, 0.2);

    const std::string text = format_survey_file(model);
    const Survey again = read_survey_file(saved(text), warn);
    EXPECT_EQ(format_survey_file(again), text);
    const std::vector<ObservedStar> stars = draw_mock(model, 300, 1, *cpu()).stars;
    EXPECT_EQ(ln_l(Evaluator(again, stars), vector_of(again)),
              ln_l(Evaluator(model, stars), vector_of(model)));
}

TEST_F(SurveyFile, AMistakeGetsItsLineAndItsCause) {
    struct Mistake {
        const char* from;
        const char* to;
        const char* line;
        const char* cause;
    };
    for (const auto& [from, to, line, cause] : std::initializer_list<Mistake>{
             {"einasto", "nfw", ":10:", "the kinds are double_power_law"},
             {"n = { 2, fixed", "n = { 2, fxed", ":11:", "fxed"},
             {"{ 0.6, min", "{ 0.3, min", ":10:", "0.3"},
             {", 23 }, width", " }, width", ":13:", "needs 1 or 3"},
             {"200, 230, 260", "200, 260, 230", ":12:", "knots must rise"},
             {"160, 170", "170, 160", ":5:", "longitudes that rise"},
             {"{ 3, 7 }", "{ 3, 700 }", ":7:", "700"},
             {"nested = true, ", "", ":7:", "nested"},
             {"\"strip\"", "\"cap\"", ":6:", "used twice"},
             {"{ 16, 22 }", "{ 16, 25 }", ":6:", "only to magnitude 23.8"}}) {
        EXPECT_THAT(refusal([&] { read_survey_file(saved(replaced(every_key, from, to)), warn); }),
                    AllOf(StartsWith(line), HasSubstr(cause)));
    }
}

TEST_F(SurveyFile, WarnsOfTheSunUnderAnotherName) {
    read_survey_file(saved(std::string("R_Sun = 8\n") + every_key), warn);
    EXPECT_THAT(warnings, ::testing::IsEmpty());
    read_survey_file(saved(replaced(every_key, "sun_distance", "R_Sun")), warn);
    EXPECT_THAT(warnings, ::testing::ElementsAre(HasSubstr("'R_Sun' does not place the Sun")));
}

TEST_F(SurveyFile, RefusesWhatIsPastALimit) {
    for (const char* more : {"for i = 1, 300 do fields[i] = fields[1] end",
                             "for i = 1, 65 do components[i] = components[1] end",
                             "for i = 1, 65 do components[2].knots[i] = i end"}) {
        EXPECT_THAT(
            refusal([&] { read_survey_file(saved(std::string(every_key) + "\n" + more), warn); }),
            HasSubstr("limit"));
    }
}

TEST_F(SurveyFile, DamageIsRefusedOrReadsAsAWholeSurvey) {
    int refused = 0;
    for (int trial = 0; trial < 300; ++trial) {
        refused +=
            refusal([&] {
                EXPECT_FALSE(survey_fault(read_survey_file(saved(damaged(every_key)), warn)));
            }) == "accepted"
                ? 0
                : 1;
    }
    EXPECT_GT(refused, 200);
}

TEST_F(SurveyFile, ATableMayHaveEquatorialAnglesAndDistances) {
    const Survey model = parsed(candle_field, plain_halo);
    const std::vector<ObservedStar> stars =
        read_one_table(model, saved("id,RA,Dec,distance\n7,192.85948,27.12825,10\n"), warn);
    EXPECT_NEAR(stars.at(0).b, 90, 1e-3);
    EXPECT_NEAR(stars.at(0).magnitude, 15.6, 1e-12);
    EXPECT_THAT(
        refusal([&] { read_one_table(model, saved("l,b,magnitude\n1,2,16\n1,95,16\n"), warn); }),
        StartsWith(":3:"));
}

TEST_F(SurveyFile, ThePriorsSmoothASplineAndHaveTheirGradient) {
    const Survey model = read_survey_file(saved(every_key), warn);
    const Priors priors(model);
    Vector bent = vector_of(model);
    bent[row_named(parameter_table(model), "arm.across2")] += 10;
    EXPECT_LT(priors.log_density(bent), priors.log_density(vector_of(model)) - 1);
    Vector slopes(bent.size());
    const double height = priors.log_density(bent, slopes);
    for (std::size_t row = 0; row < bent.size(); ++row) {
        Vector moved = bent;
        moved[row] += 1e-7;
        EXPECT_NEAR(slopes[row], (priors.log_density(moved) - height) / 1e-7, 1e-4);
    }
}

}  // namespace
}  // namespace mws::survey

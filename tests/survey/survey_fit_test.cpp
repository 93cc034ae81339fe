#include "separation/fit/survey/fit.hpp"
#include "tests/survey/small_survey.hpp"

namespace mws::survey {
namespace {

/// The stars have a cloud that the model lacks.
class Growth : public SurveyTest {
protected:
    const Evaluator evaluator =
        on_a_mock(parsed(candle_field, std::string(plain_halo) +
                                           ", { kind = 'cloud', ln_density = 3.5, l = 70, b = 55, "
                                           "distance = 15, sigma = { 1.5, 1, 0.8 } }"))
            .with_model(parsed(candle_field, plain_halo));
    const FitSettings settings{.strategy = Strategy::grow, .patience = 1};
};

TEST_F(Growth, FindsWhatIsMissingAndNoMore) {
    const FitReport report = fit(evaluator, settings);
    ASSERT_EQ(report.star_counts.size(), 2U);
    EXPECT_NEAR(report.star_counts[1], 626, 80);
    EXPECT_LT(report.bic, fit(evaluator, {.strategy = Strategy::local}).bic - 100);
    EXPECT_NEAR(
        ln_l(evaluator.with_model(fitted_survey(evaluator.survey(), report)), report.vector),
        report.log_likelihood, 1e-6);
    EXPECT_EQ(rescore(evaluator, report, 200).vector, report.vector);
    // The report also goes with the model that the fit has written.
    EXPECT_EQ(vector_of(fitted_survey(fitted_survey(evaluator.survey(), report), report)),
              report.vector);

    FitReport forged = report;
    forged.vector[0] += 0.1;
    EXPECT_THROW(rescore(evaluator, forged, 200), InputError);
    EXPECT_THROW(rescore(evaluator, report, 8), InputError);
}

TEST_F(Growth, EndsAtOnePlaceOnATubeWhateverTheWayThere) {
    const auto with_tube = [&](const std::string& rest) {
        return without_clumps(parsed(
            candle_field, std::string(plain_halo) +
                              ", { kind = 'tube', l = 75, b = 55, distance = 15, " + rest + " }"));
    };
    const Evaluator stars =
        on_a_mock(with_tube("ln_density = 3, theta = 60, phi = 160, sigma = 0.8"));
    const FitReport near = fit(stars, {.strategy = Strategy::local});
    const FitReport far =
        fit(stars.with_model(with_tube("ln_density = 1, theta = 90, phi = 130, sigma = 3")),
            {.strategy = Strategy::local});
    EXPECT_NEAR(near.log_likelihood, far.log_likelihood, 0.1);
    for (const std::size_t row : {9, 10, 11}) {
        EXPECT_NEAR(near.vector[row], far.vector[row], 0.02) << near.names[row];
    }
}

TEST_F(Growth, KeepsToItsLimitOfFreeValues) {
    EXPECT_EQ(fit(evaluator, {.strategy = Strategy::grow, .patience = 1, .max_free = 8})
                  .star_counts.size(),
              1U);
}

TEST_F(Growth, DependsNeitherOnThreadsNorOnAResumption) {
    std::vector<std::string> states;
    const FitReport whole = fit(evaluator, settings, {.checkpoint = [&](const SearchState& state) {
                                    states.push_back(format_search_state(state));
                                }});
    ASSERT_GT(states.size(), 2U);
    const FitReport resumed =
        fit(evaluator.with_cpu(cpu(3)), settings, {}, parse_search_state(states[1]));
    EXPECT_EQ(resumed.vector, whole.vector);
    EXPECT_EQ(resumed.evaluations, whole.evaluations);
}

}  // namespace
}  // namespace mws::survey

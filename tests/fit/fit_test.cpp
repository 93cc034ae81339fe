#include "separation/fit/fit.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "separation/fit/bounds.hpp"
#include "separation/fit/mock.hpp"
#include "separation/fit/sweep.hpp"
#include "separation/workunit/fit/workunit_objective.hpp"
#include "tests/fit/small_model.hpp"

namespace mws {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

/// A stripe of 2.5 degrees would leave the stream's axis uncertain with so few stars.
Model broad_model() {
    Model model = small_model();
    model.areas[0].nu = {-12, 12, 96};
    return model;
}

class Fit : public ::testing::Test {
protected:
    FitReport run(const FitObserver& observer = {}, const std::optional<SearchState>& resume = {}) {
        return fit(evaluator_on(threads, model, stars), stars, space, settings, observer, resume);
    }

    void start_far_away() {
        settings = {.start = Vector{0.9, 1.5, -4, 205, 6, 0.2, 2.5, 10}, .patience = 1};
    }

    void expect_recovery(const FitReport& report) const {
        const Vector truth = vector_of(model);
        for (std::size_t index = 0; index < truth.size(); ++index) {
            EXPECT_NEAR(report.vector[index], truth[index], 3.5 * report.errors[index])
                << report.names[index];
        }
    }

    Model model = broad_model();
    std::vector<Star> stars = draw_mock(model, 2000, 1).stars;
    SearchSpace space = SearchSpace(8);
    FitSettings settings{.strategy = Strategy::local};
    unsigned threads = 2;
};

TEST_F(Fit, RecoversAMockFromAFarStart) {
    start_far_away();
    const FitReport report = run();
    expect_recovery(report);
    EXPECT_EQ(report.ending, Ending::converged);
    EXPECT_THAT(report.warnings, IsEmpty());
    EXPECT_EQ(report.search_likelihood,
              evaluator_on(1, model, stars).evaluate(report.vector, {false}).search_likelihood);
    EXPECT_NEAR(report.bic, 8 * std::log(2000) - 2 * 2000 * std::log(10) * report.search_likelihood,
                1e-8);
    // At an optimum, a component's stars are its share of the weights.
    EXPECT_NEAR(report.star_counts[1], 2000 / (1 + std::exp(-report.vector[2])), 0.05);
    EXPECT_NEAR(report.history.back().search_likelihood, report.search_likelihood, 1e-11);
}

TEST_F(Fit, TheOtherStrategiesFindTheSameOptimum) {
    const double optimum = run().log_likelihood;
    start_far_away();
    settings.max_evaluations = 2500;
    for (const Strategy strategy : {Strategy::starts, Strategy::evolution}) {
        settings.strategy = strategy;
        EXPECT_NEAR(run().log_likelihood, optimum, 1e-3) << name_of(strategy);
    }
}

TEST_F(Fit, OneErrorCostsAHalfInTheProfileLikelihood) {
    const FitReport best = run();
    for (const std::size_t index : {1, 3, 4}) {
        double loss = 0;
        for (const double side : {-1, 1}) {
            space = SearchSpace(8);
            space[index].free = false;
            settings.start = best.vector;
            (*settings.start)[index] += side * best.errors[index];
            const FitReport held = run();
            EXPECT_EQ(held.errors[index], 0);
            loss += (best.log_likelihood - held.log_likelihood) / 2;
        }
        EXPECT_NEAR(loss, 0.5, 0.03) << best.names[index];
    }
}

TEST_F(Fit, ThreadsAndResumptionChangeNothing) {
    start_far_away();
    settings.patience = 5;
    settings.max_evaluations = 2000;
    std::vector<std::string> saved;
    const FitReport whole = run({.checkpoint = [&](const SearchState& state) {
        saved.push_back(format_search_state(state));
    }});
    EXPECT_LE(whole.evaluations, 2000U);
    ASSERT_GE(saved.size(), 2U);

    threads = 3;
    for (const FitReport& again : {run(), run({}, parse_search_state(saved.front()))}) {
        EXPECT_EQ(again.vector, whole.vector);
        EXPECT_EQ(again.errors, whole.errors);
        EXPECT_EQ(again.evaluations, whole.evaluations);
    }
}

TEST_F(Fit, EveryLimitStillGivesAReport) {
    start_far_away();
    EXPECT_EQ(run({.progress = [](const FitProgress&) { return false; }}).ending, Ending::stopped);
    settings.max_evaluations = 1;
    EXPECT_EQ(run().ending, Ending::evaluation_limit);
    settings.time_limit = 1e-9;
    const FitReport report = run();
    EXPECT_EQ(report.ending, Ending::time_limit);
    EXPECT_THAT(report.warnings, Contains(HasSubstr("before it reached an optimum")));
}

TEST_F(Fit, GivesAValueOnItsBoundALimit) {
    const FitReport open = run();
    const double bound = open.vector[1] - 2 * open.errors[1];
    space[1] = {0.3, bound};
    const FitReport report = run();
    EXPECT_NEAR(report.vector[1], bound, 1e-9);
    EXPECT_EQ(report.status[1], ParameterStatus::on_bound);
    EXPECT_THAT(report.warnings, Contains(HasSubstr("q is on its bound")));
    // Of a Gaussian's tail beyond 2 sigmas, 5% lies beyond 3.05.
    EXPECT_NEAR((open.vector[1] - report.limits[1]) / open.errors[1], 3.05, 0.25);
    EXPECT_TRUE(std::isnan(report.limits[2]));
}

TEST_F(Fit, ReportsAStreamWithNoStarsAsUnconstrained) {
    model.streams.push_back({.epsilon = -19, .mu = 200, .r = 10, .theta = 1, .phi = 1, .sigma = 3});
    space.clear();
    set_free(space, model, "stream2.epsilon", false);
    const FitReport report = run();
    EXPECT_EQ(report.status[parameter_index(model, "stream1.r")], ParameterStatus::fitted);
    EXPECT_THAT(report.warnings, Contains(HasSubstr("stream2.r is unconstrained")));
}

TEST_F(Fit, RecoversABrokenPowerLawAcrossItsJump) {
    model.generation = Generation::classic;
    model.newbg = true;
    model.convolve = 120;
    model.areas = {{{16, 22.5, 100}, {170, 210, 20}, {-1.25, 1.25, 2}}};
    model.background = {.weight = 0, .q = 0.7, .r0 = 18, .inner = 2.5, .outer = 3.5};
    model.streams.clear();
    space.clear();
    stars = draw_mock(model, 2000, 1).stars;
    settings.start = Vector{0.8, 15};
    const FitReport report = run();
    expect_recovery(report);
    EXPECT_LT(report.errors[1], 2) << "only the jump says anything of r0";
}

/// Stars are left in the cut, so a stream gains without limit by hiding there.
class FitWithACut : public Fit {
protected:
    FitWithACut() { model.areas.push_back({{16, 22.5, 400}, {176, 182, 18}, {-12, 12, 96}}); }
};

TEST_F(FitWithACut, NeverSettlesInsideIt) {
    const Evaluator evaluator = evaluator_on(1, model, stars);
    const WorkunitObjective objective(evaluator, stars, search_table(model, {}));
    const auto visibility_in = [&](const FitReport& report) {
        return objective.visibilities(report.vector, evaluator.evaluate(report.vector).integrals,
                                      {})[0];
    };
    settings.start = Vector{0.998, 0.6, -3, 179, 20, 1.3, 2.15, 1};
    const FitReport drawn_in = run();
    EXPECT_GE(visibility_in(drawn_in), 0.0999);
    EXPECT_LT(visibility_in(drawn_in), 0.2);
    EXPECT_THAT(drawn_in.warnings, Contains(HasSubstr("stream 1 lies largely inside a cut")));
    EXPECT_THAT(drawn_in.warnings, Contains(HasSubstr("inside a cut, which biases the fit")));

    settings.strategy = Strategy::reseed;
    settings.patience = 1;
    EXPECT_GE(visibility_in(run()), 0.2);
}

TEST_F(FitWithACut, RefusesALocalStartInsideIt) {
    settings.start = Vector{0.998, 0.6, -1, 179, 20, 1.3, 2.15, 0.3};
    ASSERT_FALSE(evaluator_on(1, model, stars).evaluate(*settings.start).failed());
    EXPECT_THAT([&] { run(); }, ThrowsMessage<InputError>(HasSubstr("almost wholly inside a cut")));
}

TEST_F(Fit, ASweepScoresItsGridWithTheLastAxisFastest) {
    const Evaluator evaluator = evaluator_on(2, model, stars);
    Vector vector = vector_of(model);
    std::vector<SweepAxis> axes{{"h", 0.9, 1.1, 2}, {"stream1.r", 10, 30, 3}};
    const Sweep swept = sweep(evaluator, vector, axes);
    ASSERT_EQ(swept.search_likelihoods.size(), 6U);
    vector[0] = 0.9;
    vector[4] = 30;
    EXPECT_EQ(swept.search_likelihoods[2], evaluator.evaluate(vector, {false}).search_likelihood);
    EXPECT_EQ(swept.search_likelihoods[3], failed_likelihood);

    axes[0].points = axes[1].points = 3000;
    EXPECT_THROW(sweep(evaluator, vector, axes), InputError);
}

}  // namespace
}  // namespace mws

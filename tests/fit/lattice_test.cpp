#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>
#include <numeric>

#include "common/random.hpp"
#include "separation/fit/fit.hpp"
#include "separation/fit/mock.hpp"
#include "separation/likelihood/evaluator.hpp"
#include "separation/model/parameters.hpp"
#include "separation/workunit/fit/workunit_objective.hpp"

namespace mws {
namespace {

Model lattice_model() {
    return {.modfit = true,
            .wedge = 15,
            .background = {.weight = 0.998, .q = 0.6},
            .streams = {{-1, 190, 20, 1.2, 2.2, 2}, {-1.5, 200, 35, 0.4, 1, 6}},
            .areas = {{{16, 22.5, 400}, {175, 210, 140}, {-1.25, 1.25, 16}}}};
}

class OnTheLattice : public ::testing::Test {
protected:
    static constexpr std::size_t count = 12000;
    static constexpr double log_scale = count * std::numbers::ln10;
    static constexpr double nats = 0.2;

    static Evaluator evaluator_of(const Model& model, std::span<const Star> stars,
                                  const kernels::CpuPath& path = kernels::choose_cpu_path(),
                                  unsigned threads = 1) {
        return {model, stars, {.cpu = std::make_shared<kernels::CpuBackend>(path, threads)}};
    }

    /// In ln L.
    static double error_of(const Evaluator& evaluator, const Vector& vector) {
        return log_scale * std::abs(evaluator.evaluate(vector, loose).search_likelihood -
                                    evaluator.evaluate(vector, {false}).search_likelihood);
    }

    static constexpr Detail loose{false, nats / log_scale};
    Model model = lattice_model();
    Vector truth = vector_of(model);
    std::vector<Star> stars = draw_mock(model, count, 1).stars;
};

TEST_F(OnTheLattice, EveryPathKeepsToTheTolerance) {
    const Evaluator best = evaluator_of(model, stars);
    ASSERT_TRUE(best.has_lattice());
    const Gradient exact = best.gradient(truth);
    const ParameterTable table = parameter_table(model, {}, count);
    for (const kernels::CpuPath& path : kernels::cpu_paths()) {
        if (!path.usable) {
            continue;
        }
        const Gradient found = evaluator_of(model, stars, path).gradient(truth, loose.tolerance);
        EXPECT_NEAR(found.result.search_likelihood, exact.result.search_likelihood, loose.tolerance)
            << path.name;
        for (std::size_t at = 0; at < truth.size(); ++at) {
            EXPECT_NEAR(found.derivatives[at], exact.derivatives[at],
                        loose.tolerance / table[at].scale(truth))
                << path.name << ", " << table[at].name;
        }
    }
}

TEST_F(OnTheLattice, ItStandsInForTheStars) {
    // With the components' likelihoods, the stars themselves are scored against the same integrals.
    const Evaluator evaluator = evaluator_of(model, stars);
    const Result direct = evaluator.evaluate(truth, {true, loose.tolerance});
    const Result found = evaluator.evaluate(truth, loose);
    EXPECT_EQ(found.integrals, direct.integrals);
    EXPECT_GT(std::abs(found.search_likelihood - direct.search_likelihood), 1e-11);
}

TEST_F(OnTheLattice, StreamsOfAnyWidthKeepToTheTolerance) {
    const Evaluator evaluator = evaluator_of(model, stars);
    Random random(2);
    for (const double sigma : {0.1, 0.1, 0.1, 0.2, 0.2, 0.4, 0.4, 1.0, 1.0, 3.0, 25.0}) {
        model.streams[0] = {std::log(sigma) - 1,  random.uniform(175, 210), random.uniform(3, 50),
                            random.uniform(0, 3), random.uniform(0, 3),     sigma};
        EXPECT_LT(error_of(evaluator, vector_of(model)), nats) << sigma;
    }
}

TEST_F(OnTheLattice, DominantAndGrazingStreamsKeepToTheTolerance) {
    const Evaluator evaluator = evaluator_of(model, stars);
    for (const Stream& stream : {Stream{2, 190, 20, 1.2, 2.2, 2},
                                 {20, 190, 20, 1.2, 2.2, 2},
                                 {-1, 190, -30, 1.2, 2.5, 3},
                                 {-1.5, 215, 144, 1.2, 2.5, 7}}) {
        model.streams[0] = stream;
        EXPECT_LT(error_of(evaluator, vector_of(model)), nats) << stream.epsilon;
    }
}

TEST_F(OnTheLattice, OtherModelsAndStrayStarsKeepToTheTolerance) {
    stars.back() = {.l = 10, .b = 50, .r = 30};
    stars.front().r = 90;
    model.areas.push_back({{16, 22.5, 400}, {180, 184, 16}, {0, 1.25, 8}});
    EXPECT_LT(error_of(evaluator_of(model, stars), truth), nats);
    model.generation = Generation::classic;
    model.modfit = false;
    model.background = {.weight = 0, .q = 0.6, .r0 = 16, .inner = 1.4, .outer = 2.2};
    EXPECT_LT(error_of(evaluator_of(model, stars), vector_of(model)), nats);
}

TEST_F(OnTheLattice, ThreadsChangeNoBit) {
    std::vector<Vector> vectors(12, truth);
    Random random(3);
    for (Vector& vector : vectors) {
        vector[7] = random.uniform(0.3, 4);
    }
    const auto with = [&](unsigned threads) {
        std::vector<double> values;
        for (const Result& result : evaluator_of(model, stars, kernels::choose_cpu_path(), threads)
                                        .evaluate_many(vectors, loose)) {
            values.push_back(result.search_likelihood);
        }
        return values;
    };
    EXPECT_EQ(with(1), with(3));
}

TEST_F(OnTheLattice, TheInformationIsRoughlyThatOfTheStarsScores) {
    const Evaluator evaluator = evaluator_of(model, stars);
    const Result result = evaluator.evaluate(truth);
    const auto information = evaluator.information(truth, result.integrals);
    ASSERT_EQ(information.size(), truth.size());
    const Vector densities = evaluator.densities(truth, result);
    std::vector<Vector> scores;
    for (std::size_t at = 0; at < truth.size(); ++at) {
        constexpr double step = 1e-6;
        Vector moved = truth;
        moved[at] += step;
        Vector& score = scores.emplace_back(evaluator.densities(moved, evaluator.evaluate(moved)));
        std::ranges::transform(score, densities, score.begin(), [](double after, double before) {
            return std::log(after / before) / step;
        });
    }
    const auto product = [&](std::size_t one, std::size_t other) {
        return std::inner_product(scores[one].begin(), scores[one].end(), scores[other].begin(),
                                  0.0);
    };
    for (std::size_t one = 0; one < truth.size(); ++one) {
        for (std::size_t other = 0; other < truth.size(); ++other) {
            EXPECT_NEAR(information[one][other], product(one, other),
                        0.3 * std::sqrt(product(one, one) * product(other, other)))
                << one << ", " << other;
        }
    }
}

TEST_F(OnTheLattice, ResidualsShowAStreamThatTheModelLacks) {
    const WorkunitObjective objective(evaluator_of(model, stars), stars, parameter_table(model));
    model.streams[0].epsilon = -20;
    int near = 0;
    for (int seed = 0; seed < 20; ++seed) {
        Random random(seed);
        for (const Vector& stream : objective.suggestions(vector_of(model), random, {})) {
            ASSERT_EQ(stream.size(), 6);
            near += std::abs(stream[1] - 190) < 6 && std::abs(stream[2] - 20) < 8 ? 1 : 0;
        }
    }
    // Of 240.
    EXPECT_GT(near, 60);
}

TEST_F(OnTheLattice, AFitReportsWhatTheStarsGive) {
    const Evaluator evaluator = evaluator_of(model, stars);
    const FitReport report =
        fit(evaluator, stars, {}, {.max_evaluations = 600, .try_start = false});
    EXPECT_EQ(report.search_likelihood,
              evaluator.evaluate(report.vector, {false}).search_likelihood);
    EXPECT_GT(report.search_likelihood, evaluator.evaluate(truth).search_likelihood);
}

TEST_F(OnTheLattice, AModelWithAJumpHasNone) {
    model.newbg = true;
    const Evaluator evaluator = evaluator_of(model, stars);
    EXPECT_FALSE(evaluator.has_lattice());
    EXPECT_TRUE(evaluator.information(truth, evaluator.evaluate(truth).integrals).empty());
}

}  // namespace
}  // namespace mws

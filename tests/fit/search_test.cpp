// The search on a function that has nothing to do with stars: peaks in a spectrum.
#include <gmock/gmock.h>

#include <cmath>

#include "separation/search/fitter.hpp"
#include "separation/search/rounds.hpp"

namespace mws {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::Pointwise;

constexpr int channels = 100;
constexpr double noise = 0.05;

/// A level, then each peak's logarithmic height, centre and width.
double spectrum(const Vector& vector, double x, Vector* slopes = nullptr) {
    double sum = vector[0];
    for (std::size_t at = 1; at < vector.size(); at += 3) {
        const double away = (x - vector[at + 1]) / vector[at + 2];
        const double peak = std::exp(vector[at] - away * away / 2);
        sum += peak;
        if (slopes != nullptr) {
            slopes->insert(slopes->end(), {peak, peak * away / vector[at + 2],
                                           peak * away * away / vector[at + 2]});
        }
    }
    return sum;
}

class Peaks : public Objective {
public:
    [[nodiscard]] double log_scale() const override { return channels / noise / noise; }

    [[nodiscard]] Score gradient(const Vector& vector, Accuracy, const Pulse&,
                                 const KeptPlan& = {}) const override {
        Score score{0, Vector(vector.size())};
        for (int x = 0; x < channels; ++x) {
            Vector slopes{1};
            const double miss = spectrum(truth, x) - spectrum(vector, x, &slopes);
            score.value -= miss * miss / 2 / channels;
            for (std::size_t at = 0; at < slopes.size(); ++at) {
                score.derivatives[at] += miss * slopes[at] / channels;
            }
        }
        return score;
    }

    [[nodiscard]] std::vector<Score> values(std::span<const Vector> vectors, Accuracy accuracy,
                                            const Pulse& pulse) const override {
        std::vector<Score> scores;
        for (const Vector& vector : vectors) {
            scores.push_back(gradient(vector, accuracy, pulse));
        }
        return scores;
    }

    [[nodiscard]] std::string objection(const Vector& vector, const Score&, Admission,
                                        const Pulse&) const override {
        return vector[0] > highest_level ? "the level is too high" : "";
    }

    Vector truth{1, 0, 20, 3, -0.5, 70, 5};
    double highest_level = 10;
};

class Search : public ::testing::Test, SearchModel {
protected:
    Vector begin(SearchState&) const override { return column(table, &Parameter::value); }
    Problem problem_at(const Vector&, const Outline&, Accuracy, const Pulse&) const override {
        return {table, std::make_shared<Peaks>(peaks), {pool}};
    }
    StrategyRound strategy(const FitSettings& own) const override {
        return population_strategy(problem_at({}, {}, {}, {}), own);
    }
    ClimbGoal final_climb(const Vector& /*vector*/, const Outline& /*outline*/) const override {
        return {{.max_evaluations = 2000, .least_gain = 1e-6}, 1e-3, 5};
    }
    Curvature curvature(const Outline& /*outline*/) const override { return Curvature::central; }

    Search() {
        table.push_back({.name = "level", .component = "floor", .value = 0.5, .bound = {0, 2}});
        for (const std::string peak : {"one", "two"}) {
            table.push_back({peak + ".height", peak, "", -1, {-5, 2}});
            table.back().role = Role::weight;
            table.push_back({peak + ".centre", peak, "", 45, {0, 100}});
            table.back().role = Role::place;
            table.push_back({peak + ".width", peak, "", 2, {1, 20}});
            table.back().role = Role::width;
            table.back().warp = {0, 1};
        }
    }

    Optimum run() {
        const FitObserver nobody;
        SearchClock clock(settings, nobody, {});
        return find_optimum(*this, clock);
    }

    void free_only_the_level() {
        for (std::size_t index = 1; index < table.size(); ++index) {
            table[index].value = peaks.truth[index];
            table[index].free = false;
        }
    }

    mutable ThreadPool pool{2};
    Peaks peaks;
    ParameterTable table;
    FitSettings settings{.patience = 1};
};

TEST_F(Search, FindsBothPeaksFromBetweenThem) {
    const Optimum optimum = run();
    EXPECT_THAT(optimum.vector, Pointwise(DoubleNear(1e-3), peaks.truth));
    EXPECT_THAT(optimum.uncertainty.status, Each(ParameterStatus::fitted));
    EXPECT_TRUE(optimum.settled);
}

TEST_F(Search, MeasuresTheErrorOfTheLevel) {
    free_only_the_level();
    const double error = noise / std::sqrt(channels);
    EXPECT_NEAR(run().uncertainty.covariance[0][0], error * error, 1e-10);
}

TEST_F(Search, StaysWhereTheObjectiveAdmits) {
    free_only_the_level();
    peaks.highest_level = 0.8;
    const Optimum at_wall = run();
    EXPECT_THAT(at_wall.vector[0], testing::AllOf(testing::Gt(0.7), testing::Le(0.8)));
    EXPECT_EQ(at_wall.uncertainty.status[0], ParameterStatus::on_bound);
    peaks.highest_level = -1;
    EXPECT_THAT([&] { run(); }, testing::ThrowsMessage<InputError>(testing::HasSubstr("too high")));
}

}  // namespace
}  // namespace mws

#include "separation/likelihood/evaluator.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "common/error.hpp"
#include "tests/support/random_workunit.hpp"

namespace mws {
namespace {

using ::testing::HasSubstr;

class Evaluation : public ::testing::Test {
protected:
    [[nodiscard]] Evaluator on_threads(unsigned threads,
                                       Quadrature quadrature = Quadrature::fast) const {
        return {model,
                stars,
                {quadrature,
                 std::make_shared<kernels::CpuBackend>(kernels::choose_cpu_path(), threads)}};
    }

    [[nodiscard]] Vector vector_with(std::size_t at, double value) const {
        Vector changed = vector;
        changed[at] = value;
        return changed;
    }

    static void expect_identical(const Result& a, const Result& b) {
        EXPECT_EQ(a.search_likelihood, b.search_likelihood);
        EXPECT_EQ(a.integrals, b.integrals);
        EXPECT_EQ(a.likelihoods, b.likelihoods);
        EXPECT_EQ(a.points, b.points);
    }

    Model model{.modfit = true,
                .wedge = 84,
                .background = {.weight = 0.99, .q = 0.5},
                .streams = {{-1, 360, 25, 1, 0.7, 4}, {-2, 375, 30, 1, 2.2, 1.5}},
                .areas = {{{16, 22.5, 20}, {350, 400, 50}, {-1.25, 1.25, 7}},
                          {{16, 22.5, 20}, {370, 380, 10}, {-1.25, 1.25, 7}}}};
    std::vector<Star> stars = testing::RandomWorkunits(3).stars(model, 2500);
    Vector vector = vector_of(model);
};

TEST_F(Evaluation, IsIdenticalForEveryThreadCountAndGrouping) {
    std::vector<Vector> vectors;
    vectors.reserve(9);
    for (int step = 0; step < 9; ++step) {
        vectors.push_back(vector_with(3, 355 + step));
    }
    for (const Quadrature quadrature : {Quadrature::fast, Quadrature::full}) {
        const std::vector<Result> together = on_threads(1, quadrature).evaluate_many(vectors);
        const Evaluator other = on_threads(5, quadrature);
        for (std::size_t at = vectors.size(); at-- > 0;) {
            expect_identical(other.evaluate(vectors[at]), together[at]);
        }
    }
    EXPECT_EQ(on_threads(1).gradient(vector).derivatives,
              on_threads(3).gradient(vector).derivatives);
}

TEST_F(Evaluation, MayBeCalledFromManyThreadsAtOnce) {
    const Evaluator shared = on_threads(2);
    std::vector<Result> results(8);
    ThreadPool(8).for_each(8, [&](std::size_t at) { results[at] = shared.evaluate(vector); });
    for (const Result& result : results) {
        expect_identical(result, on_threads(1).evaluate(vector));
    }
}

TEST_F(Evaluation, OfTheFullGridDoesNotDependOnItsSteps) {
    const Evaluator evaluator = on_threads(2, Quadrature::full);
    GridProgress progress;
    double fraction = evaluator.grid_fraction(progress);
    EXPECT_EQ(fraction, 0);
    while (progress.strips < evaluator.grid_strips()) {
        evaluator.advance_grid(vector, progress, 3);
        EXPECT_GT(evaluator.grid_fraction(progress), fraction);
        fraction = evaluator.grid_fraction(progress);
        expect_identical(evaluator.finish_grid(vector, progress), evaluator.evaluate(vector));
    }
    EXPECT_EQ(fraction, 1);
    progress.sums.pop_back();
    EXPECT_THROW((void)evaluator.finish_grid(vector, progress), InputError);
}

TEST_F(Evaluation, FailsAnUnusableVectorAndScoresItsNeighbours) {
    const std::vector<Vector> vectors{
        vector_with(1, 0),    vector_with(0, 1.01), vector,
        vector_with(7, 1e-5), vector_with(4, 1e9),  vector_with(2, 800)};
    for (const Quadrature quadrature : {Quadrature::fast, Quadrature::full}) {
        const Evaluator evaluator = on_threads(2, quadrature);
        const std::vector<Result> results = evaluator.evaluate_many(vectors);
        EXPECT_THAT(results[0].warning, HasSubstr("q is 0"));
        EXPECT_THAT(results[1].warning, HasSubstr("halo fraction"));
        expect_identical(results[2], evaluator.evaluate(vector));
        EXPECT_THAT(results[3].warning, HasSubstr("stream 1"));
        EXPECT_EQ(results[3].integrals[1], 0);
        EXPECT_THAT(results[4].warning, HasSubstr("stream 1"));
        for (const std::size_t at : {0, 1, 3, 4, 5}) {
            EXPECT_EQ(results[at].search_likelihood, failed_likelihood) << at;
            EXPECT_EQ(evaluator.gradient(vectors[at]).derivatives, Vector(vector.size())) << at;
        }
    }
}

TEST_F(Evaluation, EndsOnExtremeValuesAndGivesNoNan) {
    const Evaluator evaluator = on_threads(1);
    for (std::size_t at = 0; at < 8; ++at) {
        for (const double value : {1e-320, -1e-160, 1e160, -1.7e308}) {
            const Result result = evaluator.evaluate(vector_with(at, value));
            EXPECT_TRUE(std::isfinite(result.search_likelihood)) << at << " " << value;
        }
    }
}

TEST_F(Evaluation, FailsAStreamInsideACut) {
    model.streams[1] = {-6.45226, 375.338, 59.0621, 1.00934, 2.20415, 0.615225};
    for (const Quadrature quadrature : {Quadrature::fast, Quadrature::full}) {
        const Result result = on_threads(1, quadrature).evaluate(vector_of(model));
        EXPECT_EQ(result.search_likelihood, failed_likelihood);
        EXPECT_THAT(result.warning, HasSubstr("stream 2 lies inside a cut"));
    }
}

TEST_F(Evaluation, FailsAStreamBeforeItsIntegralUnderflows) {
    const Evaluator evaluator = on_threads(1);
    int failures = 0;
    double smallest = 1;
    for (int step = 0; step < 400; ++step) {
        model.streams[1] = {-2, 360, 120 + 0.25 * step, 0.3, 1, 1};
        const Result result = evaluator.evaluate(vector_of(model), {false, 1e-3});
        failures += result.failed() ? 1 : 0;
        smallest = result.failed() ? smallest : std::min(smallest, result.integrals[2]);
    }
    EXPECT_GT(failures, 0);
    EXPECT_GE(smallest, 1e-290);
    EXPECT_LT(smallest, 1e-280);
}

TEST_F(Evaluation, KeepsToALooserTolerance) {
    const Evaluator evaluator = on_threads(1);
    const Result exact = evaluator.evaluate(vector);
    for (const double tolerance : {1e-3, 1e-6, 1e-9}) {
        const Result rough = evaluator.evaluate(vector, {false, tolerance});
        EXPECT_NEAR(rough.search_likelihood, exact.search_likelihood, tolerance);
        EXPECT_LT(rough.points[0], exact.points[0]);
        EXPECT_TRUE(std::isnan(rough.likelihoods[0]));
    }
}

TEST_F(Evaluation, GivesMembershipsInTheCataloguesOrder) {
    const Evaluator evaluator = on_threads(2);
    const Result result = evaluator.evaluate(vector);
    const std::vector<double> all = evaluator.memberships(vector, result);
    ASSERT_EQ(all.size(), 3 * stars.size());
    EXPECT_NEAR(std::accumulate(all.begin(), all.end(), 0.0), 2500, 1e-9);
    for (const std::size_t star : {0, 1234, 2499}) {
        const Evaluator alone(model, std::span(stars).subspan(star, 1));
        EXPECT_THAT(alone.memberships(vector, result),
                    ::testing::ElementsAreArray(&all[3 * star], 3));
    }
}

TEST_F(Evaluation, RefusesWhatIsNoWorkunit) {
    EXPECT_THROW(Evaluator(model, {}), InputError);
    EXPECT_THROW((void)on_threads(1).evaluate(Vector(3)), InputError);
    stars[7].r = -1;
    EXPECT_THAT([&] { (void)on_threads(1); },
                ::testing::ThrowsMessage<InputError>(HasSubstr("star 8")));
}

}  // namespace
}  // namespace mws

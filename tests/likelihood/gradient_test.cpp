#include <gtest/gtest.h>

#include "tests/support/random_workunit.hpp"

namespace mws {
namespace {

Model with_two_streams_and_a_cut(Generation generation, Background background) {
    return {.generation = generation,
            .modfit = generation == Generation::disk,
            .wedge = 15,
            .background = background,
            .streams = {{-1.8, 180, 27, -1.9, -0.14, 3.3}, {-1, 200, -15, 1.8, 2.1, -12}},
            .areas = {{{16, 22.5, 40}, {135, 240, 60}, {-1.25, 1.25, 10}},
                      {{16, 22.5, 40}, {180, 190, 12}, {0, 1.25, 8}}}};
}

void expect_finite_differences(const Model& model, std::size_t first_value = 0) {
    const Evaluator evaluator(model, testing::RandomWorkunits(2).stars(model, 300));
    const Vector vector = vector_of(model);
    const Gradient gradient = evaluator.gradient(vector);
    ASSERT_FALSE(gradient.result.failed());
    EXPECT_NEAR(gradient.result.search_likelihood, evaluator.evaluate(vector).search_likelihood,
                1e-13);
    for (std::size_t at = first_value; at < vector.size(); ++at) {
        const auto moved = [&](double by) {
            Vector other = vector;
            other[at] += by;
            return evaluator.evaluate(other).search_likelihood;
        };
        const double step = 2e-4;
        const double slope =
            (8 * (moved(step) - moved(-step)) - (moved(2 * step) - moved(-2 * step))) / (12 * step);
        EXPECT_NEAR(gradient.derivatives[at], slope, 1e-9 + 1e-6 * std::abs(slope))
            << parameter_names(model)[at];
        EXPECT_NE(gradient.derivatives[at], 0);
    }
}

TEST(Gradient, OfHaloAndDisk) {
    expect_finite_differences(
        with_two_streams_and_a_cut(Generation::disk, {.weight = 0.95, .q = 0.6}));
}

TEST(Gradient, WithGeneralExponentsAndTheQuadraticTerm) {
    const Background background{0.9, 0.7, 9, 1.4, 2.2, 1e-9, -2e-8, 3e-7};
    expect_finite_differences(with_two_streams_and_a_cut(Generation::disk, background));
    expect_finite_differences(with_two_streams_and_a_cut(Generation::classic, background));
}

TEST(Gradient, OfTheClassicModel) {
    expect_finite_differences(
        with_two_streams_and_a_cut(Generation::classic, {.weight = 0.5, .q = 0.6, .r0 = 16}));
}

TEST(Gradient, OfAPowerLawWithoutAJump) {
    Model model = with_two_streams_and_a_cut(Generation::disk, {.q = 0.6, .inner = 3, .outer = 3});
    model.newbg = true;
    expect_finite_differences(model, 1);
}

TEST(Gradient, ByTheHaloFractionAtItsBound) {
    const Model model = with_two_streams_and_a_cut(Generation::disk, {.weight = 1, .q = 0.6});
    const Evaluator evaluator(model, testing::RandomWorkunits(2).stars(model, 300));
    Vector inside = vector_of(model);
    inside[0] -= 1e-9;
    const double slope = evaluator.gradient(inside).derivatives[0];
    EXPECT_NEAR(evaluator.gradient(vector_of(model)).derivatives[0], slope, 1e-5 * std::abs(slope));
}

}  // namespace
}  // namespace mws

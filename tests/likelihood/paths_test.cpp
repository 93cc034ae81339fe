#include "tests/support/every_path.hpp"
#include "tests/support/random_workunit.hpp"

namespace mws {
namespace {

class AgainstTheReference : public testing::OnEveryPath {};

TEST_P(AgainstTheReference, ValuesAndGradientsAgree) {
    if (&path() == &kernels::cpu_paths().front()) {
        GTEST_SKIP() << "this is the reference";
    }
    const auto scalar = std::make_shared<kernels::CpuBackend>(kernels::cpu_paths().front(), 1);
    int scored = 0;
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        SCOPED_TRACE(seed);
        testing::RandomWorkunits random(seed);
        const Model model = random.model(2e4);
        const Evaluator here(model, random.stars(model, 45), {.cpu = backend()});
        const Evaluator reference = here.with_settings({Quadrature::full, scalar});
        const Vector vector = random.vector(model);
        const Result expected = reference.evaluate(vector);
        if (expected.failed() || std::ranges::min(expected.integrals) < 1e-20) {
            continue;
        }
        ++scored;
        const auto found = testing::differences(here.evaluate(vector), expected, expected);
        EXPECT_FALSE(found.failure);
        EXPECT_LE(found.integral, 1e-11);
        EXPECT_LE(found.search_likelihood, 1e-12);
        EXPECT_LE(found.component_likelihood, 1e-9);
        const Vector slopes = here.gradient(vector).derivatives;
        const Vector expected_slopes = reference.gradient(vector).derivatives;
        for (std::size_t at = 0; at < vector.size(); ++at) {
            EXPECT_NEAR(slopes[at], expected_slopes[at], 1e-7 * (1 + std::abs(slopes[at]))) << at;
        }
    }
    EXPECT_GE(scored, 15);
}

MWS_ON_EVERY_PATH(AgainstTheReference);

}  // namespace
}  // namespace mws

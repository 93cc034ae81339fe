#include "separation/model/coordinates.hpp"
#include "tests/support/every_path.hpp"
#include "tests/support/random_workunit.hpp"

namespace mws {
namespace {

void expect_agreement(const testing::Differences& found) {
    EXPECT_FALSE(found.failure);
    EXPECT_FALSE(found.more_points);
    EXPECT_LE(found.integral, 1e-12);
    EXPECT_LE(found.search_likelihood, 1e-12);
    EXPECT_LE(found.component_likelihood, 1e-9);
}

void expect_scored_alike(const testing::Differences& found) {
    EXPECT_TRUE(found.scored);
    expect_agreement(found);
}

/// Some of the vectors are so extreme that both methods must fail on them, but most are not.
void compare_random(std::uint64_t first_seed, std::uint64_t workunits, double points,
                    const EvaluatorSettings& settings) {
    constexpr int vectors_per_workunit = 3;
    std::uint64_t scored = 0;
    for (std::uint64_t seed = first_seed; seed < first_seed + workunits; ++seed) {
        testing::RandomWorkunits random(seed);
        const Model model = random.model(points);
        const testing::Comparison comparison(model, random.stars(model, 100), settings);
        for (int vector = 0; vector < vectors_per_workunit; ++vector) {
            SCOPED_TRACE(::testing::Message() << "seed " << seed << ", vector " << vector);
            const testing::Differences found = comparison.of(random.vector(model));
            expect_agreement(found);
            scored += found.scored ? 1 : 0;
        }
    }
    EXPECT_GE(scored, workunits * vectors_per_workunit * 5 / 6);
}

TEST(FastAgainstFull, OnRandomWorkunits) { compare_random(100'000, 60, 2e6, {}); }

class FastOnAPath : public testing::OnEveryPath {};

TEST_P(FastOnAPath, AgreesWithFull) { compare_random(200'000, 4, 2e5, {.cpu = backend()}); }

MWS_ON_EVERY_PATH(FastOnAPath);

Model stripe(int wedge, Range mu, Background background, std::vector<Stream> streams = {}) {
    return {.modfit = true,
            .wedge = wedge,
            .background = background,
            .streams = std::move(streams),
            .areas = {{{16, 23, 30}, mu, {-1.25, 1.25, 40}}}};
}

/// Returns the largest share of the grid's points that any component took.
double compare_case(const Model& model) {
    const testing::Comparison comparison(model, testing::RandomWorkunits(1).stars(model, 300), {});
    expect_scored_alike(comparison.of(vector_of(model)));
    const auto& [magnitude, mu, nu] = model.areas.front();
    return static_cast<double>(
               std::ranges::max(comparison.fast.evaluate(vector_of(model)).points)) /
           (1.0 * magnitude.steps * model.convolve * mu.steps * nu.steps);
}

TEST(FastAgainstFull, WithAHeavyDiskAroundTheGalaxysAxis) {
    EXPECT_LT(compare_case(stripe(11, {150, 250, 200}, {.weight = 0.5, .q = 0.6})), 0.05);
}

TEST(FastAgainstFull, ThroughThePlaneAndTheCentre) {
    // Stripe 52 passes within a tenth of a degree of the Galaxy's centre.
    const double mu = stripe_angles(stripe_frame(52), galactic_direction(0, 0)).mu;
    ASSERT_LT(std::abs(stripe_angles(stripe_frame(52), galactic_direction(0, 0)).nu), 1.25);
    EXPECT_LT(compare_case(stripe(52, {mu - 40, mu + 40, 200}, {.weight = 0.9, .q = 0.1})), 0.2);
}

TEST(FastAgainstFull, AcrossTheJumpOfTheBrokenPowerLaw) {
    Model model = stripe(15, {135, 240, 200}, {.q = 0.6, .inner = 2.3, .outer = 3.8});
    model.newbg = true;
    EXPECT_LT(compare_case(model), 0.2);
}

TEST(FastAgainstFull, ForStreamsFarNarrowerThanACellOrFarOutside) {
    const std::vector<Stream> streams{
        {-2, 180, 20, 1, 2, 0.01}, {-2, 250, 30, 0.2, 1, 1}, {-2, 180, 170, 1.5, 1.5, 8}};
    EXPECT_LT(compare_case(stripe(15, {135, 240, 200}, {.weight = 0.99, .q = 0.6}, streams)), 0.05);
}

TEST(FastAgainstFull, BesideThePoleOfANegativeR0) {
    for (const double r0 : {-1, -7, -400}) {
        Model model = stripe(15, {135, 240, 200}, {.weight = 0, .q = 0.6, .r0 = r0});
        model.generation = Generation::classic;
        EXPECT_LT(compare_case(model), 0.05) << "r0 " << r0;
    }
}

TEST_P(FastOnAPath, RaisesANegativeCoreToAWholePower) {
    const auto scalar = std::make_shared<kernels::CpuBackend>(kernels::cpu_paths().front(), 1);
    const std::vector<Star> stars{{250, 68, 23}};
    for (const double outer : {1, 2}) {
        Model model = stripe(15, {135, 240, 1}, {.q = 0.6, .r0 = -400, .inner = 2, .outer = outer});
        model.generation = Generation::classic;
        const Result expected = Evaluator(model, stars, {.cpu = scalar}).evaluate(vector_of(model));
        const Result found = Evaluator(model, stars, {.cpu = backend()}).evaluate(vector_of(model));
        expect_scored_alike(testing::differences(found, expected, expected));
    }
}

/// A star alone has no neighbour to raise its order, and no others to average its error away.
void compare_lone_star(const Model& model, const Star& star) {
    SCOPED_TRACE(::testing::Message() << "star " << star.l << ' ' << star.b << ' ' << star.r);
    expect_scored_alike(testing::Comparison(model, {&star, 1}, {}).of(vector_of(model)));
}

TEST(FastAgainstFull, ForADistantStarInTheDisk) {
    for (const double halo_fraction : {0.0, 0.5}) {
        Model model = stripe(15, {135, 240, 1}, {.weight = halo_fraction, .q = 0.6});
        model.modfit = false;
        for (const Star& star : {Star{90, 1, 80}, Star{10, 30, 80}, Star{180, 0, 300}}) {
            compare_lone_star(model, star);
        }
    }
}

TEST(FastAgainstFull, ForAStarInFrontOfASteepCusp) {
    for (const double power : {6, 12}) {
        Model model = stripe(15, {135, 240, 1}, {.q = 0.6, .inner = power, .outer = power});
        model.newbg = true;
        compare_lone_star(model, {0, 1, 3});
    }
}

}  // namespace
}  // namespace mws

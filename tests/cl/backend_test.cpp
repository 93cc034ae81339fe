// The OpenCL back end against the scalar CPU path.
#include "cl/backend.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <thread>

#include "separation/likelihood/evaluator.hpp"
#include "separation/model/coordinates.hpp"
#include "separation/workunit/model/densities.hpp"
#include "tests/cl/on_device.hpp"
#include "tests/support/random_workunit.hpp"

namespace mws::cl {
namespace {

Model small_model() {
    return {.modfit = true,
            .wedge = 15,
            .convolve = 90,
            .background = {.weight = 0.95, .q = 0.6},
            .streams = {{-1, 180, 25, 1.9, -0.1, 3}, {-2, 200, 12, 0.5, 2, 0.4}},
            .areas = {{{16, 22.5, 14}, {150, 220, 13}, {-1.25, 1.25, 3}},
                      {{18, 20, 2}, {160, 170, 2}, {-1, 1, 2}}}};
}

std::vector<Star> scattered_stars(std::size_t count) {
    std::mt19937_64 random(count);
    std::uniform_real_distribution<double> unit;
    std::vector<Star> stars;
    while (stars.size() < count) {
        const auto [l, b] = galactic_angles(
            stripe_direction(stripe_frame(15), 150 + 70 * unit(random), 2 * unit(random) - 1));
        stars.push_back({l, b, distance_at(16 + 6.5 * unit(random))});
    }
    return stars;
}

/// Streams of every width and direction, inside the area and outside.
std::vector<Vector> random_vectors(const Model& model, std::size_t count) {
    std::mt19937_64 random(count);
    std::uniform_real_distribution<double> unit;
    std::vector<Vector> vectors;
    for (Model drawn = model; vectors.size() < count; vectors.push_back(vector_of(drawn))) {
        drawn.background.q = 0.25 + unit(random);
        for (Stream& stream : drawn.streams) {
            stream = {-3 * unit(random), 140 + 90 * unit(random), 3 + 50 * unit(random),
                      3 * unit(random),  6 * unit(random),        0.3 * std::pow(80, unit(random))};
        }
    }
    return vectors;
}

void expect_close(const Result& found, const Result& expected) {
    ASSERT_FALSE(expected.failed()) << expected.warning;
    EXPECT_NEAR(found.search_likelihood, expected.search_likelihood, 1e-12);
    for (std::size_t index = 0; index < expected.integrals.size(); ++index) {
        EXPECT_NEAR(found.integrals[index] / expected.integrals[index], 1, 1e-12) << index;
        EXPECT_NEAR(found.likelihoods[index], expected.likelihoods[index], 1e-11) << index;
    }
}

void expect_within(double tolerance, const testing::Differences& found) {
    EXPECT_FALSE(found.failure);
    EXPECT_LE(found.integral, tolerance);
    EXPECT_LE(found.search_likelihood, tolerance);
    EXPECT_LE(found.component_likelihood, 1e-10);
}

void expect_same(const Result& found, const Result& expected) {
    ASSERT_FALSE(expected.failed()) << expected.warning;
    EXPECT_EQ(found.search_likelihood, expected.search_likelihood);
    EXPECT_EQ(found.integrals, expected.integrals);
    EXPECT_EQ(found.likelihoods, expected.likelihoods);
}

class Kernels : public OnDevice {
protected:
    std::shared_ptr<kernels::Backend> open(const Pacing& pacing = {}, unsigned threads = 2) {
        return open_backend(device, std::make_shared<kernels::CpuBackend>(scalar->path(), threads),
                            {pacing});
    }

    void compare(const std::shared_ptr<kernels::Backend>& backend, const Model& model,
                 const std::vector<Star>& stars) {
        const Evaluator cpu(model, stars, {Quadrature::full, scalar});
        const Vector vector = vector_of(model);
        const Result expected = cpu.evaluate(vector);
        for (const Quadrature quadrature : {Quadrature::full, Quadrature::fast}) {
            SCOPED_TRACE(name_of(quadrature));
            expect_close(cpu.with_settings({quadrature, scalar, backend}).evaluate(vector),
                         expected);
        }
    }

    std::shared_ptr<kernels::CpuBackend> scalar = std::make_shared<kernels::CpuBackend>(
        kernels::choose_cpu_path(std::vector<std::string>{"scalar"}), 1);
};

/// Small enough for a simulator, with a short strip, a short segment and an odd number of blocks.
TEST_F(Kernels, AgreeOnATinyCase) {
    Model model = small_model();
    model.convolve = 36;
    model.areas = {{{16, 22.5, 1}, {150, 220, 11}, {-1, 1, 3}},
                   {{18, 20, 15}, {160, 161, 1}, {-1, 1, 1}}};
    compare(open(), model, scattered_stars(70));
}

TEST_F(Kernels, AgreeOnEveryVariant) {
    const std::vector<void (*)(Model&)> variants{
        [](Model& model) { model.modfit = false; },
        [](Model& model) { model.generation = Generation::classic; },
        [](Model& model) { model.background.inner = 1.4, model.background.outer = 0.7; },
        [](Model& model) { model.newbg = true, model.background.outer = 4; },
        [](Model& model) { model.background.a = 1e-9, model.background.c = 1e-7; },
        [](Model& model) {
            model.generation = Generation::classic;
            model.background = {.q = 0.6, .r0 = -900, .inner = 2, .outer = 2};
        },
        [](Model& model) { model.streams.clear(); },
        [](Model& model) { model.streams.resize(limits::streams, model.streams[1]); },
        [](Model& model) { model.convolve = 1; },
        [](Model& model) { model.background.q = 1e-12; }};
    const auto backend = open();
    for (std::size_t index = 0; index < variants.size(); ++index) {
        SCOPED_TRACE(index);
        Model model = small_model();
        variants[index](model);
        compare(backend, model, scattered_stars(150));
    }
}

/// A star alone has no others to average its error away.
TEST_F(Kernels, AgreeOnLoneStarsWhereTheBackgroundIsSteep) {
    const auto backend = open();
    Model model = small_model();
    model.modfit = false;
    model.streams.clear();
    for (const double halo_fraction : {0.0, 0.5}) {
        model.background.weight = halo_fraction;
        for (const Star& star : {Star{90, 1, 80}, Star{10, 30, 80}, Star{180, 0, 300}}) {
            compare(backend, model, {star});
        }
    }
    model.newbg = true;
    model.background.inner = model.background.outer = 12;
    compare(backend, model, {{0, 1, 3}});
}

TEST_F(Kernels, AgreeOnRandomWorkunits) {
    const auto backend = open();
    const auto cpu = std::make_shared<kernels::CpuBackend>();
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        testing::RandomWorkunits random(seed);
        const Model model = random.model(1e5);
        const testing::Comparison with_cpu(model, random.stars(model, 100),
                                           {Quadrature::fast, cpu, backend});
        testing::Comparison with_grid = with_cpu;
        with_grid.full = with_cpu.fast.with_settings({Quadrature::full, cpu, backend});
        for (int draw = 0; draw < 2; ++draw) {
            SCOPED_TRACE(::testing::Message() << "seed " << seed << ", draw " << draw);
            const Vector vector = random.vector(model);
            expect_within(1e-12, with_grid.of(vector));
            // Thirty sigmas from a narrow stream, the last bit of a position is worth 3e-12.
            expect_within(1e-11, with_cpu.of(vector));
        }
    }
}

TEST_F(Kernels, GiveTheSameBitsHoweverTheWorkIsCut) {
    const Model model = small_model();
    const std::vector<Vector> vectors = random_vectors(model, 5);
    const Evaluator cpu(model, scattered_stars(200), {.cpu = scalar});
    const auto whole = open({.non_responsive = true, .polling_mode = Pacing::driver_wait}, 1);
    const auto group_by_group = open({.target_frequency = 1e9}, 3);
    for (const Quadrature quadrature : {Quadrature::full, Quadrature::fast}) {
        const std::vector<Result> together =
            cpu.with_settings({quadrature, scalar, whole}).evaluate_many(vectors);
        const Evaluator shared = cpu.with_settings({quadrature, scalar, group_by_group});
        std::vector<std::jthread> callers;
        callers.reserve(vectors.size());
        for (std::size_t index = 0; index < vectors.size(); ++index) {
            callers.emplace_back(
                [&, index] { expect_same(shared.evaluate(vectors[index]), together[index]); });
        }
    }
}

TEST_F(Kernels, SumPlansOfAnyShape) {
    std::vector<kernels::AngleNode> angles;
    std::vector<kernels::RadialNode> radial;
    for (int node = 0; node < 1200; ++node) {
        angles.push_back({std::cos(node * 1e-3), std::sin(node * 1e-3), 1 + node * 1e-3});
        radial.push_back({1 + node * 0.03, 2 - node * 1e-3});
    }
    const std::span<const kernels::AngleNode> some(angles);
    const std::span<const kernels::RadialNode> ray(radial);
    const kernels::Planner planner = [&](std::size_t plan, const kernels::PatchSink& sink) {
        if (plan == 0) {
            sink({some.first(2), some.first(3), ray});
            sink({some, some.first(520), ray.first(1)});
            sink({some.first(2), some.first(2), {}});
        }
        // More than one batch holds.
        for (std::size_t patch = 0; plan == 2 && patch < 150'000; ++patch) {
            sink({some.subspan(patch % 997, 1), some.first(1), ray.subspan(patch % 89, patch % 4)});
        }
    };
    const kernels::Densities densities = densities_of(small_model());
    const std::vector<kernels::Density> plans{densities[0], densities[1], densities[0]};
    const std::vector<double> expected = scalar->sum_plans(stripe_frame(15), plans, planner);
    const std::vector<double> found = open()->sum_plans(stripe_frame(15), plans, planner);
    EXPECT_NEAR(found[0] / expected[0], 1, 1e-13);
    EXPECT_EQ(found[1], 0);
    EXPECT_NEAR(found[2] / expected[2], 1, 1e-13);
}

TEST_F(Kernels, SumARayAlongAStreamsAxis) {
    const kernels::StripeFrame frame{{0, 0, 1}, {1, 0, 0}, {0, 1, 0}};
    const kernels::AngleNode straight{1, 0, 1};
    const std::vector<kernels::RadialNode> radial{{1, 1}, {30, 2}};
    const kernels::Densities densities{
        {.has_disk = true, .halo_fraction = 0},
        {{kernels::sun + Vec3{2, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, 2}}};
    const std::vector<double> sums =
        open()->sum_strips(frame, {{&straight, 1}, {&straight, 1}, radial}, densities, 0, 1);
    EXPECT_NEAR(sums[0], std::exp(-8.5 * kernels::disk_radial_decay - kernels::disk_vertical_decay),
                1e-16);
    EXPECT_NEAR(sums[1], 3 * std::exp(-0.5), 2e-15);
}

}  // namespace
}  // namespace mws::cl

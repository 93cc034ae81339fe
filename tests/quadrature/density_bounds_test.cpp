#include "separation/workunit/quadrature/density_bounds.hpp"

#include <gtest/gtest.h>

#include "kernels/cpu_kernels.hpp"
#include "separation/model/coordinates.hpp"
#include "separation/workunit/model/densities.hpp"
#include "separation/workunit/quadrature/grid.hpp"
#include "tests/support/random_workunit.hpp"

namespace mws {
namespace {

double reference_sum(const kernels::Background& background, const kernels::Rays& rays) {
    return kernels::cpu_paths().front().kernels->sum_background(background, rays, false).sums[0];
}

double reference_sum(const kernels::Stream& stream, const kernels::Rays& rays) {
    return kernels::cpu_paths().front().kernels->sum_stream(stream, rays, false).sums[0];
}

/// Checks the box's corners and some points between them.
template <class Component>
void expect_enclosed(const Component& density, const kernels::StripeFrame& frame, const Box& box) {
    const Interval bounds = log_density(density, box);
    const kernels::Patch all = box.patch({SIZE_MAX / 2, SIZE_MAX / 2, SIZE_MAX / 2});
    const auto pick = [](auto nodes, std::size_t third) {
        auto node = nodes[(nodes.size() - 1) * third / 3];
        node.weight = 1;
        return node;
    };
    for (std::size_t point = 0; point < 64; ++point) {
        const auto mu = pick(all.mu, point % 4);
        const auto nu = pick(all.nu, point / 4 % 4);
        const auto radial = pick(all.radial, point / 16);
        const double value =
            reference_sum(density, {&frame, {{&mu, 1}, {&nu, 1}, {&radial, 1}}, 0, 1});
        ASSERT_LE(value, std::exp(bounds.max + 1e-6) + 1e-300);
        ASSERT_GE(value, std::exp(bounds.min - 1e-6) - 1e-300);
    }
}

TEST(DensityBounds, EncloseTheDensitiesInBoxesOfEverySize) {
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        SCOPED_TRACE(seed);
        testing::RandomWorkunits random(seed);
        std::mt19937 choices(seed);
        const Model blank = random.model(1e8);
        const Model model = with_vector(blank, random.vector(blank));
        const kernels::StripeFrame frame = stripe_frame(model.wedge);
        const kernels::Densities densities = densities_of(model);
        const std::deque<Grid> grids = grids_of(model, TurnoffSelection(model));
        const Grid& grid = grids.front();
        Box box(frame, grid.radial->trees().front().root(), grid.mu.tree().root(),
                grid.nu.tree().root());
        for (int depth = 0; depth < 30; ++depth) {
            expect_enclosed(densities.background, frame, box);
            for (const kernels::Stream& stream : densities.streams) {
                expect_enclosed(stream, frame, box);
            }
            if (const std::size_t axis = choices() % 3; box.counts()[axis] > 1) {
                box = box.half(axis, choices() % 2);
            }
        }
    }
}

}  // namespace
}  // namespace mws

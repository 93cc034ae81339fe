#include "separation/workunit/quadrature/grid.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace mws {
namespace {

TEST(RadialAxis, HoldsEveryPairByAscendingDistance) {
    for (const int convolve : {1, 7, 120}) {
        Model model;
        model.convolve = convolve;
        const TurnoffSelection selection(model);
        for (const Range& range : {Range{16, 22.5, 700}, Range{16, 22.5, 1}, Range{16, 22.5, 2},
                                   Range{20, 20.1, 50}, Range{20, 20 + 1e-14, 300}}) {
            const RadialAxis axis(range, selection);
            ASSERT_EQ(axis.nodes().size(), convolve * range.steps);
            EXPECT_GT(std::ranges::min(axis.nodes(), {}, &kernels::RadialNode::weight).weight, 0);
            EXPECT_TRUE(std::ranges::is_sorted(axis.nodes(), {}, &kernels::RadialNode::distance));
        }
    }
}

}  // namespace
}  // namespace mws

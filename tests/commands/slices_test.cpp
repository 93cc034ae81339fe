#include "separation/commands/running/slices.hpp"

#include <gtest/gtest.h>

namespace mws {
namespace {

std::uint64_t settled_size(SliceSizer sizer, double seconds_each) {
    for (int slice = 0; slice < 10; ++slice) {
        sizer.record(sizer.size(), sizer.size() * seconds_each);
    }
    return sizer.size();
}

TEST(SliceSizer, SettlesOnAMultipleOfTheGranuleThatFitsTheTime) {
    EXPECT_EQ(settled_size({0.1, {.least = 6, .granule = 6}}, 1e-4), 996);
}

TEST(SliceSizer, KeepsWithinItsLimits) {
    EXPECT_EQ(settled_size({0.1, {.least = 6, .granule = 6}}, 1), 6);
    EXPECT_EQ(settled_size({0.1, {.granule = 16}}, 0.03), 3);
    EXPECT_EQ(settled_size({0.1, {.granule = 16, .most = 4096}}, 0), 4096);
}

}  // namespace
}  // namespace mws

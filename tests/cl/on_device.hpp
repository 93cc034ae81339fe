#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "cl/choice.hpp"
#include "kernels/backend.hpp"

namespace mws::cl {

/// Takes the best device. From a test's set-up, it skips the test if there is none.
inline void choose_or_skip(Device& device) {
    setenv("POCL_CACHE_DIR", MWS_POCL_CACHE, 0);
    try {
        const std::vector<Platform> platforms = list_platforms();
        const DeviceChoice choice = choose_device(platforms, {});
        device = platforms[choice.platform].devices[choice.device];
    } catch (const kernels::BackendError& error) {
        GTEST_SKIP() << error.what();
    }
}

class OnDevice : public ::testing::Test {
protected:
    void SetUp() override { choose_or_skip(device); }

    Device device;
};

}  // namespace mws::cl

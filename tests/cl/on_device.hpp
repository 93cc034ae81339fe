#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "cl/choice.hpp"
#include "kernels/backend.hpp"

namespace mws::cl {

/// Tests that need an OpenCL device. They take the best one, and are skipped if there is none.
class OnDevice : public ::testing::Test {
protected:
    void SetUp() override {
        setenv("POCL_CACHE_DIR", MWS_POCL_CACHE, 0);
        try {
            const std::vector<Platform> platforms = list_platforms();
            const DeviceChoice choice = choose_device(platforms, {});
            device = platforms[choice.platform].devices[choice.device];
        } catch (const kernels::BackendError& error) {
            GTEST_SKIP() << error.what();
        }
    }

    Device device;
};

}  // namespace mws::cl

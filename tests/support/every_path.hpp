#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <string>

#include "kernels/cpu_backend.hpp"

namespace mws::testing {

/// A suite that runs once for each row of the table of CPU paths.
class OnEveryPath : public ::testing::TestWithParam<std::string> {
public:
    static auto names() {
        std::vector<std::string> list;
        for (const kernels::CpuPath& path : kernels::cpu_paths()) {
            list.emplace_back(path.name);
        }
        return ::testing::ValuesIn(list);
    }

    static std::string title(const ::testing::TestParamInfo<std::string>& info) {
        std::string name = info.param;
        std::erase(name, '.');
        return name;
    }

protected:
    void SetUp() override {
        if (!path().usable) {
            GTEST_SKIP() << "this machine or build has no " << path().title << " path";
        }
    }

    static const kernels::CpuPath& path() {
        return *std::ranges::find(kernels::cpu_paths(), GetParam(), &kernels::CpuPath::name);
    }

    static std::shared_ptr<kernels::CpuBackend> backend(unsigned threads = 1) {
        return std::make_shared<kernels::CpuBackend>(path(), threads);
    }
};

}  // namespace mws::testing

#define MWS_ON_EVERY_PATH(Suite)                                               \
    INSTANTIATE_TEST_SUITE_P(Paths, Suite, mws::testing::OnEveryPath::names(), \
                             mws::testing::OnEveryPath::title)

#include "kernels/cpu_paths.hpp"

#include <gmock/gmock.h>

#include <vector>

#include "common/error.hpp"

namespace mws::kernels {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string_view chosen_on_a_core2(const std::vector<std::string>& names) {
    std::vector<CpuPath> paths(cpu_paths().begin(), cpu_paths().end());
    for (CpuPath& path : paths) {
        path.usable = path.name == "scalar" || path.name == "x87" || path.name == "sse2" ||
                      path.name == "sse3";
    }
    return choose_cpu_path(names, paths).name;
}

TEST(CpuPaths, TheFastestUsableIsTheDefault) { EXPECT_EQ(chosen_on_a_core2({}), "sse3"); }

TEST(CpuPaths, OfSeveralTheFastestUsableWins) {
    EXPECT_EQ(chosen_on_a_core2({"sse2", "avx", "x87"}), "sse2");
    EXPECT_EQ(chosen_on_a_core2({"scalar"}), "scalar");
}

TEST(CpuPaths, NoneUsableIsAnError) {
    const auto too_new = [] { chosen_on_a_core2({"avx", "avx512"}); };
    EXPECT_THAT(too_new, ThrowsMessage<InputError>(HasSubstr("AVX or AVX-512")));
    const auto unknown = [] { chosen_on_a_core2({"mmx"}); };
    EXPECT_THAT(unknown, ThrowsMessage<InputError>(HasSubstr("mmx")));
}

}  // namespace
}  // namespace mws::kernels

#include "il/target.hpp"

#include <gmock/gmock.h>

#include "common/error.hpp"
#include "il/integrator.hpp"

namespace mws::il {
namespace {

using testing::HasSubstr;

constexpr std::string_view amd_extensions = "cl_khr_icd cl_amd_offline_devices cl_khr_d3d10";

kernels::Densities with_streams(std::size_t count, bool has_disk = true) {
    return {{.has_disk = has_disk}, std::vector<kernels::Stream>(count)};
}

TEST(Decision, AppliesToTheThreeChipsForBothGenerations) {
    for (const auto& [device, cal_value] :
         {std::pair{"ATI RV770", 5U}, {"Cypress", 8U}, {"CAYMAN", 15U}}) {
        for (const std::size_t streams : {0, 1, 2, 3, 4, 16}) {
            for (const bool has_disk : {true, false}) {
                const Decision decision =
                    decide({device, amd_extensions}, with_streams(streams, has_disk));
                ASSERT_NE(decision.target, nullptr) << decision.reason;
                EXPECT_EQ(decision.target->cal_value, cal_value);
            }
        }
    }
}

TEST(Decision, SaysWhyNot) {
    const std::pair<Decision, std::string> cases[] = {
        {decide({"Cayman", amd_extensions, true}, with_streams(3)), "--force-no-il-kernel"},
        {decide({"Tahiti", amd_extensions}, with_streams(3)), "the device is not"},
        {decide({"AMD CAYMAN (DRM 2.50.0)", amd_extensions}, with_streams(3)), "the device is not"},
        {decide({"Cayman", "cl_amd_offline_devices_2"}, with_streams(3)), "the platform"},
        {decide({"Cayman", amd_extensions}, with_streams(17)), "17 streams"},
        {decide({"Cayman", amd_extensions}, {{kernels::Profile::broken_power_law}}), "halo"},
        {decide({"Cayman", amd_extensions}, {{kernels::Profile::general_hernquist}}), "halo"},
    };
    for (const auto& [decision, cause] : cases) {
        EXPECT_EQ(decision.target, nullptr);
        EXPECT_THAT(decision.reason, HasSubstr(cause));
    }
}

TEST(Decision, LeavesExtremeHalosToOpenClC) {
    EXPECT_TRUE(shape_of(kernels::Densities{{.q = -0.5}}));
    EXPECT_FALSE(shape_of(kernels::Densities{{.q = 1e-20}}));
    EXPECT_FALSE(shape_of(kernels::Densities{{.r0 = -3}}));
    EXPECT_FALSE(shape_of(kernels::Densities{{.r0 = 1e40}}));
}

TEST(Target, IsFoundByName) {
    EXPECT_EQ(target_named("cayman").elf_machine(), 1016U);
    EXPECT_THROW(target_named("tahiti"), InputError);
}

}  // namespace
}  // namespace mws::il

#include "cl/choice.hpp"

#include <gmock/gmock.h>

#include <vector>

#include "kernels/backend.hpp"

namespace mws::cl {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using Host = std::vector<Platform>;

constexpr const char* nvidia = "NVIDIA Corporation";
constexpr const char* amd = "Advanced Micro Devices, Inc.";
constexpr const char* intel = "Intel(R) Corporation";

Device card(const char* name, const char* vendor, unsigned units) {
    return {.name = name,
            .vendor = vendor,
            .extensions = "cl_khr_icd cl_khr_fp64",
            .compute_units = units,
            .megahertz = 1500,
            .largest_group = 256};
}

Device without_doubles(Device device) {
    device.extensions = "cl_khr_fp16 cl_khr_fp64_not";
    return device;
}

Device processor(const char* name, const char* vendor) {
    Device device = card(name, vendor, 128);
    device.type = DeviceType::cpu;
    device.shares_host_memory = true;
    return device;
}

Host mixed_host() {
    Device integrated = card("UHD Graphics", intel, 96);
    integrated.shares_host_memory = true;
    return {{.name = "Portable Computing Language",
             .vendor = "The pocl project",
             .devices = {processor("pthread", "AuthenticAMD")}},
            {.name = "Intel(R) OpenCL", .vendor = intel, .devices = {integrated}},
            {.name = "NVIDIA CUDA",
             .vendor = nvidia,
             .devices = {card("GTX 1650", nvidia, 14), card("RTX 3070", nvidia, 46)}},
            {.name = "AMD Accelerated Parallel Processing",
             .vendor = amd,
             .devices = {processor("Ryzen", "AuthenticAMD"), card("gfx1030", amd, 40)}}};
}

DeviceRequest assigned(const char* type, std::size_t index) {
    return {.assigned = AssignedGpu{type, index}};
}

std::string refusal(const Host& host, const DeviceRequest& request) {
    try {
        choose_device(host, request);
    } catch (const kernels::BackendError& error) {
        return error.what();
    }
    return "a device was chosen";
}

TEST(Choice, PrefersTheLargestCardToIntegratedGraphicsAndProcessors) {
    Host host = mixed_host();
    EXPECT_EQ(choose_device(host, {}), (DeviceChoice{2, 1}));
    host.resize(2);
    EXPECT_EQ(choose_device(host, {}), (DeviceChoice{1, 0}));
    host.resize(1);
    EXPECT_EQ(choose_device(host, {}), (DeviceChoice{0, 0}));
}

TEST(Choice, FollowsTheOptions) {
    const Host host = mixed_host();
    EXPECT_EQ(choose_device(host, {.platform = 3}), (DeviceChoice{3, 1}));
    EXPECT_EQ(choose_device(host, {.platform = 3, .device = 0}), (DeviceChoice{3, 0}));
    EXPECT_EQ(choose_device(host, {.device = 0}), (DeviceChoice{2, 0}));
    EXPECT_EQ(choose_device(host, {.platform_vendor = "PoCL"}), (DeviceChoice{0, 0}));
    EXPECT_EQ(choose_device(host, {.platform_vendor = amd}), (DeviceChoice{3, 1}));
    EXPECT_EQ(choose_device(host, {.platform_vendor = "ati"}), (DeviceChoice{3, 1}));
}

TEST(Choice, HonoursBoincAmongSeveralVendors) {
    const Host host = mixed_host();
    EXPECT_EQ(choose_device(host, assigned("ATI", 0)), (DeviceChoice{3, 1}));
    EXPECT_EQ(choose_device(host, assigned("NVIDIA", 0)), (DeviceChoice{2, 0}));
    EXPECT_EQ(choose_device(host, assigned("NVIDIA", 1)), (DeviceChoice{2, 1}));
    EXPECT_EQ(choose_device(host, assigned("intel_gpu", 0)), (DeviceChoice{1, 0}));
    EXPECT_EQ(choose_device(host, assigned("gfx1030", 0)), (DeviceChoice{3, 1}));
}

TEST(Choice, BoincsNumberTellsApartOneVendorsCardsOnTwoPlatforms) {
    Host host = mixed_host();
    host.push_back({.name = "legacy", .devices = {card("Tahiti", amd, 32)}});
    const auto choice = [&](std::size_t number) {
        return choose_device(host, {.assigned = AssignedGpu{"ATI", 0, number}});
    };
    EXPECT_EQ(choice(0), (DeviceChoice{3, 1}));
    EXPECT_EQ(choice(1), (DeviceChoice{4, 0}));
    // CUDA may number the cards in another order than OpenCL, so the index comes first.
    EXPECT_EQ(choose_device(host, {.assigned = AssignedGpu{"NVIDIA", 0, 1}}), (DeviceChoice{2, 0}));
}

TEST(Choice, BoincOverridesTheDeviceOption) {
    DeviceRequest request = assigned("NVIDIA", 0);
    request.device = 1;
    EXPECT_EQ(choose_device(mixed_host(), request), (DeviceChoice{2, 0}));
}

TEST(Choice, NeverTakesAnotherCardThanTheAssignedOne) {
    Host host = mixed_host();
    host[3].devices[1].available = false;
    EXPECT_THAT(refusal(host, assigned("ATI", 0)),
                AllOf(HasSubstr("(gfx1030): the driver says that it is not available"),
                      HasSubstr("(GTX 1650): BOINC assigned ATI GPU 0")));
}

TEST(Choice, FindsTheDriverThatCanUseTheCard) {
    const Host host{
        {.name = "rusticl", .devices = {without_doubles(card("Radeon RX 580", "AMD", 36))}},
        {.name = "broken", .error = "listing failed"},
        {.name = "empty"},
        {.name = "ROCm", .devices = {card("gfx803", amd, 36)}}};
    EXPECT_EQ(choose_device(host, assigned("ATI", 0)), (DeviceChoice{3, 0}));
    EXPECT_THAT(refusal(Host(host.begin(), host.end() - 1), {}),
                AllOf(HasSubstr("(Radeon RX 580): it has no double precision"),
                      HasSubstr("(broken): listing failed"), HasSubstr("(empty): it has no")));
    EXPECT_EQ(choose_device(Host(host.begin(), host.end() - 1), {.needs_doubles = false}),
              (DeviceChoice{0, 0}));
    EXPECT_THAT(describe(host), AllOf(HasSubstr("for surveys alone: it has no double precision"),
                                      HasSubstr("Unusable: listing failed"),
                                      HasSubstr("No devices"), HasSubstr("Usable, with double")));
}

TEST(Choice, ExplainsARequestThatNothingMeets) {
    EXPECT_THAT(refusal({}, {}), HasSubstr("no OpenCL driver is installed"));
    EXPECT_THAT(refusal(mixed_host(), {.platform = 4}), HasSubstr("platform 4 was asked for"));
    EXPECT_THAT(refusal(mixed_host(), {.device = 2}), HasSubstr("device 2 was asked for"));
    EXPECT_THAT(refusal(mixed_host(), {.platform_vendor = "Acme"}), HasSubstr("'Acme'"));
}

TEST(Choice, RequiresWhatTheKernelsNeed) {
    Device device = card("Cypress", amd, 20);
    device.extensions = "cl_amd_fp64";
    EXPECT_EQ(device_fault(device), std::nullopt);
    device.largest_group = 32;
    EXPECT_THAT(device_fault(device).value_or(""), HasSubstr("work groups"));
    device.has_compiler = false;
    EXPECT_THAT(device_fault(device).value_or(""), HasSubstr("compiler"));
}

}  // namespace
}  // namespace mws::cl

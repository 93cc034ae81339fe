#include "il/kernel.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "il/assembler.hpp"
#include "il/probe.hpp"
#include "kernels/cpu_backend.hpp"
#include "tests/il/amd_binary.hpp"

namespace mws::il {
namespace {

using interpreter::Arithmetic;

constexpr Arithmetic arithmetics[] = {{true, 0}, {false, 0}, {true, 64}, {false, 64}};

template <class Value>
stand_in::KernelArgument buffer_of(const std::vector<Value>& values) {
    const auto bytes = std::as_bytes(std::span(values));
    return {.buffer = {bytes.begin(), bytes.end()}};
}

/// Compiles, patches and interprets. The rays' index is split between the offset and first_ray.
Runner interpreted(std::size_t chip, Arithmetic arithmetic = {}, stand_in::Habits habits = {}) {
    return [=](const Batch& batch) {
        const stand_in::Card& card = stand_in::cards[chip];
        const std::string source = placeholder_source(targets[chip], batch.shape);
        const std::string binary = link(compile(source, card, habits), card);
        const stand_in::LoadedKernel kernel(patch_binary(binary, targets[chip], batch.shape), card);
        std::vector<double> sums(batch.rays.size() * batch.shape.components());
        stand_in::KernelArgument arguments[] = {
            buffer_of(sums), buffer_of(batch.rays), buffer_of(batch.tables), {}};
        kernel.run(arguments, arithmetic, group_size, group_size);
        arguments[3].scalar = group_size - 10;
        kernel.run(arguments, arithmetic, batch.rays.size() - group_size, group_size, 10);
        std::memcpy(sums.data(), arguments[0].buffer.data(), arguments[0].buffer.size());
        return sums;
    };
}

kernels::CpuBackend scalar_cpu() { return kernels::CpuBackend(kernels::cpu_paths().front(), 1); }

/// One of the assembler's functions, as a function of the host.
auto elementary(Real (Assembler::*function)(const Real&), Arithmetic arithmetic) {
    Assembler code;
    code.emit("uav_raw_store_id(1)",
              {"mem.xy__", "cb1[0].z", (code.*function)({"cb1[0]"}).source()});
    const std::string text =
        "il_cs_2_0\ndcl_num_thread_per_group 1\ndcl_cb cb1[1]\n"
        "dcl_raw_uav_id(1)\n" +
        code.literals() + code.body() + "end\n";
    return [arithmetic, program = parse(text, interpreter::Chip::rv770)](double argument) {
        interpreter::Machine machine{.arithmetic = arithmetic};
        const std::uint32_t address = machine.uavs[1].add_buffer(sizeof(double));
        const auto words = std::bit_cast<std::array<std::uint32_t, 2>>(argument);
        machine.constant_buffers[1] = {{words[0], words[1], address}};
        run(program, machine, 1, 1);
        double result = 0;
        std::memcpy(&result, &machine.uavs[1].words[address / 4], sizeof result);
        return result;
    };
}

TEST(Elementary, FunctionsAreRightToRounding) {
    constexpr double tolerance = 7e-16;
    std::mt19937 random(1);
    std::uniform_real_distribution<double> unit;
    for (const Arithmetic& arithmetic : arithmetics) {
        const auto exp2 = elementary(&Assembler::exp2, arithmetic);
        const auto reciprocal = elementary(&Assembler::reciprocal, arithmetic);
        const auto reciprocal_root = elementary(&Assembler::reciprocal_root, arithmetic);
        for (int trial = 0; trial < 2000; ++trial) {
            const double exponent = -1021 * std::pow(unit(random), 8);
            ASSERT_NEAR(exp2(exponent) / std::exp2(exponent), 1, tolerance) << exponent;
            const double value = std::pow(10, 72 * unit(random) - 36);
            ASSERT_NEAR(reciprocal(value) * value, 1, tolerance) << value;
            ASSERT_NEAR(reciprocal_root(value) * std::sqrt(value), 1, tolerance) << value;
        }
        for (const double exponent : {0.0, -0.0, -1e-300, -0x1p-53, -1.0, -1 - 0x1p-52, -1021.0}) {
            EXPECT_NEAR(exp2(exponent) / std::exp2(exponent), 1, tolerance) << exponent;
        }
        for (const double exponent : {-1021.5, -3e9, -1e300, -HUGE_VAL}) {
            EXPECT_EQ(exp2(exponent), 0) << exponent;
        }
    }
}

TEST(Kernel, AgreesWithTheCpuOnEveryTarget) {
    kernels::CpuBackend cpu = scalar_cpu();
    const Shape shapes[] = {{true, true, 0}, {true, true, 1},  {true, true, 2},  {true, true, 3},
                            {true, true, 4}, {true, false, 0}, {true, false, 3}, {false, false, 1}};
    for (std::size_t chip = 0; chip < targets.size(); ++chip) {
        for (const Shape& shape : shapes) {
            for (const Arithmetic& arithmetic : arithmetics) {
                EXPECT_LT(probe(interpreted(chip, arithmetic), shape, cpu), 1e-13)
                    << targets[chip].name << ", " << shape.streams << " streams";
            }
        }
    }
    EXPECT_LT(probe(interpreted(0), {true, true, max_streams}, cpu), 1e-13);
}

TEST(Kernel, TakesItsUavAndSlotsFromTheMetadata) {
    kernels::CpuBackend cpu = scalar_cpu();
    EXPECT_LT(probe(interpreted(0, {}, {.uav = 0, .first_slot = 1}), {true, true, 2}, cpu), 1e-13);
    EXPECT_LT(probe(interpreted(1, {}, {.uav = 7, .first_slot = 9}), {true, true, 2}, cpu), 1e-13);
}

TEST(Probe, NoticesAMissingDiskAndAnySpoiltComponent) {
    kernels::CpuBackend cpu = scalar_cpu();
    const Runner without_disk = [](Batch batch) {
        batch.shape.disk = false;
        return interpreted(1)(batch);
    };
    EXPECT_GT(probe(without_disk, {true, true, 1}, cpu), 0.1);
    for (const double factor : {1 + 1e-9, 0.0, double{NAN}}) {
        for (std::size_t component = 0; component < 3; ++component) {
            const Runner spoilt = [&](const Batch& batch) {
                std::vector<double> sums = interpreted(1)(batch);
                sums[70 * 3 + component] *= factor;
                return sums;
            };
            EXPECT_GT(probe(spoilt, {true, true, 2}, cpu), probe_tolerance);
        }
    }
}

TEST(Probe, NoticesAKernelThatIgnoresWhereATableIs) {
    kernels::CpuBackend cpu = scalar_cpu();
    const Runner from_the_start = [](Batch batch) {
        for (Ray& ray : batch.rays) {
            ray.table = 0;
        }
        return interpreted(1)(batch);
    };
    EXPECT_GT(probe(from_the_start, {true, true, 2}, cpu), probe_tolerance);
    EXPECT_GT(probe(from_the_start, {.streams = 1}, cpu), probe_tolerance);
}

constexpr kernels::StripeFrame axes{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

TEST(Kernel, CrossesTheGalaxysAxis) {
    const kernels::AngleNode mu[] = {{1, 0, 1}};
    const kernels::AngleNode nu[] = {{0.5, std::sqrt(0.75), 1}};
    const kernels::RadialNode radial[] = {{17, 1}};
    const kernels::Densities densities{{.has_disk = true, .halo_fraction = 1e-9}};
    const double expected = scalar_cpu().sum_strips(axes, {mu, nu, radial}, densities, 0, 1)[0];
    EXPECT_NEAR(sum_strips(interpreted(0), axes, {mu, nu, radial}, densities, 0, 1)[0] / expected,
                1, 1e-13);
}

TEST(Integrator, CutsLongRaysAndLargeGridsWithoutChangingAnyStrip) {
    for (const auto& [directions, nodes] : {std::pair{70, 1100}, {33'000, 1}}) {
        std::vector<kernels::AngleNode> mu(directions);
        for (int k = 0; k < directions; ++k) {
            mu[k] = {std::cos(1 + 1e-5 * k), std::sin(1 + 1e-5 * k), 1 + 1e-3 * k};
        }
        const kernels::AngleNode nu[] = {{0.8, 0.6, 2}};
        std::vector<kernels::RadialNode> radial(nodes);
        for (int k = 0; k < nodes; ++k) {
            radial[k] = {1 + 0.03 * k, 1.0 + k};
        }
        const kernels::Patch grid{mu, nu, radial};
        const kernels::Densities densities{};
        const std::size_t strips = kernels::strip_count(grid);
        const std::vector<double> all =
            sum_strips(interpreted(2), axes, grid, densities, 0, strips);
        const std::vector<double> cpu = scalar_cpu().sum_strips(axes, grid, densities, 0, strips);
        ASSERT_EQ(all.size(), strips);
        for (std::size_t strip = 0; strip < strips; ++strip) {
            ASSERT_NEAR(all[strip] / cpu[strip], 1, 1e-13) << strip;
        }
        EXPECT_EQ(sum_strips(interpreted(2), axes, grid, densities, strips - 1, 1)[0], all.back());
    }
}

}  // namespace
}  // namespace mws::il

// The kernels' elementary functions against the C library's, in extended precision.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "cl/paced_kernel.hpp"
#include "cl/records.hpp"
#include "tests/cl/on_device.hpp"

namespace mws::cl {
namespace {

constexpr const char* apply_source = R"(
kernel void apply(uint first_group, uint function, global double* values) {
    global double* x = values + first_group * lanes + get_global_id(0);
    *x = function == 0 ? raised_exp2(*x) * LOWERED : function == 1 ? raised_bell(*x) * LOWERED
       : function == 2 ? root(*x) : inverse(*x);
})";

TEST_F(OnDevice, ElementaryFunctionsAreGoodToAFewUlps) {
    enum Function : cl_uint { power_of_2, bell, root, inverse };
    DeviceContext context(device, {});
    const Program program = context.build_source(kernel_source() + apply_source, "-w");
    PacedKernel kernel(context, program, "apply");
    const auto apply = [&](Function function, std::vector<double> values) {
        const std::size_t count = values.size();
        values.resize(parts_for(count, group_size) * group_size);
        Scratch memory;
        kernel.run(values.size() / group_size, 1, function, memory.fill(context, values));
        return context.read(memory.get(), count);
    };
    const auto worst_error = [&](Function function, const auto& draw, const auto& exact) {
        std::mt19937_64 random(function);
        std::vector<double> values(50'000);
        for (double& value : values) {
            value = draw(std::uniform_real_distribution<double>(-1, 1)(random));
        }
        const std::vector<double> found = apply(function, values);
        long double squares = 0;
        long double worst = 0;
        for (std::size_t index = 0; index < values.size(); ++index) {
            const long double error = std::abs(found[index] / exact(values[index]) - 1) / 0x1p-52;
            squares += error * error;
            worst = std::max(worst, error);
        }
        return std::isnan(squares) ? squares : worst;
    };
    const auto any_size = [](double u) { return std::exp2(1000 * u); };
    const auto any_sign = [&](double u) { return std::copysign(any_size(u), std::sin(1e6 * u)); };
    EXPECT_LT(worst_error(power_of_2, [](double u) { return 900 * u - 110; }, exp2l), 3);
    // The square's rounding, times 2^10, is within the reference's 11 further bits.
    EXPECT_LT(
        worst_error(
            bell, [](double u) { return 31.9 * u; }, [](long double x) { return exp2l(-x * x); }),
        3);
    EXPECT_LT(worst_error(root, any_size, sqrtl), 1);
    EXPECT_LT(worst_error(inverse, any_sign, [](long double x) { return 1 / x; }), 1);

    using ::testing::Each, ::testing::ElementsAre;
    EXPECT_THAT(apply(power_of_2, {-1076, -5e9, -1e17, -1e300, -HUGE_VAL}), Each(0));
    EXPECT_THAT(apply(bell, {33, -7e4, 1e9, 1e200}), Each(0));
    EXPECT_THAT(apply(bell, {0, -1e-310, 1}), ElementsAre(1, 1, 0.5));
}

}  // namespace
}  // namespace mws::cl

#include <cmath>
#include <limits>
#include <random>

#include "kernels/cpu_kernels.hpp"
#include "tests/support/every_path.hpp"

namespace mws::kernels {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();

class Elementary : public testing::OnEveryPath {
protected:
    static double exp2(double y) {
        path().kernels->exp2(&y, 1);
        return y;
    }

    static double log2(double x) {
        path().kernels->log2(&x, 1);
        return x;
    }

    static double ulps(double value, long double exact) {
        const double size = std::abs(static_cast<double>(exact));
        return static_cast<double>(std::abs(value - exact) /
                                   (std::nextafter(size, endless) - size));
    }
};

TEST_P(Elementary, Exp2IsWithinFiveUlpOfLibm) {
    std::mt19937 random(1);
    double worst = 0;
    for (const double reach : {0.6, 40.0, 1021.0}) {
        std::uniform_real_distribution<double> exponent(-reach, reach);
        for (int sample = 0; sample < 20'000; ++sample) {
            const double y = exponent(random);
            worst = std::max(worst, ulps(exp2(y), exp2l(y)));
        }
    }
    EXPECT_LE(worst, 5);

    EXPECT_EQ(exp2(0), 1);
    EXPECT_EQ(exp2(-1100), 0);
    EXPECT_EQ(exp2(-1e300), 0);
    EXPECT_EQ(exp2(-endless), 0);
    EXPECT_EQ(exp2(1024), endless);
    EXPECT_EQ(exp2(1e300), endless);
    EXPECT_TRUE(std::isnan(exp2(std::nan(""))));
}

TEST_P(Elementary, Log2IsWithinFourUlpOfLibm) {
    std::mt19937 random(2);
    double worst = 0;
    for (const double reach : {1e-6, 1.0, 1021.0}) {
        std::uniform_real_distribution<double> exponent(-reach, reach);
        for (int sample = 0; sample < 20'000; ++sample) {
            const double x = std::exp2(exponent(random));
            worst = std::max(worst, ulps(log2(x), log2l(x)));
        }
    }
    EXPECT_LE(worst, 4);

    EXPECT_EQ(log2(1), 0);
    EXPECT_EQ(log2(0), -endless);
    EXPECT_EQ(log2(endless), endless);
    EXPECT_TRUE(std::isnan(log2(-1)));
    EXPECT_TRUE(std::isnan(log2(std::nan(""))));
}

MWS_ON_EVERY_PATH(Elementary);

}  // namespace
}  // namespace mws::kernels

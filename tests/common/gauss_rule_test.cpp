#include "common/gauss_rule.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "common/compensated_sum.hpp"

namespace mws {
namespace {

/// Chebyshev polynomials stay within 1 on [-1, 1], so high degrees are a fair test.
double chebyshev_moment(std::span<const WeightedPoint> points, int degree) {
    CompensatedSum sum;
    for (const WeightedPoint& point : points) {
        sum.add(point.weight * std::cos(degree * std::acos(point.position)));
    }
    return sum.value();
}

TEST(GaussLegendre, IntegratesEveryPolynomialOfItsDegree) {
    for (const int order : {1, 2, 3, 30, 120, 255, 1024}) {
        const auto rule = gauss_legendre(order);
        for (int degree = 0; degree < 2 * order; degree += 1 + order / 16) {
            const double exact = degree % 2 == 1 ? 0 : 2.0 / (1.0 - 1.0 * degree * degree);
            // The check itself rounds the angle, and multiplies that by the degree.
            EXPECT_NEAR(chebyshev_moment(rule, degree), exact, 2e-15 + 1e-16 * degree)
                << order << " " << degree;
        }
    }
}

TEST(Recurrence, RulesKeepTheMomentsOfRandomMeasures) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> unit;
    for (const int count : {33, 34, 40, 100, 5001}) {
        for (const double sign : {1, -1}) {
            std::vector<WeightedPoint> points;
            points.reserve(count);
            for (int at = 0; at < count; ++at) {
                points.push_back({0.999 * (2 * (at + unit(random)) / count - 1),
                                  sign * std::exp(-12 * unit(random))});
            }
            const Recurrence recurrence(points, 32);
            const double total = std::abs(chebyshev_moment(points, 0));
            for (const int order : {1, 2, 9, 32}) {
                const auto rule = recurrence.gauss_rule(order);
                ASSERT_EQ(rule.size(), order);
                for (int degree = 0; degree < 2 * order; ++degree) {
                    EXPECT_NEAR(chebyshev_moment(rule, degree), chebyshev_moment(points, degree),
                                2e-13 * total)
                        << count << " " << order << " " << degree;
                }
            }
        }
    }
}

TEST(Recurrence, TwoJoinedKeepTheMomentsOfBoth) {
    std::mt19937 random(2);
    std::uniform_real_distribution<double> unit;
    constexpr int count = 500;
    for (const double sign : {1, -1}) {
        std::vector<WeightedPoint> points;
        points.reserve(count);
        for (int at = 0; at < count; ++at) {
            points.push_back({0.999 * (2 * (at + unit(random)) / count - 1),
                              sign * std::exp(-12 * unit(random))});
        }
        const double total = std::abs(chebyshev_moment(points, 0));
        for (const std::size_t lower : {1, 5, 250, 499}) {
            const auto rule = Recurrence(Recurrence(std::span(points).first(lower), 32),
                                         Recurrence(std::span(points).subspan(lower), 32), 32)
                                  .gauss_rule(32);
            ASSERT_EQ(rule.size(), 32);
            for (int degree = 0; degree < 64; ++degree) {
                EXPECT_NEAR(chebyshev_moment(rule, degree), chebyshev_moment(points, degree),
                            2e-13 * total)
                    << lower << " " << degree;
            }
        }
    }
}

TEST(Recurrence, StopsAtTheNumberOfDistinctPoints) {
    const std::vector<WeightedPoint> points{{2, 1}, {2, 2}, {5, 1}, {5, 3}};
    const auto rule = Recurrence(points, 4).gauss_rule(4);
    ASSERT_EQ(rule.size(), 2);
    EXPECT_NEAR(rule[0].position, 2, 1e-14);
    EXPECT_NEAR(rule[0].weight, 3, 1e-14);
    EXPECT_NEAR(rule[1].position, 5, 1e-14);
    EXPECT_NEAR(rule[1].weight, 4, 1e-14);
}

TEST(CompensatedSum, KeepsWhatAPlainSumLoses) {
    CompensatedSum sum;
    for (const double term : {1.0, 1e100, 1.0, -1e100}) {
        sum.add(term);
    }
    EXPECT_EQ(sum.value(), 2);
}

}  // namespace
}  // namespace mws

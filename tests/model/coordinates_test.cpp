#include "separation/model/coordinates.hpp"

#include <gtest/gtest.h>

#include <random>

namespace mws {
namespace {

TEST(Coordinates, TheGalacticPoleAndCentreAreWhereCataloguesPutThem) {
    EXPECT_NEAR(galactic_angles(equatorial_direction(192.85948, 27.12825)).b, 90, 1e-4);
    const Vec3 centre = equatorial_direction(266.40499, -28.93617);
    EXPECT_LT(length(centre - galactic_direction(0, 0)), 1e-6);
}

TEST(Coordinates, StripesTenAndEightyTwoFollowTheEquator) {
    for (const int wedge : {10, 82}) {
        const Vec3 direction = stripe_direction(stripe_frame(wedge), 200, 1);
        EXPECT_LT(length(direction - equatorial_direction(200, 1)), 1e-14);
    }
}

TEST(Coordinates, StripeAndGalacticAnglesConvertBothWays) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> unit(-1, 1);
    for (int wedge = 1; wedge <= 86; ++wedge) {
        const kernels::StripeFrame frame = stripe_frame(wedge);
        const double mu = 370 + 170 * unit(random);
        const double nu = 80 * unit(random);
        const auto [l, b] = galactic_angles(stripe_direction(frame, mu, nu));
        EXPECT_TRUE(l >= 0 && l <= 360);
        const StripeAngles back = stripe_angles(frame, galactic_direction(l, b), 370);
        EXPECT_NEAR(back.mu, mu, 1e-8);
        EXPECT_NEAR(back.nu, nu, 1e-8);
    }
}

TEST(Coordinates, ManyDirectionsAtOnceAreThoseOfOneAtATime) {
    std::mt19937 random(2);
    std::uniform_real_distribution<double> unit(-1, 1);
    for (const double reach : {1e-3, 360.0, 1e6}) {
        for (int group = 0; group < 100; ++group) {
            std::array<GalacticAngles, angles_at_once> angles{};
            for (GalacticAngles& at : angles) {
                at = {reach * unit(random), 90 * unit(random)};
            }
            angles[0] = {45.0 * (group - 50), 45.0 * (group % 5 - 2)};
            const auto directions = galactic_directions(angles);
            for (std::size_t at = 0; at < angles_at_once; ++at) {
                EXPECT_LT(length(directions[at] - galactic_direction(angles[at].l, angles[at].b)),
                          5e-16);
            }
        }
    }
    const Vec3 many_turns = galactic_directions({{{360e12 + 30, 10}}})[0];
    EXPECT_LT(length(many_turns - galactic_direction(30, 10)), 5e-16);
}

TEST(Coordinates, FiveMagnitudesAreAFactorOfTen) {
    EXPECT_NEAR(distance_at(19.2), 10, 1e-14);
    EXPECT_NEAR(magnitude_at(100), 24.2, 1e-14);
}

}  // namespace
}  // namespace mws

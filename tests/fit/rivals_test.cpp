#include "separation/analysis/rivals.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "separation/fit/check.hpp"

namespace mws {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pointwise;

constexpr Vec3 plane_of_the_disk{0, 0, 1};

Vector joined(const Vector& first, const Vector& second) {
    Vector vector = first;
    vector.insert(vector.end(), second.begin(), second.end());
    return vector;
}

class Rivals : public ::testing::Test {
protected:
    Rivals() {
        for (const std::string stream : {"stream1.", "stream2."}) {
            for (const char* key : {"mu", "theta", "phi", "sigma"}) {
                report_.names.push_back(stream + key);
            }
        }
        report_.vector = joined(first_, second_);
        report_.errors.assign(report_.names.size(), 0.05);
        report_.status.assign(report_.names.size(), ParameterStatus::fitted);
    }

    void offer(double behind, const Vector& vector) {
        set_rivals(report_, {{behind, report_.names, vector}}, plane_of_the_disk);
    }

    const Vector first_{170, 0.6, 1, 2};
    const Vector second_{200, 1, 2, 3};
    FitReport report_;
};

TEST_F(Rivals, AreNotTheSameOptimumInAnotherOrderOrByOtherAngles) {
    offer(0.1, joined({560.02, std::numbers::pi - 1, 2 + std::numbers::pi, 3}, first_));
    EXPECT_THAT(report_.rivals, IsEmpty());
}

TEST_F(Rivals, HaveTheirStreamsMatched) {
    offer(2, joined(second_, {180, 0.6, 1, 2}));
    ASSERT_EQ(report_.rivals.size(), 1U);
    EXPECT_THAT(report_.rivals[0].vector,
                Pointwise(DoubleNear(1e-12), joined({180, 0.6, 1, 2}, second_)));
    EXPECT_THAT(report_.warnings, IsEmpty());
}

TEST_F(Rivals, AreNotFarBehind) {
    offer(rival_reach + 1, joined(second_, {180, 0.6, 1, 2}));
    EXPECT_THAT(report_.rivals, IsEmpty());
}

TEST_F(Rivals, ThatAreMirrorImagesGetAWarning) {
    offer(1.8, joined({170, std::numbers::pi - 0.6, 1, 2}, second_));
    EXPECT_THAT(report_.warnings, ElementsAre(HasSubstr("stream1 has a mirror solution")));
}

TEST(ChiSquare, HasTheTabulatedTails) {
    EXPECT_NEAR(chi_square_tail(3.841459, 1), 0.05, 1e-7);
    EXPECT_NEAR(chi_square_tail(23.209251, 10), 0.01, 1e-7);
    EXPECT_NEAR(chi_square_tail(1074.679449, 1000), 0.05, 1e-7);
    EXPECT_TRUE(std::isnan(chi_square_tail(1, 0)));
}

}  // namespace
}  // namespace mws

#include "separation/fit/bounds.hpp"

#include <gmock/gmock.h>

#include <numbers>
#include <tuple>

#include "separation/fit/random.hpp"
#include "separation/model/densities.hpp"
#include "tests/fit/small_model.hpp"

namespace mws {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::size_t first_stream = stream_offset(0);

void fail_on_warning(const std::string& text) { ADD_FAILURE() << text; }

TEST(Bounds, DefaultsCoverTheAreaAndTheStart) {
    Model model = small_model();
    model.background.q = 2.5;
    const Bounds bounds = bounds_of(model, {});
    EXPECT_EQ(bounds[0], (Bound{0.8, 1}));
    EXPECT_EQ(bounds[1], (Bound{0.25, 2.5}));
    EXPECT_EQ(bounds[first_stream + slot::mu], (Bound{170, 210}));
    EXPECT_NEAR(bounds[first_stream + slot::r].max, 45.7, 0.1);
}

TEST(Bounds, AnglesWrapOnlyIfTheyCoverEveryAxis) {
    SearchSpace space(8);
    space[first_stream + slot::theta] = space[first_stream + slot::phi] = {0, 3.14};
    EXPECT_TRUE(bounds_of(small_model(), space)[first_stream + slot::phi].wraps);
    space[first_stream + slot::theta] = {0, 1};
    EXPECT_EQ(bounds_of(small_model(), space)[first_stream + slot::phi], (Bound{0, 3.14}));
}

TEST(Bounds, SigmaIsPositiveAndResolvedByTheGrid) {
    SearchSpace space(8);
    space[first_stream + slot::sigma] = {-30, 10};
    const Bound sigma = bounds_of(small_model(), space)[first_stream + slot::sigma];
    // Half the depth of a cell of 6.5 / 400 magnitudes at 45.7 kpc.
    EXPECT_NEAR(sigma.min, 0.171, 0.001);
    EXPECT_EQ(sigma.max, 30);

    Model narrow = small_model();
    narrow.streams[0].sigma = -0.12;
    EXPECT_EQ(bounds_of(narrow, space)[first_stream + slot::sigma].min, 0.06);
}

TEST(Bounds, TheBrokenPowerLawFixesH) {
    Model model = small_model();
    model.newbg = true;
    EXPECT_FALSE(bounds_of(model, {})[0].free());
}

TEST(Bounds, ReversedBoundsAreRefusedByName) {
    SearchSpace space(8);
    space[first_stream + slot::r] = {30, 10};
    EXPECT_THAT([&] { bounds_of(small_model(), space); },
                ThrowsMessage<InputError>(HasSubstr("stream1.r are 30 and 10")));
}

TEST(Bounds, NamesFixValuesAndStreams) {
    SearchSpace space;
    set_free(space, small_model(), "stream1", false);
    set_free(space, small_model(), "stream1.r", true);
    set_free(space, small_model(), "h", false);
    std::vector<bool> free;
    for (const SearchRange& range : space) {
        free.push_back(range.free);
    }
    EXPECT_THAT(free, ElementsAre(false, true, false, false, true, false, false, false));
    EXPECT_THROW(set_free(space, small_model(), "stream2", false), InputError);
}

TEST(Bounds, AStartOutsideIsMovedInWithAWarning) {
    SearchSpace space(8);
    space[1] = {0.7, 1};
    std::vector<std::string> warnings;
    const Vector start = start_within(small_model(), bounds_of(small_model(), space),
                                      [&](const std::string& text) { warnings.push_back(text); });
    EXPECT_EQ(start[1], 0.7);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("q starts at 0.7, not 0.6")));
}

TEST(Bounds, HoldingOneAngleLeavesTheOtherAWholePeriod) {
    Model model = small_model();
    model.streams[0].theta = -1.2;
    model.streams[0].phi = -0.9;
    for (const auto& [held, other, period] :
         {std::tuple{slot::theta, slot::phi, 2 * std::numbers::pi},
          {slot::phi, slot::theta, std::numbers::pi}}) {
        SearchSpace space(8);
        space[first_stream + held].free = false;
        const Bounds bounds = bounds_of(model, space);
        const Bound& bound = bounds[first_stream + other];
        EXPECT_NEAR(bound.max - bound.min, period, 1e-12);
        EXPECT_EQ(start_within(model, bounds, fail_on_warning), vector_of(model));
    }
}

TEST(Bounds, AStartOutsideKeepsItsStreamWhereOtherAnglesDescribeIt) {
    Model model = small_model();
    model.streams[0].mu = -170;
    model.streams[0].theta = 2;
    model.streams[0].phi = -1;
    SearchSpace space(8);
    space[first_stream + slot::mu] = {170, 210};
    space[first_stream + slot::theta] = {1, 1.5};
    space[first_stream + slot::phi] = {2, 3};
    const Vector start = start_within(model, bounds_of(model, space), fail_on_warning);
    EXPECT_EQ(start[first_stream + slot::mu], 190);
    EXPECT_NEAR(start[first_stream + slot::theta], std::numbers::pi - 2, 1e-14);
    EXPECT_NEAR(start[first_stream + slot::phi], std::numbers::pi - 1, 1e-14);
}

TEST(Canonical, KeepsEveryAxis) {
    Random random(1);
    const Bounds bounds = bounds_of(small_model(), {});
    for (int trial = 0; trial < 200; ++trial) {
        Model model = small_model();
        model.streams[0].theta = random.uniform(-10, 10);
        model.streams[0].phi = random.uniform(-10, 10);
        const Model turned = with_vector(model, canonical(vector_of(model), bounds));
        const Vec3 before = densities_of(model).streams[0].axis;
        ASSERT_LT(length(cross(before, densities_of(turned).streams[0].axis)), 1e-14);
        for (const double angle : {turned.streams[0].theta, turned.streams[0].phi}) {
            ASSERT_TRUE(angle >= 0 && angle <= std::numbers::pi) << angle;
        }
    }
}

TEST(Canonical, OrdersOnlyStreamsWithTheSameBounds) {
    Model model = small_model();
    model.streams.resize(3, model.streams[0]);
    model.streams[0].mu = 200;
    model.streams[1].mu = 175;
    SearchSpace space(vector_size(model));
    space[stream_offset(1) + slot::r] = {10, 30};
    const Model ordered = with_vector(model, canonical(vector_of(model), bounds_of(model, space)));
    EXPECT_THAT(ordered.streams, ElementsAre(model.streams[2], model.streams[1], model.streams[0]));
}

}  // namespace
}  // namespace mws

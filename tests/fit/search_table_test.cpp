#include "separation/fit/bounds.hpp"

#include <gmock/gmock.h>

#include <numbers>
#include <tuple>

#include "common/random.hpp"
#include "separation/search/symmetry.hpp"
#include "separation/workunit/model/densities.hpp"
#include "tests/fit/small_model.hpp"

namespace mws {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Rows of the small model.
enum Row { h_row, q_row, epsilon_row, mu_row, r_row, theta_row, phi_row, sigma_row };

void fail_on_warning(const std::string& text) { ADD_FAILURE() << text; }

TEST(SearchTable, DefaultsCoverTheAreaAndTheStart) {
    Model model = small_model();
    model.background.q = 2.5;
    const ParameterTable table = search_table(model, {});
    EXPECT_EQ(table[h_row].bound, (Interval{0.8, 1}));
    EXPECT_EQ(table[q_row].bound, (Interval{0.25, 2.5}));
    EXPECT_EQ(table[mu_row].bound, (Interval{170, 210}));
    EXPECT_NEAR(table[r_row].bound.max, 45.7, 0.1);
}

TEST(SearchTable, AnglesWrapOnlyIfTheyCoverEveryAxis) {
    SearchSpace space(8);
    space[theta_row] = space[phi_row] = {0, 3.14};
    EXPECT_TRUE(search_table(small_model(), space)[phi_row].wraps);
    space[theta_row] = {0, 1};
    EXPECT_EQ(search_table(small_model(), space)[phi_row].bound, (Interval{0, 3.14}));
}

TEST(SearchTable, SigmaIsPositiveAndResolvedByTheGrid) {
    SearchSpace space(8);
    space[sigma_row] = {-30, 10};
    const Interval sigma = search_table(small_model(), space)[sigma_row].bound;
    // Half the depth of a cell of 6.5 / 400 magnitudes at 45.7 kpc.
    EXPECT_NEAR(sigma.min, 0.171, 0.001);
    EXPECT_EQ(sigma.max, 30);

    Model narrow = small_model();
    narrow.streams[0].sigma = -0.12;
    EXPECT_EQ(search_table(narrow, space)[sigma_row].bound.min, 0.06);
}

TEST(SearchTable, TheBrokenPowerLawFixesH) {
    Model model = small_model();
    model.newbg = true;
    EXPECT_FALSE(search_table(model, {})[0].free);
}

TEST(SearchTable, ReversedBoundsAreRefusedByName) {
    SearchSpace space(8);
    space[r_row] = {30, 10};
    EXPECT_THAT([&] { search_table(small_model(), space); },
                ThrowsMessage<InputError>(HasSubstr("stream1.r are 30 and 10")));
}

TEST(SearchTable, NamesFixValuesAndStreams) {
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

TEST(SearchTable, AStartOutsideIsMovedInWithAWarning) {
    SearchSpace space(8);
    space[q_row] = {0.7, 1};
    std::vector<std::string> warnings;
    const Vector start = within_bounds(vector_of(small_model()), search_table(small_model(), space),
                                       [&](const std::string& text) { warnings.push_back(text); });
    EXPECT_EQ(start[q_row], 0.7);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("q starts at 0.7, not 0.6")));
}

TEST(SearchTable, HoldingOneAngleLeavesTheOtherAWholePeriod) {
    Model model = small_model();
    model.streams[0].theta = -1.2;
    model.streams[0].phi = -0.9;
    for (const auto& [held, other, period] : {std::tuple{theta_row, phi_row, 2 * std::numbers::pi},
                                              {phi_row, theta_row, std::numbers::pi}}) {
        SearchSpace space(8);
        space[held].free = false;
        const ParameterTable table = search_table(model, space);
        const Interval& bound = table[other].bound;
        EXPECT_NEAR(bound.max - bound.min, period, 1e-12);
        EXPECT_EQ(within_bounds(vector_of(model), table, fail_on_warning), vector_of(model));
    }
}

TEST(SearchTable, AStartOutsideKeepsItsStreamWhereOtherAnglesDescribeIt) {
    Model model = small_model();
    model.streams[0].mu = -170;
    model.streams[0].theta = 2;
    model.streams[0].phi = -1;
    SearchSpace space(8);
    space[mu_row] = {170, 210};
    space[theta_row] = {1, 1.5};
    space[phi_row] = {2, 3};
    const Vector start =
        within_bounds(vector_of(model), search_table(model, space), fail_on_warning);
    EXPECT_EQ(start[mu_row], 190);
    EXPECT_NEAR(start[theta_row], std::numbers::pi - 2, 1e-14);
    EXPECT_NEAR(start[phi_row], std::numbers::pi - 1, 1e-14);
}

TEST(SearchTable, RowsSayWhatTheyAre) {
    const ParameterTable table = search_table(small_model(), {});
    EXPECT_EQ(column(table, &Parameter::name), parameter_names(small_model()));
    EXPECT_EQ(column(table, &Parameter::value), vector_of(small_model()));
    EXPECT_THAT(column(table, &Parameter::unit),
                ElementsAre("", "", "", "deg", "kpc", "rad", "rad", "kpc"));
    EXPECT_EQ(table[mu_row].component, "stream1");
    EXPECT_EQ(table[mu_row].period, 360);
    EXPECT_EQ(unit_of("stream12.theta"), "rad");
    EXPECT_EQ(unit_of("r0"), "kpc");
}

TEST(Canonical, KeepsEveryAxis) {
    Random random(1);
    const ParameterTable table = search_table(small_model(), {});
    for (int trial = 0; trial < 200; ++trial) {
        Model model = small_model();
        model.streams[0].theta = random.uniform(-10, 10);
        model.streams[0].phi = random.uniform(-10, 10);
        const Model turned = with_vector(model, canonical(vector_of(model), table));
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
    space[parameter_index(model, "stream2.r")] = {10, 30};
    const Model ordered =
        with_vector(model, canonical(vector_of(model), search_table(model, space)));
    EXPECT_THAT(ordered.streams, ElementsAre(model.streams[2], model.streams[1], model.streams[0]));
}

}  // namespace
}  // namespace mws

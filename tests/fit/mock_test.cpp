#include "separation/fit/mock.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "common/error.hpp"
#include "separation/workunit/model/stripe_area.hpp"
#include "tests/fit/small_model.hpp"

namespace mws {
namespace {

/// Each component's stars in a part of the area must match the evaluator's integral over it.
void expect_counts_follow_integrals(const Model& model, const std::vector<Area>& parts) {
    const MockCatalogue mock = draw_mock(model, 30'000, 5);
    const auto integrals_of = [&](const Model& region) {
        return evaluator_on(1, region, std::span(mock.stars).first(1))
            .evaluate(vector_of(model))
            .integrals;
    };
    const Vector whole = integrals_of(model);
    for (const Area& part : parts) {
        Model region = model;
        region.areas = {part};
        const Vector inside = integrals_of(region);
        const StripeArea footprint(region);
        Vector drawn(whole.size());
        Vector counted(whole.size());
        for (std::size_t star = 0; star < mock.stars.size(); ++star) {
            drawn[mock.components[star]] += 1;
            counted[mock.components[star]] += footprint.covers(mock.stars[star]) ? 1 : 0;
        }
        for (std::size_t component = 0; component < whole.size(); ++component) {
            const double expected = drawn[component] * inside[component] / whole[component];
            EXPECT_NEAR(counted[component], expected, 4 * std::sqrt(expected) + 1)
                << "component " << component << ", part " << &part - parts.data();
        }
    }
}

std::vector<Area> parts_beside_the_cut() {
    return {{{16, 19.5, 200}, {170, 190, 60}, {-1.25, 1.25, 8}},
            {{21.8, 22.5, 60}, {170, 190, 60}, {-1.25, 1.25, 8}},
            {{16, 22.5, 400}, {170, 186, 60}, {-1.25, 0, 8}},
            {{20, 21, 60}, {196, 210, 60}, {0.5, 1.25, 8}}};
}

Model model_with_a_cut() {
    Model model = small_model();
    model.areas.push_back({{16, 22.5, 400}, {190, 195, 20}, {-1.25, 0.5, 8}});
    return model;
}

TEST(Mock, FollowsTheProductionModel) {
    Model model = model_with_a_cut();
    model.streams.push_back(
        {.epsilon = -2, .mu = 186, .r = 30, .theta = 2, .phi = 1, .sigma = 0.4});
    expect_counts_follow_integrals(model, parts_beside_the_cut());
}

TEST(Mock, FollowsAClassicModelWithAQuadraticTerm) {
    Model model = model_with_a_cut();
    model.generation = Generation::classic;
    model.modfit = false;
    model.background = {.weight = 0.3, .q = 0.7, .r0 = 8, .outer = 1.5, .a = 1e-10, .c = 1e-8};
    expect_counts_follow_integrals(model, parts_beside_the_cut());
}

TEST(Mock, FollowsTheBrokenPowerLaw) {
    Model model = model_with_a_cut();
    model.newbg = true;
    model.background.inner = 2;
    model.background.outer = 4;
    expect_counts_follow_integrals(model, parts_beside_the_cut());
}

TEST(Mock, FollowsStreamsOfWhichOnlyATailIsSeen) {
    Model model = model_with_a_cut();
    model.streams[0] = {.epsilon = -1, .mu = 180, .r = 112, .theta = 1.2, .phi = 2.2, .sigma = 4};
    model.streams.push_back(
        {.epsilon = -2, .mu = 165, .r = 20, .theta = 1.2, .phi = 2.2, .sigma = 0.3});
    // Such tails are too steep for the coarse grid's sums.
    std::vector<Area> parts{{{22.4, 22.5}, {170, 190}, {-1.25, 1.25}},
                            {{20, 22.5}, {170, 170.1}, {-1.25, 0}}};
    for (auto* areas : {&parts, &model.areas}) {
        for (Area& area : *areas) {
            area.magnitude.steps = 2000;
            area.mu.steps = 4000;
            area.nu.steps = 100;
        }
    }
    expect_counts_follow_integrals(model, parts);
}

TEST(Mock, HasTheWeightsSharesAndNoStarInACut) {
    const Model model = model_with_a_cut();
    const MockCatalogue mock = draw_mock(model, 5000, 1);
    const double expected = 5000 / (1 + std::exp(1.0));
    EXPECT_NEAR(std::ranges::count(mock.components, 1U), expected, 4 * std::sqrt(expected));
    Model cut = model;
    cut.areas = {model.areas[1]};
    const StripeArea in_cut(cut);
    EXPECT_TRUE(
        std::ranges::none_of(mock.stars, [&](const Star& star) { return in_cut.covers(star); }));
}

TEST(Mock, ASeedDecidesTheCatalogue) {
    const std::vector<Star> stars = draw_mock(small_model(), 20, 1).stars;
    EXPECT_EQ(stars, draw_mock(small_model(), 20, 1).stars);
    EXPECT_NE(stars, draw_mock(small_model(), 20, 2).stars);
}

TEST(Mock, RefusesAStreamThatMissesTheArea) {
    Model model = small_model();
    model.streams[0] = {.mu = 10, .r = 500, .theta = 1.5, .phi = 1, .sigma = 0.1};
    EXPECT_THAT([&] { draw_mock(model, 100, 1); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("no star of stream 1")));
}

}  // namespace
}  // namespace mws

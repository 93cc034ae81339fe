#include "separation/analysis/agreement.hpp"

#include <algorithm>
#include <cmath>

#include "separation/fit/survey/fit.hpp"
#include "tests/survey/small_survey.hpp"

namespace mws::survey {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Agreement : public SurveyTest {
protected:
    Agreement() : model(parsed(candle_field, plain_halo)) {}

    void draw(std::size_t count) { stars = draw_mock(model, count, 1, *cpu()).stars; }

    /// The check's error, or nothing.
    std::string error_of(const std::function<void(const Evaluator&)>& check) {
        try {
            check(Evaluator(model, stars, cpu()));
        } catch (const InputError& error) {
            return error.what();
        }
        return {};
    }
    std::string before_fit() { return error_of(require_agreement_before_fit); }
    std::string after_fit() { return error_of(require_agreement); }

    void remove_around(double l, double b, double radius) {
        std::erase_if(stars, [&](const ObservedStar& star) {
            return dot(galactic_direction(star.l, star.b), galactic_direction(l, b)) >
                   std::cos(radians(radius));
        });
    }

    /// Two boxes that overlap from b = 55 to 60, and share out their sky at 57.5.
    void overlap(double first_lists_below, double second_lists_above) {
        const Field whole = model.fields[0];
        model.fields = {whole, whole};
        model.fields[0].footprint.boxes[0].latitude = {40, 60};
        model.fields[1].footprint.boxes[0].latitude = {55, 75};
        model.fields[1].name = "top";
        for (ObservedStar star : std::exchange(stars, {})) {
            for (star.field = 0; star.field < 2; ++star.field) {
                if (star.field == 0 ? star.b < first_lists_below : star.b > second_lists_above) {
                    stars.push_back(star);
                }
            }
        }
    }

    Survey model;
    std::vector<ObservedStar> stars;
};

TEST_F(Agreement, SmallHolesAreNoReasonToStop) {
    draw(20'000);
    for (const double l : {50, 62, 75, 88, 100}) {
        remove_around(l, 45, 1.5);
        remove_around(l, 60, 1);
    }
    EXPECT_THAT(before_fit() + after_fit(), IsEmpty());
}

TEST_F(Agreement, ALargeHoleIsPlaced) {
    draw(3000);
    remove_around(75, 55, 8);
    EXPECT_THAT(before_fit(), AllOf(HasSubstr("near l = 7"), HasSubstr("out of the footprint")));
}

TEST_F(Agreement, ARangePastTheStarsIsFoundAtEitherEndDespiteStrays) {
    draw(4000);
    model.fields[0].magnitudes = {14, 19.5};
    stars[0].magnitude = 19.1;
    stars[1].magnitude = 19.3;
    EXPECT_THAT(before_fit(), HasSubstr("end `magnitudes` at 19.00"));
    model.fields[0].magnitudes = {13, 19};
    EXPECT_THAT(before_fit(), HasSubstr("begin `magnitudes` at 14.0"));
}

TEST_F(Agreement, ASparseCatalogueShowsOnlyALargeVoidAndOnlyToAModel) {
    draw(200);
    model.fields[0].magnitudes = {14, 19.1};
    EXPECT_THAT(before_fit() + after_fit(), IsEmpty());
    model.fields[0].magnitudes = {14, 21};
    EXPECT_THAT(before_fit(), IsEmpty());
    EXPECT_THAT(after_fit(), HasSubstr("goes past the stars"));
}

TEST_F(Agreement, AFallThatTheModelDescribesIsNoVoid) {
    model.fields[0].faint_limit = Value{17};
    model.fields[0].faint_width = 0.05;
    draw(3000);
    EXPECT_THAT(after_fit(), IsEmpty());
    model.fields[0].faint_limit->value = 18.5;
    EXPECT_THAT(before_fit(), IsEmpty());
    EXPECT_THAT(after_fit(), HasSubstr("from magnitude 17."));
}

TEST_F(Agreement, ABoxPastTheStarsIsFound) {
    draw(3000);
    model.fields[0].footprint.boxes[0].latitude.min = 38;
    EXPECT_THAT(before_fit(), HasSubstr("no stars with b from 38.0"));
}

TEST_F(Agreement, AMasksFrameAndOrderAreTried) {
    std::vector<std::uint32_t> pixels(300);
    std::iota(pixels.begin(), pixels.end(), 0);
    Footprint& footprint = model.fields[0].footprint;
    footprint = {.nside = 8, .pixels = std::make_shared<decltype(pixels)>(pixels)};
    draw(3000);
    footprint.nested = true;
    EXPECT_THAT(before_fit(), HasSubstr("if it had the pixel order nested = false."));
    footprint.nested = false;
    footprint.frame.type = Frame::Type::equatorial;
    EXPECT_THAT(before_fit(), HasSubstr("if it had the frame \"galactic\"."));
}

TEST_F(Agreement, AFootprintWithoutAnyStarNamesItsFrame) {
    draw(500);
    model.fields[0].footprint.frame.type = Frame::Type::equatorial;
    EXPECT_THAT(before_fit(), AllOf(HasSubstr("none of the 500"), HasSubstr("\"galactic\"")));
}

TEST_F(Agreement, AnOverlapMustBeListedByItsOwner) {
    for (const double border : {55.0, 57.5, 59.5}) {
        model = parsed(candle_field, plain_halo);
        draw(4000);
        overlap(border, border);
        if (border == 57.5) {
            EXPECT_THAT(before_fit() + after_fit(), IsEmpty());
        } else {
            EXPECT_THAT(before_fit(), HasSubstr(border == 55 ? "overlap counts for cap"
                                                             : "overlap counts for top"));
        }
    }
}

TEST_F(Agreement, DuplicatesAreToldFromRoundedCoordinates) {
    draw(10'000);
    for (ObservedStar& star : stars) {
        star = {std::round(star.l * 2) / 2, std::round(star.b * 2) / 2,
                std::round(star.magnitude * 5) / 5};
    }
    EXPECT_THAT(before_fit() + after_fit(), IsEmpty());
    draw(1000);
    const std::vector<ObservedStar> again(stars.begin(), stars.begin() + 40);
    stars.insert(stars.end(), again.begin(), again.end());
    EXPECT_THAT(before_fit(), HasSubstr("about 40 stars are listed twice"));
}

TEST_F(Agreement, OneTableForTwoTracersIsListedTwice) {
    draw(300);
    model.fields.push_back(model.fields[0]);
    model.fields[1].name = "blue";
    model.fields[1].tracer.absolute_magnitude = 1;
    for (ObservedStar star : std::vector(stars)) {
        stars.push_back({star.l, star.b, star.magnitude + 0.4, 1});
    }
    EXPECT_THAT(before_fit(), AllOf(HasSubstr("listed twice"), HasSubstr("blue")));
}

TEST_F(Agreement, TheStarsThatAreLeftOutAreCountedWithoutAWarning) {
    stars = {{70, 57, 16}, {70, 59, 16}};
    EXPECT_THAT(Evaluator(model, stars, cpu()).left_out(), IsEmpty());
    overlap(60, 55);
    stars.insert(stars.end(), 5, {200, 50, 16, 0});
    stars.push_back({70, 50, 21, 0});
    const Evaluator evaluator(model, stars, cpu());
    EXPECT_EQ(evaluator.left_out(),
              "Left out 8 of 10 stars: 5 outside the footprint, 1 outside the magnitudes, 2 on sky "
              "that another field owns.");
    evaluator.warn_of_misfit([](const std::string& warning) { ADD_FAILURE() << warning; });
}

TEST_F(Agreement, AFitStopsBeforeItsSearchOrAfterIt) {
    for (const std::size_t count : {200, 3000}) {
        model.fields[0].magnitudes = {14, 19};
        draw(count);
        model.fields[0].magnitudes = {14, 21};
        for (Value& value : std::span(model.components[0].values).subspan(1)) {
            value.fixed = true;
        }
        FitSettings settings = usual_settings();
        settings.strategy = Strategy::local;
        EXPECT_THAT(error_of([&](const Evaluator& evaluator) { fit(evaluator, settings); }),
                    HasSubstr("goes past the stars"));
    }
}

}  // namespace
}  // namespace mws::survey

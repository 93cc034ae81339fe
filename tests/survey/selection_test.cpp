// Each factor of a selection, and each kind of tracer, against an integral that shares no code with
// the engine, and against its own mock.
#include <numbers>

#include "separation/analysis/agreement.hpp"
#include "separation/fit/check.hpp"
#include "separation/fit/survey/fit.hpp"
#include "separation/input/script_tables.hpp"
#include "separation/model/sky/healpix.hpp"
#include "tests/survey/small_survey.hpp"

namespace mws::survey {
namespace {

constexpr double sun = 8.2;
constexpr double sun_height = 0.3;

double distance_of(double magnitude) { return std::pow(10, (magnitude - 10.6) / 5); }
Vec3 place_of(Vec3 u, double r) { return {r * u.x - sun, r * u.y, r * u.z + sun_height}; }
double degrees_between(Vec3 u, double l, double b) {
    return degrees(std::acos(dot(u, galactic_direction(l, b))));
}
std::uint32_t pixel_of(Vec3 u, std::uint32_t nside) {
    return healpix::nested_pixel(healpix::place_of(u), nside);
}
double patchy(std::uint32_t pixel) { return pixel * 37 % 11 / 10.0; }

struct Case {
    std::string name;
    /// They replace the plain field's, which a Lua table allows.
    std::string keys;
    std::function<double(Vec3 u, double magnitude)> share = [](Vec3, double) { return 1; };
    /// Absolute magnitudes and their shares.
    std::vector<std::pair<double, double>> tracer{{0.6 - 0.15 * std::numbers::sqrt3, 1.0 / 6},
                                                  {0.6, 2.0 / 3},
                                                  {0.6 + 0.15 * std::numbers::sqrt3, 1.0 / 6}};
    /// Stars a steradian and magnitude that are not the halo's.
    std::function<double(double magnitude)> others;
    std::string component;
};

const std::vector<Case>& cases() {
    const std::string box = "boxes = { { 40, 110, 40, 75 } }";
    static const std::vector<Case> all{
        {"distances", "magnitudes = nil, distances = { 8, 30 }",
         [](Vec3, double m) { return Interval{8, 30}.holds(distance_of(m)); }},
        {"radii_and_heights", "radii = { 12, 35 }, heights = { 8, 1 / 0 }",
         [](Vec3 u, double m) {
             const Vec3 place = place_of(u, distance_of(m));
             return Interval{12, 35}.holds(length(place)) && place.z > 8;
         }},
        {"circles", "footprint = { circles = { { 70, 55, 10 }, { 88, 60, 7 } } }",
         [](Vec3 u, double) {
             return degrees_between(u, 70, 55) < 10 || degrees_between(u, 88, 60) < 7;
         }},
        {"polygon_with_a_notch",
         "footprint = { polygon = { { 50, 45 }, { 100, 45 }, { 100, 70 }, { 75, 55 }, { 50, 70 } } "
         "}",
         [](Vec3 u, double) {
             const auto left = [&](double l, double b, double next_l, double next_b) {
                 return dot(u, cross(galactic_direction(l, b),
                                     galactic_direction(next_l, next_b))) > 0;
             };
             return left(50, 45, 100, 45) && left(100, 45, 100, 70) && left(50, 70, 50, 45) &&
                    (left(100, 70, 75, 55) || left(75, 55, 50, 70));
         }},
        {"cuts",
         "footprint = { " + box +
             ", cuts = { { circles = 'holes' }, { 0, 360, 50, 90, frame = 'equatorial' } } }",
         [](Vec3 u, double) {
             return degrees_between(u, 60, 50) > 6 && degrees_between(u, 80, 68) > 0.5 &&
                    dot(u, equatorial_direction(0, 90)) < std::sin(radians(50));
         }},
        {"cut_by_a_map",
         "footprint = { " + box +
             ", cuts = { { map = 'shares', nside = 16, nested = true, frame = 'galactic' } } }",
         [](Vec3 u, double) { return 1 - patchy(pixel_of(u, 16)); }},
        {"depth_map",
         "faint_limit = { map = 'limits', nside = 16, nested = true, frame = 'galactic' }, "
         "faint_width = { 0.3 }",
         [](Vec3 u, double m) {
             return 1 / (1 + std::exp((m - 16 - 2 * patchy(pixel_of(u, 16))) / 0.3));
         }},
        {"completeness_map",
         "completeness = { map = 'shares', nside = 16, nested = true, frame = 'galactic' }",
         [](Vec3 u, double) { return patchy(pixel_of(u, 16)); }},
        {"completeness_table",
         "completeness = { table = 'bins', nside = 8, nested = true, frame = 'galactic' }",
         [](Vec3 u, double m) {
             return distance_of(m) > 40 ? 0
                                        : patchy(pixel_of(u, 8) + (distance_of(m) > 17 ? 3 : 0));
         }},
        {.name = "luminosity_function",
         .keys = "tracer = { luminosity_function = { { -0.2, 0 }, { 0.4, 5 }, { 1.6, 0 } } }",
         // This is Simpson's rule on its two sides.
         .tracer = {{0.1, 2.0 / 9}, {0.4, 3.0 / 9}, {1.0, 4.0 / 9}}},
        {.name = "fitted_magnitude",
         .keys = "tracer = { absolute_magnitude = { 1.5 }, nominal_magnitude = 0.6, spread = 0 }",
         .tracer = {{1.5, 1}}},
        {"contaminant",
         "radii = { 12, 100 }, calibration = 0.7, faint_limit = 18.5, faint_width = { 0.4 }",
         [](Vec3 u, double m) {
             return length(place_of(u, distance_of(m))) > 12
                        ? 0.7 / (1 + std::exp((m - 18.5) / 0.4))
                        : 0;
         },
         Case{}.tracer, [](double m) { return degrees(degrees(std::exp(m - 17))); },
         ", { kind = 'contaminant', knots = { 16, 18 }, ln_density = { -1, 1 } }"},
    };
    return all;
}

class SelectionTest : public SurveyTest {
protected:
    void TearDown() override {
        SurveyTest::TearDown();
        std::filesystem::remove_all(folder);
    }

    void write(const std::string& name, const std::string& text) const {
        std::filesystem::create_directories(folder);
        std::ofstream(folder / name) << text;
    }

    Survey with_keys(const std::string& keys, const std::string& more = "") {
        std::string shares;
        std::string limits;
        std::string bins = "Pixel;Share;distance_min;distance_max (pc)\n";
        for (std::uint32_t pixel = 0; pixel < 12 * 16 * 16; ++pixel) {
            shares += std::to_string(patchy(pixel)) + "\n";
            limits += std::to_string(pixel) + "," + std::to_string(16 + 2 * patchy(pixel)) + "\n";
        }
        for (std::uint32_t pixel = 0; pixel < 12 * 8 * 8; ++pixel) {
            bins += std::to_string(pixel) + ";" + std::to_string(patchy(pixel + 3)) +
                    ";17;40000\n" + std::to_string(pixel) + ";" + std::to_string(patchy(pixel)) +
                    ";0;17000\n";
        }
        write("shares", shares);
        write("limits", limits);
        write("bins", bins);
        write("holes", "name,GLON,GLAT,radius_arcmin\nwide,60,50,360\nsmall,80,68,30\n");
        const std::string field =
            testing_input::replaced(candle_field, "} } } }", "} } }, " + keys + " }");
        write("model.lua",
              "sun_height = 0.3\nfields = { " + field +
                  " }\ncomponents = { { name = 'halo', "
                  "kind = 'power_law', ln_density = 1.5, slope = 2.5, q = 0.7, tilt = 20 }" +
                  more + " }");
        return read_survey_file(folder / "model.lua", warn);
    }

    /// By a sequence of low discrepancy.
    static double integral_of(const Case& own) {
        constexpr int points = 500'000;
        const Interval sines{std::sin(radians(40)), std::sin(radians(75))};
        double sum = 0;
        for (int at = 0; at < points; ++at) {
            const auto part = [&](double step) { return std::fmod(0.5 + at * step, 1); };
            const Vec3 u = galactic_direction(
                40 + 70 * part(0.8191725133961645),
                degrees(std::asin(sines.min + sines.width() * part(0.6710436067037893))));
            const double magnitude = 14 + 5 * (at + 0.5) / points;
            double rate = own.others ? own.others(magnitude) : 0;
            for (const auto& [absolute, share] : own.tracer) {
                const double r = distance_of(magnitude + 0.6 - absolute);
                const auto [x, y, z] = place_of(u, r);
                const double s =
                    std::hypot(x * std::cos(radians(20)) + z * std::sin(radians(20)), y,
                               (z * std::cos(radians(20)) - x * std::sin(radians(20))) / 0.7);
                rate += share * std::numbers::ln10 / 5 * r * r * r * std::exp(1.5) *
                        std::pow(s / 20, -2.5);
            }
            sum += rate * own.share(u, magnitude);
        }
        return sum / points * radians(70) * sines.width() * 5;
    }

    std::filesystem::path folder =
        std::filesystem::temp_directory_path() / ("mws-selection-" + std::to_string(getpid()));
};

class EveryFactor : public SelectionTest, public ::testing::WithParamInterface<std::size_t> {
protected:
    const Case& own = cases()[GetParam()];
    Survey model = with_keys(own.keys, own.component);
    Mock mock = draw_mock(model, {}, 1, *cpu());
    Evaluator evaluator{model, mock.stars, cpu()};
};

TEST_P(EveryFactor, TheIntegralAndTheMockHaveItsStars) {
    const double stars = integral_of(own);
    EXPECT_NEAR(expected_stars(evaluator), stars, 1.5e-3 * stars);
    EXPECT_NEAR(static_cast<double>(mock.stars.size()), stars, 4 * std::sqrt(stars));
    EXPECT_EQ(evaluator.star_count(), mock.stars.size());
    EXPECT_NEAR(ln_l(evaluator, vector_of(model)),
                ln_l(evaluator, vector_of(model), Quadrature::full), 0.3);
    EXPECT_NO_THROW(require_agreement_before_fit(evaluator));
    EXPECT_NO_THROW(require_agreement(evaluator));

    const Check checked = check(evaluator, {});
    EXPECT_GT(checked.goodness.p_value, 1e-3);
    double in_cells = 0;
    for (const CheckCell& cell : checked.cells) {
        in_cells += cell.expected;
    }
    EXPECT_NEAR(in_cells, stars, 2e-3 * stars);
    EXPECT_LT(check(Evaluator(with_keys(""), mock.stars, cpu()), {}).goodness.p_value,
              own.name == "luminosity_function" ? 1 : 1e-6);
}

TEST_P(EveryFactor, TheGradientIsThatOfTheLikelihood) {
    const Vector truth = vector_of(model);
    const Vector slopes = evaluator.gradient(truth).derivatives;
    const std::vector<Vector> information = evaluator.information(truth);
    for (std::size_t row = 0; row < truth.size(); ++row) {
        const double error = std::min(1.0, 1 / std::sqrt(information[row][row]));
        const auto at = [&](double steps) {
            Vector moved = truth;
            moved[row] += steps * error;
            return ln_l(evaluator, moved);
        };
        EXPECT_NEAR(slopes[row] * evaluator.log_scale() * error, (at(1e-3) - at(-1e-3)) / 2e-3,
                    2e-3)
            << row;
        EXPECT_LT(std::abs(slopes[row] * evaluator.log_scale() * error), 4) << row;
    }
}

TEST_P(EveryFactor, ItIsWrittenWithPlainTables) {
    int count = 0;
    const WriteTable copy = [&](const std::string& label, const std::string& text) {
        const std::string name = "packed/" + label + std::to_string(++count);
        write(name, text);
        return (folder / name).string();
    };
    std::filesystem::create_directories(folder / "packed");
    for (const bool all : {false, true}) {
        write("packed/model.lua", format_survey_file(model, folder / "packed", copy, all));
        const Evaluator again(read_survey_file(folder / "packed/model.lua", warn), mock.stars,
                              cpu());
        EXPECT_NEAR(ln_l(again, vector_of(again.survey())), ln_l(evaluator, vector_of(model)),
                    1e-6);
        EXPECT_EQ(digest_of(again), digest_of(evaluator));
    }
    EXPECT_NE(digest_of(Evaluator(with_keys(""), mock.stars, cpu())), digest_of(evaluator));
}

INSTANTIATE_TEST_SUITE_P(Selections, EveryFactor, ::testing::Range<std::size_t>(0, cases().size()),
                         [](const auto& own) { return cases()[own.param].name; });

TEST_F(SelectionTest, BadInputIsRefusedByItsKey) {
    const auto refused = [&](const std::string& keys, const std::string& more = "") -> std::string {
        try {
            with_keys(keys, more);
        } catch (const InputError& error) {
            return error.what();
        }
        return "accepted";
    };
    using ::testing::ContainsRegex;
    write("overlap", "pixel,magnitude_min,magnitude_max,share\n3,14,17,1\n4,14,19,1\n3,16,19,1\n");
    write("large", "pixel,share\n3,1\n4,1.2\n");
    const std::string grid = "nside = 4, nested = false, frame = 'galactic' }";
    EXPECT_THAT(refused("completeness = { table = 'overlap', " + grid),
                ContainsRegex("table: .*overlap: in pixel 3, the bins from 14 to 17 and from 16"));
    write("short", "pixel,mag_min,mag_max,share\n3,14,17,1\n");
    EXPECT_THAT(refused("completeness = { table = 'short', " + grid),
                ContainsRegex("short:1: 'mag_min' may be the end of a bin"));
    write("three", "1,0,0.1\n");
    EXPECT_THAT(refused("completeness = { map = 'three', " + grid),
                ContainsRegex("three:1: .*needs the titles `pixel` and `value`"));
    write("gap", "l,b,radius\n10,20,1\n30,,1\n");
    EXPECT_THAT(refused("footprint = { circles = 'gap' }"),
                ContainsRegex("gap:3: it has no position"));
    EXPECT_THAT(refused("completeness = { table = 'large', " + grid),
                ContainsRegex("completeness.table: .*large:3: its share is 1.2"));
    EXPECT_THAT(
        refused("footprint = { map = 'limits', nside = 16, nested = true, frame = 'galactic' }"),
        ContainsRegex("footprint.map: .*limits:1: it has the value 16"));
    EXPECT_THAT(refused("footprint = { map = 'shares', nside = 16, nested = true }"),
                ContainsRegex("footprint.map: .*`frame`"));
    EXPECT_THAT(refused("footprint = { polygon = { { 0, 0 }, { 10, 10 }, { 10, 0 }, { 0, 10 } } }"),
                ContainsRegex("footprint: the polygon crosses itself.* 1 and 3"));
    EXPECT_THAT(refused("radii = { 20, 10 }"), ContainsRegex("radii: it needs a min and a max"));
    EXPECT_THAT(refused("tracer = { distance_error = 0.03 }"),
                ContainsRegex("magnitudes: .*needs an absolute_magnitude"));
    EXPECT_THAT(refused("", ", { kind = 'disk', ratios = { blue = 2 } }"),
                ContainsRegex("disk.ratios: there is no tracer 'blue'; the tracers are cap"));
    EXPECT_THAT(refused("", ", { kind = 'power_law', slope = { 2, 3, 4 }, breaks = 20 }"),
                ContainsRegex("`slope` has 3 values and `breaks` 1"));
}

TEST_F(SelectionTest, ARadiusCutHidesACuspThatWouldHaveEndlessStars) {
    const Survey model = parsed(
        "{ tracer = { distance_error = 0.001 }, distances = { 1, 60 }, radii = { 10, 40 }, "
        "footprint = { boxes = { { 0, 360, -90, 90 } } } }",
        "{ kind = 'power_law', ln_density = -3, slope = 4, q = 1 }");
    const double stars =
        std::exp(-3) * 4 * std::numbers::pi * std::pow(20, 4) * (1 / 10.0 - 1 / 40.0);
    const Evaluator evaluator = on_a_mock(model);
    EXPECT_NEAR(expected_stars(evaluator), stars, 5e-4 * stars);
    EXPECT_NEAR(static_cast<double>(evaluator.star_count()), stars, 4 * std::sqrt(stars));
}

TEST_F(SelectionTest, AMapsTitlesTellItsColumns) {
    const auto digest = [&](const std::string& text) {
        write("titled", text);
        return digest_of(on_a_mock(with_keys(
            "completeness = { map = 'titled', nside = 1, nested = true, frame = 'galactic' }")));
    };
    const auto plain = digest("0 0.5\n1 0.25\n");
    EXPECT_EQ(digest("share,pixel\n0.5,0\n0.25,1\n"), plain);
    EXPECT_EQ(digest("Our map\nnote,Pixel,Share,error\na,0,0.5,0.1\nb,1,0.25,0.1\n"), plain);
    EXPECT_NE(digest("0 0.25\n1 0.5\n"), plain);
}

TEST_F(SelectionTest, TheFaintEndCutsThroughAPeakOfTheLuminosityFunction) {
    // The cluster's modulus is 18, so the faint end leaves out what lies past 0.6.
    const Survey model = parsed(
        "{ tracer = { luminosity_function = { { 3, 0.1 }, { 0.7, 0.05 }, { 0.6, 5 }, { 0.5, 0.05 "
        "}, "
        "{ -2, 0.02 } } }, magnitudes = { 15, 18.6 }, footprint = { circles = { { 100, 50, 5 } } } "
        "}",
        "{ kind = 'cloud', l = 100, b = 50, distance = 39.8107, sigma = { 0.02, 0.02, 0.02 }, "
        "ln_density = 16 }, { kind = 'power_law', ln_density = -20 }");
    const double stars = std::exp(16) * std::pow(2 * std::numbers::pi * 0.02 * 0.02, 1.5) *
                         (0.0875 + 0.2525) / 0.765;
    EXPECT_NEAR(expected_stars(on_a_mock(model)), stars, 2e-3 * stars);
}

TEST_F(SelectionTest, AThinComponentLosesWhatAHoleAndACutTake) {
    const Survey model = parsed(
        "{ tracer = { 0.6, 0 }, magnitudes = { 14, 19 }, heights = { 0, 20 }, footprint = { "
        "circles = { "
        "{ 0, 90, 10 } }, cuts = { { circles = { { 0, 90, 0.1 } } } } } }",
        "{ kind = 'cloud', ln_density = 13, l = 0, b = 90, distance = 20, sigma = 0.05 }");
    const double stars = std::exp(13 - std::pow(radians(0.1) * 20 / 0.05, 2) / 2) *
                         std::pow(std::sqrt(2 * std::numbers::pi) * 0.05, 3) / 2;
    EXPECT_NEAR(expected_stars(on_a_mock(model, 100)), stars, 0.01 * stars);
}

TEST_F(SelectionTest, StarsOwnErrorsAndWeightsCount) {
    const std::string components =
        std::string(plain_halo) +
        ", { kind = 'satellite', ln_density = 9, l = 72, b = 57, distance = 16, "
        "radius = 0.2 }, { kind = 'cloud', ln_density = 6, l = 80, b = 50, distance = 20, sigma = "
        "0.5 }";
    const Survey model = parsed(candle_field, components);
    std::vector<ObservedStar> stars = draw_mock(model, 600, 1, *cpu()).stars;
    const auto star_sum = [&](const std::string& spread, std::span<const ObservedStar> own) {
        const Evaluator evaluator(
            parsed(testing_input::replaced(candle_field, "0.15", spread), components), own, cpu());
        return ln_l(evaluator, vector_of(model), Quadrature::full) + expected_stars(evaluator);
    };
    const std::span all(stars);
    const double apart =
        0.5 * star_sum("0.03125", all.first(300)) + star_sum("0.375", all.last(300));
    for (std::size_t at = 0; at < stars.size(); ++at) {
        stars[at].spread = at < 300 ? 0.03125 : 0.375;
        stars[at].weight = at < 300 ? 0.5 : 1;
    }
    EXPECT_NEAR(star_sum("0.15", stars), apart, 0.1);
}

TEST_F(SelectionTest, RatiosTellTracersApartAndALoneOneIsHeld) {
    const std::string blue =
        R"(, { tracer = { name = "blue", 0.2, 0.1 }, magnitudes = { 14, 19 },
               footprint = { circles = { { 200, 60, 20 } } } })";
    const auto halo = [](const std::string& ratios) {
        return testing_input::replaced(plain_halo, "q = 0.7",
                                       "ratios = { " + ratios + " }, q = 0.7");
    };
    const std::vector<ObservedStar> stars =
        draw_mock(parsed(candle_field + blue, halo("blue = 0.3")), {}, 1, *cpu()).stars;
    const FitReport report =
        fit(Evaluator(parsed(candle_field + blue, halo("cap = 1, blue = 1")), stars, cpu()),
            {.strategy = Strategy::local}, {});
    const auto row = [&](const char* name) {
        return std::ranges::find(report.names, name) - report.names.begin();
    };
    EXPECT_EQ(report.status[row("halo.ratio_cap")], ParameterStatus::fixed);
    EXPECT_THAT(report.warnings,
                ::testing::Contains(::testing::StartsWith("halo.ratio_cap is held")));
    EXPECT_NEAR(report.vector[row("halo.ratio_blue")], 0.3,
                3.5 * report.errors[row("halo.ratio_blue")]);
    EXPECT_LT(report.errors[row("halo.ratio_blue")], 0.05);
}

TEST_F(SelectionTest, ATrackStartsAlongATable) {
    const kernels::StripeFrame frame =
        frame_about(galactic_direction(170, 5), galactic_direction(80, 0));
    const auto place_at = [&](double along) {
        return (15 + along / 10) * stripe_direction(frame, 160 + along, along * along / 1000);
    };
    std::string table = "l,b,distance\n";
    for (int along = -10; along <= 50; ++along) {
        const auto [l, b] = galactic_angles(place_at(along));
        table += std::to_string(l) + "," + std::to_string(b) + "," +
                 std::to_string(length(place_at(along))) + "\n";
    }
    write("track", table);
    const Component track =
        with_keys("", ", { kind = 'track', along = 'track', width = 1 }").components[1];
    const Centreline line = track.kind->centreline(values_of(track), track.stream_frame);
    EXPECT_LT(length(line.at(line.span.min).place - place_at(-10)), 0.01);
    EXPECT_LT(length(line.at(line.span.middle()).place - place_at(20)), 0.02);
    EXPECT_LT(length(line.at(line.span.max).place - place_at(50)), 0.01);
}

}  // namespace
}  // namespace mws::survey

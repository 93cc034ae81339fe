// A survey: one model of the Galaxy, and the fields of stars that it is fitted to. Distances are in
// kpc, and angles in degrees. docs/surveys.md has the formulas.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "separation/model/clumps.hpp"
#include "separation/model/coordinates.hpp"
#include "separation/model/model.hpp"
#include "separation/model/survey/sky_map.hpp"

namespace mws::limits {
inline constexpr std::size_t fields = 256;
inline constexpr std::size_t components = 64;
inline constexpr std::size_t knots = 64;
/// The length of a survey's vector.
inline constexpr std::size_t survey_values = 1500;
/// The number of one field's boxes, of its cuts, and of its points of completeness or luminosity.
inline constexpr std::size_t boxes = 1000;
/// The circles in one list, and the corners of a polygon.
inline constexpr std::size_t circles = 2'000'000;
inline constexpr std::size_t corners = 100'000;
/// The rows of a table of completeness.
inline constexpr std::size_t completeness_rows = 16'000'000;
/// A star's own spread in magnitudes, and its weight.
inline constexpr double own_spread = 5;
inline constexpr double weight = 1e6;
/// Those of a power law.
inline constexpr std::size_t breaks = 32;
inline constexpr int nside = 8192;
inline constexpr std::size_t pixels = 16'000'000;
/// The range of magnitudes that all the fields of one tracer span.
inline constexpr double magnitude_span = 20;
}  // namespace mws::limits

namespace mws {
struct ScriptValue;
}

namespace mws::survey {

/// A number that can be fitted. Without bounds of its own it has its quantity's default ones.
struct Value {
    double value = 0;
    std::optional<double> min;
    std::optional<double> max;
    bool fixed = false;
    std::optional<Prior> prior;
    bool operator==(const Value&) const = default;
};

/// The Sun is at (-distance, 0, height).
struct Sun {
    double distance = 8.2;
    double height = 0;

    [[nodiscard]] Vec3 place() const { return {-distance, 0, height}; }
    /// The Galaxy's centre, as seen from the Sun.
    [[nodiscard]] Vec3 centre() const { return {distance, 0, -height}; }
};

/// The great circle that a curved stream follows, and the longitudes of its knots. A contaminant
/// has only knots, in magnitude.
struct StreamFrame {
    GalacticAngles pole{};
    GalacticAngles origin{};
    Vector knots;
    /// Scales the strength of the splines' priors.
    double smoothness = 1;
    /// By a spline's name, in place of that. Where neither is given, a fit chooses it.
    std::map<std::string, double> spline_smoothness;

    [[nodiscard]] double smoothness_of(const std::string& spline) const {
        return spline_smoothness.contains(spline) ? spline_smoothness.at(spline) : smoothness;
    }
};

struct Kind;

struct Component {
    std::string name;
    std::shared_ptr<const Kind> kind;
    /// Only for a kind that has splines.
    StreamFrame stream_frame;
    /// In the order of the kind's quantities.
    std::vector<Value> values;
    /// By a tracer's name, what multiplies the density for that tracer. 0 hides it, and is fixed.
    std::map<std::string, Value> ratios;
    /// Only for a contaminant: the name of the one tracer that has it.
    std::string tracer;
};

/// SDSS turnoff stars, as a workunit's model sees them.
struct Turnoff {
    bool modfit = true;
    int convolve = 120;
    bool operator==(const Turnoff&) const = default;
};

struct LuminosityPoint {
    double magnitude;
    double share;
    bool operator==(const LuminosityPoint&) const = default;
};

/// Turnoff stars, or else stars with a Gaussian or a tabulated spread in absolute magnitude. Fields
/// whose tracers are equal share one.
struct Tracer {
    std::optional<Turnoff> turnoff = Turnoff{};
    /// The one that turns an apparent distance into a magnitude, and back.
    double absolute_magnitude = 4.2;
    double spread = 0;
    /// If it is empty, the tracer is named after its first field.
    std::string name;
    /// In place of the spread. It is joined by straight lines, and moved so that its mean is the
    /// absolute magnitude.
    std::vector<LuminosityPoint> luminosity_function;
    /// If set, this is the stars' own absolute magnitude, and it is in the vector.
    std::optional<Value> fitted_magnitude;
    /// The tracer has no absolute magnitude, so its magnitudes stand only for distances.
    bool distances_only = false;
    bool operator==(const Tracer&) const = default;
};

struct Frame {
    enum class Type { galactic, equatorial, stripe, great_circle };
    Type type = Type::galactic;
    int stripe = 0;
    GalacticAngles pole{};
    GalacticAngles origin{};

    [[nodiscard]] kernels::StripeFrame axes() const;
};

struct Box {
    Interval longitude;
    Interval latitude;
};

/// A table of numbers.
struct Rows {
    std::vector<std::string> titles;
    /// One row after another.
    Vector cells;

    [[nodiscard]] std::size_t size() const { return cells.size() / titles.size(); }
    [[nodiscard]] std::span<const double> operator[](std::size_t row) const {
        return std::span(cells).subspan(row * titles.size(), titles.size());
    }
};

/// What may be large. It is shared, since a survey is copied for each vector.
template <class Content>
struct Shared {
    std::shared_ptr<const Content> content;
    /// The file that it came from, if any.
    std::string file;

    explicit operator bool() const { return content != nullptr; }
    const Content& operator*() const { return *content; }
    const Content* operator->() const { return content.get(); }
};

/// A part of the sky. It has one of the four forms.
struct Shape {
    Frame frame;
    std::vector<Box> boxes;
    /// Rows of a longitude, a latitude and a radius.
    Shared<Rows> circles;
    /// Rows of a longitude and a latitude, joined by great circles. The smaller side is inside.
    Shared<Rows> polygon;
    /// Of the share of each pixel, from 0 to 1.
    Shared<SkyMap> map;
};

/// Boxes, HEALPix pixels, circles, a polygon or a map, with cuts taken out.
struct Footprint {
    Frame frame;
    std::vector<Box> boxes;
    /// Boxes in the footprint's frame.
    std::vector<Box> cuts;
    /// It is 0 unless the footprint is made of pixels.
    int nside = 0;
    bool nested = false;
    /// Shared, since a survey is copied for each vector.
    std::shared_ptr<const std::vector<std::uint32_t>> pixels;
    /// The table that the pixels came from, if any.
    std::string pixel_file;
    // These three are as a Shape's.
    Shared<Rows> circles;
    Shared<Rows> polygon;
    Shared<SkyMap> map;
    std::vector<Shape> other_cuts;
};

/// The places at which a selection is wanted.
struct SelectionPoints {
    std::span<const Vec3> directions;
    /// By direction, where its points end. They begin where those of the one before end.
    std::span<const std::size_t> ends;
    // By point. The distances are apparent ones.
    std::span<const double> magnitudes;
    std::span<const double> distances;
    Sun sun;
    double faint_width = 0;
};

/// A factor of a field's selection that depends on the direction. Threads may use it at once.
struct SelectionFactor {
    /// Multiplies each point's share by a number from 0 to 1.
    std::function<void(const SelectionPoints& points, std::span<double> shares)> multiply;
    /// If set, it may tell that the factor is 0 all over a cone, between those apparent distances.
    std::function<bool(const Cone& cone, Interval distances, Sun sun)> excludes;
    /// It is the fall at the faint limit, and takes the field's `faint_width`.
    bool fades = false;
    /// A call is dear, so each should get many points.
    bool dear = false;
    /// Its key in a survey file, and what stands there. Without them it cannot be written.
    std::string key;
    std::shared_ptr<const ScriptValue> setting;
};

struct CompletenessPoint {
    double magnitude;
    double share;
};

/// The keys of a field's `columns` that give each star an error or a weight of its own.
inline constexpr std::array own_star_columns{"spread", "distance_error", "weight"};

struct Field {
    std::string name;
    /// Its table, as a path from the working folder. It may be empty.
    std::string stars;
    /// Maps "l", "magnitude" and so on to a column's title or number, where the titles do not say.
    std::map<std::string, std::string> columns;
    Tracer tracer;
    Interval magnitudes;
    Footprint footprint;
    /// Interpolated linearly, and constant past the ends. An empty list means a completeness of 1.
    std::vector<CompletenessPoint> completeness;
    /// Each is in the vector only if it is set.
    std::optional<Value> calibration;
    std::optional<Value> faint_limit;
    /// The width in magnitudes of the fall at the faint limit. The default is SDSS's.
    std::optional<double> faint_width;
    /// In place of that, and in the vector.
    std::optional<Value> fitted_width;
    std::vector<SelectionFactor> factors;
    /// Files and messages give `magnitudes` as apparent distances.
    bool in_distances = false;
};

struct Survey {
    double sun_distance = 8.2;
    std::vector<Field> fields;
    std::vector<Component> components;
    double sun_height = 0;
    TracerClumps clumps;

    [[nodiscard]] Sun sun() const { return {sun_distance, sun_height}; }
};

struct ObservedStar {
    /// Marks a star that belongs to whichever field owns its piece of sky.
    static constexpr std::uint32_t any_field = ~0U;

    double l = 0;
    double b = 0;
    double magnitude = 0;
    std::uint32_t field = any_field;
    /// The sigma of its own magnitude. If it is negative, the star has its tracer's spread.
    float spread = -1;
    /// It multiplies the star's ln rate.
    float weight = 1;
};

/// The field of a workunit's stripe, magnitudes and tracer. A cut removes its sky at all
/// magnitudes.
Field field_of(const Model& model);

/// The first field that has the same tracer as that one, and the tracer's name.
std::size_t first_of_tracer(const Survey& survey, std::size_t field);
const std::string& tracer_name(const Survey& survey, std::size_t field);

/// Those of that field's tracer.
Clumps clumps_of(const Survey& survey, std::size_t field);
/// The survey with every amplitude fixed at 0, so that its fit is a plain Poisson one.
Survey without_clumps(Survey survey);

/// A vector has the components' values, then the fields' and their tracers'. Each is named like
/// "halo.q".
ParameterTable parameter_table(const Survey& survey);
Vector vector_of(const Survey& survey);
Vector values_of(const Component& component);
/// Throws InputError if the vector has the wrong length.
Survey with_vector(Survey survey, std::span<const double> vector);
/// The survey with its default bounds made explicit, so that they no longer follow the values.
Survey with_pinned_bounds(Survey survey);
/// The survey without the bounds that equal the defaults.
Survey without_usual_bounds(Survey survey);

/// Clouds, satellites, tubes and tracks count as streams.
std::size_t stream_count(const Survey& survey);
/// The survey without its streams after the first `count`.
Survey with_first_streams(Survey survey, std::size_t count);

/// Frees or fixes a value, such as "halo.q"; a spline, as "arm.width"; a component's or a field's
/// values; every field's "calibration" or "faint_limit"; or "all". Throws InputError for another.
void set_free(Survey& survey, std::string_view name, bool free);

// Each says why its argument cannot be used, or nothing.
Fault name_fault(std::string_view name);
Fault columns_fault(const std::map<std::string, std::string>& columns);
Fault box_fault(const Box& box);
Fault shape_fault(const Shape& shape);
Fault luminosity_fault(std::span<const LuminosityPoint> table);
Fault tracer_fault(const Tracer& tracer);
Fault clumps_fault(const Clumps& clumps);
Fault field_fault(const Field& field);
Fault component_fault(const Component& component);
/// Checks all the survey's parts, and how they go together.
Fault survey_fault(const Survey& survey);

}  // namespace mws::survey

// A survey: one model of the Galaxy, and the fields of stars that it is fitted to. Distances are in
// kpc, and angles in degrees. docs/surveys.md has the formulas.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "separation/model/coordinates.hpp"
#include "separation/model/model.hpp"

namespace mws::limits {
inline constexpr std::size_t fields = 256;
inline constexpr std::size_t components = 64;
inline constexpr std::size_t knots = 64;
/// The length of a survey's vector.
inline constexpr std::size_t survey_values = 1500;
/// The number of one field's boxes, of its cuts, and of its points of completeness.
inline constexpr std::size_t boxes = 1000;
inline constexpr int nside = 8192;
inline constexpr std::size_t pixels = 16'000'000;
/// The range of magnitudes that all the fields of one tracer span.
inline constexpr double magnitude_span = 20;
}  // namespace mws::limits

namespace mws::survey {

/// A number that can be fitted. Without bounds of its own it has its quantity's default ones.
struct Value {
    double value = 0;
    std::optional<double> min;
    std::optional<double> max;
    bool fixed = false;
    std::optional<Prior> prior;
};

/// The great circle that a curved stream follows, and the longitudes of its knots.
struct StreamFrame {
    GalacticAngles pole{};
    GalacticAngles origin{};
    Vector knots;
    /// Scales the strength of the splines' priors.
    double smoothness = 1;
};

struct Kind;

struct Component {
    std::string name;
    std::shared_ptr<const Kind> kind;
    /// Only for a kind that has splines.
    StreamFrame stream_frame;
    /// In the order of the kind's quantities.
    std::vector<Value> values;
};

/// SDSS turnoff stars, as a workunit's model sees them.
struct Turnoff {
    bool modfit = true;
    int convolve = 120;
    bool operator==(const Turnoff&) const = default;
};

/// Turnoff stars, or else stars with a Gaussian spread in absolute magnitude.
struct Tracer {
    std::optional<Turnoff> turnoff = Turnoff{};
    double absolute_magnitude = 4.2;
    double spread = 0;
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

/// Boxes with cuts taken out of them, or else HEALPix pixels.
struct Footprint {
    Frame frame;
    std::vector<Box> boxes;
    std::vector<Box> cuts;
    /// It is 0 if the footprint is made of boxes.
    int nside = 0;
    bool nested = false;
    /// Shared, since a survey is copied for each vector.
    std::shared_ptr<const std::vector<std::uint32_t>> pixels;
    /// The table that the pixels came from, if any.
    std::string pixel_file;
};

struct CompletenessPoint {
    double magnitude;
    double share;
};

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
};

struct Survey {
    double sun_distance = 8.2;
    std::vector<Field> fields;
    std::vector<Component> components;
};

struct ObservedStar {
    /// Marks a star that belongs to whichever field owns its piece of sky.
    static constexpr std::uint32_t any_field = ~0U;

    double l = 0;
    double b = 0;
    double magnitude = 0;
    std::uint32_t field = any_field;
};

/// The field of a workunit's stripe, magnitudes and tracer. A cut removes its sky at all
/// magnitudes.
Field field_of(const Model& model);

/// A vector has the components' values, then the fields'. Each is named like "halo.q".
ParameterTable parameter_table(const Survey& survey);
Vector vector_of(const Survey& survey);
Vector values_of(const Component& component);
/// Throws InputError if the vector has the wrong length.
Survey with_vector(Survey survey, std::span<const double> vector);
/// The survey with its default bounds made explicit, so that they no longer follow the values.
Survey with_pinned_bounds(Survey survey);
/// The survey without the bounds that equal the defaults.
Survey without_usual_bounds(Survey survey);

/// Clouds, tubes and tracks count as streams.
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
Fault field_fault(const Field& field);
Fault component_fault(const Component& component);
/// Checks all the survey's parts, and how they go together.
Fault survey_fault(const Survey& survey);

}  // namespace mws::survey

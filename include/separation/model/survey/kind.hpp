// What a kind of component gives: the names of its values, and its density at points.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/cpu_paths.hpp"
#include "kernels/lattice.hpp"
#include "separation/model/survey/survey.hpp"

namespace mws::survey {

using kernels::LineValues;

/// The schema of one named value, or of a list of them, in a survey or in a workunit.
struct Quantity {
    enum class Scale { linear, logarithmic, angle };

    std::string name;
    std::string unit;
    /// The default value. If there is none, a file must give the value.
    std::optional<double> usual;
    /// The default bounds. An angle has none, and turns freely.
    Interval bounds;
    /// A logarithmic quantity is positive.
    Scale scale = Scale::linear;
    /// If set, the default bounds also stay within this of the start: a factor, if logarithmic.
    double leeway = 0;
    /// The longest step of a polish; see Parameter::stride.
    double stride = 0.4;
    /// The number of its values, unless it is a spline.
    std::size_t count = 1;
    /// Set for a spline, which has a value at each knot. It is the prior's sigma for a knot's
    /// offset from the line through its neighbours, when the knots are 20 degrees apart.
    std::optional<double> roughness;
    Role role = Role::plain;
    /// The values that mean anything. By default they are all that cannot overflow.
    std::optional<Interval> limit;
    /// By default a search takes the logarithm of a logarithmic quantity.
    std::optional<Warp> warp;

    [[nodiscard]] std::size_t size(const StreamFrame& stream_frame) const {
        return roughness ? stream_frame.knots.size() : count;
    }
};

/// The first of every kind.
inline Quantity ln_density_quantity() {
    return {
        .name = "ln_density", .usual = 0, .bounds = {-40, 40}, .stride = 1, .limit = {{-250, 250}}};
}

/// The part of the sky that the lattice asks about.
struct SkyCone {
    Cone cone;
    /// The true distances that the survey reaches.
    Interval reach;
    /// Below this, ln(density r^3) can be left out.
    double log_negligible = 0;
    /// The luminosity function's sigma in ln r, by which it blurs a line of sight.
    double blur = 0;
};

/// How finely a component varies within a SkyCone, as if it were a Gaussian.
struct FeatureScale {
    /// Its sigma on the sky in radians, and along a line of sight in ln r.
    double angle = std::numeric_limits<double>::infinity();
    double depth = std::numeric_limits<double>::infinity();
    /// The component is negligible outside these distances, in kpc.
    Interval distances;
    /// For a localised component: ln(density r^3) at its peak, and the cone's gap to it in sigmas.
    std::optional<double> log_peak;
    double gap = 0;
};

/// Points along a block of lines of sight. Each row has a distance on every line.
struct Sightlines {
    const kernels::CpuPath& path;
    const kernels::TileLines& directions;
    std::span<const LineValues> r;
    std::span<const LineValues> ln_r;
};

/// One component at one vector. Threads may use it at once.
class ComponentDensity {
public:
    virtual ~ComponentDensity() = default;

    /// Returns nothing if the component is negligible in the cone.
    [[nodiscard]] virtual std::optional<FeatureScale> feature_scale(
        const SkyCone& sky_cone) const = 0;
    /// Writes the density at the points to `channel`, a row for each of their rows.
    virtual void at_points(const Sightlines& points, LineValues* channel) const = 0;

    /// Writes the density to channel 0, and further channels after it, such that
    /// d density / d value = channels[channel_of(value)] × factors[value]. The factors start at 1.
    virtual void with_derivatives(const Sightlines& points, LineValues* channels,
                                  LineValues* factors) const = 0;
    /// The last value must use the last channel.
    [[nodiscard]] virtual std::size_t channel_of(std::size_t value) const { return value; }
};

inline constexpr double fwhm_in_sigmas = 2.3548200450309493;

/// The middle line of a stream. `along` is an angle in degrees, as seen from the Sun.
struct Centreline {
    struct Section {
        /// The position relative to the Sun, in kpc.
        Vec3 place;
        /// The stream's Gaussian width, in kpc.
        double sigma = 0;
        /// The number of stars per degree along the stream.
        double stars = 0;
    };

    std::function<Section(double along)> at;
    Interval span;
    /// The places that a table of results lists.
    Vector marks{0.0};

    /// d place / d along, in kpc per degree.
    [[nodiscard]] Vec3 tangent(double along) const;
};

struct Kind {
    std::string name;
    std::vector<Quantity> quantities;
    std::function<std::unique_ptr<ComponentDensity>(
        std::span<const double> values, const StreamFrame& stream_frame, double sun_distance)>
        density;
    /// Only for a kind of stream.
    std::function<Centreline(std::span<const double> values, const StreamFrame& stream_frame)>
        centreline;

    [[nodiscard]] bool has_splines() const;
};

using Kinds = std::vector<std::shared_ptr<const Kind>>;

/// The kinds that a survey file may name.
const Kinds& known_kinds();
/// Throws InputError, which lists the kinds, unless one has that name.
std::shared_ptr<const Kind> kind_named(std::string_view name, const Kinds& kinds = known_kinds());

/// Any function of Galactocentric points, with its derivatives from differences. It gets the
/// values after ln_density, and rows of x, y and z, and fills in a density for each.
using DensityFunction = std::function<void(std::span<const double> values,
                                           std::span<const Vec3> points, std::span<double> out)>;
/// `finest` is the sigma of the function's narrowest feature, divided by its distance.
std::shared_ptr<const Kind> function_kind(std::string name, const std::vector<std::string>& names,
                                          DensityFunction function, double finest);

}  // namespace mws::survey

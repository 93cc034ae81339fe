// What a kind of component gives: the names of its values, and its density at points.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/lattice.hpp"
#include "separation/model/survey/survey.hpp"

namespace mws::survey {

using kernels::blocks_for;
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
    /// The default value is fixed.
    bool held = false;

    [[nodiscard]] std::size_t size(const StreamFrame& stream_frame) const {
        return roughness ? stream_frame.knots.size() : count;
    }
};

/// The first of every kind.
inline Quantity ln_density_quantity() {
    return {
        .name = "ln_density", .usual = 0, .bounds = {-40, 40}, .stride = 1, .limit = {{-250, 250}}};
}

/// The part of the sky that a plan asks about.
struct SkyCone {
    Cone cone;
    /// The true distances that matter.
    Interval reach;
    /// Below this, ln(density r^3) can be left out.
    double log_negligible = 0;
    /// The luminosity function's sigma in ln r, by which it blurs a line of sight.
    double blur = 0;
    /// Only the integral along each whole line is wanted, which hides a feature that all lines
    /// cross.
    bool integrated = false;
    /// As for ComponentDensity::describe. It narrows FeatureScale::distances, and nothing else.
    double lent_blur = 0;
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
    /// The scale is that of a cusp at the Galaxy's centre, and grows with the distance from there.
    bool cusp = false;
    /// The depth is that of a short part of the lines, as by a disk's axis. A cusp's is so too.
    bool uneven = false;
    /// The density has a kink on the Galaxy's plane, which the cone meets. The angle is that of
    /// either side.
    bool kink_on_plane = false;
    /// If the depth differs much between the cone's lines, this is the greatest.
    double greatest_depth = 0;
};

/// A ball, in kpc from the Sun.
struct Core {
    Vec3 place;
    double radius = 0;
};

class ComponentDensity;
class TracedFormulas;
std::shared_ptr<TracedFormulas> no_formulas_yet();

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

/// A halo is constant on ellipsoids, whose semi-axes are s, p s and q s.
struct HaloShape {
    /// Galactocentric unit vectors, in that order.
    std::array<Vec3, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    double p = 1;
    /// At that distance from the Galaxy's centre.
    std::function<double(double r)> q;
    std::function<double(double s)> log_density;
    // These are NaN if the profile has none. The break is the innermost.
    double inner_slope = std::numeric_limits<double>::quiet_NaN();
    double outer_slope = inner_slope;
    double break_radius = inner_slope;
};

struct Kind {
    std::string name;
    std::vector<Quantity> quantities;
    std::function<std::unique_ptr<ComponentDensity>(std::span<const double> values,
                                                    const StreamFrame& stream_frame, Sun sun)>
        density;
    /// Only for a kind of stream.
    std::function<Centreline(std::span<const double> values, const StreamFrame& stream_frame)>
        centreline;
    /// A plan is kept while each value stays within its drift. That is half its quantity's stride,
    /// unless this function lowers it, as it must for the place of something thin.
    std::function<void(std::span<const double> values, std::span<double> drifts)> limit_drifts;
    /// Its feature_scale is only a guess, so a plan refines it until the sums settle.
    bool opaque = false;
    /// It is no star of the Galaxy. A component of it has one tracer, and knots in magnitude, which
    /// `density` gets as the logarithms of apparent distances.
    bool contaminant = false;
    /// The keys that add values if they are given.
    std::vector<std::string> options;
    /// If set, it gives the kind that has so many values for each key that is given, as in
    /// {{"tilt", 1}}. It throws InputError if they do not go together.
    using Sizes = std::map<std::string, std::size_t>;
    std::function<Kind(const Sizes& given)> variant;
    /// Only for a kind of halo.
    std::function<HaloShape(std::span<const double> values)> halo;
    std::shared_ptr<TracedFormulas> formulas = no_formulas_yet();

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
/// `finest` is a first guess at the sigma of its narrowest feature, divided by that one's distance.
std::shared_ptr<const Kind> function_kind(std::string name, const std::vector<std::string>& names,
                                          DensityFunction function, double finest = 0.15);

}  // namespace mws::survey

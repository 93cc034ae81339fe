// One component at one vector, as its kind gives it.
#pragma once

#include "kernels/formula/tape.hpp"
#include "kernels/routine.hpp"
#include "separation/model/survey/kind.hpp"

namespace mws::survey {

using kernels::Symbol;

struct Triple {
    Symbol x;
    Symbol y;
    Symbol z;
};

inline Triple operator+(const Triple& a, const Triple& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
}
inline Triple operator*(Symbol factor, const Triple& a) {
    return {factor * a.x, factor * a.y, factor * a.z};
}
inline Symbol dot(const Triple& a, const Triple& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
/// For one of plain numbers.
inline Vec3 plain(const Triple& a) { return {a.x.plain(), a.y.plain(), a.z.plain()}; }

/// Where a formula is evaluated. What depends on the direction alone is worked out once for a line.
struct Point {
    /// Galactocentric, in kpc.
    Symbol x;
    Symbol y;
    Symbol z;
    /// The same place from the Sun.
    Triple direction;
    Symbol r;
    Symbol ln_r;
};

/// The Gaussian in ln r that is most like density r^3, on each line.
struct DepthPeak {
    Symbol ln_r;
    Symbol sigma;
};

/// A logarithm of a density, with its peak if each line has one.
struct LogDensity {
    LogDensity(Symbol own, std::optional<DepthPeak> own_peak = {}) : log(own), peak(own_peak) {}

    Symbol log;
    std::optional<DepthPeak> peak;
};

/// The first of a component's values, where they are splines over the sky.
struct SkySplines {
    std::size_t knots = 0;
    /// By spline, and then by knot. A rate is d height / d value.
    Vector heights;
    Vector rates;
};

/// Threads may use it at once.
class ComponentDensity {
public:
    /// The operand of a formula that has the rows of `describe`.
    static constexpr std::size_t line_operand = 0;

    virtual ~ComponentDensity() = default;

    /// Returns nothing if the component is negligible in the cone.
    [[nodiscard]] virtual std::optional<FeatureScale> feature_scale(
        const SkyCone& sky_cone) const = 0;
    /// The peak's least sigma, if it is exactly a Gaussian in ln r on every line.
    [[nodiscard]] virtual std::optional<double> gaussian_depth() const { return {}; }
    /// For a small core with long tails, about which a line's nodes must gather.
    [[nodiscard]] virtual std::optional<Core> core() const { return {}; }
    /// Whether its distances are apparent ones, so that the luminosity function does not blur it.
    [[nodiscard]] virtual bool is_apparent() const { return false; }

    /// ln(density r^3). The tape's values are the component's, after those of its splines. The
    /// formula may hold no other numbers of this component than the Sun's place and its `literals`.
    [[nodiscard]] virtual LogDensity traced(kernels::Tape& tape, const Point& at) const = 0;
    [[nodiscard]] virtual Vector literals() const { return {}; }
    [[nodiscard]] virtual const SkySplines* splines() const { return nullptr; }
    /// What the formula needs of a block of lines, which depends on none of the values. A
    /// `lent_blur` under gaussian_depth asks for the density which, convolved with a Gaussian of
    /// that sigma in ln r, is this one. For all others it is 0.
    [[nodiscard]] virtual std::vector<LineValues> describe(const kernels::TileLines& lines,
                                                           double /*lent_blur*/) const {
        return {lines.x, lines.y, lines.z};
    }

    [[nodiscard]] virtual bool is_called() const { return false; }
    /// One that is called has this in place of a formula. It writes density r^3 at each of the rows
    /// of distances, and in further layers its derivatives by so many values.
    virtual void call(const LineValues* /*lines*/, std::span<const LineValues> /*r*/,
                      kernels::HostRows /*out*/, std::size_t /*derivatives*/) const {}
};

}  // namespace mws::survey

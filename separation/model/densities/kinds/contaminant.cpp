// Objects that pass for a tracer's stars. They are the same all over the sky, and their density is
// a spline in apparent magnitude, which goes on straight past its end knots.
#include "separation/model/densities/formula.hpp"
#include "separation/model/densities/spline.hpp"

namespace mws::survey {
namespace {

class Contaminant final : public ComponentDensity {
public:
    Contaminant(std::span<const double> values, const Vector& knots) : splines_(knots) {
        for (std::size_t knot = 1; knot < knots.size(); ++knot) {
            depth_ = std::min(depth_, (knots[knot] - knots[knot - 1]) /
                                          std::max(4.0, std::abs(values[knot] - values[knot - 1])));
        }
    }

    [[nodiscard]] std::optional<FeatureScale> feature_scale(
        const SkyCone& sky_cone) const override {
        return FeatureScale{.depth = sky_cone.integrated ? depth_ / 2 : depth_,
                            .distances = sky_cone.reach};
    }
    [[nodiscard]] bool is_apparent() const override { return true; }
    [[nodiscard]] LogDensity traced(kernels::Tape& tape, const Point& at) const override {
        std::vector<Symbol> heights;
        while (heights.size() < splines_.knots().size()) {
            heights.push_back(tape.value(heights.size()));
        }
        // A rate is per steradian and magnitude, and density r^3 per steradian and ln r.
        return splines_.extended(at.ln_r, heights) +
               std::log(magnitudes_per_e_fold * degrees(degrees(1)));
    }
    [[nodiscard]] Vector literals() const override { return splines_.knots(); }

private:
    Splines splines_;
    double depth_ = 0.12;
};

}  // namespace

Kind contaminant_kind() {
    Quantity heights = ln_density_quantity();
    // Its few knots all lie among the stars, and need no prior.
    heights.roughness = std::numeric_limits<double>::infinity();
    Kind kind{"contaminant",
              {heights},
              [](std::span<const double> values, const StreamFrame& stream_frame, Sun /*sun*/) {
                  return std::make_unique<Contaminant>(values, stream_frame.knots);
              }};
    kind.contaminant = true;
    return kind;
}

}  // namespace mws::survey

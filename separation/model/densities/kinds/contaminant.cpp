// Objects that pass for a tracer's stars. They are the same all over the sky, and their density is
// a spline in apparent magnitude, which goes on straight past its end knots.
#include "separation/model/densities/formula.hpp"
#include "separation/model/densities/spline.hpp"

namespace mws::survey {
namespace {

class ContaminantSightlines final : public Sightlines {
public:
    ContaminantSightlines(const Splines& splines, const Vector& heights,
                          const kernels::CpuPath& path)
        : splines_(splines),
          heights_(heights),
          path_(path),
          shares_(heights.size()),
          sums_(heights.size()) {}

    void aim(const kernels::TileLines& /*lines*/) override {
        std::ranges::fill(sums_, LineValues{});
    }

    void at_points(const Distances& points, LineValues* densities) override {
        add_points(points, nullptr, densities);
    }

    void add_points(const Distances& points, const LineValues* weights,
                    LineValues* densities) override {
        // A rate is per steradian and magnitude, and density r^3 per steradian and ln r.
        const double unit = std::log(magnitudes_per_e_fold * degrees(degrees(1)));
        for (std::size_t row = 0; row < points.r.size(); ++row) {
            splines_.weigh_extended(path_, points.ln_r[row], shares_.data());
            kernels::vectorised(path_, [&] {
                LineValues logs = kernels::on_all_lines(unit);
                for (std::size_t knot = 0; knot < shares_.size(); ++knot) {
                    add_scaled(logs, heights_[knot], shares_[knot]);
                }
                densities[row] = kernels::on_each_line(
                    [&](auto line) { return branch_free::exp(logs.at[line]); });
                for (std::size_t knot = 0; weights != nullptr && knot < shares_.size(); ++knot) {
                    add_scaled(sums_[knot], 1, weights[row] * densities[row] * shares_[knot]);
                }
            });
        }
    }

    void add_derivatives(const LineValues& factor, LineValues* by_value) override {
        for (std::size_t knot = 0; knot < sums_.size(); ++knot) {
            add_scaled(by_value[knot], 1, factor * sums_[knot]);
        }
    }

private:
    const Splines& splines_;
    const Vector& heights_;
    const kernels::CpuPath& path_;
    // By knot.
    std::vector<LineValues> shares_;
    std::vector<LineValues> sums_;
};

class Contaminant final : public ComponentDensity {
public:
    Contaminant(std::span<const double> values, const Vector& knots)
        : splines_(knots), heights_(values.begin(), values.end()) {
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
    [[nodiscard]] std::unique_ptr<Sightlines> sightlines(const kernels::CpuPath& path,
                                                         double /*lent_blur*/) const override {
        return std::make_unique<ContaminantSightlines>(splines_, heights_, path);
    }

private:
    Splines splines_;
    Vector heights_;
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

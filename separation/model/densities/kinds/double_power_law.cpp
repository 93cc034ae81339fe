#include "separation/model/densities/kinds/ellipsoid.hpp"

namespace mws::survey {
namespace {

struct DoublePowerLaw {
    static auto log_shape(double /*sun*/, auto radius, auto inner, auto outer, auto sharpness,
                          auto q, auto p, auto turn) {
        return [=, log_t_at = log_ellipsoid_radius(radius, q, p, turn),
                fall = (inner - outer) / sharpness](const Point& at) {
            const auto log_t = log_t_at(at);
            return fall * log(1 + exp(sharpness * log_t)) - inner * log_t;
        };
    }

    static auto feature_scale(double sun, double /*ln_density*/, double /*radius*/, double inner,
                              double outer, double sharpness, double q, double p, double /*turn*/) {
        const double curvature = sharpness * std::abs(outer - inner) / 4;
        return ellipsoid_scale(sun, std::min(1.6 / sharpness, 1 / std::sqrt(curvature)), q, p);
    }
};

}  // namespace

Kind double_power_law_kind() {
    return formula_kind<DoublePowerLaw, 7>(
        "double_power_law", with_ellipsoid({positive("radius", "kpc", 20, {1, 200}),
                                            {"inner", "", 2, {-2, 6}},
                                            {"outer", "", 4, {0, 12}},
                                            positive("sharpness", "", 1, {0.2, 20})}));
}

}  // namespace mws::survey

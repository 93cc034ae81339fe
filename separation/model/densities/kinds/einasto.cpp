#include "separation/model/densities/kinds/ellipsoid.hpp"

namespace mws::survey {
namespace {

struct Einasto {
    static auto log_shape(double /*sun*/, auto radius, auto n, auto q, auto p, auto turn) {
        return [log_t_at = log_ellipsoid_radius(radius, q, p, turn), power = 1 / n,
                d = 3 * n - 1.0 / 3 + 0.0079 / n](const Point& at) {
            return d * (1 - exp(power * log_t_at(at)));
        };
    }

    static auto feature_scale(double sun, double /*ln_density*/, double /*radius*/, double n,
                              double q, double p, double /*turn*/) {
        return ellipsoid_scale(sun, 0.3 * std::sqrt(n), q, p);
    }
};

}  // namespace

Kind einasto_kind() {
    return formula_kind<Einasto, 5>(
        "einasto",
        with_ellipsoid({positive("radius", "kpc", 20, {1, 200}), positive("n", "", 2, {0.3, 20})}));
}

}  // namespace mws::survey

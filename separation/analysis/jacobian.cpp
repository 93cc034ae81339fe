#include "separation/analysis/jacobian.hpp"

#include <cmath>
#include <utility>

#include "common/error.hpp"

namespace mws {

std::vector<Vector> jacobian_of(const std::function<Vector(const Vector&)>& figures,
                                const std::vector<std::string>& units, const Vector& vector,
                                const std::vector<Vector>& covariance, kernels::IndexRange rows) {
    // In errors. A smaller step would feel the integrals' rounding.
    constexpr double difference_step = 0.05;
    const Vector middle = figures(vector);
    std::vector<Vector> derivatives(middle.size(), Vector(vector.size()));
    for (std::size_t row = rows.first; row < rows.end; ++row) {
        const double error = std::sqrt(covariance[row][row]);
        const double step = std::fmin(difference_step * error, 1e-3 * (std::abs(vector[row]) + 1));
        const auto moved = [&](double by) -> std::pair<double, Vector> {
            Vector other = vector;
            other[row] += by;
            try {
                return {by, figures(other)};
            } catch (const InputError&) {
                // The parameter is at the end of its range, so the difference is one-sided.
                return {0, middle};
            }
        };
        if (step > 0) {
            const auto [up, above] = moved(step);
            const auto [down, below] = moved(-step);
            for (std::size_t at = 0; at < middle.size(); ++at) {
                const double rise = above[at] - below[at];
                derivatives[at][row] =
                    (units[at] == "deg" ? std::remainder(rise, 360) : rise) / (up - down);
            }
        }
    }
    return derivatives;
}

}  // namespace mws

#include "separation/analysis/jacobian.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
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

double product(const Vector& one, const std::vector<Vector>& covariance, const Vector& other) {
    double sum = 0;
    for (std::size_t row = 0; row < one.size(); ++row) {
        for (std::size_t column = 0; one[row] != 0 && column < other.size(); ++column) {
            const double term = one[row] * covariance[row][column] * other[column];
            sum += std::isfinite(term) ? term : 0;
        }
    }
    return sum;
}

double variance_of(const Vector& derivatives, const std::vector<Vector>& covariance) {
    double unknown = 0;
    for (std::size_t row = 0; row < derivatives.size(); ++row) {
        unknown += std::isfinite(covariance[row][row]) ? 0 : derivatives[row] * derivatives[row];
    }
    const double variance = std::max(0.0, product(derivatives, covariance, derivatives));
    return variance < 1e-14 * unknown ? std::numeric_limits<double>::quiet_NaN() : variance;
}

double strict_variance_of(const Vector& derivatives, const std::vector<Vector>& covariance) {
    const double variance = variance_of(derivatives, covariance);
    for (std::size_t row = 0; row < derivatives.size(); ++row) {
        if (std::isinf(covariance[row][row]) &&
            derivatives[row] * derivatives[row] > 1e-12 * std::fmax(variance, 0)) {
            return covariance[row][row];
        }
    }
    return variance;
}

Vector errors_of(const std::vector<Vector>& jacobian, const std::vector<Vector>& covariance) {
    Vector errors;
    for (const Vector& derivatives : jacobian) {
        const double variance = strict_variance_of(derivatives, covariance);
        errors.push_back(std::isinf(variance) ? std::numeric_limits<double>::quiet_NaN()
                                              : std::sqrt(variance));
    }
    return errors;
}

}  // namespace mws

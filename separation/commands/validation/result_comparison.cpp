#include "separation/commands/validation/result_comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "separation/commands/reports/result_text.hpp"

namespace mws {
namespace {

constexpr double endless_difference = std::numeric_limits<double>::infinity();

double absolute_difference(double first, double second) {
    if (std::isfinite(first) && std::isfinite(second)) {
        return std::abs(first - second);
    }
    return std::isfinite(first) || std::isfinite(second) ? endless_difference : 0;
}

double integral_difference(double first, double second) {
    constexpr double printing_error = 2e-15;
    const double excess = absolute_difference(first, second) - printing_error;
    if (excess <= 0 || excess == endless_difference) {
        return std::max(excess, 0.0);
    }
    return excess / std::max(std::abs(first), std::abs(second));
}

void raise_to_largest(double& largest, const std::vector<double>& first,
                      const std::vector<double>& second, double (*difference)(double, double)) {
    if (first.empty() || second.empty()) {
        return;
    }
    if (first.size() != second.size()) {
        largest = endless_difference;
        return;
    }
    for (std::size_t index = 0; index < first.size(); ++index) {
        largest = std::max(largest, difference(first[index], second[index]));
    }
}

}  // namespace

void ResultDifferences::add(const Result& first, const Result& second) {
    if (first.search_likelihood == failed_likelihood &&
        second.search_likelihood == failed_likelihood) {
        return;
    }
    search_likelihood = std::max(
        search_likelihood, absolute_difference(first.search_likelihood, second.search_likelihood));
    const ResultLists& own = lists_of(first);
    const ResultLists& other = lists_of(second);
    if (!first.expected_stars.empty() && !second.expected_stars.empty()) {
        const double size =
            std::min(std::abs(first.search_likelihood), std::abs(second.search_likelihood));
        float_error = std::max(float_error, 2e-6 * std::fmax(1, size));
    }
    raise_to_largest(integral, first.*own[0].values, second.*other[0].values, integral_difference);
    raise_to_largest(likelihood, first.*own[1].values, second.*other[1].values,
                     absolute_difference);
}

bool ResultDifferences::within(const ResultTolerance& tolerance) const {
    const double scale =
        tolerance.allows_floats ? std::max(1.0, float_error / tolerance.search_likelihood) : 1;
    return search_likelihood <= scale * tolerance.search_likelihood &&
           likelihood <= scale * tolerance.likelihood && integral <= scale * tolerance.integral;
}

std::string ResultDifferences::columns() const {
    return fmt::format("{:9.1e}{:12.1e}{:11.1e}", search_likelihood, likelihood, integral);
}

}  // namespace mws

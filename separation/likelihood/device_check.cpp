// Compares a device with the CPU on the survey that it is about to score.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "separation/likelihood/sums/sums.hpp"
#include "separation/likelihood/survey/evaluator.hpp"

namespace mws::survey {

double Evaluator::check_device() const {
    // In ln L, and in a value's error. Rounding adds a share of the numbers' size, which tells
    // only far from a fit.
    constexpr double allowed = single_precision_nats;
    constexpr double rounding = 1e-5;
    constexpr double information_share = 1e-2;
    constexpr std::size_t checked_stars = 500;

    double worst = 0;
    const auto compare = [&](double found, double expected, double unit, std::string_view what) {
        const double difference = std::abs(found - expected) / unit;
        if (std::isfinite(expected) && !(difference <= 1)) {
            throw kernels::BackendError(fmt::format(
                "the device disagrees with the CPU on the survey's own vector: {} for {} in {}",
                found, expected, what));
        }
        worst = std::fmax(worst, difference);
    };
    try {
        const RateModel own = rate_model();
        const Plan plan(own, {}, cpu());
        const auto look = [&](const Hardware& on) {
            return std::pair{sums_of(own, plan, selections_of(own), Wanted::gradient, on),
                             information_of(own, plan, checked_stars, on)};
        };
        const auto [expected, expected_information] = look({cpu(), Precision::floats});
        const auto [found, found_information] = look(hardware(true, true));
        const double stars = catalogue_->total_weight();
        const double excess =
            std::abs(std::reduce(expected.expected.begin(), expected.expected.end()) - stars);
        compare(found.log_likelihood, expected.log_likelihood,
                allowed + rounding * (excess + stars / 20), "ln L");
        const ParameterTable table = parameters();
        for (std::size_t row = 0; row < table.size(); ++row) {
            const double information = std::max(expected_information[row][row], 0.0);
            // A value that the stars hardly feel, as a round cloud's angle, has only rounding.
            const double floor = std::sqrt(1 + stars / 100) / (std::abs(table[row].value) + 0.01);
            compare(found.derivatives[row], expected.derivatives[row],
                    allowed * (std::sqrt(information) + floor) +
                        rounding * (100 * std::abs(expected.derivatives[row]) + excess * floor),
                    "the derivative by " + table[row].name);
            compare(found_information[row][row], information,
                    information_share * information + allowed * floor * floor,
                    "the information on " + table[row].name);
        }
    } catch (const Unresolved&) {
        // The vector has no score, which its evaluation will report.
        return 0;
    }
    return worst;
}

}  // namespace mws::survey

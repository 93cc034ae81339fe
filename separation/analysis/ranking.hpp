// Orders fits by their evidence, or by their BIC if a stored report lacks that.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>

#include "separation/fit/report.hpp"

namespace mws {

class Ranking {
public:
    /// Each of the fits has a `log_evidence` and a `bic`.
    template <class Fits, class Projection = std::identity>
    explicit Ranking(const Fits& fits, Projection fit_in = {})
        : by_evidence_(std::ranges::all_of(
              fits, [](const auto& fit) { return fit.log_evidence.has_value(); }, fit_in)) {}

    /// Higher is better.
    [[nodiscard]] double operator()(const auto& fit) const {
        return by_evidence_ ? fit.log_evidence.value_or(-std::numeric_limits<double>::infinity())
                            : -std::optional<double>(fit.bic).value_or(
                                  std::numeric_limits<double>::infinity()) /
                                  2;
    }
    [[nodiscard]] const char* measure() const {
        return by_evidence_ ? "ln(evidence)" : "half the BIC";
    }

private:
    bool by_evidence_;
};

}  // namespace mws

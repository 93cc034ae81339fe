#pragma once

#include <string>

#include "separation/likelihood/result.hpp"

namespace mws {

struct ResultTolerance {
    double search_likelihood;
    double likelihood;
    /// Relative, beyond what printing 15 decimals loses.
    double integral;
    /// All three then grow until they allow for a survey that was scored in single precision.
    bool allows_floats = false;
};

/// The largest differences over some pairs of results.
struct ResultDifferences {
    double search_likelihood = 0;
    double likelihood = 0;
    double integral = 0;
    /// What single precision may add to search_likelihood. It is 0 for a workunit.
    double float_error = 0;

    /// Lists that either result lacks are passed over, as are the components of a vector that
    /// failed in both. Lists of different lengths, or a NaN against a number, differ infinitely.
    void add(const Result& first, const Result& second);

    [[nodiscard]] bool within(const ResultTolerance& tolerance) const;
    /// Three columns, under `titles`.
    [[nodiscard]] std::string columns() const;
    static constexpr const char* titles = "   search  components  integrals";
};

}  // namespace mws

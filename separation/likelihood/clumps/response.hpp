// How one tracer's counts change with each free value, and what follows from that beside clumps.
#pragma once

#include "common/linear_algebra.hpp"
#include "separation/likelihood/clumps/term.hpp"

namespace mws::survey {

/// Its matrices have a row for each value of the vector, and are 0 for the fixed ones.
class CountResponse {
public:
    /// The term must outlive it.
    CountResponse(const ClumpTerm& term, const Population& population);

    /// The Fisher matrix of the counts, with the clumps integrated out. The second is without them.
    struct Information {
        Matrix clumpy;
        Matrix smooth;
    };
    [[nodiscard]] Information information(bool rough) const;

    /// The covariance of a Poisson fit's gradient that such clumps cause.
    [[nodiscard]] Matrix scatter(const Clumps& clumps) const;

    /// The clumps with the highest restricted likelihood less their price, as far as the term's own
    /// field shows it, and how much higher that is than with the term's clumps and than with none.
    /// `others` is the curvature that all else gives the vector. Unless that is `at_optimum`, only
    /// these counts may pull on it.
    struct Estimate {
        Clumps clumps;
        double over_present = 0;
        double over_none = 0;
    };
    [[nodiscard]] Estimate likeliest(const Matrix& others, bool at_optimum) const;

    /// The change of ln rate by one value, as a level and slopes in each of some patches.
    struct Column {
        std::size_t row;
        std::vector<std::size_t> patches;
        PatchSums scores;
    };

private:
    [[nodiscard]] Levels levels_of(const Column& column) const;
    /// Its change of the expected sums, on those modes.
    [[nodiscard]] ModeValues pull_of(const Column& column, const ClumpModes& modes) const;

    const ClumpTerm& term_;
    const ClumpField& field_;
    std::vector<Column> columns_;
};

/// What the choice of those clumps costs in ln(evidence).
double price_of(const Clumps& clumps);

/// The angle at which the search for the likeliest begins.
double first_angle(const ClumpGrid& grid);

/// The Fisher matrix of a survey's ln L, with the clumps integrated out. `of_stars` gives the one
/// that the stars' scores estimate, which thin components need.
Matrix information_with_clumps(const ClumpTerm& term, bool rough,
                               const std::function<Matrix()>& of_stars);

}  // namespace mws::survey

// How well a model explains its stars: their counts in cells, against the counts that it expects.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "separation/fit/report.hpp"
#include "separation/likelihood/survey/evaluator.hpp"

namespace mws {

struct CheckSettings {
    /// A cell's width in degrees. By default 2.5, or more where the stars are few.
    std::optional<double> cell_size;
    /// A bin's width in magnitudes.
    double bin_width = 0.5;
    /// How many values were fitted to these stars.
    std::size_t fitted = 0;
};

/// One cell of sky and magnitude. Neighbours are joined until they have about 10 stars.
struct CheckCell {
    std::string field;
    /// The direction of the cell's middle.
    GalacticAngles place{};
    Interval magnitudes;
    double stars = 0;
    double expected = 0;
    /// The variance over the expected count. It is 1 unless the stars have weights.
    double dispersion = 1;

    /// (stars - expected) / sqrt(dispersion × expected).
    [[nodiscard]] double residual() const;

    /// The titles of a table of cells, after its column `field`.
    static constexpr std::array titles{"l",     "b",        "magnitude_min", "magnitude_max",
                                       "stars", "expected", "residual"};
    [[nodiscard]] std::array<double, titles.size()> numbers() const {
        return {place.l, place.b, magnitudes.min, magnitudes.max, stars, expected, residual()};
    }
};

struct Check {
    Goodness goodness;
    std::vector<CheckCell> cells;
};

/// Checks the evaluator's own model, with its likeliest clumps. Throws InputError if the settings
/// are unusable.
Check check(const survey::Evaluator& evaluator, const CheckSettings& settings = {});

/// Converts a workunit at that vector to a survey of one field, scaled to expect the observed
/// number of stars. That scale is one more fitted value. `stars` are the evaluator's. Throws
/// InputError if the vector fails, or the background has a quadratic term.
survey::Evaluator as_survey(const Evaluator& evaluator, std::span<const Star> stars,
                            std::span<const double> vector);
/// Converts the model alone, scaled to `star_count` stars. The halo and the disk are two
/// components.
survey::Survey as_survey(const Evaluator& evaluator, std::span<const double> vector,
                         std::size_t star_count);

/// The p-value: the probability of a chi-square at least this large.
double chi_square_tail(double chi_square, double degrees_of_freedom);

}  // namespace mws

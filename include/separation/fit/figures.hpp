// A fit's results as papers give them, with errors carried through its covariance.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "separation/fit/report.hpp"
#include "separation/likelihood/survey/evaluator.hpp"

namespace mws {

namespace limits {
/// The most places along one stream.
inline constexpr std::size_t places = 1000;
/// The radii between which a halo's stars may be counted, in kpc.
inline constexpr Interval radii{0.01, 10'000};
}  // namespace limits

/// A fit of either kind, expressed as a survey.
struct Estimate {
    /// Holds the fit's components and values.
    survey::Evaluator evaluator;
    /// The report's covariance, but with an infinite variance for a parameter that is
    /// unconstrained, or on a bound with no error.
    std::vector<Vector> covariance;
    /// How many values were fitted to the stars.
    std::size_t fitted = 0;
};

// Each evaluator has the model that the fit started from. These warn if the report's likelihood is
// not that of these stars, and throw InputError if the report is of another kind of model.
Estimate estimate_of(const Evaluator& evaluator, std::span<const Star> stars,
                     const FitReport& report, const Warn& warn);
Estimate estimate_of(const survey::Evaluator& evaluator, const FitReport& report, const Warn& warn);

/// A workunit's evaluator with the report's number of streams. It warns and throws as those do.
Evaluator fitted_evaluator(const Evaluator& evaluator, std::span<const Star> stars,
                           const FitReport& report, const Warn& warn);

struct FigureColumn {
    std::string_view name;
    std::string_view unit;
};

/// docs/results.md describes them.
inline constexpr std::array<FigureColumn, 22> figure_columns{{{"l", "deg"},
                                                              {"b", "deg"},
                                                              {"ra", "deg"},
                                                              {"dec", "deg"},
                                                              {"distance", "kpc"},
                                                              {"x", "kpc"},
                                                              {"y", "kpc"},
                                                              {"z", "kpc"},
                                                              {"theta", "deg"},
                                                              {"phi", "deg"},
                                                              {"fwhm", "kpc"},
                                                              {"fwhm_angle", "deg"},
                                                              {"line_density", "1/kpc"},
                                                              {"stars_seen", ""},
                                                              {"stars_corrected", ""},
                                                              {"across", "deg"},
                                                              {"inner_slope", ""},
                                                              {"outer_slope", ""},
                                                              {"break_radius", "kpc"},
                                                              {"middle_axis", ""},
                                                              {"short_axis", ""},
                                                              {"stars_between", ""}}};

/// A component, or one place along a stream. Figures that do not apply are NaN.
struct FigureRow {
    std::string component;
    std::string kind;
    /// In degrees: a track's longitude, or the offset from another stream's middle.
    double along = 0;
    /// In the order of figure_columns. Only a component's first row has the counts of stars.
    Vector values;
    Vector errors;
};

inline constexpr Interval usual_radii{10, 50};

/// A stream gets a row for its middle or for each knot, or `places` rows if that is 2 or more.
/// `radii` are the distances from the Galaxy's centre between which a halo's stars are counted.
std::vector<FigureRow> figures_of(const Estimate& estimate, std::size_t places = 0,
                                  Interval radii = usual_radii);

}  // namespace mws

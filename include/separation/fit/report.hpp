// What a fit found, and its stored form.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "separation/fit/settings.hpp"
#include "separation/model/model.hpp"

namespace mws {

/// One of the fits that a merged report was chosen from.
struct MergedFit {
    std::string source;
    std::uint64_t seed = 0;
    double search_likelihood = failed_likelihood;
    /// For a survey, whose fits differ in size and are ranked by this.
    std::optional<double> bic;
};

/// Pearson's test of the stars' counts in cells. check.hpp has the cells.
struct Goodness {
    double chi_square = 0;
    std::size_t cells = 0;
    std::size_t degrees_of_freedom = 0;
    /// NaN if there are none.
    double p_value = 1;
};

/// Another optimum, about as good as a report's.
struct Rival {
    /// In ln L; in half the BIC between a survey's fits.
    double behind = 0;
    /// Each stream has the name of the report's that is most like it, or else its own with a '.
    std::vector<std::string> names;
    Vector vector;
};

/// One of the fits with different numbers of streams.
struct ComparedFit {
    std::size_t streams = 0;
    double log_likelihood = 0;
    double bic = 0;
    std::optional<Goodness> goodness;
    Ending ending = Ending::converged;
};

struct FitReport {
    /// A digest of the stars, the model's structure and the bounds. Only equal ones merge.
    std::string workunit;
    std::size_t star_count = 0;

    double search_likelihood = failed_likelihood;
    /// The natural logarithm of the whole catalogue's likelihood.
    double log_likelihood = 0;
    /// free values * ln(stars) - 2 log_likelihood. Lower is better.
    double bic = 0;

    // By value of the vector. Streams with the same bounds are ordered by mu, and an axis that is
    // free to point anywhere has theta and phi from 0 to pi.
    std::vector<std::string> names;
    Vector vector;
    Vector errors;
    std::vector<ParameterStatus> status;
    /// The inverse of the Hessian of -log_likelihood, by rows. 0 and NaN stand as in `errors`.
    std::vector<Vector> covariance;

    /// By component, the background first: the sum of the stars' probabilities.
    std::vector<double> star_counts;
    std::vector<std::string> warnings;

    std::string strategy;
    std::uint64_t seed = 0;
    Ending ending = Ending::converged;
    std::uint64_t evaluations = 0;
    double seconds = 0;
    std::vector<Milestone> history;

    /// Empty unless merge_reports made the report. The best comes first.
    std::vector<MergedFit> merged;

    // A stored report may lack these two.
    std::optional<int> wedge;
    std::optional<ModelFlags> flags;

    /// Only for a survey. Its likelihoods leave out the priors.
    std::optional<SurveyOutline> survey;
    /// Likewise: the lattice's ln L less that of the stars one by one. NaN if there was no time.
    double lattice_error = 0;

    /// Missing if there was no time, or the model has no expected counts.
    std::optional<Goodness> goodness;
    /// The best comes first.
    std::vector<Rival> rivals;
    /// Empty unless FitSettings::streams was set.
    std::vector<ComparedFit> comparison;
};

/// A survey's clouds, tubes and tracks count.
std::size_t streams_in(const FitReport& report);

/// For people.
std::string format_goodness(const Goodness& goodness);
std::string format_report_table(const FitReport& report);
/// With a format version. NaN becomes null.
std::string format_report_json(const FitReport& report);
/// Throws InputError, which names `source`.
FitReport parse_report_json(std::string_view text, const std::string& source);

struct NamedReport {
    std::string source;
    FitReport report;
};

/// The best report, with the list of all, repeats apart. Merged reports may be merged again.
/// Throws InputError if there is none, or they are of different workunits.
FitReport merge_reports(const std::vector<NamedReport>& reports);

}  // namespace mws

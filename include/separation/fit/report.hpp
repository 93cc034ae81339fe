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
    /// Set for a survey, whose fits differ in their components. They are ranked by the second, or
    /// by the first if a stored report lacks that.
    std::optional<double> bic;
    std::optional<double> log_evidence;
};

/// Pearson's test of the stars' counts in cells. check.hpp has the cells.
struct Goodness {
    double chi_square = 0;
    std::size_t cells = 0;
    std::size_t degrees_of_freedom = 0;
    /// NaN if there are no degrees of freedom.
    double p_value = 1;
};

/// Another optimum, about as good as a report's.
struct Rival {
    /// How far it is behind the report's optimum: in ln L, or between a survey's fits as
    /// they are ranked.
    double behind = 0;
    /// Each stream is named after the report's most similar one. An unmatched name gets a prime
    /// (').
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
    std::optional<double> log_evidence;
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

    // These have an entry for each parameter. Streams with the same bounds are ordered by mu, and
    // an axis that is free to point anywhere has theta and phi from 0 to pi.
    std::vector<std::string> names;
    Vector vector;
    Vector errors;
    std::vector<ParameterStatus> status;
    /// The inverse of the Hessian of -log_likelihood. It is 0 or NaN where `errors` is.
    std::vector<Vector> covariance;

    /// Each component's sum of the stars' membership probabilities, the background first.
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

    /// Set only for a survey, whose likelihoods here leave out the priors.
    std::optional<SurveyOutline> survey;
    /// For a survey: the lattice's ln L minus the direct sum's. NaN if there was no time.
    double lattice_error = 0;
    /// The engine that gave the figures. A later one may give others.
    int engine = 1;

    /// Missing if there was no time, or the model has no expected counts.
    std::optional<Goodness> goodness;
    /// The best comes first.
    std::vector<Rival> rivals;
    /// Empty unless FitSettings::streams was set.
    std::vector<ComparedFit> comparison;

    // A stored report may lack the rest.
    /// A digest of the stars alone. Reports with equal ones can be compared.
    std::string catalogue;
    /// The logarithm of the likelihood's mean over the priors. Higher is better.
    std::optional<double> log_evidence;
    /// By component, the log_evidence that is lost without it. It is NaN but for a survey's
    /// streams.
    Vector significance;
    /// By parameter, the one-sided 95% limit of one that is on a bound, and otherwise NaN.
    Vector limits;
    /// For a workunit whose errors were widened: the clumps that they allow for.
    std::optional<Clumps> clumps;
};

/// The number of streams in the fit. In a survey, clouds, tubes and tracks count as streams.
std::size_t streams_in(const FitReport& report);

/// These two give text for people to read.
std::string format_goodness(const Goodness& goodness);
std::string format_report_table(const FitReport& report);
/// Writes the report as JSON with a format version. NaN becomes null.
std::string format_report_json(const FitReport& report);
/// Throws InputError, which names `source`.
FitReport parse_report_json(std::string_view text, const std::string& source);

struct NamedReport {
    std::string source;
    FitReport report;
};

struct RankedFit {
    std::string source;
    std::size_t free_values = 0;
    double log_likelihood = 0;
    double bic = 0;
    std::optional<double> log_evidence;
    /// How far it is behind the best in log_evidence, or in BIC / 2 if any of the fits lacks that.
    double behind = 0;
    /// If one of the fits is true, and all were equally likely before.
    double probability = 0;
    Ending ending = Ending::converged;
};

/// Ranks any fits of the same stars, the best first. Throws InputError if there is none, or they
/// are of different stars.
std::vector<RankedFit> compare_reports(std::vector<NamedReport> reports);
std::string format_ranking_table(const std::vector<RankedFit>& fits);
std::string format_ranking_json(const std::vector<RankedFit>& fits);

/// Returns the best report, with a list of all distinct fits. Merged reports may be merged again.
/// Throws InputError if there is none, or they are of different workunits.
FitReport merge_reports(const std::vector<NamedReport>& reports);

}  // namespace mws

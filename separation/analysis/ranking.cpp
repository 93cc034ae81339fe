// The comparison of any fits of the same stars.
#include "separation/analysis/ranking.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "common/error.hpp"

namespace mws {
namespace {

void require_same_stars(const std::vector<NamedReport>& reports) {
    if (reports.empty()) {
        throw InputError("there are no reports to compare");
    }
    for (const auto& [source, report] : reports) {
        for (const auto& [other_source, other] : reports) {
            if (report.survey.has_value() != other.survey.has_value()) {
                throw InputError(
                    fmt::format("{} and {} cannot be compared, since a survey's likelihood has "
                                "another scale than a workunit's",
                                source, other_source));
            }
            if (report.star_count != other.star_count) {
                throw InputError(fmt::format("{} and {} are fits of different stars: {} and {}",
                                             source, other_source, report.star_count,
                                             other.star_count));
            }
            if (!report.catalogue.empty() && !other.catalogue.empty() &&
                report.catalogue != other.catalogue) {
                throw InputError(fmt::format(
                    "{} and {} are fits of different stars, or {}", source, other_source,
                    report.survey ? "their files do not give the same fields in the same order, "
                                    "each with the same footprint and magnitudes"
                                  : "with different --modfit"));
            }
        }
    }
}

/// After Kass and Raftery 1995.
std::string_view verdict_on(double behind) {
    return behind < 1   ? "as good"
           : behind < 3 ? "disfavoured"
           : behind < 5 ? "strongly disfavoured"
                        : "ruled out";
}

}  // namespace

std::vector<RankedFit> compare_reports(std::vector<NamedReport> reports) {
    require_same_stars(reports);
    const Ranking rank(reports, &NamedReport::report);
    std::ranges::stable_sort(reports, std::greater{},
                             [&](const NamedReport& named) { return rank(named.report); });
    std::vector<RankedFit> ranked;
    double total = 0;
    for (const auto& [source, report] : reports) {
        const double behind = rank(reports.front().report) - rank(report);
        total += std::exp(-behind);
        ranked.push_back(
            {source,
             report.status.size() - std::ranges::count(report.status, ParameterStatus::fixed),
             report.log_likelihood, report.bic, report.log_evidence, behind, std::exp(-behind),
             report.ending});
    }
    std::ranges::for_each(ranked, [&](RankedFit& fit) { fit.probability /= total; });
    return ranked;
}

std::string format_ranking_table(const std::vector<RankedFit>& fits) {
    std::string text = fmt::format("{:>6}{:>16}{:>11}{:>13}  {:<22}{}\n", "values", "ln L",
                                   "behind", "probability", "verdict", "report");
    for (const RankedFit& fit : fits) {
        text += fmt::format(
            "{:>6}{:>16.2f}{:>11.2f}{:>13.2g}  {:<22}{}{}\n", fit.free_values, fit.log_likelihood,
            fit.behind, fit.probability, &fit == &fits.front() ? "best" : verdict_on(fit.behind),
            fit.source,
            fit.ending == Ending::converged ? "" : fmt::format(" ({})", name_of(fit.ending)));
    }
    return text + fmt::format("\nThey are ranked by {}.\n", Ranking(fits).measure());
}

std::string format_ranking_json(const std::vector<RankedFit>& fits) {
    using Json = nlohmann::ordered_json;
    Json json{{"format", "milkyway_separation comparison"},
              {"version", 1},
              {"measure", Ranking(fits).measure()}};
    for (const RankedFit& fit : fits) {
        json["fits"].push_back(
            {{"source", fit.source},
             {"free_values", fit.free_values},
             {"log_likelihood", fit.log_likelihood},
             {"bic", fit.bic},
             {"log_evidence", fit.log_evidence ? Json(*fit.log_evidence) : Json()},
             {"behind", fit.behind},
             {"probability", fit.probability},
             {"ending", name_of(fit.ending)}});
    }
    return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace mws

#include "separation/fit/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <set>
#include <utility>

#include "common/error.hpp"
#include "separation/analysis/ranking.hpp"
#include "separation/analysis/rivals.hpp"
#include "separation/model/parameters.hpp"
#include "separation/model/survey/kind.hpp"

namespace mws {
namespace {

/// A fit within this much of the best in ln L counts as having found it.
constexpr double same_fit = 0.5;
constexpr std::size_t listed_fits = 20;

std::size_t name_width(const FitReport& report) {
    std::size_t width = 18;
    for (const std::string& name : report.names) {
        width = std::max(width, name.size() + 1);
    }
    return width;
}

std::string parameter_rows(const FitReport& report) {
    const std::size_t width = name_width(report);
    std::string text = fmt::format("{:<{}}{:>12}  {:>13}\n", "parameter", width, "value", "error");
    for (std::size_t index = 0; index < report.vector.size(); ++index) {
        std::string error(name_of(report.status[index]));
        std::ranges::replace(error, '_', ' ');
        if (report.status[index] == ParameterStatus::fitted) {
            error = fmt::format("{:.6f}", report.errors[index]);
        }
        if (index < report.limits.size() && std::isfinite(report.limits[index])) {
            error =
                fmt::format("{} {:.6f}", report.limits[index] > report.vector[index] ? '<' : '>',
                            report.limits[index]);
        }
        const std::string_view unit =
            report.survey ? report.survey->units[index] : unit_of(report.names[index]);
        text += fmt::format("{:<{}}{:>12.6f}  {:>13}{}{}\n", report.names[index], width,
                            report.vector[index], error, unit.empty() ? "" : "  ", unit);
    }
    return text;
}

std::string component_rows(const FitReport& report) {
    const std::size_t width = name_width(report);
    const auto is_known = [](double value) { return !std::isnan(value); };
    std::string text =
        fmt::format("{:<{}}{:>12}  {:>13}{}\n", "component", width, "stars", "share",
                    std::ranges::any_of(report.significance, is_known) ? "  significance" : "");
    for (std::size_t component = 0; component < report.star_counts.size(); ++component) {
        const double stars = report.star_counts[component];
        text += fmt::format(
            "{:<{}}{:>12.1f}  {:>12.1f}%{}\n",
            report.survey ? report.survey->components[component].name : component_name(component),
            width, stars, 100 * stars / static_cast<double>(report.star_count),
            component < report.significance.size() && is_known(report.significance[component])
                ? fmt::format("{:>14.1f}", report.significance[component])
                : "");
    }
    return text;
}

std::string clump_rows(const FitReport& report) {
    TracerClumps all = report.survey ? report.survey->clumps : TracerClumps();
    if (report.clumps) {
        all[""] = *report.clumps;
    }
    std::string text;
    for (const auto& [tracer, clumps] : all) {
        if (clumps.amplitude > 0) {
            text += fmt::format(
                "clumps             amplitude {:.3g}, angle {:.3g} deg, depth {:.3g} mag, fine "
                "share {:.3g}{}{}\n",
                clumps.amplitude, clumps.angle, clumps.depth, clumps.fine,
                tracer.empty() ? "" : ", in " + tracer, clumps.fixed ? " (fixed)" : "");
        }
    }
    return text.empty() && report.survey ? "clumps             none\n" : text;
}

MergedFit entry_for(const std::string& source, const FitReport& report) {
    return {source, report.seed, report.search_likelihood,
            report.survey ? std::optional(report.bic) : std::nullopt,
            report.survey ? report.log_evidence : std::nullopt};
}

/// The score by which one of those merged fits is ranked: for a workunit ln L. Higher is better.
double rank_of(const MergedFit& fit, const std::vector<MergedFit>& all, const FitReport& any) {
    return any.survey
               ? Ranking(all)(fit)
               : fit.search_likelihood * static_cast<double>(any.star_count) * std::numbers::ln10;
}

double shortfall(const FitReport& best, const MergedFit& fit) {
    return rank_of(entry_for("", best), best.merged, best) - rank_of(fit, best.merged, best);
}

std::string comparison_rows(const FitReport& report) {
    const Ranking rank(report.comparison);
    std::string text =
        fmt::format("{:>7}{:>16}{:>24}{:>19}{:>10}\n", "streams", "ln L",
                    fmt::format("behind in {}", rank.measure()), "chi-square a cell", "p");
    for (const ComparedFit& fit : report.comparison) {
        const auto& [streams, log_likelihood, bic, goodness, ending, log_evidence] = fit;
        text += fmt::format("{:>7}{:>16.2f}{:>24.2f}", streams, log_likelihood,
                            rank(std::ranges::max(report.comparison, {}, rank)) - rank(fit));
        if (goodness) {
            text += fmt::format("{:>19.3f}{:>10.2g}",
                                goodness->chi_square / static_cast<double>(goodness->cells),
                                goodness->p_value);
        }
        text += ending == Ending::converged ? "\n" : fmt::format("  {}\n", name_of(ending));
    }
    return text;
}

void merge_rivals(FitReport& merged, const std::vector<NamedReport>& reports) {
    std::vector<Rival> candidates;
    for (const auto& [source, report] : reports) {
        const double behind = shortfall(merged, entry_for(source, report));
        candidates.push_back({behind, report.names, report.vector});
        for (const Rival& rival : report.rivals) {
            candidates.push_back({behind + rival.behind, rival.names, rival.vector});
        }
    }
    set_rivals(merged, std::move(candidates),
               merged.wedge ? std::optional(stripe_frame(*merged.wedge).pole) : std::nullopt);
}

std::string merged_rows(const FitReport& report) {
    const auto reached = std::ranges::count_if(
        report.merged, [&](const MergedFit& fit) { return shortfall(report, fit) < same_fit; });
    std::string text =
        fmt::format("{} of {} fits reached this likelihood\n{:>17}  {:>11}  {:>10}  {}\n", reached,
                    report.merged.size(), "search_likelihood",
                    report.survey ? "behind" : "ln L behind", "seed", "report");
    for (std::size_t rank = 0; rank < std::min(listed_fits, report.merged.size()); ++rank) {
        const MergedFit& fit = report.merged[rank];
        text += fmt::format("{:>17.12f}  {:>11.2f}  {:>10}  {}\n", fit.search_likelihood,
                            shortfall(report, fit), fit.seed, fit.source);
    }
    return text;
}

}  // namespace

std::string_view name_of(ParameterStatus status) {
    constexpr std::array names{"fitted", "fixed", "on_bound", "unconstrained", "unmeasured"};
    return names.at(static_cast<std::size_t>(status));
}

std::string_view name_of(Ending ending) {
    constexpr std::array names{"converged", "time_limit", "evaluation_limit", "stopped"};
    return names.at(static_cast<std::size_t>(ending));
}

std::size_t streams_in(const FitReport& report) {
    if (!report.survey) {
        return report.vector.size() / stream_values;
    }
    return std::ranges::count_if(report.survey->components, [](const ComponentOutline& one) {
        return std::ranges::any_of(survey::known_kinds(), [&](const auto& kind) {
            return kind->centreline && kind->name == one.kind;
        });
    });
}

std::string format_goodness(const Goodness& goodness) {
    return fmt::format(
        "chi-square         {:.1f} in {} cells, for {} degrees of freedom: p = {:.2g}\n",
        goodness.chi_square, goodness.cells, goodness.degrees_of_freedom, goodness.p_value);
}

std::string format_report_table(const FitReport& report) {
    std::string text = fmt::format(
        "search_likelihood  {:.12f}\nln L               {:.2f} for {} stars\n"
        "BIC                {:.2f}\n{}{}{}search             {}, seed {}: {} after {} evaluations, "
        "{:.1f} s\n"
        "\n{}\n{}",
        report.search_likelihood, report.log_likelihood, report.star_count, report.bic,
        report.log_evidence ? fmt::format("ln(evidence)       {:.2f}\n", *report.log_evidence) : "",
        clump_rows(report), report.goodness ? format_goodness(*report.goodness) : "",
        report.strategy, report.seed, name_of(report.ending), report.evaluations, report.seconds,
        parameter_rows(report), component_rows(report));
    if (!report.rivals.empty()) {
        text += '\n' + format_rivals(report);
    }
    if (!report.comparison.empty()) {
        text += '\n' + comparison_rows(report);
    }
    if (!report.merged.empty()) {
        text += '\n' + merged_rows(report);
    }
    if (!report.warnings.empty()) {
        text += '\n';
    }
    for (const std::string& warning : report.warnings) {
        text += fmt::format("Warning: {}\n", warning);
    }
    return text;
}

FitReport merge_reports(const std::vector<NamedReport>& reports) {
    if (reports.empty()) {
        throw InputError("there are no reports to merge");
    }
    std::vector<MergedFit> fits;
    for (const NamedReport& named : reports) {
        const FitReport& report = named.report;
        if (report.workunit != reports.front().report.workunit) {
            throw InputError(fmt::format(
                "{} and {} are fits of different stars, models or bounds{}", reports.front().source,
                named.source,
                report.comparison.empty() ? "" : "; --streams may have chosen different numbers"));
        }
        if (report.merged.empty()) {
            fits.push_back(entry_for(named.source, report));
        }
        fits.insert(fits.end(), report.merged.begin(), report.merged.end());
    }
    // A search that is named twice, or was run twice, does not confirm itself.
    std::set<std::pair<std::uint64_t, double>> seen;
    std::vector<MergedFit> distinct;
    for (MergedFit& fit : fits) {
        if (seen.emplace(fit.seed, fit.search_likelihood).second) {
            distinct.push_back(std::move(fit));
        }
    }
    const auto rank = [&, all = distinct](const MergedFit& fit) {
        return rank_of(fit, all, reports.front().report);
    };
    std::ranges::stable_sort(distinct, std::greater{}, std::cref(rank));
    FitReport merged = std::ranges::max_element(reports, {}, [&](const NamedReport& named) {
                           return rank(entry_for("", named.report));
                       })->report;
    merged.merged = std::move(distinct);
    merge_rivals(merged, reports);
    return merged;
}

}  // namespace mws

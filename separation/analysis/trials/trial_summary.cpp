#include "separation/analysis/trials/trial_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

namespace mws {
namespace {

using SummaryJson = nlohmann::ordered_json;
using Trials = std::span<const Trial>;

/// Intervals hold 95%.
constexpr double interval_sigmas = 1.96;
/// The completeness is given in so many equal parts of the trials.
constexpr std::size_t completeness_bins = 4;

/// With Wilson's interval, which holds also where none or all count.
SummaryJson share_of(Trials trials, const std::function<bool(const Trial&)>& counts) {
    const auto count = std::ranges::count_if(trials, counts);
    const auto [some, all] =
        std::pair{static_cast<double>(count), static_cast<double>(trials.size())};
    const double squared = interval_sigmas * interval_sigmas;
    const double middle = (some + squared / 2) / (all + squared);
    const double half =
        interval_sigmas * std::sqrt(some * (all - some) / all + squared / 4) / (all + squared);
    return {{"count", count},
            {"trials", trials.size()},
            {"share", some / all},
            {"low", std::max(0.0, middle - half)},
            {"high", std::min(1.0, middle + half)}};
}

SummaryJson false_alarms_at(Trials trials, double significance) {
    SummaryJson made = share_of(trials, [&](const Trial& trial) {
        return trial.invented > 0 && trial.invented_significance >= significance;
    });
    made["significance"] = significance;
    return made;
}

/// A trial's values err together, so the interval comes from the scatter between trials.
SummaryJson coverage_of(Trials trials, double Trial::* within) {
    double some = 0;
    double all = 0;
    for (const Trial& trial : trials) {
        some += trial.*within;
        all += trial.values;
    }
    double scatter = 0;
    for (const Trial& trial : trials) {
        scatter += std::pow(trial.*within - some / all * trial.values, 2);
    }
    const auto count = static_cast<double>(trials.size());
    const double half =
        count < 2 ? 1 : interval_sigmas * std::sqrt(scatter * count / (count - 1)) / all;
    return {{"count", std::llround(some)},
            {"values", std::llround(all)},
            {"share", all > 0 ? some / all : 0},
            {"low", std::fmax(0, some / all - half)},
            {"high", std::fmin(1, some / all + half)}};
}

bool was_found(const Trial& trial) { return trial.found > 0; }

SummaryJson completeness_by(std::vector<Trial> trials, double Trial::* figure) {
    std::ranges::stable_sort(trials, {}, figure);
    const std::size_t bins = trials.front().*figure == trials.back().*figure
                                 ? 1
                                 : std::min(completeness_bins, trials.size());
    SummaryJson made;
    for (std::size_t bin = 0; bin < bins; ++bin) {
        const std::size_t first = bin * trials.size() / bins;
        const Trials own = Trials(trials).subspan(first, (bin + 1) * trials.size() / bins - first);
        made.push_back(share_of(own, was_found));
        made.back()["min"] = own.front().*figure;
        made.back()["max"] = own.back().*figure;
    }
    return made;
}

std::string share_line(const std::string& label, const SummaryJson& share) {
    const auto percent = [&](const char* key) { return 100 * share.at(key).get<double>(); };
    return fmt::format("  {:<44}{:>6.1f}%  ({:.1f} to {:.1f})  {} of {}\n", label, percent("share"),
                       percent("low"), percent("high"), share.at("count").get<int>(),
                       share.at(share.contains("trials") ? "trials" : "values").get<int>());
}

std::string summary_table(const SummaryJson& json) {
    std::string text =
        fmt::format("{} trials with {} injected. The intervals hold 95%.\n",
                    json.at("trials").get<int>(), json.at("injection").get<std::string>());
    if (const int refused = json.at("refused"); refused > 0) {
        text += fmt::format("The fit refused {} more, which are left out.\n", refused);
    }
    text += "\nfalse alarms\n" + share_line("of any significance", json.at("false_alarms").front());
    for (const SummaryJson& one : json.at("components")) {
        text += share_line(
            fmt::format("as significant as {} ({:.1f})", one.at("name").get<std::string>(),
                        one.at("significance").get<double>()),
            one);
    }
    if (json.contains("completeness")) {
        text += "\ncompleteness\n" + share_line("of all", json.at("completeness"));
        for (const auto& [figure, bins] : json.at("completeness_by").items()) {
            for (const SummaryJson& bin : bins) {
                text += share_line(
                    fmt::format("{} {:.3g} to {:.3g}", figure, bin.at("min").get<double>(),
                                bin.at("max").get<double>()),
                    bin);
            }
        }
    }
    return text + "\ncoverage\n" +
           share_line("within one error, which should be 68.3%", json.at("within_one")) +
           share_line("within two, which should be 95.4%", json.at("within_two"));
}

}  // namespace

TrialSummary summary_of(const TrialRows& rows, const FitReport& report) {
    std::vector<Trial> trials = rows.trials;
    std::ranges::sort(trials, {}, &Trial::seed);
    const std::size_t refused =
        std::erase_if(trials, [](const Trial& trial) { return trial.stars == 0; });
    if (trials.empty() || !report.survey) {
        throw InputError("there is no trial that could be fitted");
    }
    const char* const injected = rows.injection == 0         ? "nothing"
                                 : trials.front().length > 0 ? "a stream"
                                                             : "a satellite";
    SummaryJson json{{"format", "milkyway_separation trials"},
                     {"version", 1},
                     {"injection", injected},
                     {"trials", trials.size()},
                     {"refused", refused},
                     {"components", SummaryJson::array()}};
    for (std::size_t at = 0; at < report.significance.size(); ++at) {
        if (std::isfinite(report.significance[at])) {
            json["components"].push_back(
                false_alarms_at(trials, std::max(0.0, report.significance[at])));
            json["components"].back()["name"] = report.survey->components.at(at).name;
        }
    }
    std::set<double> steps{0};
    for (const Trial& trial : trials) {
        steps.insert(trial.invented_significance);
    }
    for (const double significance : steps) {
        json["false_alarms"].push_back(false_alarms_at(trials, significance));
    }
    json["false_alarms"].push_back(false_alarms_at(trials, *steps.rbegin() + 1));
    if (trials.front().injected_stars > 0) {
        json["completeness"] = share_of(trials, was_found);
        json["completeness_by"] = {{"stars", completeness_by(trials, &Trial::injected_stars)},
                                   {"width", completeness_by(trials, &Trial::width)},
                                   {"distance", completeness_by(trials, &Trial::distance)}};
    }
    json["within_one"] = coverage_of(trials, &Trial::within_one);
    json["within_two"] = coverage_of(trials, &Trial::within_two);
    return {json.dump(1, ' ', false, SummaryJson::error_handler_t::replace) + '\n',
            summary_table(json)};
}

}  // namespace mws

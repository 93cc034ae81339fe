#include "separation/analysis/trials/trial_rows.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "common/number.hpp"
#include "separation/analysis/digest.hpp"

namespace mws {
namespace {

constexpr std::string_view trials_format = "# milkyway_separation trials 1 of ";

constexpr std::array<std::pair<std::string_view, double Trial::*>, 14> trial_columns{
    {{"stars", &Trial::stars},
     {"invented", &Trial::invented},
     {"invented_significance", &Trial::invented_significance},
     {"values", &Trial::values},
     {"within_one", &Trial::within_one},
     {"within_two", &Trial::within_two},
     {"injected_stars", &Trial::injected_stars},
     {"l", &Trial::l},
     {"b", &Trial::b},
     {"distance", &Trial::distance},
     {"width", &Trial::width},
     {"length", &Trial::length},
     {"found", &Trial::found},
     {"found_significance", &Trial::found_significance}}};

std::string trial_titles() {
    std::string titles = "seed";
    for (const auto& [title, member] : trial_columns) {
        titles += fmt::format(",{}", title);
    }
    return titles;
}

std::optional<Trial> trial_in(const std::string& line) {
    std::istringstream cells(line);
    std::string cell;
    std::getline(cells, cell, ',');
    const auto seed = mws::number_in<std::uint64_t>(cell);
    Trial trial{seed.value_or(0)};
    for (const auto& [title, member] : trial_columns) {
        const auto number = std::getline(cells, cell, ',') ? mws::number_in(cell) : std::nullopt;
        if (!number || !std::isfinite(*number)) {
            return {};
        }
        trial.*member = *number;
    }
    return seed && cells.eof() ? std::optional(trial) : std::nullopt;
}

}  // namespace

void TrialRows::add(const TrialRows& other) {
    if (other.fit != fit) {
        throw InputError("its trials are of another fit");
    }
    if (!trials.empty() && other.injection != injection) {
        throw InputError(
            fmt::format("its trials have {}, and the others {}", other.injection, injection));
    }
    injection = other.injection;
    std::set<std::uint64_t> seeds;
    trials.insert(trials.end(), other.trials.begin(), other.trials.end());
    for (const Trial& trial : trials) {
        if (!seeds.insert(trial.seed).second) {
            throw InputError(fmt::format("the seed {} is there twice", trial.seed));
        }
    }
}

TrialRows trial_rows_for(const FitReport& report, const std::optional<Injection>& injection) {
    Digest digest;
    std::ranges::for_each(report.workunit, std::ref(digest));
    std::ranges::for_each(report.vector, std::ref(digest));
    TrialRows rows{digest.text(), "nothing injected"};
    if (injection) {
        const auto [kind, stars, distance, width, length] = *injection;
        const bool is_stream = kind == Injection::Kind::stream;
        rows.injection =
            fmt::format("a {} of {} to {} stars at {} to {} kpc, {} to {} degrees wide",
                        is_stream ? "stream" : "satellite", stars.min, stars.max, distance.min,
                        distance.max, width.min, width.max) +
            (is_stream ? fmt::format(" and {} to {} long", length.min, length.max) : "");
    }
    return rows;
}

std::string format_trial_rows(const TrialRows& rows) {
    std::string text =
        fmt::format("{}{} with {}\n{}\n", trials_format, rows.fit, rows.injection, trial_titles());
    for (const Trial& trial : rows.trials) {
        text += std::to_string(trial.seed);
        for (const auto& [title, member] : trial_columns) {
            text += fmt::format(",{:.8g}", trial.*member);
        }
        text += '\n';
    }
    return text;
}

TrialRows parse_trial_rows(const std::string& text, const std::string& source) {
    std::istringstream lines(text);
    std::string line;
    std::size_t number = 0;
    const auto next = [&] {
        while (std::getline(lines, line)) {
            ++number;
            std::erase(line, '\r');
            if (!line.empty()) {
                return true;
            }
        }
        return false;
    };
    const auto require = [&](bool holds, std::string_view what) {
        if (!holds) {
            throw InputError(
                fmt::format("{}:{}: this is not {} that `trials` writes", source, number, what));
        }
    };
    constexpr std::string_view with = " with ";
    require(next() && line.starts_with(trials_format) && line.find(with) != std::string::npos,
            "the first line");
    TrialRows rows{line.substr(trials_format.size(), line.find(with) - trials_format.size()),
                   line.substr(line.find(with) + with.size())};
    require(next() && line == trial_titles(), "the row of titles");
    while (next()) {
        const std::optional<Trial> trial = trial_in(line);
        require(trial.has_value(), "a row");
        rows.trials.push_back(trial.value_or(Trial{}));
    }
    return rows;
}

}  // namespace mws

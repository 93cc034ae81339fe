#include "separation/analysis/trials/trial_rows.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "separation/analysis/digest.hpp"
#include "separation/input/tables/formats.hpp"
#include "separation/input/tables/number_column.hpp"

namespace mws {
namespace {

constexpr int trials_version = 1;
constexpr double greatest_cell = 0x1p54;

/// These follow the version, the two digests and the seed.
constexpr std::array<std::pair<std::string_view, double Trial::*>, 16> trial_columns{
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
     {"found_significance", &Trial::found_significance},
     {"tried", &Trial::tried},
     {"trace", &Trial::trace}}};

std::vector<std::string> trial_titles() {
    std::vector<std::string> titles{"version", "fit", "injection", "seed"};
    for (const auto& [title, member] : trial_columns) {
        titles.emplace_back(title);
    }
    return titles;
}

/// Of nine digits.
double short_form(const Digest& digest) {
    return static_cast<double>(100'000'000 + std::stoull(digest.text(), nullptr, 16) % 900'000'000);
}

}  // namespace

TrialRows::TrialRows(const FitReport& report, const std::optional<Injection>& given) {
    Digest of_fit;
    std::ranges::for_each(report.workunit, std::ref(of_fit));
    std::ranges::for_each(report.vector, std::ref(of_fit));
    fit = short_form(of_fit);
    if (given) {
        Digest ranges;
        ranges(given->kind == Injection::Kind::stream);
        for (const auto [min, max] : {given->stars, given->distance, given->width, given->length}) {
            ranges(min, max);
        }
        injection = short_form(ranges);
    }
}

void TrialRows::add_file(const std::filesystem::path& path) {
    const std::vector<std::string> titles = trial_titles();
    const std::unique_ptr<Table> table =
        open_table(path, request_for_titles(titles, titles.size()));
    std::vector<NumberColumn> columns;
    columns.reserve(titles.size());
    for (const std::string& title : titles) {
        columns.push_back(NumberColumn::require(*table, title));
    }
    std::set<std::uint64_t> seeds;
    for (const Trial& trial : trials) {
        seeds.insert(trial.seed);
    }
    while (table->next_row()) {
        auto column = columns.begin();
        std::ignore = column++->value(trials_version, trials_version);
        if (column++->value(0, greatest_cell) != fit) {
            table->refuse("the trial is of another fit");
        }
        const double own_injection = column++->value(0, greatest_cell);
        if (!trials.empty() && own_injection != injection) {
            table->refuse("the trial has another injection than those before it");
        }
        injection = own_injection;
        Trial trial{static_cast<std::uint64_t>(column++->value(0, greatest_cell))};
        if (!seeds.insert(trial.seed).second) {
            table->refuse(fmt::format("the seed {} is there twice", trial.seed));
        }
        for (const auto& [title, member] : trial_columns) {
            trial.*member = column++->value(member == &Trial::b ? -90 : 0, greatest_cell);
        }
        trials.push_back(trial);
    }
}

std::string TrialRows::csv() const {
    std::string text = fmt::format("{}\n", fmt::join(trial_titles(), ","));
    for (const Trial& trial : trials) {
        text += fmt::format("{},{:.0f},{:.0f},{}", trials_version, fit, injection, trial.seed);
        for (const auto& [title, member] : trial_columns) {
            text += fmt::format(",{}", trial.*member);
        }
        text += '\n';
    }
    return text;
}

void TrialRows::save(ByteWriter& out) const {
    out.integer(trials.size());
    for (const Trial& trial : trials) {
        out.integer(trial.seed);
        for (const auto& [title, member] : trial_columns) {
            out.real(trial.*member);
        }
    }
}

void TrialRows::restore(ByteReader& in) {
    std::vector<Trial> saved;
    for (std::uint64_t left = in.integer(); left > 0; --left) {
        saved.push_back({in.integer()});
        for (const auto& [title, member] : trial_columns) {
            saved.back().*member = in.real();
        }
    }
    trials = std::move(saved);
}

}  // namespace mws

#include "separation/input/table_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <set>

#include "common/number.hpp"

namespace mws {
namespace {

/// The columns that could be a quantity's, the best first.
struct Candidates {
    std::vector<std::size_t> columns;
    /// They have another unit or a remark after the name.
    bool by_stem = false;
};

Candidates candidates_for(const Quantity& quantity, const Titles& titles) {
    std::vector<std::size_t> exact;
    std::vector<std::size_t> by_stem;
    for (const std::string& name : quantity.titles) {
        const std::string key = title_key(name);
        for (std::size_t column = 0; column < titles.cells.size(); ++column) {
            const std::string title = title_key(titles.cells[column]);
            const auto has_unit = [&](const std::string& unit) { return title == key + unit; };
            if (title == key || std::ranges::any_of(quantity.units, has_unit)) {
                exact.push_back(column);
            } else if (stem_key(titles.cells[column]) == key) {
                by_stem.push_back(column);
            }
        }
    }
    if (exact.empty()) {
        return {by_stem, true};
    }
    // A letter has many meanings, so it is no rival to a word: r to dist, or B to glat.
    const auto is_word = [&](std::size_t at) { return stem_key(titles.cells[at]).size() > 1; };
    if (is_word(exact.front())) {
        std::erase_if(exact, std::not_fn(is_word));
    } else {
        std::ranges::copy_if(by_stem, std::back_inserter(exact), is_word);
    }
    return {exact};
}

std::string names_of(const std::vector<Quantity>& quantities) {
    std::string names;
    for (const Quantity& quantity : quantities) {
        names += (names.empty() ? "" : ", ") + quantity.name;
    }
    return names;
}

std::string how_titles_misfit(const TableReader& table) {
    return fmt::format("there are {} titles, {}, but line {} has {} cells",
                       table.titles().cells.size(), listed(table.titles()), table.line(),
                       table.width());
}

std::size_t given_title(const TableReader& table, const std::string& word,
                        const std::string& option) {
    const Titles& titles = table.titles();
    std::vector<std::size_t> found = candidates_for({word, {word}}, titles).columns;
    if (found.size() > 1) {
        std::erase_if(found, [&](std::size_t column) { return titles.cells[column] != word; });
    }
    if (found.size() != 1 || !titles.fit) {
        refuse_input(table.name(), titles.line,
                     fmt::format("{} has {}, but {}; give a title or the column's number", option,
                                 excerpt(word),
                                 titles.cells.empty() ? "the file has no such title"
                                 : titles.fit         ? "that is not just one of " + listed(titles)
                                                      : how_titles_misfit(table)));
    }
    return found.front();
}

ChosenColumns given_columns(const TableReader& table, const ColumnRequest& request) {
    ChosenColumns chosen;
    for (const std::string& word : request.given) {
        const std::size_t dash = word.find('-');
        const auto first = number_in<std::size_t>(word.substr(0, dash));
        const auto last =
            dash < word.size() ? number_in<std::size_t>(word.substr(dash + 1)) : first;
        if (!first || !last) {
            chosen.columns.push_back(given_title(table, word, request.option));
            chosen.by_title = true;
        } else if (*first < 1 || *last < *first || *last > table.width()) {
            table.refuse(fmt::format("{} has {}, but the columns are numbered from 1 to {}",
                                     request.option, word, table.width()));
        } else {
            for (std::size_t number = *first; number <= *last; ++number) {
                chosen.columns.push_back(number - 1);
            }
        }
    }
    const std::set distinct(chosen.columns.begin(), chosen.columns.end());
    if (chosen.columns.size() != request.wanted.size() || distinct.size() < chosen.columns.size()) {
        refuse_input(table.name(), 0,
                     fmt::format("{} must give {} different columns, for {}", request.option,
                                 request.wanted.size(), names_of(request.wanted)));
    }
    const Titles& titles = table.titles();
    const auto is_value = [&](std::size_t at) { return is_number(titles.cells[at]); };
    if (titles.fit && !counts_columns({titles.cells.begin(), titles.cells.end()}) &&
        std::ranges::any_of(chosen.columns, is_value)) {
        refuse_input(
            table.name(), titles.line,
            fmt::format("{} could be titles or data; put titles above the rows, or mend this one",
                        listed(titles)));
    }
    return chosen;
}

/// An index that pandas wrote comes first, and has no title.
ChosenColumns columns_in_order(const Titles& titles, std::size_t count) {
    const bool has_index = titles.fit && titles.cells.size() > count && titles.cells[0].empty();
    ChosenColumns chosen{.by_default = true};
    for (std::size_t index = 0; index < count; ++index) {
        chosen.columns.push_back(index + (has_index ? 1 : 0));
    }
    return chosen;
}

std::string what_was_taken(const Titles& titles, const ColumnRequest& request,
                           const ChosenColumns& chosen) {
    std::vector<std::string> taken;
    for (std::size_t index = 0; index < chosen.columns.size(); ++index) {
        const std::size_t column = chosen.columns[index];
        taken.push_back(fmt::format("{} as {}",
                                    titles.fit && column < titles.cells.size()
                                        ? excerpt(titles.cells[column])
                                        : fmt::format("column {}", column + 1),
                                    request.wanted[index].name));
    }
    return fmt::format("{}", fmt::join(taken, ", "));
}

}  // namespace

KnownTitles known_titles(const ColumnRequest& request) {
    KnownTitles known;
    for (const auto* quantities : {&request.wanted, &request.others}) {
        for (const Quantity& quantity : *quantities) {
            for (const std::string& title : quantity.titles) {
                known.insert(title_key(title));
                for (const std::string& unit : quantity.units) {
                    known.insert(title_key(title + unit));
                }
            }
        }
    }
    for (const std::string& word : request.given) {
        if (!is_number(word)) {
            known.insert(title_key(word));
        }
    }
    return known;
}

ChosenColumns choose_columns(const TableReader& table, const ColumnRequest& request,
                             const Warn& warn) {
    if (!request.given.empty()) {
        return given_columns(table, request);
    }
    const Titles& titles = table.titles();
    ChosenColumns in_order = columns_in_order(titles, request.wanted.size());
    if (titles.cells.empty()) {
        return in_order;
    }

    const KnownTitles known = known_titles(request);
    ChosenColumns chosen{.by_title = true};
    std::vector<Quantity> unnamed;
    std::vector<Quantity> doubtful;
    bool out_of_order = false;
    for (std::size_t index = 0; index < request.wanted.size(); ++index) {
        const Quantity& quantity = request.wanted[index];
        const std::size_t usual = in_order.columns[index];
        const Candidates found = candidates_for(quantity, titles);
        if (found.columns.empty()) {
            unnamed.push_back(quantity);
            out_of_order |= usual < titles.cells.size() && is_known(titles.cells[usual], known);
            continue;
        }
        chosen.columns.push_back(found.columns.front());
        out_of_order |= found.columns.front() != usual;
        if (found.by_stem || found.columns.size() > 1) {
            doubtful.push_back(quantity);
        }
    }

    std::string doubt;
    if (!titles.fit || !unnamed.empty()) {
        doubt = titles.fit
                    ? fmt::format("the titles {} do not name {}", listed(titles), names_of(unnamed))
                    : how_titles_misfit(table);
        if (out_of_order && titles.certain) {
            refuse_input(table.name(), titles.line,
                         fmt::format("{}; correct them, or give the columns of {} with {}", doubt,
                                     names_of(request.wanted), request.option));
        }
        chosen = in_order;
    } else if (!doubtful.empty()) {
        doubt = fmt::format("the titles {} leave the column or the unit of {} in doubt",
                            listed(titles), names_of(doubtful));
    }
    if (!doubt.empty() && warn) {
        warn(fmt::format("{}:{}: {}; took {}. Settle it with {}", table.name(), titles.line, doubt,
                         what_was_taken(titles, request, chosen), request.option));
    }
    return chosen;
}

}  // namespace mws

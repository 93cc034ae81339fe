#include "separation/input/tables/number_column.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "separation/input/tables/row_reader.hpp"

namespace mws {
namespace {

/// What follows `wanted` in the title, if that is nothing or a unit.
std::optional<std::string> unit_after(std::string_view wanted, std::string_view title) {
    const std::string key = title_key(title);
    const std::string start = title_key(wanted);
    const std::string rest = key.substr(std::min(start.size(), key.size()));
    return key.starts_with(start) && (rest.empty() || unit_named(rest)) ? std::optional(rest)
                                                                        : std::nullopt;
}

}  // namespace

std::optional<NumberColumn> NumberColumn::find(Table& table, std::string_view title,
                                               std::optional<Unit::Dimension> dimension) {
    std::optional<NumberColumn> found;
    for (std::size_t at = 0; const auto& [own, stated] : table.heading().columns) {
        const std::size_t column = at++;
        const std::optional<std::string> ending = unit_after(title, own);
        if (!ending) {
            continue;
        }
        const std::string name = is_gap(stated) ? *ending : stated;
        const std::optional<Unit> unit = unit_named(name);
        if (found) {
            table.refuse_heading(fmt::format("two columns could be its `{}`", title));
        }
        if (dimension && !name.empty() &&
            (!unit || unit->dimension != dimension ||
             (!ending->empty() && unit_named(*ending) != unit))) {
            table.refuse_heading(fmt::format("{} is in {}, which does not suit it or its title",
                                             excerpt(own), excerpt(name)));
        }
        found = {table, column, dimension && unit ? unit->factor : 1, title};
    }
    return found;
}

NumberColumn NumberColumn::require(Table& table, std::string_view title,
                                   std::optional<Unit::Dimension> dimension,
                                   std::optional<std::size_t> untitled) {
    const TableHeading& heading = table.heading();
    if (!heading.titled && heading.doubt.empty() && untitled &&
        *untitled < heading.columns.size()) {
        return {table, *untitled, 1, title};
    }
    const std::optional<NumberColumn> found = find(table, title, dimension);
    if (!found) {
        table.refuse_heading(
            fmt::format("the table needs a column `{}`{}", title,
                        heading.titled ? "; it has " + table.listed_titles() : ""));
    }
    return *found;
}

double NumberColumn::value(double least, double most) const {
    const std::optional<double> number = table_->number(column_);
    if (!number) {
        table_->refuse(no_number_in(table_->text(column_), column_, "its " + title_));
    }
    const double value = factor_ * *number;
    if (!(value >= least && value <= most)) {
        table_->refuse(
            fmt::format("its {} is {}; it must be from {} to {}", title_, value, least, most));
    }
    return value;
}

TableRequest request_for_titles(std::vector<std::string> titles, std::size_t values) {
    return {[all = std::move(titles)](std::string_view title) {
                return std::ranges::any_of(all, [&](const std::string& one) {
                    return unit_after(one, title).has_value();
                });
            },
            values};
}

}  // namespace mws

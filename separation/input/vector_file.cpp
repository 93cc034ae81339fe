#include "separation/input/vector_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "separation/input/tables/formats.hpp"
#include "separation/input/tables/row_reader.hpp"
#include "separation/model/parameters.hpp"

namespace mws {
namespace {

constexpr std::string_view vector_option = "--vector-columns";

/// `surplus` is how the titles of a larger model's further values would begin.
std::vector<std::size_t> titled_columns(const Table& table, const std::vector<std::string>& names,
                                        const std::string& surplus) {
    const auto refuse = [&](const std::string& cause) {
        table.refuse_heading(
            fmt::format("the titles {} {}; correct them, or give the columns with {}",
                        table.listed_titles(), cause, vector_option));
    };
    std::vector<std::size_t> columns;
    for (const std::string& name : names) {
        const std::optional<std::size_t> column = table.column_titled(name);
        if (!column) {
            refuse("do not name " + name + " once");
        }
        columns.push_back(*column);
    }
    for (const TableColumn& column : table.heading().columns) {
        if (!surplus.empty() && title_key(column.title).starts_with(surplus)) {
            refuse("have " + surplus + ", which this model lacks");
        }
    }
    return columns;
}

}  // namespace

VectorReader::VectorReader(const std::filesystem::path& path, const Model& model,
                           const Warn& /*warn*/, const std::vector<std::string>& columns)
    : VectorReader(path, parameter_names(model), component_name(model.streams.size() + 1),
                   columns) {}

VectorReader::VectorReader(const std::filesystem::path& path, const ParameterTable& table,
                           const Warn& /*warn*/, const std::vector<std::string>& columns)
    : VectorReader(path, column(table, &Parameter::name), "", columns) {}

VectorReader::VectorReader(const std::filesystem::path& path, std::vector<std::string> names,
                           const std::string& surplus, const std::vector<std::string>& given)
    : names_(std::move(names)) {
    std::set<std::string> keys;
    std::ranges::transform(names_, std::inserter(keys, keys.end()), title_key);
    std::ranges::transform(given, std::inserter(keys, keys.end()), title_key);
    const auto knows = [keys](std::string_view title) {
        return !is_number(title) && keys.contains(title_key(title));
    };
    table_ = open_table(path, {knows, names_.size()});
    const TableHeading& heading = table_->heading();
    if (heading.count) {
        refuse_input(table_->name(), heading.count->line,
                     fmt::format("a vector has {} values, not 1", names_.size()));
    }
    if (heading.columns.empty()) {
        return;
    }
    if (!given.empty()) {
        for (const std::string& word : without_ranges(given)) {
            columns_.push_back(table_->column_given(word, vector_option));
        }
        if (columns_.size() != names_.size() ||
            std::set(columns_.begin(), columns_.end()).size() < columns_.size()) {
            table_->refuse_heading(
                fmt::format("{} must give {} different columns", vector_option, names_.size()));
        }
    } else if (heading.titled) {
        columns_ = titled_columns(*table_, names_, surplus);
    } else if (heading.doubt.empty()) {
        columns_.resize(names_.size());
        std::iota(columns_.begin(), columns_.end(), 0);
        whole_rows_ = true;
    } else {
        table_->refuse_heading(
            fmt::format("{}; give the columns with {}", heading.doubt, vector_option));
    }
}

bool VectorReader::next(Vector& vector) {
    if (!table_->next_row()) {
        return false;
    }
    // A value more or less suggests a vector of another model.
    if (std::size_t width = table_->heading().columns.size();
        whole_rows_ && width != names_.size()) {
        while (width > 0 && table_->text(width - 1).empty()) {
            --width;
        }
        if (width != names_.size()) {
            table_->refuse(fmt::format("the row has {} values; this model's vectors need {}", width,
                                       names_.size()));
        }
    }
    vector.resize(names_.size());
    for (std::size_t index = 0; index < vector.size(); ++index) {
        const std::optional<double> value = table_->number(columns_[index]);
        if (!value) {
            table_->refuse(
                no_number_in(table_->text(columns_[index]), columns_[index], names_[index]));
        }
        if (!std::isfinite(*value)) {
            table_->refuse(fmt::format("{} is {}", names_[index], *value));
        }
        vector[index] = *value;
    }
    return true;
}

void VectorReader::skip(std::uint64_t count) {
    for (std::uint64_t done = 0; done < count; ++done) {
        if (!table_->next_row()) {
            table_->refuse(fmt::format("the file ends after {} of {} vectors", done, count));
        }
    }
}

std::uint64_t VectorReader::line() const { return table_->place(); }

std::uint64_t count_vectors(const std::filesystem::path& path, const Model& model, const Warn& warn,
                            const std::vector<std::string>& columns) {
    std::error_code absent;
    if (std::filesystem::is_other(path, absent)) {
        refuse_input(path.string(), 0, "vectors are read twice, so they must be in a plain file");
    }
    VectorReader reader(path, model, warn, columns);
    std::uint64_t count = 0;
    for (Vector vector; reader.next(vector);) {
        ++count;
    }
    return count;
}

}  // namespace mws

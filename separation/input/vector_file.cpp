#include "separation/input/vector_file.hpp"

#include <fmt/format.h>

#include <cmath>

#include "separation/input/tables/table_reader.hpp"
#include "separation/model/parameters.hpp"

namespace mws {
namespace {

ColumnRequest vector_request(const std::vector<std::string>& names, std::string surplus,
                             const std::vector<std::string>& columns) {
    ColumnRequest request{
        .surplus = std::move(surplus), .given = columns, .option = "--vector-columns"};
    for (const std::string& name : names) {
        request.wanted.push_back({name, {title_key(name)}, {}, name});
    }
    return request;
}

}  // namespace

VectorReader::VectorReader(const std::filesystem::path& path, const Model& model, const Warn& warn,
                           const std::vector<std::string>& columns)
    : VectorReader(
          path,
          vector_request(parameter_names(model), component_name(model.streams.size() + 1), columns),
          warn) {}

VectorReader::VectorReader(const std::filesystem::path& path, const ParameterTable& table,
                           const Warn& warn, const std::vector<std::string>& columns)
    : VectorReader(path, vector_request(column(table, &Parameter::name), "", columns), warn) {}

VectorReader::VectorReader(const std::filesystem::path& path, const ColumnRequest& request,
                           const Warn& warn)
    : table_(std::make_shared<TableReader>(path, request, warn)) {
    if (table_->heading().count) {
        refuse_input(table_->name(), table_->heading().count_line,
                     fmt::format("a vector has {} values, not 1", request.wanted.size()));
    }
}

bool VectorReader::next(Vector& vector) {
    if (!table_->next_row()) {
        return false;
    }
    vector = table_->values();
    for (std::size_t index = 0; index < vector.size(); ++index) {
        if (!std::isfinite(vector[index])) {
            table_->refuse(fmt::format("{} is {}", table_->wanted(index).name, vector[index]));
        }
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

std::uint64_t VectorReader::line() const { return table_->line(); }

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

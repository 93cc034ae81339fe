#include "separation/input/vector_file.hpp"

#include <fmt/core.h>

#include <cmath>

namespace mws {
namespace {

ColumnRequest vector_request(const Model& model, const std::vector<std::string>& columns) {
    ColumnRequest request{.given = columns, .option = "--vector-columns"};
    for (const std::string& name : parameter_names(model)) {
        request.wanted.push_back({name, {name}});
    }
    return request;
}

}  // namespace

VectorReader::VectorReader(const std::filesystem::path& path, const Model& model, const Warn& warn,
                           const std::vector<std::string>& columns)
    : VectorReader(path, vector_request(model, columns), warn) {}

VectorReader::VectorReader(const std::filesystem::path& path, const ColumnRequest& request,
                           const Warn& warn)
    : table_(path, known_titles(request)) {
    for (const Quantity& parameter : request.wanted) {
        names_.push_back(parameter.name);
    }
    if (table_.heading().count) {
        refuse_input(table_.name(), table_.heading().count_line,
                     fmt::format("a vector has {} values, not 1", names_.size()));
    }
    if (table_.heading().has_rows) {
        chosen_ = choose_columns(table_, request, warn);
    }
}

bool VectorReader::next(Vector& vector) {
    if (!table_.next_row()) {
        return false;
    }
    // A further value suggests a vector of another model.
    if (chosen_.by_default && table_.cells().size() != chosen_.columns.back() + 1) {
        table_.refuse(fmt::format("the row has {} values; this model's vectors need {}",
                                  table_.cells().size(), chosen_.columns.back() + 1));
    }
    if (!chosen_.by_default && !table_.row_fits()) {
        table_.refuse(table_.misfit());
    }
    vector.resize(names_.size());
    for (std::size_t index = 0; index < vector.size(); ++index) {
        vector[index] = table_.number(chosen_.columns[index], names_[index]);
        if (!std::isfinite(vector[index])) {
            table_.refuse(fmt::format("{} is {}", names_[index], vector[index]));
        }
    }
    return true;
}

void VectorReader::skip(std::uint64_t count) {
    for (std::uint64_t done = 0; done < count; ++done) {
        if (!table_.next_row()) {
            table_.refuse(fmt::format("the file ends after {} of {} vectors", done, count));
        }
    }
}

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

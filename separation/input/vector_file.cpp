#include "separation/input/vector_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "separation/input/table_heading.hpp"

namespace mws {

VectorReader::VectorReader(const std::filesystem::path& path, const Model& model)
    : rows_(path),
      names_(parameter_names(model)),
      columns_(names_.size()),
      row_size_(names_.size()) {
    std::iota(columns_.begin(), columns_.end(), 0);
    const TableHeading heading = read_table_heading(rows_);
    if (heading.count) {
        refuse_input(rows_.name(), heading.count_line,
                     fmt::format("a vector has {} values, not 1", row_size_));
    }
    at_first_row_ = heading.has_rows;
    for (const HeadingLine& titles : heading.lines) {
        std::vector<std::size_t> named;
        for (const std::string& name : names_) {
            const auto title = std::find(titles.words.begin(), titles.words.end(), name);
            if (title != titles.words.end()) {
                named.push_back(static_cast<std::size_t>(title - titles.words.begin()));
            }
        }
        if (named.size() == names_.size() && titles.words.size() == rows_.fields().size()) {
            columns_ = named;
            row_size_ = titles.words.size();
        }
    }
}

bool VectorReader::advance() { return std::exchange(at_first_row_, false) || rows_.next_row(); }

bool VectorReader::next(Vector& vector) {
    if (!advance()) {
        return false;
    }
    if (rows_.fields().size() != row_size_) {
        rows_.refuse(fmt::format("the row has {} values; this model's vectors need {}",
                                 rows_.fields().size(), row_size_));
    }
    vector.resize(columns_.size());
    for (std::size_t index = 0; index < vector.size(); ++index) {
        vector[index] = rows_.number(columns_[index], names_[index]);
        if (!std::isfinite(vector[index])) {
            rows_.refuse(fmt::format("{} is {}", names_[index], vector[index]));
        }
    }
    return true;
}

void VectorReader::skip(std::uint64_t count) {
    for (std::uint64_t done = 0; done < count; ++done) {
        if (!advance()) {
            rows_.refuse(fmt::format("the file ends after {} of {} vectors", done, count));
        }
    }
}

std::uint64_t count_vectors(const std::filesystem::path& path, const Model& model) {
    std::error_code absent;
    if (std::filesystem::is_other(path, absent)) {
        refuse_input(path.string(), 0, "vectors are read twice, so they must be in a plain file");
    }
    VectorReader reader(path, model);
    std::uint64_t count = 0;
    for (Vector vector; reader.next(vector);) {
        ++count;
    }
    return count;
}

}  // namespace mws

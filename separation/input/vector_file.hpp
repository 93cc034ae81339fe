// Files of vectors, one a line, with the separators, comments and title rows of star files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "separation/input/row_reader.hpp"
#include "separation/model/model.hpp"

namespace mws {

/// Reads any number of vectors in constant memory. If a title row holds all of the model's
/// parameter_names, they choose the columns. Throws InputError, with the file, the line and the
/// cause. A finite value that the model cannot use, such as q = 0, is left for the evaluation.
class VectorReader {
public:
    VectorReader(const std::filesystem::path& path, const Model& model);

    /// Overwrites `vector`, or returns false at the end of the file.
    bool next(Vector& vector);
    /// Passes over vectors that are already done. Throws if the file has fewer.
    void skip(std::uint64_t count);
    /// Where the latest vector stands, from 1.
    [[nodiscard]] std::uint64_t line() const { return rows_.line(); }

private:
    bool advance();

    RowReader rows_;
    std::vector<std::string> names_;
    std::vector<std::size_t> columns_;
    std::size_t row_size_;
    bool at_first_row_ = false;
};

/// Checks every line, so that a fault is found before any computing. The count may be 0.
/// Refuses a pipe, which could not be read again.
std::uint64_t count_vectors(const std::filesystem::path& path, const Model& model);

}  // namespace mws

// Files of vectors, one a line, with the separators, comments and title rows of star files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "separation/model/model.hpp"

namespace mws {

class Table;

/// Reads any number of vectors in constant memory. Titles that hold the model's parameter_names
/// choose the columns. Throws InputError, with the file, the line and the cause. A finite value
/// that the model cannot use, such as q = 0, is left for the evaluation.
class VectorReader {
public:
    /// `columns` may give each parameter's, as a title or a number from 1. A doubt is an error, so
    /// `warn` hears nothing.
    VectorReader(const std::filesystem::path& path, const Model& model, const Warn& warn = {},
                 const std::vector<std::string>& columns = {});
    /// The same for any vector whose values have those names, such as a survey's.
    VectorReader(const std::filesystem::path& path, const ParameterTable& table, const Warn& warn,
                 const std::vector<std::string>& columns);

    /// Overwrites `vector`, or returns false at the end of the file.
    bool next(Vector& vector);
    /// Passes over vectors that are already done. Throws if the file has fewer.
    void skip(std::uint64_t count);
    /// Where the latest vector stands, from 1.
    [[nodiscard]] std::uint64_t line() const;

private:
    VectorReader(const std::filesystem::path& path, std::vector<std::string> names,
                 const std::string& surplus, const std::vector<std::string>& given);

    std::vector<std::string> names_;
    std::shared_ptr<Table> table_;
    std::vector<std::size_t> columns_;
    /// The table has no titles, so a row must hold one vector and nothing else.
    bool whole_rows_ = false;
};

/// Checks every line, so that a fault is found before any computing. The count may be 0.
/// Refuses a pipe, which could not be read again.
std::uint64_t count_vectors(const std::filesystem::path& path, const Model& model,
                            const Warn& warn = {}, const std::vector<std::string>& columns = {});

}  // namespace mws

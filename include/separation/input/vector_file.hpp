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

class TableReader;
struct ColumnRequest;

/// Reads any number of vectors in constant memory. Titles that hold the model's parameter_names
/// choose the columns. Throws InputError, with the file, the line and the cause. A finite value
/// that the model cannot use, such as q = 0, is left for the evaluation.
class VectorReader {
public:
    /// `warn` is kept, and hears of any doubt. `columns` may give each parameter's, as a title
    /// or a number from 1.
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
    VectorReader(const std::filesystem::path& path, const ColumnRequest& request, const Warn& warn);

    std::shared_ptr<TableReader> table_;
};

/// Checks every line, so that a fault is found before any computing. The count may be 0.
/// Refuses a pipe, which could not be read again.
std::uint64_t count_vectors(const std::filesystem::path& path, const Model& model,
                            const Warn& warn = {}, const std::vector<std::string>& columns = {});

}  // namespace mws

#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "separation/fit/report.hpp"
#include "separation/input/tables/row_reader.hpp"
#include "separation/likelihood/result.hpp"

namespace mws {

/// Reads back a results file, in constant memory, or the tags in a task's stderr, this program's
/// or the original's. Throws InputError, also for a file that holds no result.
class SavedResults {
public:
    explicit SavedResults(const std::filesystem::path& path);

    [[nodiscard]] bool is_results_file() const { return rows_.has_value(); }

    /// Where the client cut stderr short, a result may have no components.
    std::optional<Result> next();

private:
    Result row_result() const;

    std::optional<RowReader> rows_;
    std::size_t columns_ = 0;
    std::vector<Result> tagged_;
    std::size_t taken_ = 0;
};

/// Throws InputError, which names the file.
FitReport read_fit_report(const std::filesystem::path& path);

}  // namespace mws

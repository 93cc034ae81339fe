// Runs workunits whose results are known, and prints a table of the differences.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "separation/commands/jobs/job.hpp"
#include "separation/commands/running/invocation.hpp"

namespace mws {

struct ReferenceCase {
    std::string name;
    Model model;
    std::vector<Star> stars;
    std::vector<Vector> vectors;
    /// One for each vector.
    std::vector<Result> expected;
};

/// Checks the device or the path that the options choose, or else every path that is usable here.
class ReferenceCheck {
public:
    ReferenceCheck(Invocation& invocation, const ComputeOptions& options);

    /// Prints a row for each path.
    void run(const ReferenceCase& reference, Quadrature quadrature);
    /// Prints the counts, and returns the exit status.
    [[nodiscard]] int finish() const;

private:
    void check(const ReferenceCase& reference, const Evaluator& evaluator, std::string_view path);

    Invocation& invocation_;
    ComputeOptions options_;
    std::vector<const kernels::CpuPath*> paths_;
    bool device_;
    int passed_ = 0;
    int failed_ = 0;
};

/// `validate FOLDER`: the cases of a cases.json whose names contain `only`.
int check_case_file(Invocation& invocation, const ComputeOptions& options,
                    const std::filesystem::path& case_file, const std::string& only, bool small);

/// --self-test.
int run_self_test(Invocation& invocation, const ComputeOptions& options);

}  // namespace mws

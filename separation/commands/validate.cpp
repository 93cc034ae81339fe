// The `validate` command: reference workunits, or saved results against each other.
#include <fmt/core.h>

#include "separation/commands/reference_check.hpp"
#include "separation/commands/result_comparison.hpp"
#include "separation/commands/saved_results.hpp"
#include "separation/commands/subcommands.hpp"

namespace mws {
namespace {

/// On this status BOINC's script validator tries again later, and blames neither host.
constexpr int transient_status = 3;
/// Subtracting a cut magnifies rounding in a stream's own values far more than in the sum, so
/// those are only held closely enough to show corruption.
constexpr double component_leeway = 1000;

constexpr const char* validate_epilogue =
    "FOLDER  runs the workunits in its cases.json on every usable path, or on the one chosen.\n"
    "A       checks that a results file, or a task's stderr, holds whole results.\n"
    "A B     compares two such files.\n"
    "The exit status is 0 for a pass, 1 for a failure, and 3 if A's or B's folder is missing.\n\n"
    "Examples:\n"
    "  milkyway_separation validate data/synthetic --small\n"
    "  milkyway_separation validate first/stderr.txt second/stderr.txt";

int check_saved_results(const std::string& name) {
    SavedResults results(name);
    std::uint64_t count = 0;
    while (results.next()) {
        ++count;
    }
    print_output(fmt::format("{} holds {} results\n", name, count));
    return 0;
}

int compare_saved_results(const std::string& first_name, const std::string& second_name,
                          double tolerance) {
    const ResultTolerance allowed{tolerance, component_leeway * tolerance,
                                  component_leeway * tolerance};
    SavedResults first(first_name);
    SavedResults second(second_name);
    ResultDifferences differences;
    std::string verdict;
    std::uint64_t count = 0;
    for (;; ++count) {
        const std::optional<Result> one = first.next();
        const std::optional<Result> other = second.next();
        if (!one || !other) {
            if (one || other) {
                verdict =
                    fmt::format("{} ends after {} results", one ? second_name : first_name, count);
            }
            break;
        }
        differences.add(*one, *other);
        if (verdict.empty() && !differences.within(allowed)) {
            verdict = fmt::format("vector {} is the first beyond the tolerance", count + 1);
        }
    }
    print_output(fmt::format("{}\n{}\n{}\n", ResultDifferences::titles, differences.columns(),
                             verdict.empty() ? fmt::format("All {} results agree.", count)
                                             : fmt::format("The results differ: {}.", verdict)));
    return verdict.empty() ? 0 : 1;
}

}  // namespace

int run_validate(Session& session, Arguments arguments) {
    std::optional<double> tolerance;
    std::string only;
    bool small = false;
    ComputeOptions compute;
    OptionTable table("validate", "FOLDER | A [B]", validate_epilogue);
    table.section("Validation:");
    table.add_real({"tolerance", 0, "X", "for A B: allowed in search_likelihood (default 1e-7)"},
                   tolerance, 0);
    table.add_text({"only", 0, "TEXT", "for FOLDER: the cases whose names contain this"}, only);
    table.add_flag({"small", 0, "", "for FOLDER: leave out the cases marked large"}, small);
    add_compute_options(table, compute);
    add_gpu_options(table, compute.gpu);
    const std::vector<std::string> names = session.start(table, arguments);

    if (names.empty() || names.size() > 2) {
        throw InputError("validate takes a folder, or one or two files. See validate --help.");
    }
    if (tolerance && names.size() == 1) {
        throw InputError("--tolerance is for comparing two files");
    }
    if (names.size() == 1 && std::filesystem::is_directory(names[0])) {
        return check_case_file(session, compute, std::filesystem::path(names[0]) / "cases.json",
                               only, small);
    }
    for (const std::string& name : names) {
        const auto folder = std::filesystem::path(name).parent_path();
        if (std::error_code unknown;
            !folder.empty() && !std::filesystem::is_directory(folder, unknown)) {
            session.say(fmt::format("Error: {}: its folder cannot be reached", name));
            return transient_status;
        }
    }
    return names.size() == 1 ? check_saved_results(names[0])
                             : compare_saved_results(names[0], names[1], tolerance.value_or(1e-7));
}

}  // namespace mws

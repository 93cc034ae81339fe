// The `validate` command: a result against its workunit or another result, or reference workunits.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "separation/commands/jobs/job.hpp"
#include "separation/commands/subcommands.hpp"
#include "separation/commands/validation/reference_check.hpp"
#include "separation/commands/validation/row_check.hpp"

namespace mws {
namespace {

/// On this status BOINC's script validator tries again later, and blames neither host.
constexpr int transient_status = 3;
/// Subtracting a cut magnifies rounding in a stream's own values far more than in the sum, so
/// those are only held closely enough to show corruption.
constexpr double component_leeway = 1000;

constexpr const char* validate_epilogue =
    "RESULT  with -a and -s, and the task's other options and values: checks a results file, a\n"
    "        task's stderr or a fit's report against its workunit. Without them, checks only that\n"
    "        a results file or a task's stderr holds whole results.\n"
    "A B     compares two results files or tasks' stderr.\n"
    "FOLDER  runs the workunits in its cases.json on every usable path, or on the one chosen.\n"
    "The exit status is 0 for a pass and 1 for a failure. It is 3 where the result is not to "
    "blame:\nits folder is missing, or the workunit cannot be used.\n\n"
    "Examples:\n"
    "  milkyway_separation validate results.dat -a stripe.txt -s stars.txt -f --vectors v.txt\n"
    "  milkyway_separation validate first/stderr.txt second/stderr.txt\n"
    "  milkyway_separation validate data/synthetic --small";

struct ValidateOptions {
    WorkunitOptions files;
    ComputeOptions compute;
    std::optional<std::string> vectors;
    std::optional<std::uint64_t> rescored;
    std::optional<bool> is_fit;
    Freedoms freedoms;
    std::size_t max_free = FitSettings{}.max_free;
    std::optional<std::uint64_t> seed;
    std::optional<Strategy> strategy;
    std::optional<double> tolerance;
    std::string only;
    bool small = false;

    [[nodiscard]] bool name_workunit() const {
        return files.names_parameters || files.names_stars || vectors;
    }
    [[nodiscard]] ResultTolerance allowed() const {
        const double search = tolerance.value_or(1e-7);
        return {search, component_leeway * search, component_leeway * search, !tolerance};
    }
};

void add_validate_options(OptionTable& table, ValidateOptions& options) {
    constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
    add_workunit_options(table, options.files);
    table.add_text({"vectors", 0, "FILE", "a batch's vectors"}, options.vectors);
    add_vector_columns_option(table, options.files);
    add_freedom_options(table, options.freedoms);
    add_size_option(table, options.max_free);
    table.add_integer({"seed", 'e', "N", "the seed that a fit must have"}, options.seed, 0, most);
    table.add({"strategy", 0, "NAME", "the strategy that a fit must have"},
              [&](const std::string& name) { options.strategy = strategy_named(name); });
    table.add({"command", 0, "NAME", "evaluate or fit (default: what RESULT looks like)"},
              [&](const std::string& name) {
                  if (name != "evaluate" && name != "fit") {
                      throw InputError(fmt::format("'{}' is neither evaluate nor fit", name));
                  }
                  options.is_fit = name == "fit";
              });
    table.section("Validation:");
    table.add_integer({"rescore", 0, "N", "rows to score again (default: 1 in 200, at least 5)"},
                      options.rescored, 1, most);
    table.add_real(
        {"tolerance", 0, "X",
         "allowed in a row's search_likelihood (default 1e-7, or for a survey what floats need)"},
        options.tolerance, 0);
    table.add_text({"only", 0, "TEXT", "for FOLDER: the cases whose names contain this"},
                   options.only);
    table.add_flag({"small", 0, "", "for FOLDER: leave out the cases marked large"}, options.small);
    add_compute_options(table, options.compute);
    add_gpu_options(table, options.compute.gpu);
}

/// A server's disk may be away for a while.
void check_folder_of(const std::filesystem::path& name) {
    const auto folder = (name.has_filename() ? name : name.parent_path()).parent_path();
    if (std::error_code unknown;
        !folder.empty() && !std::filesystem::is_directory(folder, unknown)) {
        throw std::runtime_error(fmt::format("{}: its folder cannot be reached", name.string()));
    }
}

/// `check` returns why the result is sound, or throws InputError.
int give_verdict(const std::string& name, const std::function<std::string()>& check) {
    try {
        print_output(fmt::format("{} is valid: {}\n", name, check()));
        return 0;
    } catch (const InputError& fault) {
        print_output(fmt::format("{} is not valid: {}\n", name, fault.what()));
        return 1;
    }
}

int validate_report(const std::string& name, const ValidateOptions& options,
                    const FitModel& model) {
    // Input that allows no fit throws here, and is not blamed on the report.
    model.warn_of_input([](const std::string&) {});
    return give_verdict(name, [&] {
        const FitReport report = read_fit_report(name);
        if (options.seed.value_or(report.seed) != report.seed ||
            (options.strategy && name_of(*options.strategy) != report.strategy)) {
            throw InputError("it is of a search with another seed or strategy");
        }
        return fmt::format("its figures follow from its vector, with search_likelihood {:.12f}",
                           rescore(model, report, options.max_free).search_likelihood);
    });
}

/// Whatever it throws is no fault of the result's.
int validate_against_workunit(Invocation& invocation, ValidateOptions& options,
                              const std::vector<std::string>& operands) {
    if (operands.empty()) {
        throw InputError("name the result to check. See validate --help.");
    }
    const std::string& name = operands.front();
    check_folder_of(name);
    options.files.model.script_arguments.assign(operands.begin() + 1, operands.end());
    const std::unique_ptr<Job> job = load(invocation, options.files, options.compute);
    if (options.is_fit.value_or(!options.vectors &&
                                (std::ifstream(name) >> std::ws).peek() == '{')) {
        return validate_report(name, options, *job->fit_model(options.freedoms));
    }
    VectorSource vectors = options.vectors ? VectorSource(invocation.input(*options.vectors), *job,
                                                          invocation.warner())
                                           : VectorSource(job->vectors());
    if (!vectors.total()) {
        throw InputError("the vectors are counted first, so they must be in a plain file");
    }
    return give_verdict(name, [&] {
        SavedResults saved(name);
        if (options.vectors && !saved.is_results_file()) {
            throw InputError("a batch's result is a results file");
        }
        return check_rows(saved, vectors, job->likelihood(), options.rescored, options.allowed());
    });
}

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
                          const ResultTolerance& allowed) {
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

int run_validate(Invocation& invocation, Arguments arguments) {
    ValidateOptions options;
    OptionTable table("validate", "RESULT [VALUE...] | A B | FOLDER", validate_epilogue);
    add_validate_options(table, options);
    std::vector<std::string> names;
    try {
        names = invocation.start(table, arguments);
        if (options.name_workunit()) {
            return validate_against_workunit(invocation, options, names);
        }
        std::ranges::for_each(names, check_folder_of);
    } catch (const std::exception& error) {
        if (names.empty() && !options.name_workunit()) {
            throw;
        }
        invocation.say(fmt::format("Error: {}", error.what()));
        return transient_status;
    }

    if (names.empty() || names.size() > 2) {
        throw InputError("validate takes a folder, or one or two files. See validate --help.");
    }
    if (options.tolerance && names.size() == 1) {
        throw InputError("--tolerance is for comparing two files, or one with its workunit");
    }
    if (names.size() == 2) {
        return compare_saved_results(names[0], names[1], options.allowed());
    }
    if (std::filesystem::is_directory(names[0])) {
        return check_case_file(invocation, options.compute,
                               std::filesystem::path(names[0]) / "cases.json", options.only,
                               options.small);
    }
    return check_saved_results(names[0]);
}

}  // namespace mws

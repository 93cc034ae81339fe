// The command that runs when none is named: the original's command line, and batches.
#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <limits>
#include <nlohmann/json.hpp>

#include "separation/commands/reports/result_text.hpp"
#include "separation/commands/running/evaluation.hpp"
#include "separation/commands/subcommands.hpp"
#include "separation/commands/validation/reference_check.hpp"

namespace mws {

namespace {

struct EvaluateOptions {
    WorkunitOptions workunit;
    ComputeOptions compute;
    std::optional<std::string> vectors;
    std::optional<std::string> results;
    std::optional<std::string> separation;
    std::optional<std::uint32_t> seed;
    std::optional<double> tolerance;
    bool likelihood_text = false;
    bool json = false;
    bool self_test = false;
};

/// With C's prefixes, as the original reads it: a script's 010 must go on drawing the same labels.
std::uint32_t parse_label_seed(const std::string& text) {
    char* end = nullptr;
    const long long seed = std::strtoll(text.c_str(), &end, 0);
    if (text.empty() || *end != '\0' || seed < std::numeric_limits<std::int32_t>::min() ||
        seed > std::numeric_limits<std::uint32_t>::max()) {
        throw InputError(fmt::format(
            "'{}' is not a whole number of 32 bits (after a leading 0, in octal)", text));
    }
    return static_cast<std::uint32_t>(seed);
}

std::string evaluate_epilogue() {
    std::string text =
        "Scores a model of the Galaxy's halo and tidal streams against a stripe of stars, and\n"
        "prints the results to stderr as tags. A vector has 2 values, and 6 for each stream.\n"
        "A survey file in the model's place joins many fields, and names its own tables of "
        "stars.\n\n"
        "Commands, which come first and have their own --help:\n";
    for (const Subcommand& subcommand : subcommands()) {
        text += fmt::format("  {:<10}{}\n", subcommand.name, subcommand.summary);
    }
    return text +
           "\nExamples:\n"
           "  milkyway_separation -a parameters.txt -s stars.txt -f\n"
           "  milkyway_separation -f -np 8 -p 0.998 0.56 -1.8 180.1 27.56 -1.905 -0.14 3.34\n"
           "  milkyway_separation -f --vectors vectors.txt --results results.dat";
}

EvaluateOptions parse_evaluate_options(Invocation& invocation, Arguments arguments) {
    EvaluateOptions options;
    OptionTable table("", "[-np N -p VALUE...]", evaluate_epilogue());
    add_workunit_options(table, options.workunit);
    table.add_text({"vectors", 0, "FILE", "score every vector of this file, one a line"},
                   options.vectors);
    add_vector_columns_option(table, options.workunit);
    table.section("Output:");
    table.add_text({"results", 0, "FILE", "write a row for each vector (with --vectors: stdout)"},
                   options.results);
    table.add_flag({"json", 0, "", "print the results, the model and the path to stdout"},
                   options.json);
    table.add_text({"output", 'o', "FILE", "write each star's drawn label and position"},
                   options.separation);
    table.add({"seed", 'e', "N", "seed for those labels (default: the clock)"},
              [&](const std::string& text) { options.seed = parse_label_seed(text); });
    table.add_flag(
        {"print-likelihood-text", 't', "", "write the last search_likelihood to results.txt"},
        options.likelihood_text);
    add_compute_options(table, options.compute);
    add_tolerance_option(table, options.tolerance);
    table.add_flag({"self-test", 0, "", "check this machine against built-in references"},
                   options.self_test);
    add_gpu_options(table, options.compute.gpu);
    invocation.add_checkpoint_options(table);
    options.workunit.model.script_arguments = invocation.start(table, arguments);

    const bool stdout_is_free =
        !options.json && !options.separation && !invocation.assignment().boinc;
    if (options.vectors && !options.results && !stdout_is_free) {
        throw InputError("--vectors needs --results under BOINC, and with --json or --output");
    }
    return options;
}

struct EvaluateOutputs {
    std::optional<OutputFile> results;
    std::optional<OutputFile> separation;
    std::optional<OutputFile> likelihood_text;
};

EvaluateOutputs claim_outputs(Invocation& invocation, const EvaluateOptions& options) {
    EvaluateOutputs outputs;
    if (options.results) {
        outputs.results = invocation.output(*options.results, true);
    }
    if (options.separation) {
        outputs.separation = invocation.output(*options.separation);
    }
    if (options.likelihood_text) {
        outputs.likelihood_text = invocation.output("results.txt");
    }
    return outputs;
}

VectorSource open_vectors(Invocation& invocation, const EvaluateOptions& options, const Job& job) {
    if (options.vectors) {
        if (!options.workunit.model.script_arguments.empty()) {
            invocation.warn("with --vectors, the command line's values are not scored");
        }
        return {invocation.input(*options.vectors), job, invocation.warner(),
                progress_pulse(invocation)};
    }
    if (invocation.assignment().boinc && !options.results &&
        job.vectors().size() > returned_vectors) {
        throw InputError(fmt::format("BOINC returns the tags of at most {} vectors: use --results",
                                     returned_vectors));
    }
    return VectorSource(job.vectors());
}

void warn_of_failures(const Invocation& invocation, const Scores& scores) {
    for (std::size_t i = 0; i < scores.tagged.size(); ++i) {
        if (scores.tagged[i].failed()) {
            invocation.warn(fmt::format("vector {} gets {}: {}", i + 1, failed_likelihood,
                                        scores.tagged[i].warning));
        }
    }
    if (scores.failed > 0 && scores.count > scores.tagged.size()) {
        invocation.warn(
            fmt::format("{} of {} vectors get {}", scores.failed, scores.count, failed_likelihood));
    }
}

/// Of the last vector, as in the original.
std::optional<Separation> separate_stars(Invocation& invocation, const EvaluateOptions& options,
                                         const Job& job, const Scores& scores) {
    if (!options.separation) {
        return std::nullopt;
    }
    if (scores.last.failed()) {
        invocation.warn(fmt::format("{} is not written, because the last vector has no likelihood",
                                    *options.separation));
        return std::nullopt;
    }
    const std::uint32_t seed =
        options.seed.value_or(std::chrono::system_clock::now().time_since_epoch().count());
    invocation.detail(fmt::format("Seed: {}", seed));
    return job.separate(scores.last_vector, scores.last, seed,
                        options.vectors ? 0 : scores.count - 1);
}

/// The text of --json. A batch is summed up, since its results are in the results file.
std::string json_report(const Job& job, const Scores& scores, bool batch,
                        const std::optional<Separation>& separation) {
    using Json = nlohmann::ordered_json;
    constexpr int format = 1;
    Json report = {{"format", format}, {"version", application_version()}};
    job.add_json(report);
    report["threads"] = job.likelihood().cpu().pool().size();
    report["quadrature"] = name_of(job.likelihood().settings().quadrature);
    report["vectors"] = scores.count;
    report["failed"] = scores.failed;
    for (std::size_t at = 0; !batch && at < scores.tagged.size(); ++at) {
        const Result& result = scores.tagged[at];
        Json entry = {{"vector", job.vectors()[at]},
                      {"search_likelihood", result.search_likelihood}};
        job.add_json(entry, result);
        entry["warning"] = result.failed() ? Json(result.warning) : Json();
        report["results"].push_back(std::move(entry));
    }
    if (separation) {
        report["separation"] = {{"expected", separation->expected}, {"drawn", separation->drawn}};
    }
    // A driver may name its device in any encoding.
    return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

int run_evaluate(Invocation& invocation, Arguments arguments) {
    const EvaluateOptions options = parse_evaluate_options(invocation, arguments);
    if (options.self_test) {
        return run_self_test(invocation, options.compute);
    }
    const EvaluateOutputs outputs = claim_outputs(invocation, options);
    const std::unique_ptr<Job> job = load(invocation, options.workunit, options.compute);
    VectorSource vectors = open_vectors(invocation, options, *job);
    std::optional<ResultRows> rows;
    if (options.results || options.vectors) {
        rows.emplace(outputs.results, format_results_header(job->likelihood().component_names(),
                                                            job->result_lists()));
    }

    Evaluation evaluation(invocation, *job, vectors, rows ? &*rows : nullptr,
                          options.tolerance ? Detail{false, *options.tolerance} : Detail{});
    const Scores& scores = evaluation.run();
    warn_of_failures(invocation, scores);
    const std::optional<Separation> separation = separate_stars(invocation, options, *job, scores);
    // The tags go first, so that a file that cannot be written does not cost them.
    invocation.client().print_once(
        format_tags(application_title(), scores.last_vector.size(), scores.tagged));
    if (rows) {
        rows->commit();
    }
    if (outputs.likelihood_text) {
        outputs.likelihood_text->write(fmt::format("{:.15f}", scores.last.search_likelihood));
    }
    if (separation) {
        outputs.separation->write(format_separation_file(*separation));
    }
    if (options.json) {
        print_output(json_report(*job, scores, vectors.from_file(), separation));
    } else if (separation) {
        print_output(format_separation_counts(*separation));
    }
    evaluation.complete();
    return 0;
}

}  // namespace mws

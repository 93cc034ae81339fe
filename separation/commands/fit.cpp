// The subcommand `fit`: a search for the best vector, or the merging of many searches' reports.
#include "separation/fit/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <exception>
#include <limits>
#include <optional>
#include <system_error>

#include "separation/commands/reports/text_output.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/running/loaded_workunit.hpp"
#include "separation/commands/subcommands.hpp"
#include "separation/commands/validation/saved_results.hpp"
#include "separation/fit/rescoring.hpp"
#include "separation/model/parameters.hpp"

namespace mws {
namespace {

constexpr const char* fit_epilogue =
    "Searches for the best parameters within the file's bounds, and reports them with errors.\n"
    "Values after -- replace the file's as the start.\n"
    "With -a and -s, --merge scores each report again, and skips those that are wrong.\n\n"
    "Examples:\n"
    "  milkyway_separation fit -a stripe.txt -s stars.txt -f --write-parameters best.txt\n"
    "  milkyway_separation fit --merge -a stripe.txt -s stars.txt -f seed-*.json";

struct FitOptions {
    WorkunitOptions files;
    ComputeOptions compute;
    FitSettings settings;
    Freedoms freedoms;
    bool merge = false;
    bool json = false;
    std::optional<std::string> report;
    std::optional<std::string> parameters;
};

void add_search_options(OptionTable& table, FitOptions& options) {
    constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
    FitSettings& settings = options.settings;
    table.section("Search:");
    table.add({"local", 0, "", "only polish the start"},
              [&](const std::string&) { settings.strategy = Strategy::local; });
    table.add({"strategy", 0, "NAME", "reseed (default), starts, evolution or local"},
              [&](const std::string& name) { settings.strategy = strategy_named(name); });
    table.add({"no-start", 0, "", "do not try the file's values, so that seeds are independent"},
              [&](const std::string&) { settings.try_start = false; });
    table.add_integer({"seed", 'e', "N", "of the random numbers (default 1)"}, settings.seed, 0,
                      most);
    table.add_real({"time-limit", 0, "SECONDS", "for the whole run, the errors included"},
                   settings.time_limit, 0);
    table.add_integer({"max-evaluations", 0, "N", "a limit under which the result is reproducible"},
                      settings.max_evaluations, 1, most);
    table.add_integer(
        {"patience", 0, "ROUNDS",
         fmt::format("end after so many without a gain (default {})", settings.patience)},
        settings.patience, 1, 1'000'000'000);
    add_freedom_options(table, options.freedoms);
}

void add_report_options(OptionTable& table, FitOptions& options) {
    table.section("Report:");
    table.add_flag({"json", 0, "", "print JSON in place of the table"}, options.json);
    table.add_text({"report", 0, "FILE", "also write the JSON there"}, options.report);
    table.add_text({"write-parameters", 0, "FILE", "write the best fit as a parameter file"},
                   options.parameters);
    table.add_flag({"merge", 0, "", "do not search: choose the best of the JSON reports named"},
                   options.merge);
}

/// What decides the rounds. The time limit and the patience only end them, so they may change.
void describe_search(const SearchSpace& space, const FitSettings& settings, ByteWriter& out) {
    out.text(name_of(settings.strategy));
    out.integer(settings.seed);
    out.integer(settings.max_evaluations.value_or(0));
    constexpr double unset = std::numeric_limits<double>::infinity();
    for (const SearchRange& range : space) {
        out.integer(range.free ? 1 : 0);
        out.real(range.min.value_or(unset));
        out.real(range.max.value_or(unset));
    }
    if (!settings.try_start) {
        out.text("no start");
    }
}

SavedWork saved_search(const LoadedWorkunit& workunit, const FitSettings& settings,
                       std::optional<SearchState>& state) {
    SavedWork work{.kind = "fit"};
    work.describe_inputs = [&](ByteWriter& out) {
        describe_workunit(workunit, out);
        describe_search(workunit.parameters.file.search, settings, out);
    };
    if (workunit.may_checkpoint && settings.strategy != Strategy::local) {
        work.save = [&](ByteWriter& out) {
            out.text(format_search_state(state.value_or(SearchState{})));
        };
        work.restore = [&](ByteReader& in, std::uint64_t) {
            try {
                state = parse_search_state(in.text());
            } catch (const InputError& error) {
                throw FormatError(error.what());
            }
        };
    }
    return work;
}

std::string progress_note(const FitProgress& progress) {
    if (progress.search_likelihood == failed_likelihood) {
        return fmt::format("{:.0f} s", progress.seconds);
    }
    return fmt::format("{:.0f} s, best {:.9f}, {} evaluations", progress.seconds,
                       progress.search_likelihood, progress.evaluations);
}

/// Default bounds are widened to hold the values, so those that the new ones would change are kept.
void move_to(const Vector& vector, ParameterFile& file) {
    const ParameterTable before = parameter_table(file.model, file.search);
    file.model = with_vector(file.model, vector);
    const ParameterTable after = parameter_table(file.model, file.search);
    for (std::size_t row = 0; row < before.size(); ++row) {
        if (before[row].bound != after[row].bound) {
            file.search[row].min = before[row].bound.min;
            file.search[row].max = before[row].bound.max;
        }
    }
}

/// Where a report goes. The files are checked before any work.
class ReportOutputs {
public:
    ReportOutputs(Invocation& invocation, const FitOptions& options)
        : json_(options.json),
          report_(output_if_named(invocation, options.report)),
          parameters_(output_if_named(invocation, options.parameters)) {}

    /// Each is tried, so that a full disk or a closed stdout does not lose the fit. Stdout comes
    /// last, since a closed pipe ends the process.
    void write(const FitReport& report, ParameterFile file) const {
        std::exception_ptr failure;
        const auto attempt = [&](const auto& step) {
            try {
                step();
            } catch (const std::system_error&) {
                failure = failure ? failure : std::current_exception();
            }
        };
        if (report_) {
            attempt([&] { report_->write(format_report_json(report)); });
        }
        if (parameters_) {
            move_to(report.vector, file);
            attempt(
                [&] { parameters_->write(format_parameter_file(file, report.flags.has_value())); });
        }
        attempt([&] {
            print_output(json_ ? format_report_json(report) : format_report_table(report));
        });
        if (failure) {
            std::rethrow_exception(failure);
        }
    }

private:
    bool json_;
    std::optional<OutputFile> report_;
    std::optional<OutputFile> parameters_;
};

/// A BOINC client returns stderr, so a project sees these without opening the report.
std::string fit_tags(const FitReport& report) {
    std::string values;
    for (const double value : report.vector) {
        values += fmt::format(" {}", value);
    }
    return fmt::format(
        "<search_application> {} </search_application>\n"
        "<search_likelihood> {:.15f} </search_likelihood>\n<fit_vector>{} </fit_vector>\n",
        application_title(), report.search_likelihood, values);
}

void search_and_report(Invocation& invocation, FitOptions& options, const ReportOutputs& outputs) {
    const auto began = std::chrono::steady_clock::now();
    LoadedWorkunit workunit = load_workunit(invocation, options.files, options.compute);
    if (auto& limit = options.settings.time_limit; limit > 0) {
        const std::chrono::duration<double> loading = std::chrono::steady_clock::now() - began;
        limit = std::max(*limit - loading.count(), 1e-9);
    }
    ParameterFile& file = workunit.parameters.file;
    options.settings.start = only_vector(workunit.parameters);
    apply_freedoms(options.freedoms, file);
    if (!file.search.empty() && std::ranges::none_of(file.search, &SearchRange::free)) {
        throw InputError(fmt::format("every parameter of {} is fixed; --free all fits them",
                                     options.files.parameter_file));
    }

    std::optional<SearchState> state;
    Checkpoints checkpoints(invocation, saved_search(workunit, options.settings, state));
    checkpoints.resume();
    const FitObserver observer{
        .progress =
            [&](const FitProgress& progress) {
                checkpoints.poll(progress.fraction, progress_note(progress));
                return true;
            },
        .checkpoint =
            [&](const SearchState& reached) {
                state = reached;
                if (!reached.history.empty()) {
                    invocation.detail(
                        fmt::format("Round {}: best {:.9f} after {} evaluations, {:.1f} s",
                                    reached.rounds, reached.history.back().search_likelihood,
                                    reached.evaluations, reached.seconds));
                }
            },
        .warn = invocation.warner()};
    const FitReport report = with_cpu_fallback(invocation, workunit, [&] {
        return fit(workunit.evaluator, workunit.stars, file.search, options.settings, observer,
                   state);
    });
    file.model = with_vector(file.model, *options.settings.start);
    outputs.write(report, file);
    if (invocation.assignment().boinc) {
        invocation.client().print_once(fit_tags(report));
    }
    checkpoints.complete();
}

void merge_rescored(Invocation& invocation, const FitOptions& options,
                    const std::vector<std::string>& names, const ReportOutputs& outputs) {
    LoadedWorkunit workunit = load_workunit(invocation, options.files, options.compute);
    ParameterFile& file = workunit.parameters.file;
    apply_freedoms(options.freedoms, file);
    const ReportRescorer rescorer(workunit.evaluator, workunit.stars, file.search);
    const auto progress = progress_reporter(invocation);
    std::vector<NamedReport> reports;
    for (std::size_t at = 0; at < names.size(); ++at) {
        const std::filesystem::path path = invocation.input(names[at]);
        const double fraction = static_cast<double>(at) / static_cast<double>(names.size());
        try {
            reports.push_back(
                {names[at], rescorer.rescore(read_fit_report(path), [&] { progress(fraction); })});
        } catch (const InputError& fault) {
            invocation.warn(fmt::format("{} is skipped: {}", names[at], fault.what()));
        }
    }
    outputs.write(merge_reports(reports), file);
}

void merge_on_trust(Invocation& invocation, const FitOptions& options,
                    const std::vector<std::string>& names, const ReportOutputs& outputs) {
    std::vector<NamedReport> reports;
    reports.reserve(names.size());
    for (const std::string& name : names) {
        reports.push_back({name, read_fit_report(invocation.input(name))});
    }
    const FitReport merged = merge_reports(reports);
    ParameterFile file;
    if (options.parameters) {
        WorkunitOptions files = options.files;
        if (merged.flags) {
            const ModelFlags given{files.model.modfit, files.model.newbg};
            if (given != ModelFlags{} && given != merged.flags) {
                invocation.warn(fmt::format("the reports are of fits with {}, not with {}",
                                            name_of(*merged.flags), name_of(given)));
            }
            files.model.modfit = merged.flags->modfit;
            files.model.newbg = merged.flags->newbg;
        }
        file = load_parameters(invocation, files).file;
        if (parameter_names(file.model) != merged.names) {
            throw InputError(fmt::format("{} has other parameters than the reports",
                                         options.files.parameter_file));
        }
        if (merged.wedge && *merged.wedge != file.model.wedge) {
            throw InputError(fmt::format("{} is of stripe {}, but the reports are of stripe {}",
                                         options.files.parameter_file, file.model.wedge,
                                         *merged.wedge));
        }
    }
    outputs.write(merged, file);
}

}  // namespace

int run_fit(Invocation& invocation, Arguments arguments) {
    FitOptions options;
    OptionTable table("fit", "[-- VALUE...] | --merge REPORT...", fit_epilogue);
    add_workunit_options(table, options.files);
    add_search_options(table, options);
    add_report_options(table, options);
    add_compute_options(table, options.compute);
    add_gpu_options(table, options.compute.gpu);
    invocation.add_checkpoint_options(table);
    const std::vector<std::string> operands = invocation.start(table, arguments);

    const ReportOutputs outputs(invocation, options);
    if (options.merge && options.files.names_stars) {
        merge_rescored(invocation, options, operands, outputs);
    } else if (options.merge) {
        merge_on_trust(invocation, options, operands, outputs);
    } else {
        options.files.model.script_arguments = operands;
        search_and_report(invocation, options, outputs);
    }
    return 0;
}

}  // namespace mws

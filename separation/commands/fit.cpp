// The subcommand `fit`: a search for the best vector, or the merging of many searches' reports.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <exception>
#include <limits>
#include <optional>
#include <system_error>

#include "separation/commands/jobs/job.hpp"
#include "separation/commands/reports/text_output.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/subcommands.hpp"
#include "separation/commands/validation/saved_results.hpp"

namespace mws {
namespace {

constexpr const char* fit_epilogue =
    "Searches for the best parameters within the file's bounds, and reports them with errors.\n"
    "A survey gains components while its evidence rises, unless the fit is --local.\n"
    "Values after -- replace the file's as the start.\n"
    "With -a and -s, --merge scores each report again, and skips those that are wrong.\n\n"
    "Examples:\n"
    "  milkyway_separation fit -a stripe.txt -s stars.txt -f --write-parameters best.txt\n"
    "  milkyway_separation fit --merge -a stripe.txt -s stars.txt -f seed-*.json";

struct FitOptions {
    WorkunitOptions files;
    ComputeOptions compute;
    /// But for these two, whose defaults depend on what is fitted.
    FitSettings settings;
    std::optional<Strategy> strategy;
    std::optional<unsigned> patience;
    Freedoms freedoms;
    bool merge = false;
    bool json = false;
    std::optional<std::string> report;
    std::optional<std::string> parameters;
};

StreamCounts stream_counts_from(std::string_view text) {
    const auto count = [](std::string_view word) {
        return static_cast<std::size_t>(parse_whole_number(word, 0, limits::streams));
    };
    const std::size_t dash = text.find('-');
    return {count(text.substr(0, dash)), count(text.substr(dash + 1))};
}

void add_search_options(OptionTable& table, FitOptions& options) {
    constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
    FitSettings& settings = options.settings;
    table.section("Search:");
    table.add({"local", 0, "", "only polish the start"},
              [&](const std::string&) { options.strategy = Strategy::local; });
    table.add(
        {"strategy", 0, "NAME", "reseed (default), starts, evolution, local; a survey's is grow"},
        [&](const std::string& name) { options.strategy = strategy_named(name); });
    table.add({"streams", 0, "A-B", "fit each number of streams, and report the best by evidence"},
              [&](const std::string& text) { settings.streams = stream_counts_from(text); });
    table.add({"no-start", 0, "", "do not try the file's values, so that seeds are independent"},
              [&](const std::string&) { settings.try_start = false; });
    table.add_integer({"seed", 'e', "N", "of the random numbers (default 1)"}, settings.seed, 0,
                      most);
    table.add_real({"time-limit", 0, "SECONDS", "for the whole run, the errors included"},
                   settings.time_limit, 0);
    table.add_integer({"max-evaluations", 0, "N", "a limit under which the result is reproducible"},
                      settings.max_evaluations, 1, most);
    table.add_integer({"patience", 0, "ROUNDS",
                       "end after so many without a gain (default 12, or 4 for a survey)"},
                      options.patience, 1, 1'000'000'000);
    add_freedom_options(table, options.freedoms);
    add_size_option(table, settings.max_free);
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

SavedWork saved_search(const Job& job, const FitOptions& options,
                       std::optional<SearchState>& state) {
    SavedWork work{.kind = "fit"};
    work.describe_inputs = [&](ByteWriter& out) {
        job.describe_fit(options.freedoms, options.settings, out);
    };
    if (job.may_checkpoint() && options.settings.strategy != Strategy::local) {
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

/// Where a report goes. The files are checked before any work.
class ReportOutputs {
public:
    ReportOutputs(Invocation& invocation, const FitOptions& options)
        : json_(options.json),
          report_(output_if_named(invocation, options.report)),
          parameters_(output_if_named(invocation, options.parameters)) {}

    /// Each is tried, so that a full disk or a closed stdout does not lose the fit. Stdout comes
    /// last, since a closed pipe ends the process.
    void write(const FitReport& report,
               const std::function<std::string(const std::filesystem::path& folder)>&
                   parameter_file) const {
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
            attempt([&] { parameters_->write(parameter_file(parameters_->path.parent_path())); });
        }
        attempt([&] {
            print_output(json_ ? format_report_json(report) : format_report_table(report));
        });
        if (failure) {
            std::rethrow_exception(failure);
        }
    }

    void write(const FitReport& report, const FitModel& model) const {
        write(report, [&](const auto& folder) { return model.format_fitted(report, folder); });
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
    const std::unique_ptr<Job> job = load(invocation, options.files, options.compute);
    if (auto& limit = options.settings.time_limit; limit > 0) {
        const std::chrono::duration<double> loading = std::chrono::steady_clock::now() - began;
        limit = std::max(*limit - loading.count(), 1e-9);
    }
    std::unique_ptr<FitModel> model = job->fit_model(options.freedoms);
    if (std::ranges::none_of(model->parameters(), &Parameter::free)) {
        throw InputError(fmt::format("every parameter of {} is fixed; --free all fits them",
                                     options.files.parameter_file));
    }
    options.settings.strategy = options.strategy.value_or(model->usual_settings().strategy);
    options.settings.patience = options.patience.value_or(model->usual_settings().patience);

    std::optional<SearchState> state;
    Checkpoints checkpoints(invocation, saved_search(*job, options, state));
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
                                    reached.evaluations, reached.seconds) +
                        (reached.survey ? fmt::format(", {} components and {} values",
                                                      reached.survey->components.size(),
                                                      reached.survey->units.size())
                                        : ""));
                }
            },
        .warn = invocation.warner()};
    const FitReport report = job->with_cpu_fallback([&] {
        model = job->fit_model(options.freedoms);
        return fit(*model, options.settings, observer, state);
    });
    outputs.write(report, *model);
    if (invocation.assignment().boinc) {
        invocation.client().print_once(fit_tags(report));
    }
    checkpoints.complete();
}

void merge_rescored(Invocation& invocation, const FitOptions& options,
                    const std::vector<std::string>& names, const ReportOutputs& outputs) {
    const std::unique_ptr<Job> job = load(invocation, options.files, options.compute);
    const std::unique_ptr<FitModel> model = job->fit_model(options.freedoms);
    // Input that allows no fit throws here, and is not blamed on a report.
    model->warn_of_input([](const std::string&) {});
    const auto progress = progress_reporter(invocation);
    std::vector<NamedReport> reports;
    for (std::size_t at = 0; at < names.size(); ++at) {
        const std::filesystem::path path = invocation.input(names[at]);
        const double fraction = static_cast<double>(at) / static_cast<double>(names.size());
        try {
            reports.push_back(
                {names[at], rescore(*model, read_fit_report(path), options.settings.max_free,
                                    [&] { progress(fraction); })});
        } catch (const InputError& fault) {
            invocation.warn(fmt::format("{} is skipped: {}", names[at], fault.what()));
        }
    }
    outputs.write(merge_reports(reports), *model);
}

void merge_on_trust(Invocation& invocation, const FitOptions& options,
                    const std::vector<std::string>& names, const ReportOutputs& outputs) {
    if (!names.empty() && (options.files.names_parameters || options.parameters) &&
        read_fit_report(invocation.input(names.front())).survey) {
        // A survey names its stars, so nothing need be taken on trust.
        merge_rescored(invocation, options, names, outputs);
        return;
    }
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
        file = read_parameter_file(invocation.input(files.parameter_file), files.model,
                                   invocation.warner());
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
    outputs.write(merged, [&](const auto&) { return format_fitted_workunit(file, merged); });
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
    if (options.merge && options.settings.streams) {
        throw InputError("--merge takes fits of one model, so it takes no --streams");
    }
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

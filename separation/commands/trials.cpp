// The subcommand `trials`: whole searches of mock skies, and what they say of a fit.
#include <fmt/format.h>

#include "separation/analysis/trials/trial_summary.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/running/fitted_model.hpp"
#include "separation/commands/subcommands.hpp"

namespace mws {
namespace {

constexpr const char* trials_epilogue =
    "Draws mocks from a survey's fit, searches each for streams, and sums up how often the search\n"
    "invents one, how often it finds one that was injected, and whether the errors hold.\n"
    "Given files of trials, it only sums those up, and needs only --fit.\n\n"
    "Examples:\n"
    "  milkyway_separation trials -a survey.lua --fit fit.json --seeds 1-200 -o trials.csv\n"
    "  milkyway_separation trials --fit fit.json --summary summary.json trials-*.csv";
constexpr std::int64_t most_trials = 1'000'000;

struct TrialOptions {
    FittedOptions fitted;
    std::int64_t first_seed = 1;
    std::int64_t last_seed = 100;
    std::optional<Injection::Kind> kind;
    Injection ranges;
    bool has_ranges = false;
    std::optional<std::string> rows;
    std::optional<std::string> summary;

    [[nodiscard]] std::optional<Injection> injection() const {
        Injection made = ranges;
        made.kind = kind.value_or(made.kind);
        return kind ? std::optional(made) : std::nullopt;
    }
};

void add_trial_options(OptionTable& table, TrialOptions& options) {
    table.section("Trials:");
    table.add({"seeds", 0, "A-B", "a trial for each (default 1-100)"}, [&](std::string_view text) {
        constexpr std::int64_t most = std::int64_t{1} << 53U;
        const std::size_t dash = text.find('-');
        options.first_seed = parse_whole_number(text.substr(0, dash), 0, most);
        options.last_seed = parse_whole_number(text.substr(dash + 1), options.first_seed,
                                               options.first_seed + most_trials - 1);
    });
    table.add({"inject", 0, "KIND", "put a stream or a satellite into each mock"},
              [&](const std::string& name) {
                  if (name != "stream" && name != "satellite") {
                      throw InputError("it takes stream or satellite");
                  }
                  options.kind =
                      name == "stream" ? Injection::Kind::stream : Injection::Kind::satellite;
              });
    const auto add_range = [&](const char* name, const char* what, Interval& range,
                               Interval limit) {
        table.add(
            {name, 0, "MIN,MAX", fmt::format("{} (default {},{})", what, range.min, range.max)},
            [&, limit](const std::string& list) {
                range = parse_interval(list, limit.min, limit.max);
                options.has_ranges = true;
            });
    };
    add_range("inject-stars", "its stars in the catalogue", options.ranges.stars, {1, 1e6});
    add_range("inject-distance", "in kpc", options.ranges.distance, {0.2, 400});
    add_range("inject-width", "its sigma in degrees", options.ranges.width, {0.1, 12});
    add_range("inject-length", "a stream's, in degrees", options.ranges.length, {1, 170});
    table.add_text({"output", 'o', "FILE", "write a row for each trial there"}, options.rows);
    table.add_text({"summary", 0, "FILE", "write the summary there as JSON"}, options.summary);
}

/// `finish` writes the outputs, before the checkpoint goes.
void run_seeds(Invocation& invocation, const TrialOptions& options, const FitReport& report,
               TrialRows& rows, const std::function<void()>& finish) {
    const std::unique_ptr<Job> job = load(invocation, options.fitted.files, options.fitted.compute);
    const TrialRunner runner = blaming_report(options.fitted, [&] {
        return TrialRunner(job->fit_model({})->estimate(report, invocation.warner(), {}).evaluator,
                           report, options.injection());
    });
    SavedWork work{.kind = "trials"};
    work.describe_inputs = [&](ByteWriter& out) {
        job->describe(out);
        out.reals(std::array{rows.fit, rows.injection});
        out.integer(options.first_seed);
        out.integer(options.last_seed);
    };
    work.save = [&](ByteWriter& out) { rows.save(out); };
    work.restore = [&](ByteReader& in, std::uint64_t) { rows.restore(in); };
    Checkpoints checkpoints(invocation, std::move(work));
    checkpoints.resume();
    const std::int64_t count = options.last_seed - options.first_seed + 1;
    while (std::ssize(rows.trials) < count) {
        const auto poll = [&] {
            checkpoints.poll(static_cast<double>(rows.trials.size()) / static_cast<double>(count),
                             fmt::format("trial {} of {}", rows.trials.size() + 1, count));
        };
        const FitObserver observer{.progress = [&](const FitProgress&) {
            poll();
            return true;
        }};
        poll();
        rows.trials.push_back(job->with_cpu_fallback([&] {
            return runner.run(options.first_seed + rows.trials.size(), job->likelihood().settings(),
                              observer, supervised(poll));
        }));
    }
    finish();
    checkpoints.complete();
}

}  // namespace

int run_trials(Invocation& invocation, Arguments arguments) {
    TrialOptions options;
    OptionTable table("trials", "[TRIALS...]", trials_epilogue);
    add_fitted_options(table, options.fitted);
    add_gpu_options(table, options.fitted.compute.gpu);
    add_trial_options(table, options);
    invocation.add_checkpoint_options(table);
    const std::vector<std::string> stored = invocation.start(table, arguments);
    if (options.has_ranges && !options.kind) {
        throw InputError("the ranges are for --inject");
    }
    const std::optional<FitReport> report = take_report(invocation, options.fitted);
    if (!report) {
        throw InputError("name the fit to draw from with --fit");
    }
    const std::optional<OutputFile> rows_file = output_if_named(invocation, options.rows);
    const std::optional<OutputFile> summary_file = output_if_named(invocation, options.summary);
    TrialRows rows(*report, options.injection());
    const auto finish = [&] {
        if (rows_file) {
            rows_file->write(rows.csv());
        }
        const TrialSummary summary = summary_of(rows, *report);
        if (summary_file) {
            summary_file->write(summary.json);
        }
        print_output(summary.table);
    };
    if (stored.empty()) {
        run_seeds(invocation, options, *report, rows, finish);
        return 0;
    }
    for (const std::string& name : stored) {
        rows.add_file(invocation.input(name));
    }
    finish();
    return 0;
}

}  // namespace mws

// The subcommand `sweep`: the likelihood along one parameter or over two, as CSV.
#include "separation/fit/sweep.hpp"

#include <fmt/format.h>

#include <limits>

#include "separation/commands/jobs/job.hpp"
#include "separation/commands/reports/text_output.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/subcommands.hpp"

namespace mws {
namespace {

SweepAxis parse_sweep_axis(const std::string& text) {
    const std::vector<std::string> parts = comma_separated(text);
    if (parts.size() != 4) {
        throw InputError(
            fmt::format("'{}' is not NAME,MIN,MAX,POINTS, such as q,0.4,0.8,41", text));
    }
    constexpr double most = std::numeric_limits<double>::max();
    return {parts[0], parse_real_number(parts[1], -most, most),
            parse_real_number(parts[2], -most, most),
            static_cast<std::size_t>(parse_whole_number(parts[3], 2, limits::sweep_points))};
}

void write_sweep(const std::vector<SweepAxis>& axes, const Sweep& swept, TextOutput& output) {
    for (const SweepAxis& axis : axes) {
        output.append(axis.name + ',');
    }
    output.append("search_likelihood\n");
    const std::vector<double>& fastest = swept.values.back();
    for (std::size_t point = 0; point < swept.search_likelihoods.size(); ++point) {
        if (axes.size() == 2) {
            output.append(fmt::format("{:.15g},", swept.values.front()[point / fastest.size()]));
        }
        output.append(fmt::format("{:.15g},{}\n", fastest[point % fastest.size()],
                                  swept.search_likelihoods[point]));
    }
    output.commit();
}

}  // namespace

int run_sweep(Invocation& invocation, Arguments arguments) {
    WorkunitOptions files;
    ComputeOptions compute;
    std::vector<SweepAxis> axes;
    std::optional<std::string> output_name;
    std::optional<double> tolerance;
    OptionTable table(
        "sweep", "[-- VALUE...]",
        "Writes the likelihood along one parameter or over two as CSV, with the others held.\n\n"
        "Example:\n  milkyway_separation sweep -a best.txt -s stars.txt -f --vary q,0.4,0.8,41");
    add_workunit_options(table, files);
    table.section("Sweep:");
    table.add({"vary", 0, "NAME,MIN,MAX,POINTS", "a parameter to scan; give one or two"},
              [&](const std::string& text) { axes.push_back(parse_sweep_axis(text)); });
    table.add_text({"output", 'o', "FILE", "write there, not to stdout"}, output_name);
    add_compute_options(table, compute);
    add_tolerance_option(table, tolerance);
    add_gpu_options(table, compute.gpu);
    files.model.script_arguments = invocation.start(table, arguments);
    if (axes.empty()) {
        throw InputError("say what to scan with --vary, such as --vary q,0.4,0.8,41");
    }
    const std::optional<OutputFile> file = output_if_named(invocation, output_name);

    const std::unique_ptr<Job> job = load(invocation, files, compute);
    const Sweep swept = job->with_cpu_fallback([&] {
        return sweep(job->likelihood(), job->only_vector(), axes, progress_reporter(invocation),
                     tolerance.value_or(exact_tolerance));
    });
    TextOutput output(file);
    write_sweep(axes, swept, output);
    return 0;
}

}  // namespace mws

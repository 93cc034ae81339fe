#include "separation/commands/jobs/job.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <variant>

#include "common/number.hpp"
#include "separation/commands/devices/gpu.hpp"

namespace mws {
namespace {

Vector typed_values(const WorkunitOptions& options) {
    Vector values;
    for (const std::string& word : options.model.script_arguments) {
        const std::optional<double> value = number_in(word);
        if (!value) {
            throw InputError(fmt::format(
                "'{}' is neither a command, an option nor a number. See --help.", word));
        }
        values.push_back(*value);
    }
    return values;
}

std::vector<Vector> split_bundle(const Vector& values, Vector own, const std::string& layout,
                                 const WorkunitOptions& options) {
    const std::size_t size = own.size();
    if (values.size() % size != 0) {
        throw InputError(
            fmt::format("the command line has {} values, but a vector for {} has {} ({})",
                        values.size(), options.parameter_file, size, layout));
    }
    if (options.value_count && *options.value_count != values.size()) {
        throw InputError(fmt::format("-np is {}, but the command line has {} values",
                                     *options.value_count, values.size()));
    }
    if (values.empty()) {
        return {std::move(own)};
    }
    std::vector<Vector> vectors;
    for (auto first = values.begin(); first != values.end(); first += size) {
        vectors.emplace_back(first, first + size);
    }
    return vectors;
}

}  // namespace

Job::Job(Invocation& invocation, WorkunitOptions options, Vector own, const std::string& layout)
    : invocation_(invocation),
      options_(std::move(options)),
      vectors_(split_bundle(typed_values(options_), std::move(own), layout, options_)) {}

const Vector& Job::only_vector() const {
    if (vectors_.size() != 1) {
        throw InputError(
            fmt::format("this command takes one vector, not a bundle of {}", vectors_.size()));
    }
    return vectors_.front();
}

std::shared_ptr<kernels::CpuBackend> Job::cpu_for(const ComputeOptions& compute) const {
    return std::make_shared<kernels::CpuBackend>(
        kernels::choose_cpu_path(compute.paths),
        compute.threads.value_or(invocation_.assignment().threads.value_or(available_cores())));
}

void Job::announce(kernels::CpuBackend& cpu) const {
    invocation_.say(fmt::format("Using {} path", cpu.path().title));
    std::string usable;
    for (const kernels::CpuPath& path : kernels::cpu_paths()) {
        usable += path.usable ? fmt::format(" {}", path.name) : "";
    }
    invocation_.detail("Usable paths:" + usable);
    invocation_.detail(fmt::format("Threads: {}", cpu.pool().size()));
}

void Job::choose_hardware(const GpuOptions& options) {
    if (!wants_device(options, invocation_.assignment())) {
        return announce(likelihood().cpu());
    }
    try {
        use_device(open_device(invocation_, options, likelihood()),
                   !options.disable_checkpointing &&
                       !invocation_.assignment().preferences.no_gpu_checkpoint);
    } catch (const kernels::BackendError& error) {
        fall_back_to_cpu(error);
    }
}

void Job::use_device(OpenedDevice&& device, bool with_checkpoints) {
    compute_on(std::move(device.backend));
    checkpoints_on_device_ = with_checkpoints;
    invocation_.say(fmt::format("Using OpenCL device {}", device.name));
    device_ = std::move(device.name);
}

void Job::fall_back_to_cpu(const kernels::BackendError& error) {
    if (!invocation_.assignment().boinc) {
        throw std::runtime_error(fmt::format(
            "OpenCL failed: {}\nWith --force-no-opencl the CPU does the work.", error.what()));
    }
    invocation_.warn(
        fmt::format("OpenCL failed: {}\nThe task carries on on the CPU.", error.what()));
    compute_on(nullptr);
    device_.reset();
    announce(likelihood().cpu());
}

void Job::add_hardware_json(nlohmann::ordered_json& report) const {
    report["path"] = device_ ? "opencl" : likelihood().cpu().path().name;
    report["device"] = device_ ? nlohmann::ordered_json(*device_) : nullptr;
}

void Job::describe_settings(const FitSettings& settings, ByteWriter& out) {
    out.text(name_of(settings.strategy));
    out.integer(settings.seed);
    out.integer(settings.max_evaluations.value_or(0));
    if (settings.streams) {
        out.text(fmt::format("streams {}-{}", settings.streams->least, settings.streams->most));
    }
}

std::unique_ptr<Job> load_model(Invocation& invocation, const WorkunitOptions& options) {
    // A mistyped command is a word that is no number, and is named before any file is missed.
    typed_values(options);
    const survey::Sources sources{
        .resolve = [&](const std::string& name) { return invocation.input(name); }};
    return std::visit(
        [&](auto file) { return job_of(invocation, options, std::move(file)); },
        read_model_file(options.parameter_file, options.model, invocation.warner(), sources));
}

std::unique_ptr<Job> load(Invocation& invocation, const WorkunitOptions& options,
                          const ComputeOptions& compute) {
    if (compute.gpu.list_devices) {
        print_output(list_devices());
        throw Answered{};
    }
    std::unique_ptr<Job> job = load_model(invocation, options);
    job->load_stars(compute);
    return job;
}

}  // namespace mws

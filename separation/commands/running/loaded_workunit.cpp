#include "separation/commands/running/loaded_workunit.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "boinc/checkpoint_file.hpp"
#include "common/number.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/input/star_file.hpp"
#include "separation/model/kinds.hpp"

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

std::vector<Vector> split_bundle(const Vector& values, const Model& model,
                                 const WorkunitOptions& options) {
    const std::size_t size = vector_size(model);
    if (values.size() % size != 0) {
        throw InputError(fmt::format(
            "the command line has {} values, but a vector for {} has {} (2, and 6 for each of its "
            "{} streams)",
            values.size(), options.parameter_file, size, model.streams.size()));
    }
    if (options.value_count && *options.value_count != values.size()) {
        throw InputError(fmt::format("-np is {}, but the command line has {} values",
                                     *options.value_count, values.size()));
    }
    if (values.empty()) {
        return {vector_of(model)};
    }
    std::vector<Vector> vectors;
    for (auto first = values.begin(); first != values.end(); first += size) {
        vectors.emplace_back(first, first + size);
    }
    return vectors;
}

void tell_model(const Invocation& invocation, const Model& model, std::size_t stars) {
    invocation.detail(fmt::format("Model {}{}{}: wedge {}, {} streams, convolve {}, {} stars",
                                  name_of(model.generation), model.modfit ? ", modfit" : "",
                                  model.newbg ? ", newbg" : "", model.wedge, model.streams.size(),
                                  model.convolve, stars));
    for (const Area& area : model.areas) {
        invocation.detail(fmt::format("{}: {} x {} x {} steps in r, mu and nu",
                                      &area == model.areas.data() ? "Area" : "Cut",
                                      area.magnitude.steps, area.mu.steps, area.nu.steps));
    }
}

void announce_cpu(const Invocation& invocation, const Evaluator& evaluator) {
    kernels::CpuBackend& cpu = *evaluator.settings().cpu;
    invocation.say(fmt::format("Using {} path", cpu.path().title));
    std::string usable;
    for (const kernels::CpuPath& path : kernels::cpu_paths()) {
        usable += path.usable ? fmt::format(" {}", path.name) : "";
    }
    invocation.detail("Usable paths:" + usable);
    invocation.detail(fmt::format("Threads: {}", cpu.pool().size()));
}

void use_device(Invocation& invocation, LoadedWorkunit& workunit, const GpuOptions& options) {
    try {
        OpenedDevice device = open_device(invocation, options, workunit.evaluator);
        EvaluatorSettings settings = workunit.evaluator.settings();
        settings.device = std::move(device.backend);
        workunit.evaluator = workunit.evaluator.with_settings(std::move(settings));
        workunit.device = std::move(device.name);
        workunit.may_checkpoint = !options.disable_checkpointing &&
                                  !invocation.assignment().preferences.no_gpu_checkpoint;
        invocation.say(fmt::format("Using OpenCL device {}", workunit.device));
    } catch (const kernels::BackendError& error) {
        fall_back_to_cpu(invocation, workunit, error);
    }
}

void describe_model(const Model& model, ByteWriter& out) {
    out.text(name_of(model.generation));
    out.integer(model.modfit ? 1 : 0);
    out.integer(model.newbg ? 1 : 0);
    out.integer(model.wedge);
    out.integer(model.convolve);
    out.integer(background_members.size());
    for (const BackgroundMember& one : background_members) {
        out.real(model.background.*one.member);
    }
    out.reals(vector_of(model));
    out.integer(model.areas.size());
    for (const Area& area : model.areas) {
        for (const AreaSide& side : area_sides) {
            const Range& range = area.*side.member;
            out.real(range.min);
            out.real(range.max);
            out.integer(range.steps);
        }
    }
}

}  // namespace

Parameters load_parameters(Invocation& invocation, const WorkunitOptions& options) {
    const Vector values = typed_values(options);
    ParameterFile file = read_parameter_file(invocation.input(options.parameter_file),
                                             options.model, invocation.warner());
    std::vector<Vector> vectors = split_bundle(values, file.model, options);
    return {std::move(file), std::move(vectors)};
}

const Vector& only_vector(const Parameters& parameters) {
    if (parameters.vectors.size() != 1) {
        throw InputError(fmt::format("this command takes one vector, not a bundle of {}",
                                     parameters.vectors.size()));
    }
    return parameters.vectors.front();
}

LoadedWorkunit load_workunit(Invocation& invocation, const WorkunitOptions& options,
                             const ComputeOptions& compute) {
    if (compute.gpu.list_devices) {
        print_output(list_devices());
        throw Answered{};
    }
    const kernels::CpuPath& path = kernels::choose_cpu_path(compute.paths);
    Parameters parameters = load_parameters(invocation, options);
    const Model& model = parameters.file.model;
    if (compute.gpu.emit_il) {
        print_output(emit_il(*compute.gpu.emit_il, model));
        throw Answered{};
    }
    const Pulse pulse = progress_pulse(invocation);
    std::vector<Star> stars = read_star_file(invocation.input(options.star_file),
                                             invocation.warner(), options.star_columns, pulse);
    warn_if_outside_area(options.star_file, stars, model, invocation.warner());

    const unsigned threads =
        compute.threads.value_or(invocation.assignment().threads.value_or(available_cores()));
    const auto cpu = std::make_shared<kernels::CpuBackend>(path, threads);
    Evaluator evaluator = Evaluator(model, stars, {.cpu = cpu->watched(pulse)})
                              .with_settings({compute.quadrature, cpu});
    evaluator.warn_of_misfit(invocation.warner());
    LoadedWorkunit workunit{std::move(parameters), std::move(stars), std::move(evaluator)};
    if (wants_device(compute.gpu, invocation.assignment())) {
        use_device(invocation, workunit, compute.gpu);
    } else {
        announce_cpu(invocation, workunit.evaluator);
    }
    invocation.detail(fmt::format("Quadrature: {}", name_of(compute.quadrature)));
    tell_model(invocation, workunit.evaluator.model(), workunit.stars.size());
    return workunit;
}

void describe_workunit(const LoadedWorkunit& workunit, ByteWriter& out) {
    describe_model(workunit.evaluator.model(), out);
    out.text(name_of(workunit.evaluator.settings().quadrature));
    out.integer(workunit.parameters.vectors.size());
    for (const Vector& vector : workunit.parameters.vectors) {
        out.reals(vector);
    }
    std::uint32_t star_checksum = 0;
    for (const Star& star : workunit.stars) {
        star_checksum = checksum_of_reals(std::array{star.l, star.b, star.r}, star_checksum);
    }
    out.integer(workunit.stars.size());
    out.integer(star_checksum);
}

void fall_back_to_cpu(Invocation& invocation, LoadedWorkunit& workunit,
                      const kernels::BackendError& error) {
    if (!invocation.assignment().boinc) {
        throw std::runtime_error(fmt::format(
            "OpenCL failed: {}\nWith --force-no-opencl the CPU does the work.", error.what()));
    }
    invocation.warn(
        fmt::format("OpenCL failed: {}\nThe task carries on on the CPU.", error.what()));
    EvaluatorSettings settings = workunit.evaluator.settings();
    settings.device = nullptr;
    workunit.evaluator = workunit.evaluator.with_settings(std::move(settings));
    workunit.device.clear();
    workunit.may_checkpoint = true;
    announce_cpu(invocation, workunit.evaluator);
}

}  // namespace mws

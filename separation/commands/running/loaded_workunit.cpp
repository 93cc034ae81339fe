#include "separation/commands/running/loaded_workunit.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "boinc/checkpoint_file.hpp"
#include "common/number.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/input/star_file.hpp"
#include "separation/workunit/model/schema.hpp"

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

/// `layout` says how the file's own vector is made up.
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

void announce_cpu(const Invocation& invocation, kernels::CpuBackend& cpu) {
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

LoadedWorkunit load_stripe(Invocation& invocation, Parameters parameters,
                           const WorkunitOptions& options, const ComputeOptions& compute,
                           const std::shared_ptr<kernels::CpuBackend>& cpu) {
    const Model& model = parameters.file.model;
    if (compute.gpu.emit_il) {
        print_output(emit_il(*compute.gpu.emit_il, model));
        throw Answered{};
    }
    const Pulse pulse = progress_pulse(invocation);
    OtherColumns others;
    std::vector<Star> stars = read_star_table(invocation.input(options.star_file),
                                              invocation.warner(), options.star_columns, pulse,
                                              options.keep_other_columns ? &others : nullptr);
    warn_if_outside_area(options.star_file, stars, model, invocation.warner());

    Evaluator evaluator = Evaluator(model, stars, {.cpu = cpu->watched(pulse)})
                              .with_settings({compute.quadrature, cpu});
    evaluator.warn_of_misfit(invocation.warner());
    LoadedWorkunit workunit{std::move(parameters), std::move(stars), std::move(evaluator), "", true,
                            std::move(others)};
    if (wants_device(compute.gpu, invocation.assignment())) {
        use_device(invocation, workunit, compute.gpu);
    } else {
        announce_cpu(invocation, *cpu);
    }
    invocation.detail(fmt::format("Quadrature: {}", name_of(compute.quadrature)));
    tell_model(invocation, workunit.evaluator.model(), workunit.stars.size());
    return workunit;
}

template <class Workunit, class Either>
Workunit no_survey(Either either, const WorkunitOptions& options) {
    if (!std::holds_alternative<Workunit>(either)) {
        throw InputError(
            fmt::format("{} is a survey, and this needs a workunit", options.parameter_file));
    }
    return std::get<Workunit>(std::move(either));
}

}  // namespace

AnyParameters load_model(Invocation& invocation, const WorkunitOptions& options) {
    const Vector values = typed_values(options);
    ModelFile either = read_model_file(options.parameter_file, options.model, invocation.warner(),
                                       sources_of(invocation));
    if (auto* const file = std::get_if<ParameterFile>(&either)) {
        std::vector<Vector> vectors = split_bundle(
            values, vector_of(file->model),
            fmt::format("2, and 6 for each of its {} streams", file->model.streams.size()),
            options);
        return Parameters{std::move(*file), std::move(vectors)};
    }
    if (options.model.newbg || options.model.generation) {
        invocation.warn(
            "--newbg and --model have no effect on a survey, whose file names its components");
    }
    const auto& model = std::get<survey::Survey>(either);
    return SurveyParameters{
        model, split_bundle(values, vector_of(model), "--json lists their names", options)};
}

Parameters load_parameters(Invocation& invocation, const WorkunitOptions& options) {
    return no_survey<Parameters>(load_model(invocation, options), options);
}

const Vector& only_vector(const std::vector<Vector>& vectors) {
    if (vectors.size() != 1) {
        throw InputError(
            fmt::format("this command takes one vector, not a bundle of {}", vectors.size()));
    }
    return vectors.front();
}

const std::vector<Vector>& vectors_of(const Loaded& loaded) {
    const auto* const survey = std::get_if<LoadedSurvey>(&loaded);
    return survey != nullptr ? survey->vectors
                             : std::get<LoadedWorkunit>(loaded).parameters.vectors;
}

VectorLayout layout_of(const Loaded& loaded) {
    const auto* const survey = std::get_if<LoadedSurvey>(&loaded);
    return survey != nullptr ? VectorLayout(parameter_table(survey->evaluator.survey()))
                             : std::get<LoadedWorkunit>(loaded).evaluator.model();
}

std::shared_ptr<kernels::CpuBackend> cpu_for(const Invocation& invocation,
                                             const ComputeOptions& compute) {
    return std::make_shared<kernels::CpuBackend>(
        kernels::choose_cpu_path(compute.paths),
        compute.threads.value_or(invocation.assignment().threads.value_or(available_cores())));
}

Loaded load(Invocation& invocation, const WorkunitOptions& options, const ComputeOptions& compute) {
    if (compute.gpu.list_devices) {
        print_output(list_devices());
        throw Answered{};
    }
    const auto cpu = cpu_for(invocation, compute);
    AnyParameters parameters = load_model(invocation, options);
    if (auto* const stripe = std::get_if<Parameters>(&parameters)) {
        return load_stripe(invocation, std::move(*stripe), options, compute, cpu);
    }
    if (wants_device(compute.gpu, invocation.assignment()) || compute.gpu.emit_il) {
        invocation.warn("a survey is scored on the CPU alone");
    }
    announce_cpu(invocation, *cpu);
    return load_survey(invocation, std::get<SurveyParameters>(std::move(parameters)), options,
                       compute, cpu);
}

LoadedWorkunit load_workunit(Invocation& invocation, const WorkunitOptions& options,
                             const ComputeOptions& compute) {
    return no_survey<LoadedWorkunit>(load(invocation, options, compute), options);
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
    announce_cpu(invocation, *workunit.evaluator.settings().cpu);
}

}  // namespace mws

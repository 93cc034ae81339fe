#include "cl/il_runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "il/kernel.hpp"
#include "il/probe.hpp"

namespace mws::cl {
namespace {

static_assert(il::group_size == group_size);

std::string il_shape_text(const il::Shape& shape) {
    return fmt::format("{}{}{} stream{}", shape.halo ? "halo, " : "", shape.disk ? "disk, " : "",
                       shape.streams, shape.streams == 1 ? "" : "s");
}

}  // namespace

IlRunner::IlRunner(const Device& device, const il::Target& target, IlSettings settings)
    : target_(target), settings_(std::move(settings)), context_(device, settings_.pacing) {}

IlRunner::~IlRunner() {
    settings_.detail(fmt::format("IL kernels ran in {} launches of their own, in {:.3g} s",
                                 context_.usage().launches, context_.usage().seconds));
}

std::vector<double> IlRunner::run(const il::Batch& batch) {
    if (!kernels_.contains(batch.shape)) {
        Built built = build(batch.shape);
        check_against_cpu(built, batch.shape);
        kernels_.emplace(batch.shape, std::move(built));
    }
    return launch(kernels_.at(batch.shape), batch);
}

IlRunner::Built IlRunner::build(const il::Shape& shape) const {
    const Program placeholder =
        context_.build_source(il::placeholder_source(target_, shape), il::placeholder_options);
    Program program =
        context_.build_binary(il::patch_binary(binary_of(placeholder), target_, shape), "");
    Kernel kernel = kernel_of(program, il::kernel_name);
    return {std::move(program), std::move(kernel)};
}

void IlRunner::check_against_cpu(Built& built, const il::Shape& shape) {
    // The probe takes two launches, or a kernel that never receives first_ray would pass.
    const auto runner = [&](const il::Batch& batch) { return launch(built, batch, 1); };
    const double difference = il::probe(runner, shape, *settings_.cpu);
    if (difference > il::probe_tolerance) {
        throw kernels::BackendError(
            fmt::format("its result differs from the CPU's by {:.1e}", difference));
    }
    settings_.detail(fmt::format("The IL kernel ({}) agrees with the CPU to {:.1e}",
                                 il_shape_text(shape), difference));
}

std::vector<double> IlRunner::launch(Built& built, const il::Batch& batch, std::size_t apart) {
    const std::size_t count = batch.rays.size() * batch.shape.components();
    // The sums are cleared, so that an idle kernel cannot return those of an earlier launch.
    cl_mem sums = sums_.fill(context_, std::vector<double>(count));
    cl_mem rays = rays_.fill(context_, batch.rays);
    cl_mem tables = tables_.fill(context_, batch.tables);
    const double longest = std::ranges::max(batch.rays, {}, &il::Ray::nodes).nodes;
    const auto run_groups = [&](std::size_t start, std::size_t end) {
        context_.run(built.kernel, built.pacer, end - start, longest * group_size,
                     [&](std::size_t first, std::size_t) {
                         set_arguments(built.kernel, sums, rays, tables,
                                       static_cast<cl_uint>((start + first) * group_size));
                     });
    };
    const std::size_t groups = batch.rays.size() / group_size;
    run_groups(0, groups - apart);
    run_groups(groups - apart, groups);
    return context_.read(sums, count);
}

}  // namespace mws::cl

// Times a survey's gradients on the best OpenCL device, and compares them with the CPU's doubles.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>

#include "bench/near_vectors.hpp"
#include "bench/timing.hpp"
#include "cl/backend.hpp"
#include "cl/choice.hpp"
#include "separation/input/survey/survey_file.hpp"

namespace {

using mws::report_time;

void measure(const char* path, unsigned threads, std::span<char* const> batches) {
    const mws::Warn ignore = [](const std::string& /*message*/) {};
    const mws::survey::Survey model = read_survey_file(path, ignore, mws::survey::Sources{});
    const auto cpu =
        std::make_shared<mws::kernels::CpuBackend>(mws::kernels::choose_cpu_path(), threads);
    const auto on_cpu = mws::survey::Evaluator(model, read_stars(model, ignore)).with_cpu(cpu);
    const std::vector<mws::cl::Platform> platforms = mws::cl::list_platforms();
    const mws::cl::DeviceChoice choice = choose_device(platforms, {.needs_doubles = false});
    const mws::cl::Device& device = platforms[choice.platform].devices[choice.device];
    const auto evaluator = on_cpu.with_settings(
        {.cpu = cpu, .device = open_backend(device, cpu, {.takes_all_work = true})});
    fmt::print("{}, {} threads: within {:.3f} of what its check allows\n", device.name, threads,
               evaluator.check_device());

    const mws::Vector vector = vector_of(model);
    for (const mws::Vector& moved : near_vectors(on_cpu, 4)) {
        const mws::Gradient exact = on_cpu.gradient(moved);
        const mws::Gradient found = evaluator.gradient(moved, 1);
        fmt::print(
            "ln L {:.3f}; the device adds {:.4f}\n",
            exact.result.search_likelihood * on_cpu.log_scale(),
            (found.result.search_likelihood - exact.result.search_likelihood) * on_cpu.log_scale());
    }
    report_time("a gradient on the CPU", [&] { return on_cpu.gradient(vector, 1); });
    report_time("a gradient", [&] { return evaluator.gradient(vector, 1); });
    report_time("the same with a new plan",
                [&] { return evaluator.for_search(model).gradient(vector, 1); });
    const auto searching = evaluator.for_search(model);
    report_time("a rough Fisher matrix", [&] { return searching.information(vector, true); });
    for (const char* const size : batches) {
        const std::vector<mws::Vector> batch = near_vectors(on_cpu, std::stoul(size));
        report_time(
            fmt::format("each of a batch of {}", size).c_str(),
            [&] { return evaluator.gradient_many(batch, 1); }, batch.size());
    }
}

}  // namespace

int main(int argc, char** argv) {
    try {
        if (argc < 3) {
            throw mws::InputError("usage: device_cost SURVEY THREADS [BATCH_SIZE...]");
        }
        measure(argv[1], std::stoi(argv[2]), {argv + 3, argv + argc});
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}

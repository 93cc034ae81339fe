#include "cl/backend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <mutex>

#include "cl/binary_cache.hpp"
#include "cl/grid_pass.hpp"
#include "cl/plan_pass.hpp"
#include "cl/records.hpp"
#include "cl/routine_pass.hpp"
#include "cl/star_pass.hpp"
#include "common/compensated_sum.hpp"
#include "common/platform/platform.hpp"

namespace mws::cl {
namespace {

Program load_program(const DeviceContext& context, const Device& device,
                     const BackendSettings& settings, const std::string& source) {
    // Some drivers print their warnings to stderr, where the results go.
    const std::string quiet = "-w";
    if (settings.cache_folder.empty()) {
        return context.build_source(source, quiet);
    }
    const CachedBinary cached(settings.cache_folder,
                              fmt::format("{}\n{}\n{}\n{}\n{}", device.vendor, device.name,
                                          device.version, device.driver, source));
    if (const std::optional<std::string> binary = cached.load()) {
        try {
            Program program = context.build_binary(*binary, "");
            settings.detail("Loaded the kernels from " + cached.path().string());
            return program;
        } catch (const kernels::BackendError& error) {
            settings.detail(fmt::format("The cached kernels were refused: {}", error.what()));
        }
    }
    Program program = context.build_source(source, quiet);
    settings.detail(fmt::format("Compiled the kernels, and {} them in {}",
                                cached.store(binary_of(program)) ? "kept" : "could not keep",
                                cached.path().string()));
    return program;
}

void add_parts(const PlanBatch& batch, std::span<const double> parts,
               std::span<CompensatedSum> sums) {
    std::size_t group = 0;
    for (std::size_t parcel = 0; parcel < batch.parcels.size(); ++parcel) {
        CompensatedSum sum = sums[batch.plans[parcel]];
        for (; group < batch.parcels[parcel].end_group; ++group) {
            sum.add(parts[group]);
        }
        sums[batch.plans[parcel]] = sum;
    }
}

/// A workunit's kernels, which need double precision.
struct WorkunitPasses {
    WorkunitPasses(DeviceContext& context, Program own)
        : program(std::move(own)),
          grid(context, program),
          plans(context, program),
          stars(context, program) {}

    Program program;
    GridPass grid;
    PlanPass plans;
    DeviceStarPass stars;
};

class OpenClBackend final : public kernels::Backend {
public:
    OpenClBackend(const Device& device, std::shared_ptr<kernels::CpuBackend> host,
                  BackendSettings settings)
        : host_(std::move(host)),
          settings_(std::move(settings)),
          device_(device),
          context_(device, settings_.pacing),
          routines_(context_, device, [this](const std::string& source) {
              return load_program(context_, device_, settings_, source);
          }) {}

    ~OpenClBackend() override {
        Usage usage = context_.usage();
        usage.add(routines_.usage());
        settings_.detail(
            fmt::format("The device ran {} launches in {:.4f} s; the longest took {:.2f} ms",
                        usage.launches, usage.seconds, 1e3 * usage.longest_launch));
    }

    [[nodiscard]] std::size_t batch_size() const override {
        return std::clamp<std::size_t>(4 * std::size_t{device_.compute_units}, 8, 512);
    }

    std::vector<double> sum_strips(const kernels::StripeFrame& frame, const kernels::Patch& grid,
                                   const kernels::Densities& densities, std::uint64_t first,
                                   std::size_t count) override {
        const std::lock_guard lock(device_mutex_);
        return workunit().grid.run(frame, grid, densities, first, count);
    }

    std::vector<double> sum_plans(const kernels::StripeFrame& frame,
                                  std::span<const kernels::Density> densities,
                                  const kernels::Planner& planner) override {
        std::vector<CompensatedSum> sums(densities.size());
        pack_plans(densities, planner, host_->pool(), [&](const PlanBatch& batch) {
            add_parts(batch, run_batch(frame, batch), sums);
        });
        std::vector<double> values(sums.size());
        std::ranges::transform(sums, values.begin(), &CompensatedSum::value);
        return values;
    }

    std::vector<kernels::StarSums> score_stars(
        const std::shared_ptr<const kernels::StarField>& stars,
        std::span<const kernels::Mixture> mixtures, const kernels::StarRequest& request) override {
        const std::lock_guard lock(device_mutex_);
        return workunit().stars.run(stars, mixtures, request);
    }

    [[nodiscard]] double least_work() const override {
        // About half a millisecond of one core. A CPU gains nothing from being driven by OpenCL.
        constexpr double gaining_work = 2e5;
        return settings_.takes_all_work          ? 0
               : device_.type == DeviceType::cpu ? std::numeric_limits<double>::infinity()
                                                 : gaining_work;
    }

    std::vector<kernels::Outcome> run(const kernels::Workload& workload,
                                      std::span<const kernels::Arguments> batch) override {
        return routines_.run(workload, batch);
    }

private:
    WorkunitPasses& workunit() {
        if (!workunit_) {
            workunit_.emplace(context_,
                              load_program(context_, device_, settings_, kernel_source()));
        }
        return *workunit_;
    }

    std::vector<double> run_batch(const kernels::StripeFrame& frame, const PlanBatch& batch) {
        const std::lock_guard lock(device_mutex_);
        return workunit().plans.run(frame, batch);
    }

    std::shared_ptr<kernels::CpuBackend> host_;
    BackendSettings settings_;
    Device device_;
    DeviceContext context_;
    RoutinePass routines_;

    /// Guards the context's own queue, and the passes that use it.
    std::mutex device_mutex_;
    std::optional<WorkunitPasses> workunit_;
};

}  // namespace

std::filesystem::path usual_cache_folder() {
    const std::filesystem::path base = platform::cache_folder();
    return base.empty() ? base : base / "milkyway_separation";
}

std::shared_ptr<kernels::Backend> open_backend(const Device& device,
                                               std::shared_ptr<kernels::CpuBackend> host,
                                               BackendSettings settings) {
    if (!settings.detail) {
        settings.detail = [](const std::string&) {};
    }
    return std::make_shared<OpenClBackend>(device, std::move(host), std::move(settings));
}

}  // namespace mws::cl

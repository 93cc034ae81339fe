#include "cl/il_backend.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "cl/il_runner.hpp"
#include "il/declined.hpp"
#include "il/integrator.hpp"
#include "kernels/routine.hpp"

namespace mws::cl {
namespace {

class IlBackend final : public kernels::Backend {
public:
    IlBackend(std::shared_ptr<kernels::Backend> opencl_c, Device device, const il::Target& target,
              IlSettings settings)
        : opencl_c_(std::move(opencl_c)),
          device_(std::move(device)),
          target_(target),
          settings_(std::move(settings)) {}

    [[nodiscard]] std::size_t batch_size() const override { return opencl_c_->batch_size(); }
    [[nodiscard]] double least_work() const override { return opencl_c_->least_work(); }
    std::vector<kernels::Outcome> run(const kernels::Workload& workload,
                                      std::span<const kernels::Arguments> batch) override {
        return opencl_c_->run(workload, batch);
    }

    std::vector<double> sum_strips(const kernels::StripeFrame& frame, const kernels::Patch& grid,
                                   const kernels::Densities& densities, std::uint64_t first,
                                   std::size_t count) override {
        const auto sums = in_il(il::shape_of(densities), [&](const il::Runner& runner) {
            return il::sum_strips(runner, frame, grid, densities, first, count);
        });
        return sums ? *sums : opencl_c_->sum_strips(frame, grid, densities, first, count);
    }

    std::vector<double> sum_plans(const kernels::StripeFrame& frame,
                                  std::span<const kernels::Density> densities,
                                  const kernels::Planner& planner) override {
        std::map<std::optional<il::Shape>, std::vector<std::size_t>> plans_by_shape;
        for (std::size_t plan = 0; plan < densities.size(); ++plan) {
            plans_by_shape[il::shape_of(densities[plan])].push_back(plan);
        }
        std::vector<double> all(densities.size());
        for (const auto& [shape, plans] : plans_by_shape) {
            const std::vector<double> sums = sum_alike(shape, plans, frame, densities, planner);
            for (std::size_t k = 0; k < plans.size(); ++k) {
                all[plans[k]] = sums[k];
            }
        }
        return all;
    }

    std::vector<kernels::StarSums> score_stars(
        const std::shared_ptr<const kernels::StarField>& stars,
        std::span<const kernels::Mixture> mixtures, const kernels::StarRequest& request) override {
        return opencl_c_->score_stars(stars, mixtures, request);
    }

private:
    /// The sums of the listed plans, which have one shape.
    std::vector<double> sum_alike(const std::optional<il::Shape>& shape,
                                  const std::vector<std::size_t>& plans,
                                  const kernels::StripeFrame& frame,
                                  std::span<const kernels::Density> all_densities,
                                  const kernels::Planner& all_planner) {
        std::vector<kernels::Density> densities;
        densities.reserve(plans.size());
        for (const std::size_t plan : plans) {
            densities.push_back(all_densities[plan]);
        }
        const auto planner = [&](std::size_t k, const kernels::PatchSink& sink) {
            all_planner(plans[k], sink);
        };
        const auto sums = in_il(shape, [&](const il::Runner& runner) {
            return il::sum_plans(runner, *shape, frame, densities, planner);
        });
        return sums ? *sums : opencl_c_->sum_plans(frame, densities, planner);
    }

    /// The result of `sum`, or nothing if OpenCL C must do the work.
    template <class Sum>
    std::optional<std::vector<double>> in_il(const std::optional<il::Shape>& shape,
                                             const Sum& sum) {
        const std::scoped_lock lock(mutex_);
        if (failed_) {
            return {};
        }
        if (!shape) {
            if (!std::exchange(met_extreme_, true)) {
                settings_.detail("Using OpenCL C where q or r0 is out of the IL kernel's range");
            }
            return {};
        }
        try {
            if (!runner_) {
                runner_.emplace(device_, target_, settings_);
            }
            return sum([this](const il::Batch& batch) { return runner_->run(batch); });
        } catch (const kernels::BackendError& error) {
            give_up(error);
        } catch (const il::Declined& error) {
            give_up(error);
        }
        return {};
    }

    void give_up(const std::exception& error) {
        failed_ = true;
        runner_.reset();
        settings_.warn(fmt::format("falling back from the IL kernel to the OpenCL C kernel: {}",
                                   error.what()));
    }

    std::shared_ptr<kernels::Backend> opencl_c_;
    Device device_;
    il::Target target_;
    IlSettings settings_;
    std::mutex mutex_;
    std::optional<IlRunner> runner_;
    bool failed_ = false;
    bool met_extreme_ = false;
};

}  // namespace

std::shared_ptr<kernels::Backend> with_il_kernel(std::shared_ptr<kernels::Backend> opencl_c,
                                                 const Platform& platform, const Device& device,
                                                 const kernels::Densities& densities,
                                                 IlSettings settings) {
    const il::Decision decision =
        il::decide({device.name, platform.extensions, settings.forbidden}, densities);
    if (decision.target == nullptr) {
        settings.detail("Not using the IL kernel: " + decision.reason);
        return opencl_c;
    }
    settings.detail("Using the IL kernel for the integrals, and OpenCL C for the stars: " +
                    decision.reason);
    return std::make_shared<IlBackend>(std::move(opencl_c), device, *decision.target,
                                       std::move(settings));
}

}  // namespace mws::cl

// The engine: a model and its stars, set up to be scored and fitted.
#pragma once

#include <functional>

#include "common/platform/platform.hpp"
#include "python/binding/binding.hpp"
#include "separation/analysis/fit_model.hpp"

namespace mws::python {

using Cpu = std::shared_ptr<kernels::CpuBackend>;

/// A forked child has none of the pool's threads, and does not wait for them when it lets go of it.
Cpu fork_safe_cpu(const std::optional<std::string>& path, std::optional<unsigned> threads);

struct Device {
    std::shared_ptr<kernels::Backend> backend;
    std::string name;
    /// A forked child cannot use it.
    std::int64_t process = platform::process_id();
};

// These two throw BackendError.
Device open_device(const Likelihood& likelihood, std::optional<std::size_t> platform,
                   std::optional<std::size_t> device, bool takes_all_work);
std::string list_devices();

/// It survives a fork, as multiprocessing's workers need. Its functions need the GIL.
class Engine {
public:
    /// Joins stars that are set up already to the model that Python describes.
    using Maker = std::function<std::shared_ptr<const FitModel>(nb::handle description,
                                                                EvaluatorSettings settings)>;

    Engine(Maker make, nb::object description, Cpu cpu,
           std::shared_ptr<kernels::Backend> device = {});

    /// The new engine shares this one's stars and threads. The device may be null.
    [[nodiscard]] Engine with_model(nb::object description, const Device* device);
    /// Its scores are those of Likelihood::for_sampling. The ranges are rows of min and max.
    [[nodiscard]] Engine for_sampling(const Rows& likely, const Rows& ranges);
    [[nodiscard]] const FitModel& model();
    /// Ctrl-C ends the calls of this likelihood.
    [[nodiscard]] std::unique_ptr<Likelihood> likelihood(const std::string& quadrature = "fast");
    /// It owns the density functions, which the library only borrows.
    [[nodiscard]] nb::handle description() const { return description_; }

private:
    Maker make_;
    nb::object description_;
    std::int64_t process_ = platform::process_id();
    std::shared_ptr<const FitModel> model_;
    /// If set, it stands for the model's likelihood.
    std::shared_ptr<const Likelihood> sampled_;
};

void bind_fitting(nb::class_<Engine>& engine);
void bind_judging(nb::class_<Engine>& engine);

}  // namespace mws::python

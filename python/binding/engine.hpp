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

/// It survives a fork, as multiprocessing's workers need. Its functions need the GIL.
class Engine {
public:
    /// Joins stars that are set up already to the model that Python describes.
    using Maker = std::function<std::shared_ptr<const FitModel>(nb::handle description, Cpu cpu)>;

    Engine(Maker make, nb::object description, Cpu cpu);

    /// The new engine shares this one's stars and threads.
    [[nodiscard]] Engine with_model(nb::object description);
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
};

void bind_fitting(nb::class_<Engine>& engine);
void bind_judging(nb::class_<Engine>& engine);

}  // namespace mws::python

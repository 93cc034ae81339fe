// What the bindings of workunits and of surveys share.
#pragma once

#include <tuple>

#include "common/platform/platform.hpp"
#include "python/binding/binding.hpp"
#include "separation/fit/settings.hpp"
#include "separation/fit/sweep.hpp"

namespace mws::python {

/// A forked child has none of the pool's threads, and does not wait for them when it lets go of it.
std::shared_ptr<kernels::CpuBackend> fork_safe_cpu(const std::optional<std::string>& path,
                                                   std::optional<unsigned> threads);

// The same with a pool of this process.
Evaluator with_new_threads(const Evaluator& evaluator);
survey::Evaluator with_new_threads(const survey::Evaluator& evaluator);

/// An evaluator that survives a fork, as multiprocessing's workers need.
template <class AnyEvaluator>
class ForkSafe {
public:
    explicit ForkSafe(AnyEvaluator evaluator) : evaluator_(std::move(evaluator)) {}

    /// Needs the GIL.
    const AnyEvaluator& evaluator() {
        if (process_ != platform::process_id()) {
            process_ = platform::process_id();
            evaluator_ = with_new_threads(evaluator_);
        }
        return evaluator_;
    }

private:
    std::int64_t process_ = platform::process_id();
    AnyEvaluator evaluator_;
};

using Engine = ForkSafe<Evaluator>;
using SurveyEngine = ForkSafe<survey::Evaluator>;

/// Runs `work(evaluator)` without the GIL, until Ctrl-C.
template <class Work>
auto on_engine(SurveyEngine& engine, Work work) {
    const survey::Evaluator evaluator = engine.evaluator().watched(on_ctrl_c());
    return without_gil([&] { return work(evaluator); });
}

Vector row_of(const Rows& rows, std::size_t row);
/// The fields of a milkyway_separation.Result.
nb::tuple result_arrays(const std::vector<Result>& results, std::size_t components);

FitSettings fit_settings_of(const nb::dict& options, FitSettings settings = {});
/// For FitObserver. It refers to `carry_on`, and needs no GIL.
std::function<bool(const FitProgress&)> progress_of(const nb::callable& carry_on);

using AxisTuple = std::tuple<std::string, double, double, std::size_t>;

template <class AnyEvaluator, class How>
nb::tuple sweep_arrays(const AnyEvaluator& evaluator, const Vector& vector,
                       const std::vector<AxisTuple>& tuples, How how) {
    std::vector<SweepAxis> axes;
    axes.reserve(tuples.size());
    for (const auto& [name, min, max, points] : tuples) {
        axes.push_back({name, min, max, points});
    }
    Interrupts interrupts;
    Sweep swept = without_gil(
        [&] { return sweep(evaluator, vector, axes, [&](double) { interrupts.poll(); }, how); });
    const std::size_t points = swept.search_likelihoods.size();
    return nb::make_tuple(swept.values, array_of(std::move(swept.search_likelihoods), {points}));
}

}  // namespace mws::python

// The one interface to a model and its stars, whether they are a survey or a workunit.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernels/cpu_backend.hpp"
#include "separation/likelihood/result.hpp"
#include "separation/model/parameter_table.hpp"

namespace mws::survey {
class Plan;
struct ClumpState;
}  // namespace mws::survey

namespace mws {

/// Where the engine evaluates a model. Over vectors that share a plan, ln L is smooth.
struct KeptPlan {
    std::shared_ptr<const survey::Plan> sums;
    /// For a survey with clumps, what the next evaluation can start from.
    std::shared_ptr<const survey::ClumpState> clumps;

    explicit operator bool() const { return sums != nullptr; }
    bool operator==(const KeptPlan&) const = default;
};

enum class Quadrature {
    fast,  ///< Gauss rules of a workunit's grid, or a survey's plan
    full,  ///< every cell of that grid and every star; for a survey, far finer rules
};

std::string_view name_of(Quadrature quadrature);
/// Throws InputError for a name other than "fast" and "full".
Quadrature quadrature_named(std::string_view name);

struct EvaluatorSettings {
    Quadrature quadrature = Quadrature::fast;
    /// The path and the threads. Null stands for the fastest path on all cores.
    std::shared_ptr<kernels::CpuBackend> cpu;
    /// If set, computes values in the CPU's place, which for a survey are in single precision. It
    /// also takes rough gradients that are large enough to gain. Its BackendError reaches the
    /// caller.
    std::shared_ptr<kernels::Backend> device;
};

/// The error that `fast` allows itself unless told otherwise: that of rounding.
inline constexpr double exact_tolerance = 1e-13;

/// Floats keep differences of ln L within this.
inline constexpr double single_precision_nats = 0.1;

/// How much of a result is wanted. Less is faster.
struct Detail {
    /// Each component's own likelihood. A search needs none.
    bool component_likelihoods = true;
    /// Roughly, a bound on the error of search_likelihood. `full` ignores it. Without the
    /// components' likelihoods, a loose one lets the CPU use the lattice in place of the stars.
    /// One that allows single_precision_nats in ln L lets the engine use floats.
    double tolerance = exact_tolerance;
};

struct Gradient {
    /// It has search_likelihood, and may lack the components' lists.
    Result result;
    /// Of search_likelihood, by each value of the vector; all 0 if the result failed.
    /// With `newbg`, those by q and r0 leave out the points that cross the jump.
    Vector derivatives;
    /// Empty if none was used.
    KeptPlan plan;
};

/// Threads may call it at once. Results do not depend on the number of threads, nor on how vectors
/// are grouped into calls. A vector of the wrong length is an InputError; one with unusable values
/// gets a failed Result.
class Likelihood {
public:
    virtual ~Likelihood() = default;

    /// The rows of a vector, with the model's own values.
    [[nodiscard]] virtual ParameterTable parameters() const = 0;
    [[nodiscard]] virtual std::vector<std::string> component_names() const = 0;
    [[nodiscard]] virtual std::size_t star_count() const = 0;
    /// ln L = log_scale * search_likelihood.
    [[nodiscard]] double log_scale() const;

    /// Its `cpu` is never null.
    [[nodiscard]] const EvaluatorSettings& settings() const { return settings_; }
    [[nodiscard]] kernels::CpuBackend& cpu() const { return *settings_.cpu; }
    /// The same model and stars, shared and not set up again, with other settings.
    [[nodiscard]] virtual std::unique_ptr<Likelihood> computed_with(
        EvaluatorSettings settings) const = 0;
    /// The same again, whose calls `pulse` can pause and stop however long they take.
    [[nodiscard]] std::unique_ptr<Likelihood> interruptible(Pulse pulse) const;
    /// The same for a sampler, whose gradients may leave out the fixed values. A survey then has
    /// one plan for all vectors within the ranges, which suits the likely ones that it is given.
    [[nodiscard]] virtual std::unique_ptr<Likelihood> for_sampling(
        std::span<const Vector> /*likely*/, std::span<const Interval> /*ranges*/) const {
        return computed_with(settings());
    }
    /// Whether a device must have double precision for it.
    [[nodiscard]] virtual bool needs_doubles() const = 0;
    /// Throws BackendError unless the device of the settings agrees with the CPU. Returns the
    /// largest difference, as a share of what is allowed.
    [[nodiscard]] virtual double check_device() const = 0;
    /// How many vectors a call to evaluate_many should hold to keep the back end busy.
    [[nodiscard]] virtual std::size_t batch_size() const = 0;

    [[nodiscard]] Result evaluate(std::span<const double> vector, const Detail& detail = {}) const;
    [[nodiscard]] virtual std::vector<Result> evaluate_many(std::span<const Vector> vectors,
                                                            const Detail& detail = {}) const = 0;
    /// An exact one runs on the CPU, also where a device is set. A climb saves time by passing the
    /// plan of its last gradient from this likelihood, which is used again if it holds for this
    /// vector too.
    [[nodiscard]] virtual Gradient gradient(std::span<const double> vector,
                                            double tolerance = exact_tolerance,
                                            const KeptPlan& last = {}) const = 0;
    /// The same for a batch, all of which a device takes, however small the model is.
    [[nodiscard]] virtual std::vector<Gradient> gradient_many(
        std::span<const Vector> vectors, double tolerance = exact_tolerance) const;
    /// Each star's probability of belonging to each component, at [star * components + component],
    /// in the catalogue's order. Throws InputError if the vector cannot be scored.
    [[nodiscard]] virtual std::vector<double> memberships(std::span<const double> vector) const = 0;
    /// The same, handed to `take` for one run of stars after another, so that it needs less memory.
    using TakeMemberships = std::function<void(std::span<const double> rows)>;
    virtual void stream_memberships(std::span<const double> vector,
                                    const TakeMemberships& take) const {
        take(memberships(vector));
    }
    /// The logarithm of the priors, which is 0 at their peak. Its derivatives are added to
    /// `derivatives`, unless that is empty. A workunit has no priors.
    [[nodiscard]] virtual double log_prior(std::span<const double> /*vector*/,
                                           std::span<double> /*derivatives*/) const {
        return 0;
    }

protected:
    explicit Likelihood(EvaluatorSettings settings) { set_settings(std::move(settings)); }
    Likelihood(const Likelihood&) = default;
    Likelihood& operator=(const Likelihood&) = default;

    void set_settings(EvaluatorSettings settings);

private:
    EvaluatorSettings settings_;
};

}  // namespace mws

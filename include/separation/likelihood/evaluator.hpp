// The library's main entry point: set up once for a workunit, then score any number of vectors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "common/error.hpp"
#include "kernels/cpu_backend.hpp"
#include "separation/likelihood/result.hpp"
#include "separation/model/model.hpp"
#include "separation/quadrature/grid_progress.hpp"

namespace mws {

enum class Quadrature {
    fast,  ///< the grid's sum to rounding, from Gauss rules of the grid itself
    full,  ///< every cell of the grid and every node of every star
};

std::string_view name_of(Quadrature quadrature);
/// Throws InputError for a name other than "fast" and "full".
Quadrature quadrature_named(std::string_view name);

struct EvaluatorSettings {
    Quadrature quadrature = Quadrature::fast;
    /// The path and the threads. Null stands for the fastest path on all cores.
    std::shared_ptr<kernels::CpuBackend> cpu;
    /// If set, computes values in the CPU's place. Its BackendError reaches the caller.
    std::shared_ptr<kernels::Backend> device;
};

/// The error that `fast` allows itself unless told otherwise: that of rounding.
inline constexpr double exact_tolerance = 1e-13;

/// How much of a result is wanted. Less is faster.
struct Detail {
    /// Each component's own likelihood. A search needs none.
    bool component_likelihoods = true;
    /// Roughly, a bound on the error of search_likelihood. `full` ignores it. Without the
    /// components' likelihoods, a loose one lets the CPU use the lattice in place of the stars.
    double tolerance = exact_tolerance;
};

struct Gradient {
    /// Without the components' likelihoods.
    Result result;
    /// Of search_likelihood, by each value of the vector; all 0 if the result failed.
    /// With `newbg`, those by q and r0 leave out the points that cross the jump.
    Vector derivatives;
};

/// Threads may call an evaluator at once. Results do not depend on the number of threads, nor on
/// how vectors are grouped into calls. A vector of the wrong length is an InputError; one with
/// unusable values gets a failed Result.
class Evaluator {
public:
    /// Throws InputError if the model's structure or a star is unusable, or there are no stars.
    Evaluator(Model model, std::span<const Star> stars, EvaluatorSettings settings = {});

    [[nodiscard]] const Model& model() const;
    [[nodiscard]] std::size_t star_count() const;
    /// With `cpu` filled in.
    [[nodiscard]] const EvaluatorSettings& settings() const { return settings_; }
    /// The same workunit, shared and not set up again, with other settings.
    [[nodiscard]] Evaluator with_settings(EvaluatorSettings settings) const;
    /// The same again, whose calls can be paused and stopped by `pulse` however long they take.
    [[nodiscard]] Evaluator watched(Pulse pulse) const;

    /// Of stars outside the area or inside a cut, cuts that overlap or leave the area, and values
    /// that have no effect.
    void warn_of_misfit(const Warn& warn) const;

    [[nodiscard]] Result evaluate(std::span<const double> vector, const Detail& detail = {}) const;
    [[nodiscard]] std::vector<Result> evaluate_many(std::span<const Vector> vectors,
                                                    const Detail& detail = {}) const;
    /// How many vectors a call to evaluate_many should hold to keep the back end busy.
    [[nodiscard]] std::size_t batch_size() const;

    /// On the CPU, also where a device is set.
    [[nodiscard]] Gradient gradient(std::span<const double> vector,
                                    double tolerance = exact_tolerance) const;

    /// Whether a loose tolerance brings in the lattice, which costs the same for any number of
    /// stars.
    [[nodiscard]] bool has_lattice() const;
    /// A rough Fisher matrix of ln L, by rows, from the lattice; empty without one. `integrals` are
    /// the vector's.
    [[nodiscard]] std::vector<Vector> information(std::span<const double> vector,
                                                  const Vector& integrals) const;

    /// The model's probability density at each star, per cubic kpc of apparent distance, in the
    /// catalogue's order. `result` is the vector's; InputError if it failed.
    [[nodiscard]] std::vector<double> densities(std::span<const double> vector,
                                                const Result& result) const;
    /// Each star's probability of belonging to each component, at [star * components + component],
    /// in the catalogue's order. `result` is the vector's; InputError if it failed.
    [[nodiscard]] std::vector<double> memberships(std::span<const double> vector,
                                                  const Result& result) const;

    // The full grid in steps, for callers that checkpoint, report progress or may be stopped.

    /// All strips of an area cost the same, and areas differ only by their magnitude steps.
    [[nodiscard]] std::uint64_t grid_strips() const;
    /// Sums up to `strips` more. If it throws, `progress` is still consistent.
    void advance_grid(std::span<const double> vector, GridProgress& progress,
                      std::uint64_t strips) const;
    /// The share of the grid's points that is summed, from 0 to 1.
    [[nodiscard]] double grid_fraction(const GridProgress& progress) const;
    /// Sums what is left of the grid, and scores the stars.
    [[nodiscard]] Result finish_grid(std::span<const double> vector, GridProgress progress,
                                     const Detail& detail = {}) const;

private:
    struct PreparedWorkunit;

    [[nodiscard]] kernels::Backend& backend() const;
    /// As `memberships`, before they are divided by their sum.
    [[nodiscard]] std::vector<double> shares(std::span<const double> vector,
                                             const Result& result) const;

    std::shared_ptr<const PreparedWorkunit> workunit_;
    EvaluatorSettings settings_;
};

}  // namespace mws

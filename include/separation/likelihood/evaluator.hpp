// A workunit's likelihood: set up once, then score any number of vectors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "common/error.hpp"
#include "separation/likelihood/likelihood.hpp"
#include "separation/model/model.hpp"
#include "separation/quadrature/grid_progress.hpp"

namespace mws {

class Evaluator final : public Likelihood {
public:
    /// Throws InputError if the model's structure or a star is unusable, or there are no stars.
    Evaluator(Model model, std::span<const Star> stars, EvaluatorSettings settings = {});

    [[nodiscard]] const Model& model() const;
    [[nodiscard]] ParameterTable parameters() const override;
    [[nodiscard]] std::vector<std::string> component_names() const override;
    [[nodiscard]] std::size_t star_count() const override;

    // These two are `computed_with` and `interruptible`, by value.
    [[nodiscard]] Evaluator with_settings(EvaluatorSettings settings) const;
    [[nodiscard]] Evaluator watched(Pulse pulse) const;
    [[nodiscard]] std::unique_ptr<Likelihood> computed_with(
        EvaluatorSettings settings) const override;

    /// Warns of stars outside the area or inside a cut, cuts that overlap or leave the area, and
    /// values that have no effect.
    void warn_of_misfit(const Warn& warn) const;

    [[nodiscard]] std::vector<Result> evaluate_many(std::span<const Vector> vectors,
                                                    const Detail& detail = {}) const override;
    [[nodiscard]] bool needs_doubles() const override { return true; }
    /// It takes a small case of the model's variant.
    [[nodiscard]] double check_device() const override;
    [[nodiscard]] std::size_t batch_size() const override;
    [[nodiscard]] Gradient gradient(std::span<const double> vector,
                                    double tolerance = exact_tolerance,
                                    const KeptPlan& last = {}) const override;

    /// Whether a loose tolerance brings in the lattice, which costs the same for any number of
    /// stars.
    [[nodiscard]] bool has_lattice() const;
    /// A rough Fisher matrix of ln L, by rows, from the lattice; empty without one. `integrals` are
    /// the vector's.
    [[nodiscard]] std::vector<Vector> information(std::span<const double> vector,
                                                  const Vector& integrals,
                                                  const KeptPlan& last = {}) const;

    /// The model's probability density at each star, per cubic kpc of apparent distance, in the
    /// catalogue's order. `result` is the vector's; InputError if it failed.
    [[nodiscard]] std::vector<double> densities(std::span<const double> vector,
                                                const Result& result) const;
    [[nodiscard]] std::vector<double> memberships(std::span<const double> vector) const override;
    /// The same from the vector's `result`, which saves its integrals.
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
    /// Like `memberships`, but not yet divided by each star's sum.
    [[nodiscard]] std::vector<double> shares(std::span<const double> vector,
                                             const Result& result) const;

    std::shared_ptr<const PreparedWorkunit> workunit_;
};

}  // namespace mws

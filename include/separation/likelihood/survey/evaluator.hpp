// Scores a survey's model against its stars.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "separation/likelihood/evaluator.hpp"
#include "separation/model/survey/survey.hpp"

namespace mws::survey {

class Catalogue;

/// As a workunit's Evaluator, but on the CPU alone. A Result's `integrals` are the stars that each
/// component expects, and its `likelihoods` each one's share of the stars that are there.
/// `search_likelihood` is ln L over log_scale, with no prior.
class Evaluator {
public:
    /// Stars outside their field's magnitudes or its own sky are left out. Throws InputError if the
    /// survey or a star is unusable, or none is left. Null stands for the fastest path on all
    /// cores.
    Evaluator(Survey survey, std::span<const ObservedStar> stars,
              std::shared_ptr<kernels::CpuBackend> cpu = {});

    [[nodiscard]] const Survey& survey() const { return *survey_; }
    [[nodiscard]] kernels::CpuBackend& cpu() const { return *cpu_; }
    /// The places of the stars that count, among those that were given.
    [[nodiscard]] const std::vector<std::uint32_t>& kept() const;
    /// For each of those, the field that has it.
    [[nodiscard]] std::vector<std::uint32_t> kept_fields() const;
    [[nodiscard]] std::size_t star_count() const { return kept().size(); }
    /// That times ln 10.
    [[nodiscard]] double log_scale() const;
    /// Internal.
    [[nodiscard]] const Catalogue& catalogue() const { return *catalogue_; }

    /// Other components and values for the same fields, which are not set up again.
    [[nodiscard]] Evaluator with_model(Survey survey) const;
    [[nodiscard]] Evaluator with_cpu(std::shared_ptr<kernels::CpuBackend> cpu) const;
    [[nodiscard]] Evaluator watched(Pulse pulse) const {
        return with_cpu(cpu_->watched(std::move(pulse)));
    }

    /// Of fields that have no stars or lose most of them, and of a component that is too narrow.
    void warn_of_misfit(const Warn& warn) const;
    /// Names a component that is too narrow to be integrated well, if one is.
    [[nodiscard]] Fault unresolved(std::span<const double> vector) const;

    /// `fast` is the lattice, and `full` visits every star.
    [[nodiscard]] Result evaluate(std::span<const double> vector,
                                  Quadrature quadrature = Quadrature::fast) const;
    [[nodiscard]] std::vector<Result> evaluate_many(std::span<const Vector> vectors,
                                                    Quadrature quadrature = Quadrature::fast) const;
    [[nodiscard]] std::size_t batch_size() const { return cpu_->pool().size(); }
    /// Its result has no components. `resolved`, if given, says whether `unresolved` is empty.
    [[nodiscard]] Gradient gradient(std::span<const double> vector, bool* resolved = nullptr) const;

    // These throw InputError for a vector that cannot be scored.

    /// The expected Fisher matrix of ln L, by rows, to a few percent in every direction. A rough
    /// one is good enough to choose a step by.
    [[nodiscard]] std::vector<Vector> information(std::span<const double> vector,
                                                  bool rough = false) const;
    /// Each kept star's probabilities, at [star * components + component].
    [[nodiscard]] std::vector<double> memberships(std::span<const double> vector) const;
    /// The survey with those values.
    [[nodiscard]] Survey model_at(std::span<const double> vector) const;

private:
    std::shared_ptr<const Survey> survey_;
    std::shared_ptr<kernels::CpuBackend> cpu_;
    std::shared_ptr<const Catalogue> catalogue_;
};

}  // namespace mws::survey

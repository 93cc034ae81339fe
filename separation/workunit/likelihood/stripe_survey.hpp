// A workunit's stars as a survey, so that the engine can sum over them where an error is allowed.
// The integrals stay the workunit's own.
#pragma once

#include <optional>
#include <vector>

#include "kernels/cpu_backend.hpp"
#include "separation/likelihood/catalogue.hpp"
#include "separation/likelihood/likelihood.hpp"

namespace mws {

/// Threads may call it at once.
class StripeSurvey {
public:
    /// Whether the model is smooth enough, and the stars are many enough, for a lattice to gain.
    static bool suits(const Model& model, const kernels::StarField& stars);
    /// Whether a lattice can keep the error in search_likelihood under `tolerance`.
    static bool reaches(double tolerance, std::size_t star_count);

    StripeSurvey(const Model& model, const kernels::StarField& stars, kernels::CpuBackend& cpu);

    struct StarSum {
        /// Σ log10 of each star's total share.
        double total;
        /// For a gradient: each component's members, and d Σ ln(share) / d parameter at fixed
        /// scales.
        Vector members;
        Vector derivatives;
        KeptPlan plan;
    };
    /// `scales` are a Mixture's, and none is negative. It returns nothing if so many stars must be
    /// taken one by one that the exact pass is quicker.
    [[nodiscard]] std::optional<StarSum> sum(const Model& model, std::span<const double> scales,
                                             double tolerance, bool gradient, const KeptPlan& last,
                                             kernels::CpuBackend& cpu,
                                             kernels::Backend* device) const;

    /// The Fisher matrix, as Evaluator::information gives it.
    [[nodiscard]] std::vector<Vector> information(const Model& model,
                                                  std::span<const double> scales,
                                                  const KeptPlan& last,
                                                  kernels::CpuBackend& cpu) const;

private:
    StripeSurvey(const Model& model, const std::vector<survey::ObservedStar>& stars,
                 kernels::CpuBackend& cpu);

    /// Its densities are such that it expects as many stars as there are.
    [[nodiscard]] survey::Survey survey_of(const Model& model,
                                           std::span<const double> scales) const;

    /// It has one field, which just holds all the stars.
    survey::Survey sky_;
    survey::Catalogue catalogue_;
    /// What the mixture's scales are multiplied by.
    double scale_;
    /// Σ ln(share / rate) over the stars.
    double log_offset_ = 0;
};

}  // namespace mws

// Scores a survey's model against its stars.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "separation/likelihood/evaluator.hpp"
#include "separation/model/survey/survey.hpp"

namespace mws::survey {

struct Backdrop;
class Catalogue;
class ClumpGrids;
class ClumpTerm;
struct Hardware;
struct RateModel;

/// Vectors near the survey's own share one plan, so for a sampler or a sweep, give the survey the
/// values about which they lie.
class Evaluator final : public Likelihood {
public:
    /// Stars outside their field's magnitudes or its own sky are left out. Throws InputError if the
    /// survey or a star is unusable, or none is left. Null stands for the fastest path on all
    /// cores. `release` is called once the stars have been copied, and may free them.
    Evaluator(Survey survey, std::span<const ObservedStar> stars,
              std::shared_ptr<kernels::CpuBackend> cpu = {},
              const std::function<void()>& release = {});

    [[nodiscard]] const Survey& survey() const { return *survey_; }
    [[nodiscard]] ParameterTable parameters() const override { return parameter_table(survey()); }
    [[nodiscard]] std::vector<std::string> component_names() const override;
    /// The places of the stars that count, among those that were given.
    [[nodiscard]] const std::vector<std::uint32_t>& kept() const;
    /// The field of each kept star.
    [[nodiscard]] std::vector<std::uint32_t> kept_fields() const;
    [[nodiscard]] std::size_t star_count() const override { return kept().size(); }
    /// One sentence on how many stars do not count, and why. It is empty if all count.
    [[nodiscard]] const std::string& left_out() const;
    // These four are internal. The last two have the survey's own values.
    [[nodiscard]] const Catalogue& catalogue() const { return *catalogue_; }
    [[nodiscard]] const ClumpGrids& clump_grids() const { return *clump_grids_; }
    [[nodiscard]] RateModel rate_model() const;
    /// The survey need have no clumps.
    void with_clump_term(const std::function<void(const ClumpTerm&)>& use) const;

    /// A copy with other components and values, which shares the prepared fields.
    [[nodiscard]] Evaluator with_model(Survey survey) const;
    /// The same for a search, whose gradients may leave out the fixed values. It takes what still
    /// holds from `near`, whose sums must be of the same components, or null.
    [[nodiscard]] Evaluator for_search(Survey survey, KeptPlan near = {}) const;
    /// The same for a trial, in which all values are fixed but those of the components after the
    /// first `staying`. Its ln L lacks a term that depends only on what is fixed.
    [[nodiscard]] Evaluator for_trial(Survey survey, std::size_t staying, KeptPlan near) const;
    /// A copy that takes neither floats nor a device, whatever the tolerance.
    [[nodiscard]] Evaluator in_doubles() const;
    [[nodiscard]] Evaluator with_settings(EvaluatorSettings settings) const;
    [[nodiscard]] Evaluator with_cpu(std::shared_ptr<kernels::CpuBackend> cpu) const {
        return with_settings({settings().quadrature, std::move(cpu), settings().device});
    }
    [[nodiscard]] Evaluator watched(Pulse pulse) const {
        return with_cpu(cpu().watched(std::move(pulse)));
    }
    [[nodiscard]] std::unique_ptr<Likelihood> computed_with(
        EvaluatorSettings settings) const override;

    [[nodiscard]] std::unique_ptr<Likelihood> for_sampling(
        std::span<const Vector> likely, std::span<const Interval> ranges) const override;
    [[nodiscard]] bool needs_doubles() const override { return false; }
    /// It takes the survey's own vector.
    [[nodiscard]] double check_device() const override;
    /// Warns of fields that have no stars, or that lose them to a neighbour.
    void warn_of_misfit(const Warn& warn) const;

    using Likelihood::evaluate;
    [[nodiscard]] std::vector<Result> evaluate_many(std::span<const Vector> vectors,
                                                    const Detail& detail = {}) const override;
    // The same two in double precision on the CPU, with any quadrature.
    [[nodiscard]] Result evaluate(std::span<const double> vector, Quadrature quadrature) const;
    [[nodiscard]] std::vector<Result> evaluate_many(std::span<const Vector> vectors,
                                                    Quadrature quadrature) const;
    [[nodiscard]] std::size_t batch_size() const override;
    [[nodiscard]] Gradient gradient(std::span<const double> vector,
                                    double tolerance = exact_tolerance,
                                    const KeptPlan& last = {}) const override;
    [[nodiscard]] std::vector<Gradient> gradient_many(
        std::span<const Vector> vectors, double tolerance = exact_tolerance) const override;

    // These throw InputError for a vector that cannot be scored.

    /// The Fisher matrix of ln L, by rows, as the stars' scores estimate it. A rough one takes
    /// fewer stars, and is good enough to choose a step by. With clumps it has only the free
    /// values.
    [[nodiscard]] std::vector<Vector> information(std::span<const double> vector,
                                                  bool rough = false,
                                                  const KeptPlan& last = {}) const;
    /// Only the kept stars have rows.
    [[nodiscard]] std::vector<double> memberships(std::span<const double> vector) const override;
    void stream_memberships(std::span<const double> vector,
                            const TakeMemberships& take) const override;
    [[nodiscard]] double log_prior(std::span<const double> vector,
                                   std::span<double> derivatives) const override;
    /// The survey with those values.
    [[nodiscard]] Survey model_at(std::span<const double> vector) const;

private:
    struct OwnPlan;
    struct Request;
    class Scoring;

    /// Whether a ClumpTerm stands in place of the engine's integral.
    [[nodiscard]] bool counts_in_cells() const { return backdrop_ || has_clumps(survey_->clumps); }
    // These four throw InputError if a component cannot be resolved.
    [[nodiscard]] std::shared_ptr<const Plan> new_plan(RateModel& rate_model,
                                                       Quadrature quadrature) const;
    /// For the survey's own vector.
    [[nodiscard]] KeptPlan planned(RateModel& own) const;
    [[nodiscard]] const KeptPlan& own_plan() const;
    [[nodiscard]] KeptPlan plan_for(RateModel& rate_model, const KeptPlan& last) const;
    /// Floats go to the device, if there is one.
    [[nodiscard]] Hardware hardware(bool floats, bool in_bulk = false) const;
    [[nodiscard]] bool allows_floats(double tolerance) const;
    [[nodiscard]] std::vector<Gradient> scored(std::span<const Vector> vectors,
                                               const Request& request) const;

    std::shared_ptr<const Survey> survey_;
    std::shared_ptr<const Catalogue> catalogue_;
    std::shared_ptr<const ClumpGrids> clump_grids_;
    std::shared_ptr<OwnPlan> own_plan_;
    bool only_free_ = false;
    bool only_doubles_ = false;
    std::shared_ptr<Backdrop> backdrop_;
};

}  // namespace mws::survey

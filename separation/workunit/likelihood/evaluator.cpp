#include "separation/likelihood/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <future>
#include <mutex>
#include <numeric>
#include <optional>
#include <utility>

#include "common/error.hpp"
#include "common/lazy.hpp"
#include "separation/model/coordinates.hpp"
#include "separation/model/parameters.hpp"
#include "separation/workunit/likelihood/scoring.hpp"
#include "separation/workunit/likelihood/star_field.hpp"
#include "separation/workunit/likelihood/stripe_survey.hpp"
#include "separation/workunit/likelihood/suitability.hpp"
#include "separation/workunit/quadrature/full_grid.hpp"
#include "separation/workunit/quadrature/planner.hpp"

namespace mws {
namespace {

void check_workunit(const Model& model, std::span<const Star> stars) {
    if (const Fault fault = structure_fault(model)) {
        throw InputError(*fault);
    }
    if (stars.empty() || stars.size() > limits::stars) {
        throw InputError(fmt::format("there are {} stars; a catalogue needs from 1 to {}",
                                     stars.size(), limits::stars));
    }
    for (std::size_t index = 0; index < stars.size(); ++index) {
        if (const Fault fault = star_fault(stars[index])) {
            throw InputError(fmt::format("star {}: {}", index + 1, *fault));
        }
    }
}

/// The tolerance that the kernels and the planner take: 0 stands for every point.
double tolerance_for(Quadrature quadrature, double tolerance) {
    if (!(tolerance > 0 && tolerance < 1)) {
        throw InputError(fmt::format("the tolerance is {}; it must be between 0 and 1", tolerance));
    }
    return quadrature == Quadrature::full ? 0 : tolerance;
}

std::vector<Scoring*> usable_in(std::deque<Scoring>& batch) {
    std::vector<Scoring*> usable;
    for (Scoring& scoring : batch) {
        if (scoring.usable()) {
            usable.push_back(&scoring);
        }
    }
    return usable;
}

}  // namespace

struct Evaluator::PreparedWorkunit {
    PreparedWorkunit(Model checked_model, std::span<const Star> catalogue, kernels::CpuBackend& cpu)
        : model(std::move(checked_model)), frame(stripe_frame(model.wedge)) {
        const TurnoffSelection selection(model);
        grids = grids_of(model, selection);
        for (const Grid& grid : grids) {
            quadratic_terms.push_back(grid.quadratic_term());
        }
        stars = arrange_stars(catalogue, model, selection, cpu);
        beyond_efficiency = beyond_the_efficiency(model, catalogue);
    }

    [[nodiscard]] std::size_t components() const { return 1 + model.streams.size(); }
    [[nodiscard]] std::size_t sums_per_vector() const { return grids.size() * components(); }

    /// What the plans of these vectors sum, at [(vector * areas + area) * components + component].
    [[nodiscard]] std::vector<kernels::Density> densities(std::span<Scoring* const> vectors) const {
        std::vector<kernels::Density> list;
        list.reserve(vectors.size() * sums_per_vector());
        for (const Scoring* vector : vectors) {
            for (std::size_t at = 0; at < sums_per_vector(); ++at) {
                list.push_back(vector->densities()[at % components()]);
            }
        }
        return list;
    }

    /// Has `sum_plans` work through those plans, and notes their points.
    template <class SumPlans>
    auto integrate(std::span<Scoring* const> vectors, double tolerance,
                   const kernels::CpuBackend& cpu, SumPlans sum_plans) const {
        const std::vector<kernels::Density> list = densities(vectors);
        std::vector<std::uint64_t> points(list.size());
        auto sums = sum_plans(list, [&](std::size_t plan, const kernels::PatchSink& sink) {
            if (vectors[plan / sums_per_vector()]->vanishes(plan % components())) {
                return;
            }
            std::uint64_t planned = 0;
            plan_sum(frame, grids[plan / components() % grids.size()], list[plan], tolerance,
                     [&](const kernels::Patch& patch) {
                         cpu.pulse();
                         planned += patch.points();
                         sink(patch);
                     });
            points[plan] = planned;
        });
        for (std::size_t plan = 0; plan < list.size(); ++plan) {
            vectors[plan / sums_per_vector()]->add_points(plan % components(), points[plan]);
        }
        return sums;
    }

    void score_stars(kernels::Backend& backend, std::span<Scoring* const> vectors,
                     const kernels::StarRequest& request) const {
        std::vector<kernels::Mixture> mixtures;
        mixtures.reserve(vectors.size());
        for (const Scoring* vector : vectors) {
            mixtures.push_back(vector->mixture());
        }
        const auto sums = backend.score_stars(stars.field, mixtures, request);
        for (std::size_t at = 0; at < vectors.size(); ++at) {
            vectors[at]->set_star_sums(sums[at], stars.origins.size());
            if (!request.components) {
                check_signs(backend, *vectors[at], request.tolerance);
            }
        }
    }

    [[nodiscard]] const StripeSurvey& stripe_survey(kernels::CpuBackend& cpu) const {
        // Not Lazy, since each of many threads would build a copy.
        const std::lock_guard lock(survey_mutex_);
        return survey_ ? *survey_ : survey_.emplace(model, *stars.field, cpu);
    }

    [[nodiscard]] bool suits_lattice() const {
        return suits_lattice_.get([&] { return StripeSurvey::suits(model, *stars.field); });
    }
    [[nodiscard]] bool has_lattice(double tolerance) const {
        return StripeSurvey::reaches(tolerance, stars.origins.size()) && suits_lattice();
    }

    /// Nothing if the vector needs the stars themselves.
    [[nodiscard]] std::optional<StripeSurvey::StarSum> on_lattice(
        const Scoring& vector, double tolerance, bool gradient, const KeptPlan& last,
        kernels::CpuBackend& cpu, kernels::Backend* device = nullptr) const {
        if (!has_lattice(tolerance) || !vector.is_a_survey()) {
            return {};
        }
        // Without a background to stand on, the logarithm shows the streams' farthest tails.
        constexpr double least_background = 0.02;
        if (!(vector.mixture().scales[0] * vector.result().integrals[0] >= least_background)) {
            return {};
        }
        return stripe_survey(cpu).sum(vector.model(), vector.mixture().scales, tolerance, gradient,
                                      last, cpu, device);
    }

    /// For search_likelihood alone. A vector that has failed needs no more.
    void score_on_lattice(kernels::CpuBackend& cpu, std::span<Scoring* const> vectors,
                          double tolerance) const {
        cpu.for_each(vectors.size(), [&](std::size_t at) {
            if (const auto sums = on_lattice(*vectors[at], tolerance, false, {}, cpu)) {
                vectors[at]->set_star_sums({sums->total, {}}, stars.origins.size());
            } else if (!vectors[at]->result().failed()) {
                score_stars(cpu, vectors.subspan(at, 1), {tolerance, false});
            }
        });
    }

    /// A component that is negative at a star fails the vector, though the total may not show it.
    void check_signs(kernels::Backend& backend, Scoring& vector, double tolerance) const {
        if (!vector.result().failed() && vector.may_be_negative()) {
            vector.check_components(
                backend.score_stars(stars.field, {&vector.mixture(), 1}, {tolerance, true})
                    .front());
        }
    }

    /// The first half of a batch's work.
    std::deque<Scoring> integrate_batch(kernels::Backend& backend, const kernels::CpuBackend& cpu,
                                        std::span<const Vector> vectors, double tolerance) const {
        std::deque<Scoring> batch;
        for (const Vector& vector : vectors) {
            batch.emplace_back(with_vector(model, vector), beyond_efficiency);
        }
        if (const std::vector<Scoring*> usable = usable_in(batch); !usable.empty()) {
            const std::vector<double> sums =
                integrate(usable, tolerance, cpu, [&](const auto& list, const auto& planner) {
                    return backend.sum_plans(frame, list, planner);
                });
            for (std::size_t at = 0; at < usable.size(); ++at) {
                usable[at]->set_area_sums(
                    std::span(sums).subspan(at * sums_per_vector(), sums_per_vector()),
                    quadratic_terms);
            }
        }
        return batch;
    }

    /// The second half, which appends the results.
    void finish_batch(kernels::Backend& backend, kernels::CpuBackend& cpu,
                      std::deque<Scoring>& batch, const kernels::StarRequest& request,
                      std::vector<Result>& results) const {
        const std::vector<Scoring*> usable = usable_in(batch);
        if (&backend == &cpu && !request.components && has_lattice(request.tolerance)) {
            score_on_lattice(cpu, usable, request.tolerance);
        } else if (!usable.empty()) {
            score_stars(backend, usable, request);
        }
        std::ranges::transform(batch, std::back_inserter(results), &Scoring::result);
    }

    Model model;
    kernels::StripeFrame frame;
    std::deque<Grid> grids;
    std::vector<double> quadratic_terms;
    ArrangedStars stars;
    std::string beyond_efficiency;

private:
    Lazy<bool> suits_lattice_;
    mutable std::mutex survey_mutex_;
    mutable std::optional<StripeSurvey> survey_;
};

Evaluator::Evaluator(Model model, std::span<const Star> stars, EvaluatorSettings settings)
    : Likelihood(std::move(settings)) {
    check_workunit(model, stars);
    workunit_ = std::make_shared<PreparedWorkunit>(std::move(model), stars, cpu());
}

const Model& Evaluator::model() const { return workunit_->model; }

ParameterTable Evaluator::parameters() const { return parameter_table(model()); }

std::vector<std::string> Evaluator::component_names() const {
    std::vector<std::string> names;
    while (names.size() < workunit_->components()) {
        names.push_back(component_name(names.size()));
    }
    return names;
}

std::size_t Evaluator::star_count() const { return workunit_->stars.origins.size(); }

Evaluator Evaluator::with_settings(EvaluatorSettings settings) const {
    Evaluator other = *this;
    other.set_settings(std::move(settings));
    return other;
}

Evaluator Evaluator::watched(Pulse pulse) const {
    return with_settings(
        {settings().quadrature, cpu().watched(std::move(pulse)), settings().device});
}

std::unique_ptr<Likelihood> Evaluator::computed_with(EvaluatorSettings settings) const {
    return std::make_unique<Evaluator>(with_settings(std::move(settings)));
}

kernels::Backend& Evaluator::backend() const {
    return settings().device ? *settings().device : cpu();
}

void Evaluator::warn_of_misfit(const Warn& warn) const {
    warn_of_model(model(), warn);
    warn_of_uncovered_stars(model(), *workunit_->stars.field, warn);
}

std::size_t Evaluator::batch_size() const { return backend().batch_size(); }

std::vector<Result> Evaluator::evaluate_many(std::span<const Vector> vectors,
                                             const Detail& detail) const {
    const kernels::StarRequest request{tolerance_for(settings().quadrature, detail.tolerance),
                                       detail.component_likelihoods};
    std::vector<Result> results;
    results.reserve(vectors.size());
    if (settings().quadrature == Quadrature::full) {
        for (const Vector& vector : vectors) {
            results.push_back(finish_grid(vector, {}, detail));
        }
        return results;
    }
    // A device scores one batch's stars while the host plans the next.
    std::future<void> previous;
    for (std::span<const Vector> left = vectors; !left.empty();) {
        const std::size_t count = std::min(left.size(), batch_size());
        auto batch =
            workunit_->integrate_batch(backend(), cpu(), left.first(count), request.tolerance);
        left = left.subspan(count);
        if (previous.valid()) {
            previous.get();
        }
        auto finish = [&, own = std::move(batch)]() mutable {
            workunit_->finish_batch(backend(), cpu(), own, request, results);
        };
        if (settings().device && !left.empty()) {
            previous = std::async(std::launch::async, std::move(finish));
        } else {
            finish();
        }
    }
    return results;
}

Gradient Evaluator::gradient(std::span<const double> vector, double tolerance,
                             const KeptPlan& last) const {
    using kernels::Moments;
    const PreparedWorkunit& unit = *workunit_;
    const double allowed = tolerance_for(settings().quadrature, tolerance);
    Scoring scoring(with_vector(unit.model, vector), unit.beyond_efficiency);
    Vector derivatives(vector.size());
    if (!scoring.usable()) {
        return {scoring.result(), derivatives};
    }
    const std::vector<Moments> by_area = unit.integrate(
        std::array{&scoring}, allowed, cpu(), [&](const auto& list, const auto& planner) {
            return cpu().plan_moments(unit.frame, list, planner);
        });
    std::vector<double> sums;
    std::vector<Moments> integrals(unit.components());
    for (std::size_t plan = 0; plan < by_area.size(); ++plan) {
        const std::size_t area = plan / unit.components();
        const std::size_t component = plan % unit.components();
        Moments moments = by_area[plan];
        sums.push_back(moments.sums[Moments::value]);
        if (component == 0) {
            moments.sums[Moments::by_halo_fraction] += unit.quadratic_terms[area];
        }
        integrals[component].add(area == 0 ? 1 : -1, moments);
    }
    scoring.set_area_sums(sums, unit.quadratic_terms);
    if (const auto found =
            unit.on_lattice(scoring, allowed, true, last, cpu(), settings().device.get())) {
        scoring.set_star_sums({found->total, {}}, star_count());
        // With the members alone for moments, it gives the part that comes through the scales.
        std::vector<Moments> members(unit.components());
        for (std::size_t component = 0; component < members.size(); ++component) {
            members[component].sums[Moments::value] = found->members[component];
        }
        std::ranges::transform(
            scoring.derivatives(integrals, members, star_count()), found->derivatives,
            derivatives.begin(),
            [&](double by_scales, double direct) { return by_scales + direct / log_scale(); });
        return {scoring.result(), derivatives, found->plan};
    }
    if (!scoring.result().failed()) {
        const auto stars = cpu().star_moments(*unit.stars.field, scoring.mixture(), allowed);
        scoring.set_star_sums({stars.total, {}}, star_count());
        unit.check_signs(cpu(), scoring, allowed);
        if (!scoring.result().failed()) {
            derivatives = scoring.derivatives(integrals, stars.components, star_count());
        }
    }
    return {scoring.result(), derivatives};
}

bool Evaluator::has_lattice() const {
    return settings().quadrature == Quadrature::fast && workunit_->suits_lattice();
}

std::vector<Vector> Evaluator::information(std::span<const double> vector, const Vector& integrals,
                                           const KeptPlan& last) const {
    const Model varied = with_vector(model(), vector);
    Scoring scoring(varied);
    if (!has_lattice() || !scoring.usable() || integrals.size() != workunit_->components()) {
        return {};
    }
    scoring.set_integrals(integrals);
    if (!scoring.is_a_survey()) {
        return {};
    }
    return workunit_->stripe_survey(cpu()).information(varied, scoring.mixture().scales, last,
                                                       cpu());
}

std::vector<double> Evaluator::densities(std::span<const double> vector,
                                         const Result& result) const {
    const std::vector<double> all = shares(vector, result);
    const std::size_t components = workunit_->components();
    std::vector<double> totals(star_count());
    for (std::size_t at = 0; at < all.size(); ++at) {
        totals[at / components] += all[at];
    }
    return totals;
}

std::vector<double> Evaluator::memberships(std::span<const double> vector) const {
    return memberships(vector, evaluate(vector, {.component_likelihoods = false}));
}

std::vector<double> Evaluator::memberships(std::span<const double> vector,
                                           const Result& result) const {
    std::vector<double> probabilities = shares(vector, result);
    const std::size_t components = workunit_->components();
    for (std::size_t first = 0; first < probabilities.size(); first += components) {
        const std::span star(&probabilities[first], components);
        const double total = std::accumulate(star.begin(), star.end(), 0.0);
        for (double& probability : star) {
            probability /= total;
        }
    }
    return probabilities;
}

std::vector<double> Evaluator::shares(std::span<const double> vector, const Result& result) const {
    const auto& [field, origins] = workunit_->stars;
    const std::size_t components = workunit_->components();
    Scoring scoring(with_vector(model(), vector));
    if (result.failed() || !scoring.usable()) {
        throw InputError(fmt::format("the stars cannot be separated: {}",
                                     (result.failed() ? result : scoring.result()).warning));
    }
    if (result.integrals.size() != components) {
        throw InputError("the stars cannot be separated: the result is another model's");
    }
    scoring.set_integrals(result.integrals);
    const std::vector<double> by_block = cpu().star_shares(*field, scoring.mixture());
    constexpr std::size_t block = kernels::StarBlock::size;
    std::vector<double> by_star(origins.size() * components);
    for (std::size_t at = 0; at < origins.size(); ++at) {
        for (std::size_t component = 0; component < components; ++component) {
            by_star[origins[at] * components + component] =
                by_block[(at / block * components + component) * block + at % block];
        }
    }
    return by_star;
}

std::uint64_t Evaluator::grid_strips() const { return count_strips(workunit_->grids); }

double Evaluator::grid_fraction(const GridProgress& progress) const {
    return fraction_summed(workunit_->grids, progress);
}

void Evaluator::advance_grid(std::span<const double> vector, GridProgress& progress,
                             std::uint64_t strips) const {
    const Scoring scoring(with_vector(model(), vector));
    if (scoring.usable()) {
        sum_more_strips(backend(), workunit_->frame, workunit_->grids, scoring.densities(), strips,
                        progress);
    } else {
        progress = {grid_strips(), std::vector<CompensatedSum>(workunit_->sums_per_vector())};
    }
}

Result Evaluator::finish_grid(std::span<const double> vector, GridProgress progress,
                              const Detail& detail) const {
    const PreparedWorkunit& unit = *workunit_;
    Scoring scoring(with_vector(unit.model, vector), unit.beyond_efficiency);
    if (!scoring.usable()) {
        return scoring.result();
    }
    // In steps, since a device has no pulse of its own.
    constexpr std::uint64_t step = 512;
    do {
        cpu().pulse();
        advance_grid(vector, progress, step);
    } while (progress.strips < grid_strips());
    std::vector<double> sums;
    for (std::size_t at = 0; at < progress.sums.size(); ++at) {
        sums.push_back(progress.sums[at].value());
        scoring.add_points(at % unit.components(),
                           unit.grids[at / unit.components()].whole().points());
    }
    scoring.set_area_sums(sums, unit.quadratic_terms);
    unit.score_stars(backend(), std::array{&scoring}, {0, detail.component_likelihoods});
    return scoring.result();
}

}  // namespace mws

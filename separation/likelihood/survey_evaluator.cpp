#include "separation/likelihood/survey/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "separation/likelihood/cells.hpp"
#include "separation/likelihood/lattice_sums.hpp"
#include "separation/likelihood/star_rates.hpp"
#include "separation/model/parameters/values.hpp"
#include "separation/model/sky/misplacement.hpp"

namespace mws::survey {
namespace {

constexpr std::size_t direct_run = 2048;
/// In degrees. It only decides how the work is cut up.
constexpr double direct_cell = 4;

std::shared_ptr<const Survey> checked(Survey survey) {
    if (const Fault fault = survey_fault(survey)) {
        throw InputError(*fault);
    }
    return std::make_shared<const Survey>(std::move(survey));
}

/// Most stars may be left out, as when a region is cut from a table of the whole sky; but not
/// because the footprint was meant in another frame or order.
void require_placed_stars(const Survey& survey, const Catalogue& catalogue, std::size_t given) {
    const std::size_t counted = catalogue.kept().size();
    Fault cause;
    for (const Population& population : catalogue.populations()) {
        for (const std::size_t field : population.sky.fields()) {
            if (!cause && 2 * counted <= given) {
                cause = misplacement(survey, field, population.sky.region(field),
                                     catalogue.sampled_rows());
            }
        }
    }
    if (counted == 0 || cause) {
        throw InputError(
            fmt::format("{} of the {} stars lie within their field's footprint and magnitudes. {}",
                        counted == 0 ? "none" : fmt::format("only {}", counted), given,
                        cause.value_or(catalogue.left_out())));
    }
}

/// Calls `take(run, star, total, probabilities)` for each star, in order within a run.
template <class Take>
void for_each_star(const RateModel& rate_model, const Population& population,
                   kernels::CpuBackend& cpu, Take take) {
    const std::span<const CountedStar> all = population.stars;
    cpu.for_each((all.size() + direct_run - 1) / direct_run, [&](std::size_t run) {
        const auto stars =
            all.subspan(run * direct_run, std::min(direct_run, all.size() - run * direct_run));
        std::vector<double> seen = seen_at(rate_model, population, stars, cpu.path());
        for (std::size_t star = 0; star < stars.size(); ++star) {
            const auto own = std::span(seen).subspan(star * rate_model.densities.size(),
                                                     rate_model.densities.size());
            // So that a star where the model has nothing costs much, but not everything.
            const double total = std::accumulate(own.begin(), own.end(), 1e-30);
            for (double& share : own) {
                share /= total;
            }
            take(run, stars[star], total, own);
        }
    });
}

Sums direct_sums(const RateModel& rate_model, kernels::CpuBackend& cpu) {
    const Sums none{0, Vector(rate_model.densities.size()), Vector(rate_model.densities.size())};
    const std::vector<SelectionWeights> selections = selection_weights_of(rate_model);
    Sums total = none;
    for (const SelectionWeights& selection_weights : selections) {
        total.log_likelihood += selection_weights.log_sum;
    }
    for (const Population& population : rate_model.catalogue.populations()) {
        const Cells cells(population, direct_cell, cpu);
        std::vector<Sums> parts(
            std::max(cells.all().size(), population.stars.size() / direct_run + 1), none);
        for_each_star(rate_model, population, cpu,
                      [&](std::size_t run, const CountedStar&, double seen, auto shares) {
                          parts[run].log_likelihood += std::log(seen);
                          std::ranges::transform(parts[run].members, shares,
                                                 parts[run].members.begin(), std::plus{});
                      });
        cells.look(
            rate_model, cpu,
            [&](std::size_t cell, const View& view, Convolver& convolver, const LineValues& areas) {
                convolver.apply_adjoint(
                    selections[cells.all()[cell].field].weights[view.magnitude_level], areas);
                for (std::size_t part = 0; part < view.parts.size(); ++part) {
                    parts[cell].expected[view.parts[part].component] +=
                        sum_of(convolver.weighted_sum(part));
                }
            });
        for (const Sums& part : parts) {
            total.add(part);
        }
    }
    total.log_likelihood -= std::accumulate(total.expected.begin(), total.expected.end(), 0.0);
    return total;
}

Result result_of(const Sums& sums, const Evaluator& evaluator) {
    Result result{.search_likelihood = sums.log_likelihood / evaluator.log_scale(),
                  .expected_stars = sums.expected,
                  .shares = sums.members};
    for (double& share : result.shares) {
        share /= static_cast<double>(evaluator.star_count());
    }
    if (!(result.search_likelihood > failed_likelihood &&
          std::isfinite(result.search_likelihood))) {
        result.warning = std::isfinite(result.search_likelihood)
                             ? "the model expects thousands of times too many stars"
                             : "the likelihood is not finite";
        result.search_likelihood = failed_likelihood;
    }
    return result;
}

}  // namespace

Evaluator::Evaluator(Survey survey, std::span<const ObservedStar> stars,
                     std::shared_ptr<kernels::CpuBackend> cpu)
    : Likelihood({.cpu = std::move(cpu)}),
      survey_(checked(std::move(survey))),
      catalogue_(std::make_shared<const Catalogue>(*survey_, stars, *settings().cpu)) {
    require_placed_stars(*survey_, *catalogue_, stars.size());
}

const std::string& Evaluator::left_out() const { return catalogue_->left_out(); }

const std::vector<std::uint32_t>& Evaluator::kept() const { return catalogue_->kept(); }

std::vector<std::uint32_t> Evaluator::kept_fields() const {
    std::vector<std::uint32_t> fields(star_count());
    for (const Population& population : catalogue_->populations()) {
        for (const CountedStar& star : population.stars) {
            fields[star.place] = star.field;
        }
    }
    return fields;
}

std::vector<std::string> Evaluator::component_names() const {
    std::vector<std::string> names(survey_->components.size());
    std::ranges::transform(survey_->components, names.begin(), &Component::name);
    return names;
}

Evaluator Evaluator::with_model(Survey survey) const {
    if (!std::ranges::equal(survey.fields, survey_->fields, {}, &Field::name, &Field::name)) {
        throw InputError("the model has other fields than the stars were set up for");
    }
    Evaluator other = *this;
    other.survey_ = checked(std::move(survey));
    return other;
}

Evaluator Evaluator::with_settings(EvaluatorSettings settings) const {
    Evaluator other = *this;
    other.set_settings({settings.quadrature, std::move(settings.cpu)});
    return other;
}

std::unique_ptr<Likelihood> Evaluator::computed_with(EvaluatorSettings settings) const {
    return std::make_unique<Evaluator>(with_settings(std::move(settings)));
}

Survey Evaluator::model_at(std::span<const double> vector) const {
    Survey model = with_vector(*survey_, vector);
    if (const Fault fault = vector_fault(model, vector)) {
        throw InputError(*fault);
    }
    return model;
}

void Evaluator::warn_of_misfit(const Warn& warn) const {
    std::ranges::for_each(catalogue_->warnings(), warn);
    if (const Fault fault = unresolved(vector_of(*survey_))) {
        warn(*fault);
    }
}

Fault Evaluator::unresolved(std::span<const double> vector) const {
    const Survey model = model_at(vector);
    const RateModel rate_model(*catalogue_, model);
    const std::vector<SelectionWeights> selections = selection_weights_of(rate_model);
    for (const Population& population : catalogue_->populations()) {
        if (const auto component = plan_of(rate_model, population, selections).unresolved) {
            return fmt::format(
                "{} is too narrow to be integrated well: a sigma must be over {:.2f} degrees on "
                "the sky, and 1.3% of the distance in depth",
                model.components[*component].name, 0.6 * population.sky.spacing());
        }
    }
    return {};
}

Result Evaluator::evaluate(std::span<const double> vector, Quadrature quadrature) const {
    const Survey model = with_vector(*survey_, vector);
    if (const Fault fault = vector_fault(model, vector)) {
        const Vector unknown(model.components.size(), std::numeric_limits<double>::quiet_NaN());
        return {.warning = *fault, .expected_stars = unknown, .shares = unknown};
    }
    const RateModel rate_model(*catalogue_, model);
    return result_of(quadrature == Quadrature::full ? direct_sums(rate_model, cpu())
                                                    : lattice_sums(rate_model, false, cpu()),
                     *this);
}

std::vector<Result> Evaluator::evaluate_many(std::span<const Vector> vectors,
                                             Quadrature quadrature) const {
    if (vectors.size() == 1) {
        return {evaluate(vectors[0], quadrature)};
    }
    std::vector<Result> results(vectors.size());
    cpu().for_each(vectors.size(),
                   [&](std::size_t at) { results[at] = evaluate(vectors[at], quadrature); });
    return results;
}

std::vector<Result> Evaluator::evaluate_many(std::span<const Vector> vectors,
                                             const Detail& /*detail*/) const {
    return evaluate_many(vectors, settings().quadrature);
}

Gradient Evaluator::gradient(std::span<const double> vector, double /*tolerance*/) const {
    return gradient(vector, nullptr);
}

Gradient Evaluator::gradient(std::span<const double> vector, bool* resolved) const {
    const Survey model = with_vector(*survey_, vector);
    if (const Fault fault = vector_fault(model, vector)) {
        return {{.warning = *fault}, Vector(vector.size())};
    }
    Sums sums = lattice_sums(RateModel(*catalogue_, model), true, cpu());
    if (resolved != nullptr) {
        *resolved = !sums.unresolved;
    }
    Gradient found{result_of(sums, *this), std::move(sums.derivatives)};
    for (double& derivative : found.derivatives) {
        derivative = found.result.failed() ? 0 : derivative / log_scale();
    }
    return found;
}

std::vector<Vector> Evaluator::information(std::span<const double> vector, bool rough) const {
    return lattice_information(RateModel(*catalogue_, model_at(vector)), rough, cpu());
}

double Evaluator::log_prior(std::span<const double> vector, std::span<double> derivatives) const {
    return Priors(model_at(vector)).log_density(vector, derivatives);
}

std::vector<double> Evaluator::memberships(std::span<const double> vector) const {
    const Survey model = model_at(vector);
    const RateModel rate_model(*catalogue_, model);
    std::vector<double> all(star_count() * model.components.size());
    for (const Population& population : catalogue_->populations()) {
        for_each_star(rate_model, population, cpu(),
                      [&](std::size_t, const CountedStar& star, double, auto shares) {
                          std::ranges::copy(shares, &all[star.place * shares.size()]);
                      });
    }
    return all;
}

}  // namespace mws::survey

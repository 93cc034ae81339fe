#include "separation/likelihood/survey/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "separation/likelihood/opaque_kinds.hpp"
#include "separation/likelihood/sums/sums.hpp"
#include "separation/model/parameters/values.hpp"
#include "separation/model/sky/misplacement.hpp"

namespace mws::survey {
namespace {

/// The stars that a Fisher matrix takes, and that a rough one does.
constexpr std::size_t scored_stars = 200'000;
constexpr std::size_t roughly_scored_stars = 4'000;
/// Memberships are worked out so many at a time.
constexpr std::size_t memberships_at_once = 1 << 22;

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

KeptPlan new_plan(RateModel& rate_model, const Demand& demand, kernels::CpuBackend& cpu) {
    resolve_opaque_kinds(rate_model, cpu);
    return std::make_shared<const Plan>(rate_model, demand, cpu);
}

Result result_of(const Sums& sums, const Evaluator& evaluator) {
    Result result{.search_likelihood = sums.log_likelihood / evaluator.log_scale(),
                  .expected_stars = sums.expected,
                  .shares = sums.members};
    for (double& share : result.shares) {
        share /= static_cast<double>(evaluator.star_count());
    }
    if (result.search_likelihood > failed_likelihood && std::isfinite(result.search_likelihood)) {
        return result;
    }
    const auto endless = std::ranges::find(sums.expected, std::numeric_limits<double>::infinity());
    result.warning = endless != sums.expected.end()
                         ? fmt::format(
                               "{} has infinitely many stars, as a cusp with a slope of 3 or more "
                               "has where the fields hold the Galaxy's centre",
                               evaluator.survey().components[endless - sums.expected.begin()].name)
                     : std::isfinite(result.search_likelihood)
                         ? "the model expects thousands of times too many stars"
                         : "the likelihood is not finite";
    result.search_likelihood = failed_likelihood;
    return result;
}

}  // namespace

/// The plan of the survey's own vector, which is made when a vector near that first needs it.
struct Evaluator::OwnPlan {
    explicit OwnPlan(const Survey& survey) : neighbourhood(survey) {}

    Neighbourhood neighbourhood;
    Lazy<KeptPlan> plan;
};

Evaluator::Evaluator(Survey survey, std::span<const ObservedStar> stars,
                     std::shared_ptr<kernels::CpuBackend> cpu, const std::function<void()>& release)
    : Likelihood({.cpu = std::move(cpu)}),
      survey_(checked(std::move(survey))),
      catalogue_(std::make_shared<const Catalogue>(*survey_, stars, *settings().cpu, release)),
      own_plan_(std::make_shared<const OwnPlan>(*survey_)) {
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
    other.own_plan_ = std::make_shared<const OwnPlan>(*other.survey_);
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
}

RateModel Evaluator::rate_model() const {
    RateModel made(*catalogue_, *survey_);
    resolve_opaque_kinds(made, cpu());
    return made;
}

KeptPlan Evaluator::plan_for(RateModel& rate_model, const KeptPlan& last) const {
    KeptPlan plan;
    if (last && (last->whole || last->neighbourhood.holds(rate_model.model))) {
        plan = last;
    } else if (own_plan_->neighbourhood.holds(rate_model.model)) {
        plan = own_plan_->plan.get([&] {
            RateModel own(*catalogue_, *survey_);
            return new_plan(own, {}, cpu());
        });
    } else {
        plan = new_plan(rate_model, {}, cpu());
    }
    rate_model.finest = plan->finest;
    return plan;
}

Gradient Evaluator::scored(std::span<const double> vector, Quadrature quadrature, bool derivatives,
                           const KeptPlan& last) const {
    const Survey model = with_vector(*survey_, vector);
    const auto failure = [&](std::string reason) {
        const Vector unknown(model.components.size(), std::numeric_limits<double>::quiet_NaN());
        return Gradient{
            {.warning = std::move(reason), .expected_stars = unknown, .shares = unknown},
            Vector(vector.size())};
    };
    if (const Fault fault = vector_fault(model, vector)) {
        return failure(*fault);
    }
    RateModel rate_model(*catalogue_, model);
    KeptPlan plan;
    Selections selections;
    try {
        selections = selections_of(rate_model);
        plan = quadrature == Quadrature::full ? new_plan(rate_model, direct_demand, cpu())
                                              : plan_for(rate_model, last);
    } catch (const Unresolved& refusal) {
        return failure(refusal.what());
    }
    Sums sums = sums_of(rate_model, *plan, selections,
                        derivatives ? Wanted::gradient : Wanted::members, cpu());
    Gradient found{result_of(sums, *this), std::move(sums.derivatives), plan};
    for (double& derivative : found.derivatives) {
        derivative = found.result.failed() ? 0 : derivative / log_scale();
    }
    return found;
}

Result Evaluator::evaluate(std::span<const double> vector, Quadrature quadrature) const {
    return scored(vector, quadrature, false, {}).result;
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

Gradient Evaluator::gradient(std::span<const double> vector, double /*tolerance*/,
                             const KeptPlan& last) const {
    return scored(vector, Quadrature::fast, true, last);
}

std::vector<Vector> Evaluator::information(std::span<const double> vector, bool rough,
                                           const KeptPlan& last) const {
    const Survey model = model_at(vector);
    RateModel rate_model(*catalogue_, model);
    const KeptPlan plan = plan_for(rate_model, last);
    return information_of(rate_model, *plan, rough ? roughly_scored_stars : scored_stars, cpu());
}

double Evaluator::log_prior(std::span<const double> vector, std::span<double> derivatives) const {
    return Priors(model_at(vector)).log_density(vector, derivatives);
}

std::vector<double> Evaluator::memberships(std::span<const double> vector) const {
    std::vector<double> all;
    all.reserve(star_count() * survey_->components.size());
    stream_memberships(vector, [&](std::span<const double> rows) {
        all.insert(all.end(), rows.begin(), rows.end());
    });
    return all;
}

void Evaluator::stream_memberships(std::span<const double> vector,
                                   const TakeMemberships& take) const {
    const Survey model = model_at(vector);
    RateModel rate_model(*catalogue_, model);
    resolve_opaque_kinds(rate_model, cpu());
    const std::size_t components = model.components.size();
    const std::size_t run = memberships_at_once / std::max<std::size_t>(components, 8);
    for (std::size_t first = 0; first < star_count(); first += run) {
        std::vector<double> rows(std::min(run, star_count() - first) * components);
        for (const Population& population : catalogue_->populations()) {
            std::vector<CountedStar> stars;
            std::ranges::copy_if(population.stars, std::back_inserter(stars),
                                 [&](const CountedStar& star) {
                                     return star.place >= first && star.place < first + run;
                                 });
            const Vector seen = seen_at(rate_model, population, direct_demand, stars, cpu());
            for (std::size_t at = 0; at < stars.size(); ++at) {
                const std::span own = std::span(seen).subspan(at * components, components);
                const double total = std::accumulate(own.begin(), own.end(), least_seen);
                std::ranges::transform(own, &rows[(stars[at].place - first) * components],
                                       [&](double share) { return share / total; });
            }
        }
        take(rows);
    }
}

}  // namespace mws::survey

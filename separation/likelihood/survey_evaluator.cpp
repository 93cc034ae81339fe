#include "separation/likelihood/survey/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "separation/likelihood/clumps/response.hpp"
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

/// In their errors, how near the top the clumps' amplitudes must be for an exact value, and for
/// any.
constexpr double exact_clumps = 1e-6;
constexpr double rough_clumps = 1e-2;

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
    explicit OwnPlan(const Survey& survey, KeptPlan own_near = {})
        : neighbourhood(survey), near(std::move(own_near)) {}

    Neighbourhood neighbourhood;
    KeptPlan near;
    Lazy<KeptPlan> plan;
};

Evaluator::Evaluator(Survey survey, std::span<const ObservedStar> stars,
                     std::shared_ptr<kernels::CpuBackend> cpu, const std::function<void()>& release)
    : Likelihood({.cpu = std::move(cpu)}),
      survey_(checked(std::move(survey))),
      catalogue_(std::make_shared<const Catalogue>(*survey_, stars, *settings().cpu, release)),
      clump_grids_(std::make_shared<const ClumpGrids>(catalogue_, survey_)),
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
    other.only_free_ = false;
    other.backdrop_ = nullptr;
    return other;
}

Evaluator Evaluator::for_search(Survey survey, KeptPlan near) const {
    Evaluator other = with_model(std::move(survey));
    other.own_plan_ = std::make_shared<const OwnPlan>(*other.survey_, std::move(near));
    other.only_free_ = true;
    return other;
}

Evaluator Evaluator::for_trial(Survey survey, std::size_t staying, KeptPlan near) const {
    const auto moving = std::span(survey.components).subspan(staying);
    for_each_value(survey, [&](const std::string& owner, auto&, auto, Value& value) {
        value.fixed = value.fixed || std::ranges::count(moving, owner, &Component::name) == 0;
    });
    Evaluator other = for_search(std::move(survey), {nullptr, std::move(near.clumps)});
    other.backdrop_ = std::make_shared<Backdrop>(staying);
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

std::shared_ptr<const Plan> Evaluator::new_plan(RateModel& rate_model,
                                                Quadrature quadrature) const {
    resolve_opaque_kinds(rate_model, cpu());
    if (backdrop_) {
        return std::make_shared<const Plan>(rate_model, *backdrop_, cpu());
    }
    Demand demand = quadrature == Quadrature::full ? direct_demand : Demand{};
    demand.integral = !counts_in_cells();
    return std::make_shared<const Plan>(rate_model, demand, cpu());
}

const KeptPlan& Evaluator::own_plan() const {
    return own_plan_->plan.get([&] {
        RateModel own(*catalogue_, *survey_);
        const auto& [sums, clumps] = own_plan_->near;
        const bool holds = sums && sums->demand.integral != counts_in_cells() &&
                           sums->neighbourhood.holds(*survey_);
        KeptPlan made{holds ? sums : new_plan(own, Quadrature::fast)};
        own.finest = made.sums->finest;
        if (counts_in_cells()) {
            made.clumps = ClumpTerm(own, *clump_grids_, clumps.get(), rough_clumps, cpu()).state;
        }
        return made;
    });
}

KeptPlan Evaluator::plan_for(RateModel& rate_model, const KeptPlan& last) const {
    KeptPlan plan = last;
    if (!last || !(last.sums->whole || last.sums->neighbourhood.holds(rate_model.model))) {
        if (own_plan_->neighbourhood.holds(rate_model.model)) {
            plan = {own_plan().sums, last ? last.clumps : own_plan().clumps};
        } else {
            plan.sums = new_plan(rate_model, Quadrature::fast);
        }
    }
    rate_model.finest = plan.sums->finest;
    return plan;
}

void Evaluator::with_clump_term(const std::function<void(const ClumpTerm&)>& use) const {
    const RateModel own = rate_model();
    use(ClumpTerm(own, *clump_grids_, own_plan_->near.clumps.get(), rough_clumps, cpu()));
}

Gradient Evaluator::scored(std::span<const double> vector, Quadrature quadrature, bool derivatives,
                           double tolerance, const KeptPlan& last) const {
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
    Sums sums;
    try {
        const Selections selections = selections_of(rate_model);
        plan = quadrature == Quadrature::full ? KeptPlan{new_plan(rate_model, quadrature)}
                                              : plan_for(rate_model, last);
        sums = sums_of(rate_model, *plan.sums, selections,
                       derivatives ? Wanted::gradient : Wanted::members, cpu());
        if (counts_in_cells()) {
            const ClumpTerm term(rate_model, *clump_grids_, plan.clumps.get(),
                                 tolerance > exact_tolerance ? rough_clumps : exact_clumps, cpu());
            term.add_to(sums, only_free_);
            plan.clumps = term.state;
        }
    } catch (const Unresolved& refusal) {
        return failure(refusal.what());
    }
    Gradient found{result_of(sums, *this), std::move(sums.derivatives), plan};
    for (double& derivative : found.derivatives) {
        derivative = found.result.failed() ? 0 : derivative / log_scale();
    }
    return found;
}

Result Evaluator::evaluate(std::span<const double> vector, Quadrature quadrature) const {
    return scored(vector, quadrature, false, exact_tolerance, {}).result;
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

Gradient Evaluator::gradient(std::span<const double> vector, double tolerance,
                             const KeptPlan& last) const {
    return scored(vector, Quadrature::fast, true, tolerance, last);
}

std::vector<Vector> Evaluator::information(std::span<const double> vector, bool rough,
                                           const KeptPlan& last) const {
    const Survey model = model_at(vector);
    RateModel rate_model(*catalogue_, model);
    const KeptPlan plan = plan_for(rate_model, last);
    const auto of_stars = [&] {
        return information_of(rate_model, *plan.sums, rough ? roughly_scored_stars : scored_stars,
                              cpu());
    };
    return counts_in_cells()
               ? information_with_clumps(
                     ClumpTerm(rate_model, *clump_grids_, plan.clumps.get(), rough_clumps, cpu()),
                     rough, of_stars)
               : of_stars();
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

#include "separation/likelihood/survey/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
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

/// By tracer and component, its gaussian_depth or else 0.
Vector depths_of(const RateModel& rate_model) {
    Vector depths;
    for (const Population& population : rate_model.catalogue.populations()) {
        for (std::size_t component = 0; component < rate_model.components(); ++component) {
            depths.push_back(rate_model.gaussian_depth(population, component).value_or(0));
        }
    }
    return depths;
}

std::vector<Result> results_of(std::vector<Gradient> gradients) {
    std::vector<Result> results;
    results.reserve(gradients.size());
    for (Gradient& gradient : gradients) {
        results.push_back(std::move(gradient.result));
    }
    return results;
}

}  // namespace

/// The plan of the survey's own vector, which is made when a vector near that first needs it.
struct Evaluator::OwnPlan {
    explicit OwnPlan(const Survey& survey) : neighbourhood(survey) {}

    [[nodiscard]] bool holds(const RateModel& rate_model) const {
        if (ranges.empty()) {
            return neighbourhood.holds(rate_model.model);
        }
        // A comb has no room for a track that is much shallower than it was chosen for.
        constexpr double least_share = 0.85;
        return std::ranges::equal(ranges, vector_of(rate_model.model), &Interval::holds) &&
               std::ranges::equal(depths_of(rate_model), depths, [](double own, double planned) {
                   return own >= least_share * planned;
               });
    }

    Neighbourhood neighbourhood;
    KeptPlan near;
    // These are a sampler's.
    std::vector<Interval> ranges;
    Vector depths;
    Lazy<KeptPlan> plan;
};

Evaluator::Evaluator(Survey survey, std::span<const ObservedStar> stars,
                     std::shared_ptr<kernels::CpuBackend> cpu, const std::function<void()>& release)
    : Likelihood({.cpu = std::move(cpu)}),
      survey_(checked(std::move(survey))),
      catalogue_(std::make_shared<const Catalogue>(*survey_, stars, *settings().cpu, release)),
      clump_grids_(std::make_shared<const ClumpGrids>(catalogue_, survey_)),
      own_plan_(std::make_shared<OwnPlan>(*survey_)) {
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
    other.own_plan_ = std::make_shared<OwnPlan>(*other.survey_);
    other.only_free_ = false;
    other.backdrop_ = nullptr;
    return other;
}

Evaluator Evaluator::for_search(Survey survey, KeptPlan near) const {
    Evaluator other = with_model(std::move(survey));
    other.own_plan_->near = std::move(near);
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

std::unique_ptr<Likelihood> Evaluator::for_sampling(std::span<const Vector> likely,
                                                    std::span<const Interval> ranges) const {
    RateModel all(*catalogue_, *survey_);
    if (ranges.size() != all.size) {
        throw InputError(fmt::format("there are {} ranges for {} values", ranges.size(), all.size));
    }
    std::deque<Survey> models;
    std::deque<RateModel> others;
    for (const Vector& vector : likely) {
        all.others.push_back(
            &others.emplace_back(*catalogue_, models.emplace_back(model_at(vector))));
    }
    auto made = std::make_unique<Evaluator>(for_search(*survey_));
    try {
        std::ignore = made->own_plan_->plan.get([&] { return made->planned(all); });
        made->own_plan_->ranges.assign(ranges.begin(), ranges.end());
        made->own_plan_->depths = depths_of(all);
    } catch (const Unresolved&) {
        // Each vector then gets a plan of its own, as it would without this.
        return std::make_unique<Evaluator>(for_search(*survey_));
    }
    return made;
}

Evaluator Evaluator::in_doubles() const {
    Evaluator other = *this;
    other.only_doubles_ = true;
    return other;
}

Evaluator Evaluator::with_settings(EvaluatorSettings settings) const {
    Evaluator other = *this;
    other.set_settings(std::move(settings));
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

KeptPlan Evaluator::planned(RateModel& own) const {
    const auto& [sums, clumps] = own_plan_->near;
    const bool holds =
        sums && sums->demand.integral != counts_in_cells() && sums->neighbourhood.holds(*survey_);
    KeptPlan made{holds ? sums : new_plan(own, Quadrature::fast)};
    own.finest = made.sums->finest;
    if (counts_in_cells()) {
        made.clumps =
            ClumpTerm(own, *clump_grids_, clumps.get(), rough_clumps, hardware(only_free_)).state;
    }
    return made;
}

const KeptPlan& Evaluator::own_plan() const {
    return own_plan_->plan.get([&] {
        RateModel own(*catalogue_, *survey_);
        return planned(own);
    });
}

KeptPlan Evaluator::plan_for(RateModel& rate_model, const KeptPlan& last) const {
    KeptPlan plan = last;
    if (!last || !(last.sums->whole || last.sums->neighbourhood.holds(rate_model.model))) {
        if (own_plan_->holds(rate_model)) {
            plan = {own_plan().sums, last ? last.clumps : own_plan().clumps};
        } else {
            plan.sums = new_plan(rate_model, Quadrature::fast);
            if (!own_plan_->ranges.empty() && own_plan().clumps) {
                ClumpState start = *own_plan().clumps;
                std::ranges::for_each(start.tracers, [](auto& tracer) { tracer.parts.clear(); });
                plan.clumps = std::make_shared<const ClumpState>(std::move(start));
            }
        }
    }
    rate_model.finest = plan.sums->finest;
    return plan;
}

void Evaluator::with_clump_term(const std::function<void(const ClumpTerm&)>& use) const {
    const RateModel own = rate_model();
    use(ClumpTerm(own, *clump_grids_, own_plan_->near.clumps.get(), rough_clumps,
                  hardware(only_free_)));
}

Hardware Evaluator::hardware(bool floats, bool in_bulk) const {
    Hardware made(cpu(), floats && !only_doubles_ ? Precision::floats : Precision::doubles,
                  settings().device.get());
    made.in_bulk = in_bulk;
    return made;
}

bool Evaluator::allows_floats(double tolerance) const {
    return tolerance * log_scale() >= single_precision_nats;
}

struct Evaluator::Request {
    Hardware hardware;
    Wanted wanted;
    double tolerance = exact_tolerance;
    Quadrature quadrature = Quadrature::fast;
    KeptPlan last;
};

/// One vector on its way to a result.
class Evaluator::Scoring {
public:
    Scoring(const Evaluator& evaluator, const Request& request, const Vector& vector)
        : evaluator_(evaluator), request_(request), vector_(vector) {}

    /// Finishes the vector, unless it shares the survey's own plan with the rest of a batch.
    void begin(bool in_batch) {
        model_ = with_vector(*evaluator_.survey_, vector_);
        if (const Fault fault = vector_fault(model_, vector_)) {
            return fail(*fault);
        }
        rate_model.emplace(*evaluator_.catalogue_, model_);
        unless_unresolved([&] {
            selections = selections_of(*rate_model);
            const bool direct = request_.quadrature == Quadrature::full;
            plan_ = direct ? KeptPlan{evaluator_.new_plan(*rate_model, request_.quadrature)}
                           : evaluator_.plan_for(*rate_model, request_.last);
            if (!in_batch || direct || !evaluator_.own_plan_->holds(*rate_model)) {
                finish(sums_of(*rate_model, *plan_.sums, selections, request_.wanted,
                               request_.hardware));
            }
        });
    }

    void finish(Sums sums) {
        unless_unresolved([&] {
            if (evaluator_.counts_in_cells()) {
                const bool exact = request_.tolerance <= exact_tolerance &&
                                   request_.hardware.precision == Precision::doubles;
                const ClumpTerm term(*rate_model, *evaluator_.clump_grids_, plan_.clumps.get(),
                                     exact ? exact_clumps : rough_clumps, request_.hardware);
                term.add_to(sums, evaluator_.only_free_);
                plan_.clumps = term.state;
            }
            found = {result_of(sums, evaluator_), std::move(sums.derivatives), std::move(plan_)};
            for (double& derivative : found->derivatives) {
                derivative = found->result.failed() ? 0 : derivative / evaluator_.log_scale();
            }
            if (request_.hardware.precision == Precision::floats &&
                (found->result.failed() || !std::isfinite(std::reduce(found->derivatives.begin(),
                                                                      found->derivatives.end())))) {
                // A float may have overflowed.
                Request again{evaluator_.cpu(), request_.wanted, request_.tolerance,
                              request_.quadrature, request_.last};
                found = std::move(evaluator_.scored({&vector_, 1}, again)[0]);
            }
        });
    }

    std::optional<RateModel> rate_model;
    Selections selections;
    std::optional<Gradient> found;

private:
    void fail(std::string reason) {
        const Vector unknown(model_.components.size(), std::numeric_limits<double>::quiet_NaN());
        found = {{.warning = std::move(reason), .expected_stars = unknown, .shares = unknown},
                 Vector(vector_.size())};
    }

    void unless_unresolved(const std::function<void()>& work) {
        try {
            work();
        } catch (const Unresolved& refusal) {
            fail(refusal.what());
        }
    }

    const Evaluator& evaluator_;
    const Request& request_;
    const Vector& vector_;
    Survey model_;
    KeptPlan plan_;
};

std::vector<Gradient> Evaluator::scored(std::span<const Vector> vectors,
                                        const Request& request) const {
    std::vector<std::unique_ptr<Scoring>> all(vectors.size());
    std::vector<Gradient> found(vectors.size());
    const auto take_if_finished = [&](std::size_t at) {
        if (std::optional<Gradient>& own = all[at]->found) {
            found[at] = std::move(*own);
            // A plan with its routines is too large to keep for each vector of a batch.
            found[at].plan = vectors.size() == 1 ? std::move(found[at].plan) : KeptPlan{};
            all[at].reset();
        }
    };
    for_each_vector(cpu(), vectors.size(), [&](std::size_t at) {
        all[at] = std::make_unique<Scoring>(*this, request, vectors[at]);
        all[at]->begin(vectors.size() > 1);
        take_if_finished(at);
    });
    std::vector<std::size_t> waiting;
    std::vector<const RateModel*> models;
    std::vector<Selections> selections;
    for (std::size_t at = 0; at < all.size(); ++at) {
        if (all[at]) {
            waiting.push_back(at);
            models.push_back(&all[at]->rate_model.value());
            selections.push_back(std::move(all[at]->selections));
        }
    }
    if (!waiting.empty()) {
        std::vector<Sums> sums =
            sums_of(models, *own_plan().sums, selections, request.wanted, request.hardware);
        for_each_vector(cpu(), waiting.size(), [&](std::size_t at) {
            all[waiting[at]]->finish(std::move(sums[at]));
            take_if_finished(waiting[at]);
        });
    }
    return found;
}

Result Evaluator::evaluate(std::span<const double> vector, Quadrature quadrature) const {
    return evaluate_many(std::array{Vector(vector.begin(), vector.end())}, quadrature)[0];
}

std::vector<Result> Evaluator::evaluate_many(std::span<const Vector> vectors,
                                             Quadrature quadrature) const {
    return results_of(scored(vectors, {cpu(), Wanted::members, exact_tolerance, quadrature}));
}

std::vector<Result> Evaluator::evaluate_many(std::span<const Vector> vectors,
                                             const Detail& detail) const {
    const bool floats = settings().quadrature == Quadrature::fast &&
                        (settings().device || allows_floats(detail.tolerance));
    return results_of(scored(vectors, {hardware(floats, true), Wanted::members, exact_tolerance,
                                       settings().quadrature}));
}

std::size_t Evaluator::batch_size() const {
    return settings().device ? settings().device->batch_size() : cpu().pool().size();
}

Gradient Evaluator::gradient(std::span<const double> vector, double tolerance,
                             const KeptPlan& last) const {
    return std::move(scored(std::array{Vector(vector.begin(), vector.end())},
                            {hardware(allows_floats(tolerance)), Wanted::gradient, tolerance,
                             Quadrature::fast, last})[0]);
}

std::vector<Gradient> Evaluator::gradient_many(std::span<const Vector> vectors,
                                               double tolerance) const {
    return scored(vectors, {hardware(allows_floats(tolerance), true), Wanted::gradient, tolerance});
}

std::vector<Vector> Evaluator::information(std::span<const double> vector, bool rough,
                                           const KeptPlan& last) const {
    const Survey model = model_at(vector);
    RateModel rate_model(*catalogue_, model);
    const KeptPlan plan = plan_for(rate_model, last);
    const Hardware own = hardware(rough && only_free_);
    const auto of_stars = [&] {
        return information_of(rate_model, *plan.sums, rough ? roughly_scored_stars : scored_stars,
                              own);
    };
    return counts_in_cells()
               ? information_with_clumps(
                     ClumpTerm(rate_model, *clump_grids_, plan.clumps.get(), rough_clumps, own),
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

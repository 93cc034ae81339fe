#include "separation/workunit/fit/workunit_fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "separation/analysis/doubts.hpp"
#include "separation/fit/check.hpp"
#include "separation/model/coordinates.hpp"
#include "separation/search/symmetry.hpp"
#include "separation/workunit/likelihood/suitability.hpp"
#include "separation/workunit/model/schema.hpp"
#include "separation/workunit/model/search_table.hpp"

namespace mws {
namespace {

std::vector<double> star_counts(const Evaluator& evaluator, const Vector& vector,
                                const Result& result) {
    const std::vector<double> memberships = evaluator.memberships(vector, result);
    std::vector<double> counts(result.integrals.size(), 0);
    for (std::size_t index = 0; index < memberships.size(); ++index) {
        counts[index % counts.size()] += memberships[index];
    }
    return counts;
}

std::string workunit_digest(const Model& model, const ParameterTable& table,
                            std::span<const Star> stars) {
    Digest add;
    const Background& background = model.background;
    const bool classic = model.generation == Generation::classic;
    add(classic, model.modfit, model.newbg, model.wedge, model.convolve);
    add(classic ? background.weight : 0, background.inner, background.outer, background.a,
        background.b, background.c);
    for (const Area& area : model.areas) {
        for (const AreaSide& side : area_sides) {
            const Range& range = area.*side.member;
            add(range.min, range.max, range.steps);
        }
    }
    for (const Parameter& row : table) {
        add(row.bound.min, row.bound.max);
    }
    for (const Star& star : stars) {
        add(star.l, star.b, star.r);
    }
    return add.text();
}

/// With the start as its values.
ParameterTable start_table(const Evaluator& evaluator, std::span<const Star> stars,
                           const SearchSpace& space, const std::optional<Vector>& start,
                           const Warn& warn) {
    const Model model = start ? with_vector(evaluator.model(), *start) : evaluator.model();
    if (const Fault fault = values_fault(model)) {
        throw InputError(fmt::format("the fit cannot start there: {}", *fault));
    }
    ParameterTable table = search_table(model, space, evaluator.star_count());
    evaluator.warn_of_misfit(warn);
    warn_of_empty_sky(model, stars, warn);
    const Vector inside = within_bounds(vector_of(model), table, warn);
    for (std::size_t index = 0; index < table.size(); ++index) {
        table[index].value = inside[index];
    }
    return table;
}

SearchResources resources_of(const Evaluator& evaluator) {
    SearchResources resources{evaluator.settings().cpu->pool(), evaluator.batch_size()};
    if (evaluator.has_lattice()) {
        // A polish then costs less than scoring many draws would.
        resources.draws = 4;
        resources.width = 32;
    }
    // On a device, values are nearly free.
    resources.draws = evaluator.settings().device ? 128 : resources.draws;
    return resources;
}

}  // namespace

WorkunitFit::WorkunitFit(const Evaluator& evaluator, std::span<const Star> stars,
                         const SearchSpace& space, const std::optional<Vector>& start,
                         const Warn& warn)
    : evaluator_(evaluator),
      stars_(stars.begin(), stars.end()),
      table_(start_table(evaluator, stars, space, start,
                         [&](const std::string& message) {
                             input_warnings_.push_back(message);
                             if (warn) {
                                 warn(message);
                             }
                         })),
      objective_(evaluator, stars, table_),
      problem_(table_, objective_, resources_of(evaluator)),
      digest_(workunit_digest(evaluator.model(), table_, stars)) {}

void WorkunitFit::add_stream_warnings(const Result& result, const Pulse& pulse,
                                      FitReport& report) const {
    const Model model = with_vector(evaluator_.model(), report.vector);
    const double far_edge = distance_at(model.areas.front().magnitude.max);
    const std::vector<ComponentRows> components = components_of(table_);
    const std::vector<double> visible =
        objective_.visibilities(report.vector, result.integrals, pulse);
    for (std::size_t index = 0; index < visible.size(); ++index) {
        const Stream& stream = model.streams[index];
        if (visible[index] < visibility::doubtful) {
            report.warnings.push_back(
                fmt::format("stream {} lies largely inside a cut: {:.0f}% of it is seen", index + 1,
                            100 * visible[index]));
        }
        const ParameterStatus width = report.status[*components[index + 1].find(Role::width)];
        const double r =
            width == ParameterStatus::on_bound ? far_edge : std::min(far_edge, stream.r);
        if (std::abs(stream.sigma) < 1.001 * resolved_sigma(model, r)) {
            report.warnings.push_back(fmt::format(
                "stream {} is too narrow for the grid; give the area more steps", index + 1));
        }
    }
}

FitReport WorkunitFit::report(Optimum optimum, const Pulse& pulse) const {
    EvaluatorSettings settings = evaluator_.settings();
    if (optimum.ending == Ending::time_limit) {
        settings.quadrature = Quadrature::fast;
    }
    const Evaluator evaluator = evaluator_.with_settings(settings).watched(pulse);
    const Result result = evaluator.evaluate(optimum.vector, {.component_likelihoods = false});
    const std::vector<Vector> others = std::move(optimum.others);
    FitReport report = report_on(std::move(optimum), problem_, evaluator.star_count(),
                                 result.search_likelihood, input_warnings_);
    report.workunit = digest_;
    report.star_counts = star_counts(evaluator, report.vector, result);
    report.wedge = evaluator.model().wedge;
    report.flags = flags_of(evaluator.model());
    add_stream_warnings(result, pulse, report);
    if (std::ranges::count(report.status, ParameterStatus::unmeasured) > 0) {
        return report;
    }
    const auto log_likelihood = [&](const Vector& vector) {
        const Score score = problem_.values({&vector, 1}, Accuracy::exact, pulse).front();
        const bool admitted = problem_.objection(vector, score, Admission::step, pulse).empty();
        return (admitted ? score.value : failed_likelihood) * problem_.log_scale();
    };
    add_rivals(report, others, log_likelihood, stripe_frame(*report.wedge).pole);
    try {
        add_doubts(report, as_survey(evaluator, stars_, report.vector),
                   problem_.free_rows().size() + 1);
    } catch (const InputError& error) {
        report.warnings.push_back(fmt::format("the fit cannot be checked: {}", error.what()));
    }
    return report;
}

}  // namespace mws

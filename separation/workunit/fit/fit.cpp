#include "separation/fit/fit.hpp"

#include <algorithm>

#include "separation/analysis/comparison.hpp"
#include "separation/model/parameters.hpp"
#include "separation/workunit/fit/workunit_fit.hpp"

namespace mws {
namespace {

FitReport fit_as_given(const Evaluator& evaluator, std::span<const Star> stars,
                       const SearchSpace& space, const FitSettings& settings,
                       const FitObserver& observer, const std::optional<SearchState>& resume) {
    const WorkunitFit workunit(evaluator, stars, space, settings.start, observer.warn);
    FitProgress latest;
    FitObserver watching = observer;
    watching.progress = [&](const FitProgress& progress) {
        latest = progress;
        return !observer.progress || observer.progress(progress);
    };
    Optimum optimum = find_optimum(workunit.problem(), settings, watching, resume);
    FitReport report =
        workunit.report(std::move(optimum), supervised([&] { watching.progress(latest); }));
    report.strategy = name_of(settings.strategy);
    report.seed = settings.seed;
    return report;
}

}  // namespace

FitReport fit(const Evaluator& evaluator, std::span<const Star> stars, const SearchSpace& space,
              const FitSettings& settings, const FitObserver& observer,
              const std::optional<SearchState>& resume) {
    if (!settings.streams) {
        return fit_as_given(evaluator, stars, space, settings, observer, resume);
    }
    const Model given =
        settings.start ? with_vector(evaluator.model(), *settings.start) : evaluator.model();
    const auto fit_one = [&](FitSettings own, const FitObserver& watching,
                             const std::optional<SearchState>& state, const FitReport* fewer) {
        const Model model = with_streams(given, own.streams->least);
        own.start = vector_of(model);
        // The user's own streams are a start that deserves its try.
        if (fewer != nullptr && model.streams.size() > given.streams.size()) {
            std::ranges::copy(fewer->vector, own.start->begin());
        }
        SearchSpace ranges = space;
        ranges.resize(vector_size(model));
        return fit_as_given(Evaluator(model, stars, evaluator.settings()), stars, ranges, own,
                            watching, state);
    };
    return compare_stream_counts(settings, observer, resume, fit_one);
}

}  // namespace mws

#include "separation/fit/fit.hpp"

#include "separation/fit/workunit_fit.hpp"

namespace mws {

FitReport fit(const Evaluator& evaluator, std::span<const Star> stars, const SearchSpace& space,
              const FitSettings& settings, const FitObserver& observer,
              const std::optional<SearchState>& resume) {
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

}  // namespace mws

// One fit and its report, or fits with each number of streams in turn as one search.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "separation/analysis/ranking.hpp"
#include "separation/analysis/reporting.hpp"

namespace mws {
namespace {

FitReport fit_as_given(const FitModel& model, const FitSettings& settings,
                       const FitObserver& observer, SearchState state) {
    SearchClock clock(settings, observer, std::move(state));
    model.warn_of_input(observer.warn ? observer.warn : [](const std::string&) {});
    model.require_fit_input(supervised([&] { clock.observe(); }));
    Optimum optimum = find_optimum(model, clock);
    FitReport report = report_on(model, std::move(optimum), clock.ending,
                                 supervised([&] { clock.observe(); }), clock.finishing_pulse());
    report.strategy = name_of(settings.strategy);
    report.seed = settings.seed;
    report.ending = clock.ending;
    report.evaluations = clock.state.evaluations;
    report.seconds = clock.seconds();
    report.history = std::move(clock.state.history);
    return report;
}

FitReport best_of(const std::vector<FitReport>& reports) {
    const auto found = std::ranges::max_element(reports, {}, Ranking(reports));
    FitReport best = *found;
    for (const FitReport& one : reports) {
        best.comparison.push_back({streams_in(one), one.log_likelihood, one.bic, one.goodness,
                                   one.ending, one.log_evidence});
    }
    if (reports.size() > 1 && found + 1 == reports.end()) {
        best.warnings.emplace_back("the most streams that were tried fit best, so try more");
    }
    return best;
}

/// The fit with the highest evidence, with the comparison of all. They share the time limit.
FitReport compare_stream_counts(const FitModel& model, const FitSettings& settings,
                                const FitObserver& observer, std::optional<SearchState> resume) {
    const auto [least, most] = settings.streams.value();
    if (least > most || most > limits::streams) {
        throw InputError(
            fmt::format("the numbers of streams are {} to {}; they must ascend, and be at most {}",
                        least, most, limits::streams));
    }
    const std::size_t count = most - least + 1;
    std::vector<std::string> finished = resume ? resume->finished : std::vector<std::string>{};
    std::vector<FitReport> reports;
    double spent = 0;
    for (const std::string& text : finished) {
        spent += reports.emplace_back(parse_report_json(text, "the saved search")).seconds;
    }
    if (resume && resume->rounds == 0) {
        resume.reset();
    }

    FitObserver watching = observer;
    watching.progress = [&](FitProgress progress) {
        progress.seconds += spent;
        progress.fraction =
            (static_cast<double>(reports.size()) + progress.fraction) / static_cast<double>(count);
        return !observer.progress || observer.progress(progress);
    };
    watching.checkpoint = [&](SearchState state) {
        state.finished = finished;
        if (observer.checkpoint) {
            observer.checkpoint(state);
        }
    };
    const auto must_end = [&] {
        return !reports.empty() && (reports.back().ending == Ending::stopped ||
                                    (settings.time_limit && spent >= *settings.time_limit));
    };
    while (reports.size() < count && !must_end()) {
        FitSettings own = settings;
        own.streams = {least + reports.size(), least + reports.size()};
        if (own.time_limit) {
            own.time_limit =
                (*own.time_limit - spent) / static_cast<double>(count - reports.size());
        }
        SearchState start;
        const auto sized =
            model.with_streams(own, reports.empty() ? nullptr : &reports.back(), start);
        reports.push_back(fit_as_given(*sized, own, watching,
                                       std::exchange(resume, std::nullopt).value_or(start)));
        spent += reports.back().seconds;
        if (reports.back().ending != Ending::stopped) {
            finished.push_back(format_report_json(reports.back()));
            watching.checkpoint({});
        }
    }
    FitReport best = best_of(reports);
    if (reports.size() < count) {
        best.warnings.push_back(
            fmt::format("the search ended before it tried {} streams", least + reports.size()));
    }
    return best;
}

}  // namespace

FitReport fit(const FitModel& model, const FitSettings& settings, const FitObserver& observer,
              const std::optional<SearchState>& resume) {
    return settings.streams
               ? compare_stream_counts(model, settings, observer, resume)
               : fit_as_given(model, settings, observer, resume.value_or(SearchState{}));
}

}  // namespace mws

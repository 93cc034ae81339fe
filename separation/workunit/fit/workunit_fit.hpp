// A workunit as a problem for the search, and an optimum of that as a report.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "separation/analysis/report_parts.hpp"
#include "separation/model/search_space.hpp"
#include "separation/workunit/fit/workunit_objective.hpp"

namespace mws {

class WorkunitFit {
public:
    /// The arguments are those of `fit`. Throws InputError if they allow none.
    WorkunitFit(const Evaluator& evaluator, std::span<const Star> stars, const SearchSpace& space,
                const std::optional<Vector>& start, const Warn& warn);
    WorkunitFit(const WorkunitFit&) = delete;
    WorkunitFit& operator=(const WorkunitFit&) = delete;

    [[nodiscard]] const Problem& problem() const { return problem_; }
    [[nodiscard]] const WorkunitObjective& objective() const { return objective_; }
    /// As FitReport::workunit.
    [[nodiscard]] const std::string& digest() const { return digest_; }

    /// With all but the strategy and the seed.
    [[nodiscard]] FitReport report(Optimum optimum, const Pulse& pulse) const;

private:
    void add_stream_warnings(const Result& result, const Pulse& pulse, FitReport& report) const;

    Evaluator evaluator_;
    std::vector<Star> stars_;
    std::vector<std::string> input_warnings_;
    ParameterTable table_;
    WorkunitObjective objective_;
    Problem problem_;
    std::string digest_;
};

}  // namespace mws

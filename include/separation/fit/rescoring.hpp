// Checks the reports of fits that ran elsewhere, without repeating their searches.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "separation/fit/report.hpp"
#include "separation/likelihood/evaluator.hpp"
#include "separation/model/search_space.hpp"

namespace mws {

class FitModel;

class ReportRescorer {
public:
    /// The arguments are those that `fit` had. Throws InputError if they allow no fit.
    ReportRescorer(const Evaluator& evaluator, std::span<const Star> stars,
                   const SearchSpace& space, const std::optional<Vector>& start = {});

    /// The report with every figure and warning worked out again from its vector. Only the account
    /// of the search is taken on trust; a list of merged fits is dropped. Throws InputError with
    /// the first thing that is wrong. `poll` is called now and then, and may throw.
    [[nodiscard]] FitReport rescore(const FitReport& claimed,
                                    const std::function<void()>& poll = {}) const;

private:
    std::shared_ptr<const FitModel> model_;
};

}  // namespace mws

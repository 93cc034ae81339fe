// One whole search of a mock sky, into which a stream or a satellite may have been put.
#pragma once

#include <cstdint>
#include <optional>

#include "separation/fit/figures.hpp"

namespace mws {

/// Each figure is drawn evenly in its logarithm.
struct Injection {
    enum class Kind { stream, satellite };
    Kind kind = Kind::stream;
    /// How many of its stars the catalogue expects.
    Interval stars{10, 300};
    /// In kpc.
    Interval distance{10, 50};
    /// In degrees: its sigma on the sky, and a stream's length.
    Interval width{0.3, 3};
    Interval length{20, 60};
};

struct Trial {
    std::uint64_t seed = 0;
    /// It is 0 if the fit refused the mock.
    double stars = 0;
    /// The components that the search added for no cause, and the highest significance of those.
    double invented = 0;
    double invented_significance = 0;
    /// The model's values that have errors, and those that ended within one and two of the truth.
    double values = 0;
    double within_one = 0;
    double within_two = 0;
    // What was injected. These are 0 if nothing was.
    double injected_stars = 0;
    double l = 0;
    double b = 0;
    double distance = 0;
    double width = 0;
    double length = 0;
    /// It is 1 if the search found that, and then with this significance.
    double found = 0;
    double found_significance = 0;
    /// The changes that the search tried, and a sum of the first one's figures. Only a search gives
    /// these, so they show whether two hosts made the same one.
    double tried = 0;
    double trace = 0;
};

class TrialRunner {
public:
    /// `fitted` has the report's model. Throws InputError unless that is a survey.
    TrialRunner(survey::Evaluator fitted, const FitReport& report,
                std::optional<Injection> injection);

    /// The search starts from the true model, without what was injected. Throws InputError if no
    /// star of that could be seen.
    [[nodiscard]] Trial run(std::uint64_t seed, const EvaluatorSettings& settings,
                            const FitObserver& observer, const Pulse& pulse) const;

private:
    [[nodiscard]] survey::Component injected(Trial& trial, const Injection& injection) const;

    survey::Evaluator fitted_;
    survey::Survey truth_;
    std::optional<Injection> injection_;
};

}  // namespace mws

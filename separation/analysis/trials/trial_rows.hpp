// The file of trials: a line that says what they are of, the titles, and a row for each.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "separation/analysis/trials/trial.hpp"

namespace mws {

struct TrialRows {
    /// A digest of the fit that the mocks were drawn from.
    std::string fit;
    /// What was injected, in words.
    std::string injection;
    std::vector<Trial> trials;

    /// Takes in other seeds of the same. Throws InputError if they are not.
    void add(const TrialRows& other);
};

/// It has no trials yet.
TrialRows trial_rows_for(const FitReport& report, const std::optional<Injection>& injection);

std::string format_trial_rows(const TrialRows& rows);
/// Throws InputError, which names `source`.
TrialRows parse_trial_rows(const std::string& text, const std::string& source);

}  // namespace mws

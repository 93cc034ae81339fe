// The state of a search between two rounds, which a checkpoint stores.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "separation/fit/outline.hpp"
#include "separation/likelihood/result.hpp"
#include "separation/model/model.hpp"

namespace mws {

struct Candidate {
    Vector vector;
    double search_likelihood = failed_likelihood;

    [[nodiscard]] bool usable() const { return search_likelihood > failed_likelihood; }
    bool operator==(const Candidate&) const = default;
};

/// A moment at which the best search_likelihood rose.
struct Milestone {
    double seconds = 0;
    std::uint64_t evaluations = 0;
    double search_likelihood = failed_likelihood;
    bool operator==(const Milestone&) const = default;
};

/// Random numbers follow from the seed and the round, so they need no state.
struct SearchState {
    std::uint64_t rounds = 0;
    std::uint64_t rounds_without_gain = 0;
    std::uint64_t evaluations = 0;
    double seconds = 0;
    double fraction = 0;
    /// The best comes first.
    std::vector<Candidate> population;
    std::vector<Milestone> history;
    /// For a survey: the components that its one candidate has.
    std::optional<SurveyOutline> survey;
    /// The JSON reports of the numbers of streams that are done.
    std::vector<std::string> finished;
    /// For a survey: what marks each change that was tried in vain.
    std::vector<Vector> tried;
    bool operator==(const SearchState&) const = default;
};

/// As JSON with a format version. Every digit is kept.
std::string format_search_state(const SearchState& state);
/// Throws InputError.
SearchState parse_search_state(std::string_view text);

}  // namespace mws

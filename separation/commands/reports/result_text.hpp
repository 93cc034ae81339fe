// Results as text: the tags that validators read, the results file, and the separation file.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "separation/likelihood/result.hpp"
#include "separation/likelihood/separation.hpp"

namespace mws {

/// How much of the end of stderr a BOINC client returns, less room for its own last lines.
inline constexpr std::size_t returned_stderr_bytes = 62'000;
/// The most vectors whose search_likelihood tags fit in that.
inline constexpr std::size_t returned_vectors = 900;

/// In the original's order while all fit in returned_stderr_bytes. Past that, the tags that a
/// validator needs come last. Only a result with integrals gets tags for its components.
std::string format_tags(const std::string& application, std::size_t vector_size,
                        std::span<const Result> results);

/// One of a Result's lists by component, and its title in a results file.
struct ResultList {
    const char* title;
    std::vector<double> Result::* values;
};
/// The two lists that results files and checkpoints hold.
using ResultLists = std::array<ResultList, 2>;
inline constexpr ResultLists workunit_lists{
    {{"integral", &Result::integrals}, {"likelihood", &Result::likelihoods}}};
inline constexpr ResultLists survey_lists{
    {{"expected", &Result::expected_stars}, {"share", &Result::shares}}};
/// The two that this result has filled in.
inline const ResultLists& lists_of(const Result& result) {
    return result.expected_stars.empty() ? workunit_lists : survey_lists;
}

/// The results file's two title lines, and a vector's row.
std::string format_results_header(const std::vector<std::string>& components,
                                  const ResultLists& lists);
std::string format_results_row(const Result& result);

std::string format_separation_file(const Separation& separation);
/// Each stream's expected and drawn star count, in the original's words.
std::string format_separation_counts(const Separation& separation);

}  // namespace mws

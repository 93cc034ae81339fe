// Results as text: the tags that validators read, the results file, and the separation file.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "separation/likelihood/result.hpp"
#include "separation/likelihood/separation.hpp"
#include "separation/model/survey/survey.hpp"

namespace mws {

/// How much of the end of stderr a BOINC client returns, less room for its own last lines.
inline constexpr std::size_t returned_stderr_bytes = 62'000;
/// The most vectors whose search_likelihood tags fit in that.
inline constexpr std::size_t returned_vectors = 900;

/// In the original's order while all fit in returned_stderr_bytes. Past that, the tags that a
/// validator needs come last. A result with no components gets no tags for them.
std::string format_tags(const std::string& application, std::size_t vector_size,
                        std::span<const Result> results);

/// The results file's two title lines, and a vector's row.
std::string format_results_header(std::size_t streams);
std::string format_results_header(const survey::Survey& survey);
std::string format_results_row(const Result& result);

std::string format_separation_file(const Separation& separation);
/// Each stream's expected and drawn star count, in the original's words.
std::string format_separation_counts(const Separation& separation);

}  // namespace mws

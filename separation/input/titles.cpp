#include "separation/input/titles.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mws {

std::string listed(const Titles& titles) {
    return excerpt(fmt::format("{}", fmt::join(titles.cells, ", ")), 400);
}

bool counts_columns(const Fields& titles) {
    const bool has_index = !titles.empty() && titles.front().empty();
    std::size_t next = 0;
    return std::all_of(titles.begin() + (has_index ? 1 : 0), titles.end(),
                       [&](auto title) { return title == std::to_string(next++); });
}

std::string title_key(std::string_view title) {
    constexpr std::string_view punctuation = " _.-/()[]";
    std::string key;
    for (const char c : title) {
        // A leading mark matters: VizieR's _r is an angle.
        if (key.empty() || punctuation.find(c) == std::string_view::npos) {
            key += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
        }
    }
    return key;
}

std::string stem_key(std::string_view title) {
    return title_key(title.substr(0, title.find_first_of(" ([/", 1)));
}

bool is_known(std::string_view title, const KnownTitles& known) {
    return known.contains(title_key(title)) || known.contains(stem_key(title));
}

}  // namespace mws

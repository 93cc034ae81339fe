#include "separation/input/lua/pattern_cost.hpp"

#include <algorithm>
#include <cctype>

namespace mws {
namespace {

/// The length of the character, escape or set at the start of `pattern`.
std::size_t pattern_item_size(std::string_view pattern) {
    if (pattern[0] != '[') {
        return std::min<std::size_t>(pattern[0] == '%' ? 2 : 1, pattern.size());
    }
    std::size_t at = pattern.starts_with("[^") ? 2 : 1;
    do {
        at += at < pattern.size() && pattern[at] == '%' ? 2 : 1;
    } while (at < pattern.size() && pattern[at] != ']');
    return std::min(at + 1, pattern.size());
}

/// True also where it is not worth working out.
bool item_may_match(std::string_view item, unsigned char c) {
    if (item == "%s" || item == "%S") {
        return (std::isspace(c) != 0) == (item == "%s");
    }
    if (item == "%d" || item == "%a" || item == "%w") {
        return std::isalnum(c) != 0;
    }
    return item.size() > 1 || item == "." || item[0] == static_cast<char>(c);
}

double longest_run(std::string_view subject, std::string_view item) {
    std::size_t longest = 0;
    std::size_t run = 0;
    for (const char c : subject) {
        run = item_may_match(item, static_cast<unsigned char>(c)) ? run + 1 : 0;
        longest = std::max(longest, run);
    }
    return static_cast<double>(longest);
}

}  // namespace

double pattern_cost(std::string_view subject, std::string_view pattern) {
    const double size = static_cast<double>(subject.size()) + 1;
    // Two bounds on the ways to place the start and the repeats: each repeat is no longer than its
    // longest run, and together they are no longer than the subject.
    double by_runs = size;
    double by_sharing = size;
    double repeats = 1;
    double steps_per_way = static_cast<double>(pattern.size()) + 1;
    constexpr double hopeless = 1e9;
    while (!pattern.empty()) {
        if (size * steps_per_way > hopeless) {
            return hopeless;
        }
        const std::string_view item = pattern.substr(0, pattern_item_size(pattern));
        pattern.remove_prefix(item.size());
        if (item == "%b" ||
            (item.size() == 2 && item[0] == '%' && std::isdigit(item[1] & 127) != 0)) {
            // Balanced brackets and back-references each scan the subject.
            steps_per_way += size;
            pattern.remove_prefix(item == "%b" ? std::min<std::size_t>(2, pattern.size()) : 0);
        } else if (item != "(" && item != ")" && pattern.substr(0, 1).find_first_of("*+-?") == 0) {
            const bool optional = pattern[0] == '?';
            by_runs *= optional ? 2 : longest_run(subject, item) + 1;
            by_sharing *= optional ? 2 : (size + repeats) / (repeats + 1);
            repeats += optional ? 0 : 1;
            if (std::min(by_runs, by_sharing) > hopeless) {
                return hopeless;
            }
        }
    }
    return std::min(by_runs, by_sharing) * steps_per_way;
}

}  // namespace mws

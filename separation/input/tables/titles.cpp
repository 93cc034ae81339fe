#include "separation/input/tables/titles.hpp"

#include <algorithm>

#include "separation/input/tables/fields.hpp"

namespace mws {

Meaning meaning_of(std::string_view title, const ColumnRequest& request) {
    const std::string key = title_key(title);
    const std::string stem = stem_key(title);
    for (std::size_t value = 0; value < request.wanted.size(); ++value) {
        const WantedColumn& quantity = request.wanted[value];
        for (std::size_t place = 0; place < quantity.titles.size(); ++place) {
            const std::string& name = quantity.titles[place];
            if (key == name || (key.starts_with(name) &&
                                std::ranges::count(quantity.units, key.substr(name.size())) > 0)) {
                const Match letter = key != name     ? Match::letter_and_unit
                                     : title == name ? Match::letter
                                                     : Match::capital;
                return {name.size() > 1 ? Match::word : letter, place, value};
            }
            if (stem == name) {
                return {Match::other_unit, place, value};
            }
        }
    }
    const auto is_other = [&](auto& name) {
        return name == key || name == stem || name + "deg" == key;
    };
    const bool given = !is_number(title) && std::ranges::count(request.given, key, title_key) > 0;
    return {given || std::ranges::any_of(request.others, is_other) ? Match::other : Match::unknown};
}

std::size_t count_known(const std::vector<std::string>& titles, const ColumnRequest& request) {
    return static_cast<std::size_t>(std::ranges::count_if(
        titles, [&](auto& title) { return meaning_of(title, request).match != Match::unknown; }));
}

std::string title_key(std::string_view title) {
    // A leading underscore matters: VizieR's _r is an angle.
    std::string key = title.starts_with('_') ? "_" : "";
    for (const char c : title) {
        if (std::string_view(" _.-/()[]").find(c) == std::string_view::npos) {
            key += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
        }
    }
    return key;
}

std::string stem_key(std::string_view title) {
    return title_key(title.substr(0, title.find_first_of(" ([/", 1)));
}

}  // namespace mws

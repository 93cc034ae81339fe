#include "separation/input/star_titles.hpp"

#include "separation/input/tables/fields.hpp"
#include "separation/input/tables/table.hpp"

namespace mws {
namespace {

/// The keys of each value's titles, in the order of StarValue.
constexpr std::string_view title_keys[] = {
    "glon _glon gall lii l longitude lon",
    "glat _glat galb bii b latitude lat",
    "ra _raj2000 raj2000 raicrs _raicrs _ra ra2000 alphaj2000 ramean rightascension",
    ("dec de _dej2000 dej2000 decj2000 deicrs decicrs _deicrs _de de2000 dec2000 deltaj2000 decl "
     "decmean declination"),
    "distance dist dhelio rhelio dsun rsun heliodist disthelio r d",
    "magnitude mag mag0 g0 g0mag gmag0 deredg gdered gmag magg photgmeanmag",
    "dm distmod dmod distancemodulus modulus mm0 mu0"};

/// Those that may follow a name without brackets.
bool is_unit_suffix(std::string_view key, StarValue value) {
    const auto unit = unit_named(key);
    return unit && (unit->factor == 15 ? value == StarValue::ra
                                       : key.size() > 2 || key == "pc" || key == "\xC2\xB0");
}

}  // namespace

std::optional<TitleMeaning> meaning_of(std::string_view title) {
    if (is_number(title)) {
        return {};
    }
    const std::string key = title_key(title);
    const std::string stem = title_key(title_stem(title));
    std::optional<TitleMeaning> by_stem;
    Fields names;
    for (std::size_t place = 0; place < std::size(title_keys); ++place) {
        const auto value = static_cast<StarValue>(place);
        split_cells(title_keys[place], ' ', names);
        for (std::size_t rank = 0; rank < names.size(); ++rank) {
            const std::string_view name = names[rank];
            if (!key.starts_with(name)) {
                continue;
            }
            TitleMeaning meaning{value, rank, name.size() == 1, key.substr(name.size())};
            if (meaning.unit.empty() || is_unit_suffix(meaning.unit, value)) {
                return meaning;
            }
            by_stem = stem == name ? meaning : by_stem;
        }
    }
    return by_stem;
}

bool is_band(std::string_view title) {
    const std::string key = title_key(title_stem(title));
    return (key.find("mag") < key.size() && key.find("image") > key.size()) ||
           key.starts_with("dered") || (key.size() == 1 && key.find_first_of("ugizvjk") == 0);
}

}  // namespace mws

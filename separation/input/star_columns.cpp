#include "separation/input/star_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "separation/input/star_titles.hpp"
#include "separation/input/tables/fields.hpp"
#include "separation/model/survey/survey.hpp"

namespace mws {
namespace {

using Dimension = Unit::Dimension;
using Depth = StarColumns::Depth;

struct Candidate : TitleMeaning {
    std::size_t column = 0;
};

/// Splits the user's "r_med_geo [pc]" into the column and the unit.
std::pair<std::string, std::optional<Unit>> column_and_unit(const std::string& word) {
    const std::size_t bracket = word.rfind('[');
    const auto unit = bracket < word.size() ? unit_named(word.substr(bracket)) : std::nullopt;
    return {unit ? std::string(trimmed(word.substr(0, bracket))) : word, unit};
}

/// The unit that ends a title of the user's own, as "d_phot_pc" and "x (rad)" do.
std::string unit_ending(const std::string& title) {
    const std::size_t start = title.find_last_of("_ ([/");
    const std::string ending = start < title.size() ? title.substr(start) : "";
    const bool bracketed = ending.find_first_of("([") == 0;
    return ending.size() > (bracketed ? 1 : 2) && unit_named(ending.substr(1)) ? ending.substr(1)
                                                                               : "";
}

bool states_nothing(std::string_view unit) {
    return is_gap(unit) || unit == "1" || unit == "dimensionless";
}

bool suits(const Unit& unit, StarValue value) {
    return value < StarValue::distance    ? unit.dimension == Dimension::angle
           : value == StarValue::distance ? unit.dimension != Dimension::angle
                                          : unit.dimension == Dimension::magnitude;
}

bool is_own_key(const std::string& key) {
    return std::ranges::count(survey::own_star_columns, key) > 0;
}

class ColumnChooser {
public:
    ColumnChooser(const Table& table, const StarRequest& request)
        : table_(table), columns_(table.heading().columns), request_(request) {}

    StarColumns choose() {
        const bool places = request_.model == StarRequest::Model::places;
        take_own();
        if (const auto& given = request_.columns; given.contains("l") || given.contains("ra") ||
                                                  given.contains("magnitude") ||
                                                  table_.heading().titled) {
            find_candidates();
            take_given();
            if (!given.contains("l") && !given.contains("ra")) {
                take_angles();
            }
            if (places) {
                return chosen_;
            }
            if (!given.contains("distance") && !given.contains("magnitude")) {
                take_depth();
            }
            const auto& [first, second, third] = chosen_.values;
            if (first.column == second.column || first.column == third.column ||
                second.column == third.column) {
                table_.refuse_heading(request_.option + " must give 3 different columns");
            }
        } else if (table_.heading().doubt.empty()) {
            chosen_.values = {{{0}, {1}, {2}}};
            chosen_.depth = request_.untitled_magnitudes ? Depth::magnitude : Depth::distance;
            chosen_.depth_assumed = !places;
            chosen_.frame_assumed = true;
        } else {
            refuse(table_.heading().doubt);
        }
        return chosen_;
    }

private:
    [[noreturn]] void refuse(std::string_view cause) const {
        table_.refuse_heading(fmt::format("{}; give the columns with {}, as in {}", cause,
                                          request_.option, request_.example));
    }

    [[nodiscard]] const std::string& title(std::size_t column) const {
        return columns_[column].title;
    }
    [[nodiscard]] std::optional<std::size_t> column_named(std::string_view name) const {
        const auto found = std::ranges::find(columns_, name, &TableColumn::title);
        return found == columns_.end() ? std::nullopt
                                       : std::optional<std::size_t>(found - columns_.begin());
    }

    /// The unit that the header and the title state, if either does.
    [[nodiscard]] std::optional<Unit> stated_unit(const Candidate& one) const {
        const auto has_bare_unit = [](const TableColumn& column) {
            return unit_named(column.unit) && column.unit.find_first_of("[(") != 0;
        };
        if (const std::string& unit = columns_[one.column].unit;
            unit.starts_with('[') && std::ranges::any_of(columns_, has_bare_unit)) {
            table_.refuse_heading(
                fmt::format("{} is in {}, and beside bare units such brackets are VizieR's sign "
                            "for a logarithm; convert the column, and remove the brackets",
                            excerpt(title(one.column)), excerpt(unit)));
        }
        std::optional<Unit> stated;
        for (const std::string& name : {columns_[one.column].unit, one.unit}) {
            if (states_nothing(name)) {
                continue;
            }
            const std::optional<Unit> unit = unit_named(name);
            if (!unit || (stated && stated != unit)) {
                table_.refuse_heading(fmt::format(
                    "{} is in {}, {}; convert it, or, if it holds the {} in a known unit, give it "
                    "to {} with that, as in \"{} [{}]\"",
                    excerpt(title(one.column)), excerpt(unit ? columns_[one.column].unit : name),
                    unit ? "but its title has another unit" : "which is no unit known here",
                    key_of(one.value), request_.option, one.column + 1,
                    one.value < StarValue::distance    ? "deg"
                    : one.value == StarValue::distance ? "kpc"
                                                       : "mag"));
            }
            stated = unit;
        }
        return stated;
    }

    /// A title that names its equinox is believed before the header.
    void require_j2000(std::size_t column) const {
        const std::string key = title_key(title(column));
        const auto names = [&](std::string_view text) { return key.find(text) < key.size(); };
        const TableHeading& heading = table_.heading();
        const std::string system = title_key(heading.system);
        const bool old_header =
            system.starts_with("fk4") ||
            (!system.starts_with("icrs") &&
             heading.equinox.find_first_of("123456789") < heading.equinox.size() &&
             heading.equinox.find("2000") == std::string::npos);
        if (names("1950") || names("1900") || (old_header && !names("2000") && !names("icrs"))) {
            table_.refuse_heading(
                fmt::format("by its title or the header's RADESYS or EQUINOX, {} is not for J2000; "
                            "convert the positions to ICRS, as a SkyCoord's .icrs does",
                            excerpt(title(column))));
        }
    }

    void take(const Candidate& one, std::optional<Unit> unit = {}) {
        if (one.value == StarValue::ra) {
            require_j2000(one.column);
        }
        unit = unit ? unit : stated_unit(one);
        if (unit && !suits(*unit, one.value)) {
            refuse(fmt::format("{} has a unit that no {} has", excerpt(title(one.column)),
                               key_of(one.value)));
        }
        const bool depth = one.value >= StarValue::distance;
        chosen_.values[depth ? 2 : static_cast<std::size_t>(one.value) % 2] = {
            one.column,
            unit ? std::optional(unit->factor) : std::nullopt,
            {},
            column_named(title(one.column) + ".mask")};
        chosen_.equatorial |= one.value == StarValue::ra;
        if (depth) {
            const bool modulus =
                one.value == StarValue::modulus || (unit && unit->dimension != Dimension::length);
            chosen_.depth = one.value == StarValue::magnitude ? Depth::magnitude
                            : modulus                         ? Depth::modulus
                                                              : Depth::distance;
        }
    }

    void take_own() {
        for (const auto& [key, word] : request_.columns) {
            if (!is_own_key(key)) {
                continue;
            }
            auto [name, unit] = column_and_unit(word);
            const bool in_distance = key == "distance_error";
            Candidate one{{in_distance ? StarValue::distance : StarValue::magnitude},
                          table_.column_given(name, request_.option)};
            if (key == "weight") {
                chosen_.weight = {one.column};
                continue;
            }
            one.unit = unit_ending(title(one.column));
            unit = unit ? unit : stated_unit(one);
            if (unit &&
                unit->dimension != (in_distance ? Dimension::length : Dimension::magnitude)) {
                refuse(
                    fmt::format("{} has a unit that no {} has", excerpt(title(one.column)), key));
            }
            chosen_.error = {one.column, unit ? std::optional(unit->factor) : std::nullopt};
            chosen_.error_in_distance = in_distance;
        }
    }

    void take_given() {
        for (const auto& [key, word] : request_.columns) {
            if (is_own_key(key)) {
                continue;
            }
            const auto [name, unit] = column_and_unit(word);
            Candidate one{{}, table_.column_given(name, request_.option)};
            while (key_of(one.value) != key) {
                one.value = static_cast<StarValue>(static_cast<int>(one.value) + 1);
            }
            const std::string& own = title(one.column);
            const std::optional<TitleMeaning> meaning = meaning_of(own);
            const bool agrees = meaning && key_of(meaning->value) == key;
            // A list without keys is l, b and the distance, which other titles would belie.
            if (!agrees && !unit &&
                ((meaning && !meaning->letter) || (key == "distance" && is_band(own)))) {
                refuse(fmt::format("{} is given as {}, but its title says otherwise", excerpt(own),
                                   key));
            }
            one.unit = agrees && unit_named(meaning->unit) ? meaning->unit : unit_ending(own);
            one.value = agrees && !unit ? meaning->value : one.value;
            take(one, unit);
        }
    }

    void find_candidates() {
        // Astropy writes a SkyCoord as NAME.ra, NAME.dec and NAME.distance.
        const auto is_longitude = [](const TableColumn& column) {
            return column.title.ends_with(".ra") || column.title.ends_with(".l");
        };
        std::string prefix;
        if (std::ranges::count_if(columns_, is_longitude) == 1) {
            prefix = std::ranges::find_if(columns_, is_longitude)->title;
            prefix.erase(prefix.rfind('.') + 1);
        }
        for (std::size_t column = 0; column < columns_.size(); ++column) {
            auto meaning = meaning_of(title(column));
            if (!meaning && !prefix.empty() && title(column).starts_with(prefix)) {
                meaning = meaning_of(title(column).substr(prefix.size()));
                if (meaning) {
                    meaning->rank += 100;
                }
            }
            // A unit tells the band B from the latitude, and a cone search's dist from a distance.
            const auto belies = [&](const std::string& name) {
                const auto unit = unit_named(name);
                return unit && (!suits(*unit, meaning->value) ||
                                (meaning->letter && unit->dimension == Dimension::magnitude));
            };
            if (meaning && !belies(meaning->unit) && !belies(columns_[column].unit)) {
                candidates_.push_back({*meaning, column});
            }
        }
        // Beside a small l, B is a band and R is Galactocentric.
        const auto is_capital = [&](const Candidate& one) {
            const std::string& own = title(one.column);
            return std::isupper(static_cast<unsigned char>(own[own.find_first_not_of("([")])) != 0;
        };
        const auto has_l = [&](bool capital) {
            return std::ranges::any_of(candidates_, [&](auto& one) {
                return one.letter && one.value == StarValue::l && is_capital(one) == capital;
            });
        };
        const bool capitals = has_l(true) && !has_l(false);
        std::erase_if(candidates_, [&](const Candidate& one) {
            return one.letter && one.rank < 100 && is_capital(one) != capitals &&
                   (one.value < StarValue::distance || title(one.column).starts_with('R'));
        });
        // SDSS's g without extinction beats its other g.
        std::erase_if(candidates_, [&](const Candidate& one) {
            return one.value == StarValue::magnitude && title(one.column).starts_with('g') &&
                   column_named("dered_g");
        });
        std::ranges::stable_sort(candidates_, {}, &Candidate::rank);
    }

    /// Titles for one angle differ only in their digits, unless they are the very same.
    [[nodiscard]] const Candidate* best_angle(StarValue value) const {
        const auto best = std::ranges::find(candidates_, value, &Candidate::value);
        if (best == candidates_.end()) {
            return nullptr;
        }
        if (std::ranges::count(columns_, title(best->column), &TableColumn::title) > 1) {
            refuse(fmt::format("two columns have the title {}", excerpt(title(best->column))));
        }
        return &*best;
    }

    /// As journals split an angle.
    [[nodiscard]] std::vector<std::size_t> parts_titled(
        std::initializer_list<std::string_view> titles) const {
        std::vector<std::size_t> parts;
        for (const std::string_view name : titles) {
            if (const auto column = column_named(name)) {
                parts.push_back(*column);
            }
        }
        return parts.size() == titles.size() ? parts : std::vector<std::size_t>();
    }

    void take_angles() {
        const Candidate* const l = best_angle(StarValue::l);
        const Candidate* const b = best_angle(StarValue::b);
        const Candidate* const ra = best_angle(StarValue::ra);
        const Candidate* const dec = best_angle(StarValue::dec);
        const bool equatorial = ra != nullptr && dec != nullptr;
        const auto hours = parts_titled({"RAh", "RAm", "RAs"});
        const auto degrees = parts_titled({"DE-", "DEd", "DEm", "DEs"});
        // A mere "lon" names no frame, so it gives way to ra.
        if (l != nullptr && b != nullptr &&
            !(equatorial && title_key(title(l->column)).starts_with("lon"))) {
            take(*l);
            take(*b);
            chosen_.frame_assumed = title_key(title(l->column)).starts_with("lon");
        } else if (!hours.empty() && !degrees.empty()) {
            chosen_.values = {{{hours[0], 15, hours}, {degrees[1], 1, degrees}}};
            chosen_.equatorial = true;
        } else if (equatorial && !column_named("RAm")) {
            take(*ra);
            take(*dec);
        } else {
            refuse(fmt::format("the titles {} name neither l and b nor ra and dec",
                               table_.listed_titles()));
        }
    }

    /// The only one that suits, if any does.
    template <class Suits>
    [[nodiscard]] const Candidate* only(Suits suits_it) const {
        const auto first = std::ranges::find_if(candidates_, suits_it);
        if (first == candidates_.end()) {
            return nullptr;
        }
        if (const auto second = std::find_if(first + 1, candidates_.end(), suits_it);
            second != candidates_.end()) {
            refuse(fmt::format("both {} and {} could say how far a star is",
                               excerpt(title(first->column)), excerpt(title(second->column))));
        }
        return &*first;
    }

    void take_depth() {
        const bool survey = request_.model != StarRequest::Model::workunit;
        const auto has_unit = [&](const Candidate& one) {
            return !one.unit.empty() || !states_nothing(columns_[one.column].unit);
        };
        const auto is_distance = [&](const Candidate& one) {
            return one.value == StarValue::distance && (!one.letter || has_unit(one));
        };
        const bool has_distance = std::ranges::any_of(candidates_, is_distance);
        const auto is_stated = [&](const Candidate& one) {
            const std::string& own = title(one.column);
            const bool gaia = own.find("Gmag") < own.size() || own.starts_with("phot_g");
            return is_distance(one) || (one.value == StarValue::modulus && !has_distance) ||
                   (one.value == StarValue::magnitude && survey &&
                    !(gaia && request_.model == StarRequest::Model::turnoff_survey));
        };
        if (const Candidate* const stated = only(is_stated)) {
            take(*stated);
            return;
        }
        const Candidate* const letter =
            only([](const Candidate& one) { return one.value == StarValue::distance; });
        if (letter == nullptr) {
            refuse(fmt::format("the titles {} name no distance{}", table_.listed_titles(),
                               survey ? ", and no magnitude that is plainly the tracer's" : ""));
        }
        // The original's files have l, b and r, and then any columns.
        const bool as_the_originals =
            chosen_.values[0].column == 0 && chosen_.values[1].column == 1 && letter->column == 2;
        const auto bands = std::ranges::count_if(columns_, is_band, &TableColumn::title);
        if (chosen_.equatorial || bands > (as_the_originals ? 1 : 0)) {
            refuse(fmt::format("in the titles {}, {} may be a band's magnitude or a distance",
                               table_.listed_titles(), excerpt(title(letter->column))));
        }
        take(*letter);
        chosen_.depth_assumed = true;
    }

    const Table& table_;
    const std::vector<TableColumn>& columns_;
    const StarRequest& request_;
    /// The best first.
    std::vector<Candidate> candidates_;
    StarColumns chosen_;
};

}  // namespace

bool StarColumns::use(std::size_t column) const {
    return std::ranges::any_of(values, [&](const StarColumn& one) {
        return one.column == column || one.mask == column ||
               std::ranges::count(one.parts, column) > 0;
    });
}

TableRequest table_request(const StarRequest& request) {
    std::vector<std::string> given;
    for (const auto& [key, word] : request.columns) {
        if (const std::string name = column_and_unit(word).first; !is_number(name)) {
            given.push_back(title_key(name));
        }
    }
    const auto knows = [given](std::string_view title) {
        return meaning_of(title) || is_band(title) ||
               std::ranges::count(given, title_key(title_stem(title))) > 0;
    };
    return {knows, request.model == StarRequest::Model::places ? 2U : 3U};
}

bool is_written_here(const Table& table) {
    const std::vector<TableColumn>& columns = table.heading().columns;
    return columns.size() >= 4 && columns[0].title == "l" && columns[1].title == "b" &&
           (columns[2].title == "magnitude" || columns[2].title == "distance") &&
           columns[3].title == "field";
}

StarRequest request_for(const Table& table, StarRequest request) {
    const bool written = is_written_here(table);
    const auto is_absent = [&](const auto& entry) {
        const std::string name = column_and_unit(entry.second).first;
        return is_number(name) ? written : !table.column_titled(name);
    };
    const bool elsewhere = written || std::ranges::any_of(request.columns, [&](const auto& entry) {
                               return !is_own_key(entry.first) && is_absent(entry);
                           });
    // A mock's stars have the tracer's spread. Any other table must have its stars' own.
    std::erase_if(request.columns, [&](const auto& entry) {
        return request.inherited &&
               (is_own_key(entry.first) ? written && is_absent(entry) : elsewhere);
    });
    return request;
}

StarColumns choose_star_columns(const Table& table, const StarRequest& request) {
    return ColumnChooser(table, request).choose();
}

}  // namespace mws

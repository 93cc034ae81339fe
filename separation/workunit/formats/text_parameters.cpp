#include "separation/workunit/formats/text_parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "separation/input/tables/row_reader.hpp"
#include "separation/workunit/formats/generation_choice.hpp"
#include "separation/workunit/formats/text_groups.hpp"
#include "separation/workunit/model/schema.hpp"

namespace mws {
namespace {

enum class KeyScope { file, stream, cut };

std::optional<KeyScope> scope_of_key(std::string_view key) {
    // clang-format off
    constexpr std::string_view file_keys[] = {
        "parameters_version", "number_parameters", "background_weight", "background_weight_step",
        "background_weight_min", "background_weight_max", "optimize_background_weight",
        "background_parameters", "background_step", "background_min", "background_max",
        "number_streams", "convolve", "sgr_coordinates", "aux_bg_profile", "wedge", "r", "mu", "nu",
        "number_cuts"};
    constexpr std::string_view stream_keys[] = {
        "stream_weight", "stream_weight_step", "stream_weight_min", "stream_weight_max",
        "optimize_weight", "stream_parameters", "stream_step", "stream_min", "stream_max",
        "optimize_parameter"};
    // clang-format on
    if (std::count(std::begin(file_keys), std::end(file_keys), key) > 0) {
        return KeyScope::file;
    }
    if (std::count(std::begin(stream_keys), std::end(stream_keys), key) > 0) {
        return KeyScope::stream;
    }
    if (key == "r_cut" || key == "mu_cut" || key == "nu_cut") {
        return KeyScope::cut;
    }
    return {};
}

std::string_view take_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    return line;
}

/// The key without its brackets, or nothing if the line has no colon.
std::string_view key_of_line(std::string_view line) {
    const std::size_t colon = line.find(':');
    return colon == std::string_view::npos ? "" : trimmed(line.substr(0, line.find_first_of("[:")));
}

struct TextEntry {
    std::string_view key;
    std::uint64_t line = 0;
    std::vector<double> values;
};

/// The entries of the file as a whole, of one stream or of one cut.
struct TextSection {
    std::string title;
    /// Where it starts; for the whole file, where it ends.
    std::uint64_t line = 0;
    std::map<std::string_view, TextEntry> entries;
};

class TextParser {
public:
    TextParser(const std::string& name, std::string_view text) : name_(name) {
        while (!text.empty()) {
            ++top_.line;
            read_line(take_line(text));
        }
    }

    [[nodiscard]] ParameterFile build(const ModelOptions& options, const Warn& warn) const {
        ParameterFile file;
        Model& model = file.model;
        const bool disk = top_.entries.contains("background_weight_step");
        model.generation =
            choose_generation(name_, disk ? Generation::disk : Generation::classic, options, warn);
        read_component(
            top_, background_groups(), background_fields(model.generation),
            [&](const Background& read) { return background_fault(read, model.generation); },
            model.background, file.search);
        check_count("number_streams", 2, limits::streams, streams_.size());
        for (const TextSection& stream : streams_) {
            read_component(stream, stream_groups(), stream_fields(), stream_fault,
                           model.streams.emplace_back(), file.search);
        }
        model.convolve = whole(entry(top_, "convolve", 1), 0, 1, limits::convolve, "convolve");
        model.wedge = whole(entry(top_, "wedge", 1), 0, 0, limits::wedge, "wedge");
        if (const auto found = top_.entries.find("sgr_coordinates");
            found != top_.entries.end() && found->second.values != std::vector{0.0}) {
            refuse(found->second, "only 0 is supported");
        }
        warn_of_unused_term(warn);
        model.areas.push_back(area(top_, ""));
        check_count("number_cuts", 1, limits::cuts, cuts_.size());
        for (const TextSection& cut : cuts_) {
            model.areas.push_back(area(cut, "_cut"));
        }
        return file;
    }

private:
    [[noreturn]] void refuse(const TextEntry& at, std::string_view cause) const {
        refuse_input(name_, at.line, fmt::format("{}: {}", at.key, cause));
    }

    void check(const TextEntry& at, const Fault& fault) const {
        if (fault) {
            refuse(at, *fault);
        }
    }

    void read_line(std::string_view line) {
        TextEntry read{key_of_line(line), top_.line, {}};
        const auto scope = scope_of_key(read.key);
        Fields fields;
        split_fields(scope ? line.substr(line.find(':') + 1) : line, fields);
        if (!scope) {
            const bool is_title = top_.entries.empty();
            if (is_title || fields.empty()) {
                return;
            }
            refuse_input(name_, read.line,
                         read.key.empty() ? "expected `key: values`, not " + excerpt(line)
                                          : "unknown key " + excerpt(read.key));
        }
        // A spreadsheet puts a separator between the key's cell and the first value.
        if (!fields.empty() && fields.front().empty()) {
            fields.erase(fields.begin());
        }
        // No other key has two values, so a lone comma is a decimal one.
        if (fields.size() == 2 && read.key != "number_streams" &&
            fields[0].data() + fields[0].size() + 1 == fields[1].data()) {
            fields = {{fields[0].data(), fields[1].data() + fields[1].size()}};
        }
        for (const std::string_view field : fields) {
            double& value = read.values.emplace_back();
            if (!parse_number(field, value) || !std::isfinite(value)) {
                refuse(read, excerpt(field) + " is not a finite number");
            }
        }
        const auto [earlier, added] = section_for(read, *scope).entries.emplace(read.key, read);
        if (!added) {
            refuse(read, fmt::format("already given on line {}", earlier->second.line));
        }
    }

    TextSection& section_for(const TextEntry& read, KeyScope scope) {
        if (scope == KeyScope::file || (read.key == "optimize_parameter" && streams_.empty())) {
            return top_;
        }
        const bool stream = scope == KeyScope::stream;
        std::vector<TextSection>& sections = stream ? streams_ : cuts_;
        const std::string_view opening = stream ? "stream_weight" : "r_cut";
        if (read.key == opening) {
            sections.push_back(
                {fmt::format("{} {}", stream ? "stream" : "cut", sections.size() + 1), read.line});
        } else if (sections.empty()) {
            refuse(read, fmt::format("{} must come first", opening));
        }
        return sections.back();
    }

    /// The entry, which must have `size` values, or up to `most`.
    [[nodiscard]] const TextEntry& entry(const TextSection& section, std::string_view key,
                                         std::size_t size, std::size_t most = 0) const {
        const auto found = section.entries.find(key);
        if (found == section.entries.end()) {
            refuse_input(name_, section.line,
                         fmt::format("{} ends with no {}", section.title, key));
        }
        const std::size_t given = found->second.values.size();
        if (given < size || given > std::max(size, most)) {
            refuse(found->second, fmt::format("has {} values; it needs {}", given, size));
        }
        return found->second;
    }

    [[nodiscard]] int whole(const TextEntry& at, std::size_t index, int least, int most,
                            std::string_view what) const {
        const double value = at.values[index];
        if (value != std::floor(value) || value < least || value > most) {
            refuse_input(name_, at.line,
                         fmt::format("{} is {}; it must be a whole number from {} to {}", what,
                                     value, least, most));
        }
        return static_cast<int>(value);
    }

    void check_count(std::string_view key, std::size_t values, std::size_t limit,
                     std::size_t found) const {
        const TextEntry& at = entry(top_, key, 1, values);
        const int count = whole(at, 0, 0, static_cast<int>(limit), key);
        if (static_cast<std::size_t>(count) != found) {
            refuse(at, fmt::format("says {}, but the file ends after {}", count, found));
        }
    }

    void warn_of_unused_term(const Warn& warn) const {
        const auto found = top_.entries.find("aux_bg_profile");
        if (found != top_.entries.end() && found->second.values != std::vector{0.0}) {
            warn(
                fmt::format("{}:{}: aux_bg_profile has no effect; only a Lua file's a, b and c "
                            "give the background a quadratic term",
                            name_, found->second.line));
        }
    }

    /// What the file says about searching the group's value number `index`. A line may
    /// have up to `most` values.
    template <class Kind>
    [[nodiscard]] SearchRange search_range(const TextSection& section, const TextGroup<Kind>& group,
                                           std::size_t index, std::size_t most) const {
        const auto optional = [&](std::string_view key) -> std::optional<double> {
            if (!section.entries.contains(key)) {
                return {};
            }
            return entry(section, key, group.members.size(), most).values[index];
        };
        const std::string prefix(group.prefix);
        return {optional(prefix + "_min"), optional(prefix + "_max"), optional(prefix + "_step"),
                optional(group.flag) != 0.0};
    }

    /// Fills in the component, and adds its fields' ranges to the search.
    template <class Kind>
    void read_component(const TextSection& section, const std::vector<TextGroup<Kind>>& groups,
                        std::span<const ValueSlot<Kind>> fields, const auto& fault, Kind& component,
                        SearchSpace& search) const {
        for (const TextGroup<Kind>& group : groups) {
            // Old files list further values of the background, which nothing uses.
            const std::size_t most = group.key == "background_parameters" ? limits::line_bytes : 0;
            const TextEntry& line = entry(section, group.key, group.members.size(), most);
            for (std::size_t at = 0; at < group.members.size(); ++at) {
                component.*group.members[at] = line.values[at];
                if (std::ranges::count(fields, group.members[at], &ValueSlot<Kind>::member) > 0) {
                    search.push_back(search_range(section, group, at, most));
                }
            }
            check(line, fault(component));
        }
    }

    [[nodiscard]] Area area(const TextSection& section, std::string_view suffix) const {
        Area read;
        for (const AreaSide& side : area_sides) {
            const std::string key = std::string(side.key).append(suffix);
            const TextEntry& at = entry(section, key, 3);
            read.*side.member = {at.values[0], at.values[1],
                                 whole(at, 2, 1, limits::steps, "the number of steps in " + key)};
            if (const Fault found = side.fault(read.*side.member)) {
                refuse_input(name_, at.line, *found);
            }
        }
        return read;
    }

    std::string name_;
    TextSection top_{"the file"};
    std::vector<TextSection> streams_;
    std::vector<TextSection> cuts_;
};

}  // namespace

bool has_text_keys(std::string_view text) {
    while (!text.empty()) {
        if (scope_of_key(key_of_line(take_line(text)))) {
            return true;
        }
    }
    return false;
}

ParameterFile parse_text_parameters(const std::string& name, std::string_view text,
                                    const ModelOptions& options, const Warn& warn) {
    return TextParser(name, text).build(options, warn);
}

}  // namespace mws

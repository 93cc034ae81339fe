#include "separation/input/text_parameters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "separation/input/generation_choice.hpp"
#include "separation/input/row_reader.hpp"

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
        add_background(file);
        check_count("number_streams", 2, limits::streams, streams_.size());
        for (const TextSection& stream : streams_) {
            add_stream(stream, file);
        }
        model.convolve = whole(entry(top_, "convolve", 1), 0, 1, limits::convolve, "convolve");
        model.wedge = whole(entry(top_, "wedge", 1), 0, 0, limits::wedge, "wedge");
        if (const auto found = top_.entries.find("sgr_coordinates");
            found != top_.entries.end() && found->second.values != std::vector{0.0}) {
            refuse(found->second, "only 0 is supported");
        }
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

    /// The search range of `prefix`'s value number `index`, of which there are `size`.
    [[nodiscard]] SearchRange search_range(const TextSection& section, const std::string& prefix,
                                           std::string_view flag, std::size_t index,
                                           std::size_t size) const {
        const auto optional = [&](std::string_view key) -> std::optional<double> {
            if (!section.entries.contains(key)) {
                return {};
            }
            return entry(section, key, size).values[index];
        };
        return {optional(prefix + "_min"), optional(prefix + "_max"), optional(prefix + "_step"),
                optional(flag) != 0.0};
    }

    void add_background(ParameterFile& file) const {
        const Generation generation = file.model.generation;
        Background& background = file.model.background;
        const TextEntry& weight = entry(top_, "background_weight", 1);
        background.weight = weight.values[0];
        check(weight, background_fault(background, generation));

        const TextEntry& shape = entry(top_, "background_parameters", 4, limits::line_bytes);
        if (top_.entries.contains("number_parameters")) {
            const double count = entry(top_, "number_parameters", 1).values[0];
            if (count != static_cast<double>(shape.values.size())) {
                refuse(shape, fmt::format("has {} values, but number_parameters is {}",
                                          shape.values.size(), count));
            }
        }
        background.inner = shape.values[0];
        background.q = shape.values[1];
        background.r0 = shape.values[2];
        background.outer = shape.values[3];
        check(shape, background_fault(background, generation));

        const auto range = [&](std::size_t index) {
            return search_range(top_, "background", "optimize_parameter", index,
                                shape.values.size());
        };
        if (generation == Generation::disk) {
            file.search = {
                search_range(top_, "background_weight", "optimize_background_weight", 0, 1),
                range(1)};
        } else {
            file.search = {range(1), range(2)};
        }
    }

    void add_stream(const TextSection& section, ParameterFile& file) const {
        constexpr std::size_t size = stream_values - 1;
        const TextEntry& shape = entry(section, "stream_parameters", size);
        const auto& v = shape.values;
        const Stream stream{
            entry(section, "stream_weight", 1).values[0], v[0], v[1], v[2], v[3], v[4]};
        check(shape, stream_fault(stream));
        file.model.streams.push_back(stream);
        file.search.push_back(search_range(section, "stream_weight", "optimize_weight", 0, 1));
        for (std::size_t index = 0; index < size; ++index) {
            file.search.push_back(
                search_range(section, "stream", "optimize_parameter", index, size));
        }
    }

    [[nodiscard]] Area area(const TextSection& section, std::string_view suffix) const {
        const auto range = [&](std::string key, Fault (*fault)(const Range&)) {
            key += suffix;
            const TextEntry& at = entry(section, key, 3);
            const Range read{at.values[0], at.values[1],
                             whole(at, 2, 1, limits::steps, "the number of steps in " + key)};
            if (const Fault found = fault(read)) {
                refuse_input(name_, at.line, *found);
            }
            return read;
        };
        return {range("r", magnitude_range_fault), range("mu", mu_range_fault),
                range("nu", nu_range_fault)};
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

#include "separation/commands/fit_shared.hpp"

#include <fmt/core.h>

#include <memory>
#include <sstream>

#include "separation/commands/checkpoints.hpp"
#include "separation/fit/bounds.hpp"
#include "separation/input/row_reader.hpp"

namespace mws {

const Vector& only_vector(const Parameters& parameters) {
    if (parameters.vectors.size() != 1) {
        throw InputError(fmt::format("this command takes one vector, not a bundle of {}",
                                     parameters.vectors.size()));
    }
    return parameters.vectors.front();
}

std::vector<std::string> comma_separated(const std::string& list) {
    std::vector<std::string> items;
    std::istringstream stream(list);
    for (std::string item; std::getline(stream >> std::ws, item, ',');) {
        items.push_back(item);
    }
    return items;
}

void add_freedom_options(OptionTable& table, Freedoms& freedoms) {
    const auto add_freedom = [&](const Option& option, bool free) {
        table.add(option, [&freedoms, free](const std::string& names) {
            for (const std::string& name : comma_separated(names)) {
                freedoms.emplace_back(name, free);
            }
        });
    };
    add_freedom({"fix", 0, "NAMES", "hold these, such as q,stream2,stream3.sigma"}, false);
    add_freedom({"free", 0, "NAMES", "fit these, or all, whatever the file says"}, true);
}

void apply_freedoms(const Freedoms& freedoms, ParameterFile& file) {
    for (const auto& [name, free] : freedoms) {
        set_free(file.search, file.model, name, free);
    }
}

FitReport read_fit_report(const std::filesystem::path& path) {
    // Twice the report of a model with the most streams allowed.
    constexpr std::size_t most_bytes = std::size_t{10} << 20;
    std::string text;
    for (RowReader reader(path); reader.next_line();) {
        text.append(reader.text()).push_back('\n');
        if (text.size() > most_bytes) {
            reader.refuse("too long for a fit's JSON report");
        }
    }
    return parse_report_json(text, path.string());
}

std::optional<OutputFile> output_if_named(Session& session,
                                          const std::optional<std::string>& name) {
    return name ? std::optional(session.output(*name)) : std::nullopt;
}

TextOutput::TextOutput(const std::optional<OutputFile>& file) {
    if (file) {
        writer_.emplace(*file);
    }
}

void TextOutput::append(std::string_view text) {
    constexpr std::size_t most_pending = 1 << 16;
    pending_ += text;
    if (pending_.size() > most_pending) {
        flush();
    }
}

void TextOutput::commit() {
    flush();
    if (writer_) {
        writer_->commit();
    }
}

void TextOutput::flush() {
    if (writer_) {
        writer_->append(pending_);
    } else {
        print_output(pending_);
    }
    pending_.clear();
}

std::function<void(double)> progress_reporter(Session& session) {
    return [checkpoints = std::make_shared<Checkpoints>(session, SavedWork{})](double fraction) {
        checkpoints->poll(fraction);
    };
}

}  // namespace mws

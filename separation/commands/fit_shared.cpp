#include "separation/commands/fit_shared.hpp"

#include <fmt/core.h>

#include <memory>
#include <sstream>

#include "separation/commands/checkpoints.hpp"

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

#include "separation/commands/reports/text_output.hpp"

namespace mws {

std::optional<OutputFile> output_if_named(Invocation& invocation,
                                          const std::optional<std::string>& name) {
    return name ? std::optional(invocation.output(*name)) : std::nullopt;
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

}  // namespace mws

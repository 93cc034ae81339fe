#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/output_file.hpp"
#include "separation/commands/running/invocation.hpp"

namespace mws {

std::optional<OutputFile> output_if_named(Invocation& invocation,
                                          const std::optional<std::string>& name);

/// Text in parts, for a file that appears when it is whole, or else for stdout.
class TextOutput {
public:
    explicit TextOutput(const std::optional<OutputFile>& file);

    void append(std::string_view text);
    void commit();

private:
    void flush();

    std::optional<OutputWriter> writer_;
    std::string pending_;
};

}  // namespace mws

#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "separation/input/fields.hpp"

namespace mws {

namespace limits {
inline constexpr std::size_t line_bytes = std::size_t{64} << 10;
}

/// Throws InputError as "file:line: cause", or as "file: cause" for line 0.
[[noreturn]] void refuse_input(std::string_view file, std::uint64_t line, std::string_view cause);

/// Streams a text file a line at a time. Lines end in LF, CR LF or CR. Throws InputError.
class RowReader {
public:
    explicit RowReader(const std::filesystem::path& path);

    /// Moves to the next line, or returns false at the end of the file.
    bool next_line();
    /// Moves to the next line that has a field.
    bool next_row();

    // These last until the next move.
    [[nodiscard]] std::string_view text() const { return text_; }
    [[nodiscard]] std::span<const std::string_view> fields() const { return fields_; }

    [[nodiscard]] std::uint64_t line() const { return line_; }
    [[nodiscard]] const std::string& name() const { return name_; }
    /// The value in `column`, which messages call `what`.
    [[nodiscard]] double number(std::size_t column, std::string_view what) const;
    [[noreturn]] void refuse(std::string_view cause) const { refuse_input(name_, line_, cause); }

private:
    void refill();

    std::string name_;
    std::ifstream file_;
    std::vector<char> buffer_;
    std::string_view unread_;
    std::string_view text_;
    Fields fields_;
    std::uint64_t line_ = 0;
};

}  // namespace mws

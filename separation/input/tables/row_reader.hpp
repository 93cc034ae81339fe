#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "separation/input/tables/fields.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's

namespace mws {

namespace limits {
inline constexpr std::size_t line_bytes = std::size_t{64} << 10;
}

/// Throws InputError as "file:line: cause", or as "file: cause" for line 0.
[[noreturn]] void refuse_input(std::string_view file, std::uint64_t line, std::string_view cause);
/// The cause for a cell that should have held the number `what`.
std::string no_number_in(std::string_view cell, std::size_t column, std::string_view what);

/// Streams a text file, plain or gzipped, a line at a time. Lines end in LF, CR LF or CR.
/// Throws InputError.
class RowReader {
public:
    explicit RowReader(const std::filesystem::path& path);

    /// Moves to the next line, or returns false at the end of the file.
    bool next_line();
    /// Moves to the next line that has a field, and splits it into fields().
    bool next_row();

    // These last until the next move.
    [[nodiscard]] std::string_view text() const { return text_; }
    [[nodiscard]] std::span<const std::string_view> fields() const { return fields_; }

    /// Some of the bytes that follow the current line.
    [[nodiscard]] std::string_view ahead() const { return unread_; }
    /// As the file has it.
    [[nodiscard]] std::string_view line_ending() const { return ending_; }
    /// False for a last line that has no line end, as in a file that was cut short.
    [[nodiscard]] bool line_ended() const { return !ending_.empty(); }
    [[nodiscard]] std::uint64_t line() const { return line_; }
    [[nodiscard]] const std::string& name() const { return name_; }
    /// The value in `column`, which messages call `what`.
    [[nodiscard]] double number(std::size_t column, std::string_view what) const;
    [[noreturn]] void refuse(std::string_view cause) const { refuse_input(name_, line_, cause); }

private:
    void refill();

    std::string name_;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
    std::vector<char> buffer_;
    std::string_view unread_;
    std::string_view text_;
    Fields fields_;
    std::uint64_t line_ = 0;
    std::string_view ending_ = "\n";
    bool at_end_ = false;
    bool buffer_has_nul_ = false;
};

}  // namespace mws

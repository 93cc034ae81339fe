#pragma once

#include <charconv>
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

    /// False for a last line that has no line end, as in a file that was cut short.
    [[nodiscard]] bool line_ended() const { return line_ended_; }
    [[nodiscard]] std::uint64_t line() const { return line_; }
    [[nodiscard]] const std::string& name() const { return name_; }
    /// The value in `column`, which messages call `what`.
    [[nodiscard]] double number(std::size_t column, std::string_view what) const {
        return number(fields_, column, what);
    }
    /// The same, where the caller has split the line.
    [[nodiscard]] double number(const Fields& cells, std::size_t column,
                                std::string_view what) const {
        // Reading a catalogue is a good part of a short run, so the usual spelling goes first.
        if (double value = 0; column < cells.size()) {
            const char* const end = cells[column].data() + cells[column].size();
            const auto read = std::from_chars(cells[column].data(), end, value);
            if (read.ptr == end && read.ec == std::errc()) {
                return value;
            }
        }
        return unusual_number(cells, column, what);
    }
    [[noreturn]] void refuse(std::string_view cause) const { refuse_input(name_, line_, cause); }

private:
    void refill();
    [[nodiscard]] double unusual_number(const Fields& cells, std::size_t column,
                                        std::string_view what) const;

    std::string name_;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
    std::vector<char> buffer_;
    std::string_view unread_;
    std::string_view text_;
    Fields fields_;
    std::uint64_t line_ = 0;
    bool line_ended_ = true;
    bool at_end_ = false;
    bool buffer_has_nul_ = false;
};

}  // namespace mws

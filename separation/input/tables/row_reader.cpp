#include "separation/input/tables/row_reader.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "common/error.hpp"

namespace mws {
namespace {

/// The position of the first CR or LF, or the size.
std::size_t line_end(std::string_view text) {
    // In windows, so that a file with one kind of line end is not searched far for the other.
    constexpr std::size_t window = 256;
    for (std::size_t start = 0; start < text.size(); start += window) {
        const std::string_view part = text.substr(start, window);
        const std::size_t feed = part.find('\n');
        const std::size_t end = std::min(feed, part.substr(0, feed).find('\r'));
        if (end != std::string_view::npos) {
            return start + end;
        }
    }
    return text.size();
}

}  // namespace

void refuse_input(std::string_view file, std::uint64_t line, std::string_view cause) {
    throw InputError(line == 0 ? fmt::format("{}: {}", file, cause)
                               : fmt::format("{}:{}: {}", file, line, cause));
}

std::string no_number_in(std::string_view cell, std::size_t column, std::string_view what) {
    return trimmed(cell).empty()
               ? fmt::format("{} is missing from column {}", what, column + 1)
               : fmt::format("{} is {}, which is not a number", what, excerpt(trimmed(cell)));
}

RowReader::RowReader(const std::filesystem::path& path)
    : name_(path.string()), file_(gzopen(name_.c_str(), "rbe"), gzclose) {
    if (!file_) {
        refuse(fmt::format("cannot open the file: {}", std::strerror(errno)));
    }
    buffer_.resize(limits::line_bytes + 2);
    refill();
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (unread_.starts_with(byte_order_mark)) {
        unread_.remove_prefix(byte_order_mark.size());
    }
    if (constexpr std::string_view link = "<soft_link>"; unread_.starts_with(link)) {
        const std::string_view rest = unread_.substr(link.size());
        refuse(
            fmt::format("this is a BOINC soft link, which only a task in a client's slot "
                        "follows; name the file that it points to, {}",
                        excerpt(rest.substr(0, rest.find('<')), 200)));
    }
}

void RowReader::refill() {
    const std::size_t kept = unread_.size();
    if (kept > 0) {
        std::memmove(buffer_.data(), unread_.data(), kept);
    }
    const auto room = static_cast<unsigned>(buffer_.size() - kept);
    const int got = gzread(file_.get(), buffer_.data() + kept, room);
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status != Z_OK) {
        refuse_input(name_, 0,
                     fmt::format("cannot read the file: {}",
                                 status == Z_ERRNO ? std::strerror(errno)
                                                   : "its gzip data are damaged or cut short"));
    }
    at_end_ = static_cast<unsigned>(got) < room;
    unread_ = {buffer_.data(), kept + static_cast<std::size_t>(got)};
    buffer_has_nul_ = unread_.find('\0') != std::string_view::npos;
}

bool RowReader::next_line() {
    std::size_t end = line_end(unread_);
    // The byte after a CR is needed too, since it may be an LF.
    if (end + 1 >= unread_.size() && !at_end_) {
        refill();
        end = line_end(unread_);
    }
    if (unread_.empty()) {
        return false;
    }
    ++line_;
    text_ = unread_.substr(0, end);
    unread_.remove_prefix(end);
    ending_ = unread_.substr(0, unread_.starts_with("\r\n") ? 2 : 1);
    unread_.remove_prefix(ending_.size());
    if (buffer_has_nul_ && text_.find('\0') != std::string_view::npos) {
        refuse("this is not plain text; save the file as UTF-8 or ASCII");
    }
    if (text_.size() > limits::line_bytes) {
        refuse(fmt::format("the line is longer than the limit of {} bytes", limits::line_bytes));
    }
    return true;
}

bool RowReader::next_row() {
    while (next_line()) {
        split_fields(text_, fields_);
        if (!fields_.empty()) {
            return true;
        }
    }
    return false;
}

double RowReader::number(std::size_t column, std::string_view what) const {
    const std::string_view cell = column < fields_.size() ? fields_[column] : "";
    double value = 0;
    if (!parse_number(cell, value)) {
        refuse(no_number_in(cell, column, what));
    }
    return value;
}

}  // namespace mws

#include "separation/commands/reports/progress_bar.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <string>

#include "common/platform/platform.hpp"

namespace mws {

namespace {

constexpr std::chrono::milliseconds before_bar{500};
constexpr std::chrono::milliseconds between_drawings{100};
constexpr std::size_t bar_cells = 24;
constexpr const char* erase_line = "\r\033[K";

}  // namespace

ProgressBar::ProgressBar()
    : on_terminal_(platform::terminal_columns().has_value()), next_drawing_(start_ + before_bar) {}

void ProgressBar::show(double fraction, std::string_view note) {
    const auto now = std::chrono::steady_clock::now();
    first_fraction_ = std::min(first_fraction_, fraction);
    if (fraction >= 1) {
        erase();
    } else if (on_terminal_ && now > next_drawing_) {
        draw(fraction, note, now - start_);
        next_drawing_ = now + between_drawings;
    }
}

void ProgressBar::erase() {
    if (visible_) {
        std::fputs(erase_line, stderr);
        visible_ = false;
    }
}

void ProgressBar::draw(double fraction, std::string_view note,
                       std::chrono::duration<double> elapsed) {
    const std::string filled(static_cast<std::size_t>(fraction * bar_cells), '#');
    std::string line = fmt::format("[{:.<{}}] {:3}%", filled, bar_cells, int(100 * fraction));
    if (fraction > first_fraction_) {
        const auto left =
            static_cast<long long>(elapsed.count() * (1 - fraction) / (fraction - first_fraction_));
        line += fmt::format("  {}:{:02} left", left / 60, left % 60);
    }
    line += fmt::format("  {}", note);
    // A line that wraps could not be erased.
    if (const std::size_t columns = platform::terminal_columns().value_or(0); columns > 0) {
        line.resize(std::min(line.size(), columns - 1));
    }
    std::fputs((erase_line + line + "\r").c_str(), stderr);
    visible_ = true;
}

}  // namespace mws

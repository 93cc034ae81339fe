#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace mws {

/// The number that the whole text spells, in any locale. It may have a plus sign, and a real one
/// may be infinite or NaN.
template <class Number = double>
std::optional<Number> number_in(std::string_view text) {
    if (text.starts_with('+') && !text.starts_with("+-")) {
        text.remove_prefix(1);
    }
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) {
        return std::nullopt;
    }
    return value;
}

}  // namespace mws

#include "separation/input/lua/named_value.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "separation/input/tables/row_reader.hpp"

namespace mws {

NamedValue::NamedValue(std::string file, std::string path, const ScriptValue& value, int line)
    : file_(std::move(file)),
      path_(std::move(path)),
      value_(&value),
      line_(value.line > 0 ? value.line : line) {}

void NamedValue::refuse(std::string_view cause) const {
    refuse_input(file_, static_cast<std::uint64_t>(line_), cause);
}

void NamedValue::check(const Fault& fault) const {
    if (fault) {
        refuse(path_.empty() ? *fault : fmt::format("{}: {}", path_, *fault));
    }
}

void NamedValue::expect(bool fits, std::string_view wanted) const {
    if (!fits) {
        refuse(fmt::format("{} is a {}; it must be {}", path_, value_->type, wanted));
    }
}

std::vector<std::string> NamedValue::keys() const {
    std::vector<std::string> all;
    all.reserve(value_->fields.size());
    for (const auto& entry : value_->fields) {
        all.push_back(entry.first);
    }
    return all;
}

void NamedValue::allow_only(std::span<const std::string_view> keys, std::size_t unkeyed) const {
    expect(is("table"), "a table");
    const std::string choices = fmt::format("the keys are {}", fmt::join(keys, ", "));
    for (const auto& entry : value_->fields) {
        if (std::find(keys.begin(), keys.end(), entry.first) == keys.end()) {
            check(fmt::format("unknown key {}; {}", excerpt(entry.first), choices));
        }
    }
    if (size() > unkeyed) {
        check(fmt::format("a value has no key; {}", choices));
    }
}

NamedValue NamedValue::at(std::string_view key) const {
    const std::string path = fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key);
    const auto found = value_->fields.find(key);
    if (found == value_->fields.end()) {
        refuse(fmt::format("{} is not set", path));
    }
    return {file_, path, found->second, line_};
}

NamedValue NamedValue::item(std::size_t index) const {
    return {file_, fmt::format("{}[{}]", path_, index + 1), value_->items.at(index), line_};
}

NamedValue NamedValue::at(std::string_view key, std::size_t index) const {
    if (has(key) && index < size()) {
        check(fmt::format("{} is given twice, once without its key", key));
    }
    return index < size() ? item(index) : at(key);
}

NamedValue NamedValue::table() const {
    expect(is("table"), "a table");
    return *this;
}

std::vector<NamedValue> NamedValue::items(std::size_t most) const {
    expect(is("table"), "a table");
    if (!value_->fields.empty()) {
        check(fmt::format("has the key {}; it must be a list, with no gaps",
                          excerpt(value_->fields.begin()->first)));
    }
    if (size() > most) {
        check(fmt::format("has {} entries; the limit is {}", size(), most));
    }
    std::vector<NamedValue> all;
    all.reserve(size());
    while (all.size() < size()) {
        all.push_back(item(all.size()));
    }
    return all;
}

std::vector<NamedValue> NamedValue::list(std::string_view key, std::size_t most) const {
    std::vector<NamedValue> tables = at(key).items(most);
    for (const NamedValue& one : tables) {
        one.expect(one.is("table"), "a table");
    }
    return tables;
}

double NamedValue::number() const {
    expect(value_->number.has_value(), "a number");
    return *value_->number;
}

int NamedValue::whole(int least, int most) const {
    const double value = number();
    if (!(value == std::floor(value) && value >= least && value <= most)) {
        refuse(fmt::format("{} is {}; it must be a whole number from {} to {}", path_, value, least,
                           most));
    }
    return static_cast<int>(value);
}

const std::string& NamedValue::text() const {
    expect(is("string"), "a string");
    return value_->text;
}

bool NamedValue::truth() const {
    expect(is("boolean"), "true or false");
    return value_->text == "true";
}

}  // namespace mws

// A script's value, with the file, the line and the name that messages give it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "separation/input/lua/script.hpp"

namespace mws {

/// What it is asked for and does not have is an InputError.
class NamedValue {
public:
    /// `line` is that of the table that holds it.
    NamedValue(std::string file, std::string path, const ScriptValue& value, int line = 0);

    [[noreturn]] void refuse(std::string_view cause) const;
    /// With its name before the fault.
    void check(const Fault& fault) const;

    [[nodiscard]] bool is(std::string_view type) const { return value_->type == type; }
    [[nodiscard]] bool has(std::string_view key) const { return value_->fields.contains(key); }
    [[nodiscard]] bool has_table(std::string_view key) const {
        return has(key) && at(key).is("table");
    }
    /// Null unless it is data of that type.
    template <class Data>
    [[nodiscard]] const Data* data() const {
        return std::any_cast<Data>(&value_->data);
    }
    /// Of the values that have no key.
    [[nodiscard]] std::size_t size() const { return value_->items.size(); }
    [[nodiscard]] std::vector<std::string> keys() const;
    /// So many values may have no key.
    void allow_only(std::span<const std::string_view> keys, std::size_t unkeyed = 0) const;
    void allow_only(std::initializer_list<std::string_view> keys, std::size_t unkeyed = 0) const {
        allow_only(std::span(keys), unkeyed);
    }

    [[nodiscard]] NamedValue at(std::string_view key) const;
    /// From 0.
    [[nodiscard]] NamedValue item(std::size_t index) const;
    /// The value with that key, or else the one at that place.
    [[nodiscard]] NamedValue at(std::string_view key, std::size_t index) const;
    [[nodiscard]] NamedValue table() const;
    [[nodiscard]] std::vector<NamedValue> items(std::size_t most) const;

    [[nodiscard]] double number() const;
    [[nodiscard]] int whole(int least, int most) const;
    [[nodiscard]] const std::string& text() const;
    [[nodiscard]] bool truth() const;

    [[nodiscard]] double number(std::string_view key) const { return at(key).number(); }
    [[nodiscard]] double number_or(std::string_view key, double absent) const {
        return has(key) ? number(key) : absent;
    }
    [[nodiscard]] int whole(std::string_view key, int least, int most) const {
        return at(key).whole(least, most);
    }
    [[nodiscard]] NamedValue table(std::string_view key) const { return at(key).table(); }
    /// The tables in the list at `key`.
    [[nodiscard]] std::vector<NamedValue> list(std::string_view key, std::size_t most) const;

private:
    void expect(bool fits, std::string_view wanted) const;

    std::string file_;
    std::string path_;
    const ScriptValue* value_;
    int line_;
};

}  // namespace mws

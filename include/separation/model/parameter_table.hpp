// Parameters as data. Whatever reads, writes, reports or searches a model walks this table.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mws {

/// The values of a table's rows, in their order.
using Vector = std::vector<double>;

struct Interval {
    double min = -std::numeric_limits<double>::infinity();
    double max = std::numeric_limits<double>::infinity();

    [[nodiscard]] double width() const { return max - min; }
    [[nodiscard]] double middle() const { return (min + max) / 2; }
    [[nodiscard]] bool holds(double value) const { return value >= min && value <= max; }
    bool operator==(const Interval&) const = default;
};

/// Maps a value to a coordinate in which the likelihood is closer to a parabola: the logarithm of
/// its distance from `pole`, on its `side`, which is 1 or -1. With side 0 it is the identity.
struct Warp {
    double pole = 0;
    double side = 0;

    [[nodiscard]] double coordinate(double value) const;
    [[nodiscard]] double value(double coordinate) const;
    /// d value / d coordinate, which is positive wherever the warp is defined.
    [[nodiscard]] double slope(double value) const;
};

/// A Gaussian prior, truncated at the bounds.
struct Prior {
    double mean = 0;
    double sigma = 1;
    bool operator==(const Prior&) const = default;
};

/// What a search may assume about a value. A component has each role at most once.
enum class Role {
    plain,
    weight,   ///< a logarithm; a search may replace the whole of a component that has one
    place,    ///< puts interchangeable components in order
    polar,    ///< with `azimuth`, the direction of an axis that has no sense
    azimuth,  ///< see `polar`
    width,    ///< its sign does not matter
};

struct Parameter {
    /// Such as "q" or "stream1.mu".
    std::string name;
    /// Such as "background" or "stream1". A component's rows follow one another.
    std::string component;
    std::string unit;
    double value = 0;
    /// The range that a search explores.
    Interval bound;
    bool free = true;
    /// The range in which the model is defined.
    Interval limit;
    /// Values that differ by this describe the same model. 0 for none.
    double period = 0;
    /// If set, the bounds include every direction of an axis, so a search may cross them.
    bool wraps = false;
    Role role = Role::plain;
    Warp warp;
    /// Its rough error at that vector, with all others fixed. If empty, 1% of its bounds' width.
    std::function<double(const Vector& vector)> scale;
    /// If set, the likelihood is discontinuous in it, so only wide differences show the trend.
    bool jumps = false;
    std::optional<Prior> prior;
    /// The longest step of a polish, in the warped coordinate. 0 leaves it to the role and bounds.
    double stride = 0;
};

using ParameterTable = std::vector<Parameter>;

/// One field of every row, as in `column(table, &Parameter::name)`.
template <class Value>
std::vector<Value> column(const ParameterTable& table, Value Parameter::* field) {
    std::vector<Value> values;
    values.reserve(table.size());
    for (const Parameter& row : table) {
        values.push_back(row.*field);
    }
    return values;
}

/// Throws InputError unless a row has that name.
std::size_t row_named(const ParameterTable& table, std::string_view name);

/// Where a component's rows stand in their table.
struct ComponentRows {
    std::size_t first = 0;
    std::vector<Role> roles;
    /// Its place among the components.
    std::size_t number = 0;

    [[nodiscard]] std::size_t end() const { return first + roles.size(); }
    [[nodiscard]] std::optional<std::size_t> find(Role role) const;
    /// The component's part of a table or a vector.
    template <class List>
    [[nodiscard]] auto of(List& list) const {
        return std::span(list).subspan(first, roles.size());
    }
};

std::vector<ComponentRows> components_of(const ParameterTable& table);

}  // namespace mws

#include "separation/model/parameter_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/error.hpp"

namespace mws {

double Warp::coordinate(double value) const {
    return side == 0 ? value : side * std::log(side * (value - pole));
}

double Warp::value(double coordinate) const {
    return side == 0 ? coordinate : pole + side * std::exp(side * coordinate);
}

double Warp::slope(double value) const { return side == 0 ? 1 : side * (value - pole); }

std::size_t row_named(const ParameterTable& table, std::string_view name) {
    const auto found = std::ranges::find(table, name, &Parameter::name);
    if (found != table.end()) {
        return found - table.begin();
    }
    constexpr std::size_t listed = 8;
    std::string known;
    for (std::size_t row = 0; row < std::min(listed, table.size()); ++row) {
        known += (row > 0 ? ", " : "") + table[row].name;
    }
    known += table.size() > listed ? " and so on, up to " + table.back().name : "";
    throw InputError(fmt::format("there is no parameter '{}': the model has {}", name, known));
}

std::optional<std::size_t> ComponentRows::find(Role role) const {
    const auto found = std::ranges::find(roles, role);
    return found == roles.end() ? std::nullopt : std::optional(first + (found - roles.begin()));
}

std::vector<ComponentRows> components_of(const ParameterTable& table) {
    std::vector<ComponentRows> components;
    for (std::size_t row = 0; row < table.size(); ++row) {
        if (row == 0 || table[row].component != table[row - 1].component) {
            components.push_back({row, {}, components.size()});
        }
        components.back().roles.push_back(table[row].role);
    }
    return components;
}

}  // namespace mws

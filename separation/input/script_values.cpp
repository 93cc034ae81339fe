#include "separation/input/script_values.hpp"

namespace mws::survey {

Interval pair_from(const NamedValue& table, std::string_view first, std::string_view second) {
    table.allow_only({first, second}, 2);
    return {table.at(first, 0).number(), table.at(second, 1).number()};
}

GalacticAngles angles_from(const NamedValue& table) {
    const auto [l, b] = pair_from(table, "l", "b");
    return {l, b};
}

Frame frame_from(const NamedValue& given) {
    if (given.has("stripe")) {
        given.allow_only({"stripe"});
        return {Frame::Type::stripe, given.whole("stripe", 0, limits::wedge)};
    }
    if (given.is("table")) {
        given.allow_only({"pole", "origin", "stripe"});
        return {Frame::Type::great_circle, 0, angles_from(given.at("pole")),
                angles_from(given.at("origin"))};
    }
    if (given.text() != "galactic" && given.text() != "equatorial" && given.text() != "icrs") {
        given.check(
            R"(it must be "galactic", "equatorial", { stripe = N } or { pole =, origin = })");
    }
    return {given.text() == "galactic" ? Frame::Type::galactic : Frame::Type::equatorial};
}

std::optional<Frame> frame_in(const NamedValue& table) {
    return table.has("frame") ? std::optional(frame_from(table.at("frame"))) : std::nullopt;
}

Vector knots_in(const NamedValue& table) {
    Vector knots;
    if (table.has("knots")) {
        for (const NamedValue& knot : table.at("knots").items(limits::knots)) {
            knots.push_back(knot.number());
        }
    }
    return knots;
}

PixelGrid grid_in(const NamedValue& table) {
    return {
        table.has("nside") ? std::optional(table.whole("nside", 1, limits::nside)) : std::nullopt,
        table.has("nested") ? std::optional(table.at("nested").truth()) : std::nullopt,
        frame_in(table)};
}

void read_keys(const NamedValue& table, std::size_t unkeyed, Value& value) {
    table.allow_only({"value", "min", "max", "fixed", "prior"}, unkeyed);
    value.min = table.has("min") ? table.number("min") : value.min;
    value.max = table.has("max") ? table.number("max") : value.max;
    value.fixed = table.has("fixed") ? table.at("fixed").truth() : value.fixed;
    if (table.has("prior")) {
        const auto [mean, sigma] = pair_from(table.at("prior"), "mean", "sigma");
        value.prior = {mean, sigma};
    }
}

Value value_from(const NamedValue& given, Value value) {
    if (given.is("table")) {
        read_keys(given, 1, value);
    }
    value.value = (given.is("table") ? given.at("value", 0) : given).number();
    return value;
}

}  // namespace mws::survey

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "separation/input/lua/api.hpp"
#include "separation/input/lua/library.hpp"
#include "separation/model/coordinates.hpp"
#include "separation/workunit/formats/lua_names.hpp"

namespace mws {
namespace {

template <double (*function)(double)>
int unary(lua_State* lua) {
    lua_pushnumber(lua, function(luaL_checknumber(lua, 1)));
    return 1;
}

template <double (*function)(double, double)>
int binary(lua_State* lua) {
    lua_pushnumber(lua, function(luaL_checknumber(lua, 1), luaL_checknumber(lua, 2)));
    return 1;
}

/// Gives an integer, which joins a string as "3" as it did in Lua 5.1, and not as "3.0".
template <double (*function)(double)>
int rounding(lua_State* lua) {
    const double value = function(luaL_checknumber(lua, 1));
    if (std::abs(value) < 0x1p31) {
        lua_pushinteger(lua, static_cast<lua_Integer>(value));
    } else {
        lua_pushnumber(lua, value);
    }
    return 1;
}

constexpr double lua_square(double x) { return x * x; }
constexpr double lua_cube(double x) { return x * x * x; }
double lua_exp10(double x) { return std::pow(10.0, x); }
double lua_ldexp(double x, double exponent) { return x * std::exp2(std::trunc(exponent)); }

// clang-format off
constexpr luaL_Reg maths_globals[] = {
    {"sin", unary<::sin>}, {"cos", unary<::cos>}, {"tan", unary<::tan>},
    {"asin", unary<::asin>}, {"acos", unary<::acos>}, {"atan", unary<::atan>},
    {"sinh", unary<::sinh>}, {"cosh", unary<::cosh>}, {"tanh", unary<::tanh>},
    {"asinh", unary<::asinh>}, {"acosh", unary<::acosh>}, {"atanh", unary<::atanh>},
    {"exp", unary<::exp>}, {"exp2", unary<::exp2>}, {"exp10", unary<lua_exp10>},
    {"expm1", unary<::expm1>}, {"log", unary<::log>}, {"log2", unary<::log2>},
    {"log10", unary<::log10>}, {"log1p", unary<::log1p>}, {"logb", unary<::logb>},
    {"sqrt", unary<::sqrt>}, {"cbrt", unary<::cbrt>}, {"sqr", unary<lua_square>},
    {"cube", unary<lua_cube>}, {"abs", unary<::fabs>}, {"fabs", unary<::fabs>},
    {"erf", unary<::erf>}, {"erfc", unary<::erfc>}, {"tgamma", unary<::tgamma>},
    {"lgamma", unary<::lgamma>}, {"d2r", unary<radians>}, {"r2d", unary<degrees>},
    {"floor", rounding<::floor>}, {"ceil", rounding<::ceil>}, {"round", rounding<::round>},
    {"trunc", rounding<::trunc>}, {"rint", rounding<::rint>}, {"nearbyint", rounding<::nearbyint>},
    {"atan2", binary<::atan2>}, {"pow", binary<::pow>}, {"hypot", binary<::hypot>},
    {"fmod", binary<::fmod>}, {"remainder", binary<::remainder>}, {"fdim", binary<::fdim>},
    {"fmin", binary<::fmin>}, {"fmax", binary<::fmax>}, {"copysign", binary<::copysign>},
    {"nextafter", binary<::nextafter>}, {"ldexp", binary<lua_ldexp>},
    {nullptr, nullptr}};
// clang-format on

ScriptContext& script_context(lua_State* lua) {
    return *static_cast<ScriptContext*>(lua_touserdata(lua, lua_upvalueindex(1)));
}

void add_remark(lua_State* lua, std::string remark) {
    constexpr std::size_t most = 100;
    if (auto& remarks = script_context(lua).remarks; remarks.size() < most) {
        remarks.push_back(std::move(remark));
    }
}

int print_remark(lua_State* lua) {
    constexpr std::size_t longest = 300;
    std::string remark = "prints";
    for (int index = 1; index <= lua_gettop(lua) && remark.size() < longest; ++index) {
        remark.append(" ").append(
            std::string_view(luaL_tolstring(lua, index, nullptr)).substr(0, longest));
        lua_pop(lua, 1);
    }
    add_remark(lua, remark);
    return 0;
}

/// Whether theta and phi look like radians when `values` is cut into vectors of that model. Under
/// a wrong cut they take the place of a mu or an r.
bool angles_fit(std::span<const double> values, const Model& model) {
    bool fit = true;
    for (auto value = values.begin(); value != values.end();) {
        for_each_field(model, [&](const auto& field, const auto&, std::size_t) {
            fit &= std::abs(*value++) <= 4 * std::numbers::pi || field.unit != "rad";
        });
    }
    return fit;
}

/// The model whose vectors `values` holds. A count such as 104 is both one vector and four.
std::optional<Model> model_for(std::span<const double> values) {
    std::optional<Model> longest;
    Model model{.streams = std::vector<Stream>(limits::streams)};
    for (; !model.streams.empty(); model.streams.pop_back()) {
        if (!values.empty() && values.size() % vector_size(model) == 0) {
            if (angles_fit(values, model)) {
                return model;
            }
            longest = longest.value_or(model);
        }
    }
    return values.size() == vector_size(model) ? model : longest;
}

void push_named(lua_State* lua, std::span<const std::string_view> keys, const double*& values) {
    lua_newtable(lua);
    for (const std::string_view key : keys) {
        lua_pushlstring(lua, key.data(), key.size());
        lua_pushnumber(lua, *values++);
        lua_rawset(lua, -3);
    }
}

int default_arg_mapping(lua_State* lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    Vector values;
    for (int index = 1; lua_rawgeti(lua, 1, index) != LUA_TNIL; lua_pop(lua, 1), ++index) {
        int is_number = 0;
        values.push_back(lua_tonumberx(lua, -1, &is_number));
        if (is_number == 0) {
            return luaL_error(lua, "defaultArgMapping: value %d is not a number", index);
        }
    }
    const std::optional<Model> model = model_for(values);
    if (!model) {
        return luaL_error(lua,
                          "defaultArgMapping needs vectors of 2 values and 6 for each stream, "
                          "as given after -p; it has %d values",
                          static_cast<int>(values.size()));
    }
    const std::size_t size = vector_size(*model);
    ScriptContext& context = script_context(lua);
    context.mapped_bundle = size < values.size();
    if (context.mapped_bundle) {
        add_remark(lua, fmt::format("defaultArgMapping takes the {} values as {} vectors of {}",
                                    values.size(), values.size() / size, size));
    }
    const double* next = values.data();
    push_named(lua, lua_background_keys(context.generation), next);
    lua_setglobal(lua, "background");
    lua_newtable(lua);
    for (std::size_t stream = 0; stream < model->streams.size(); ++stream) {
        push_named(lua, lua_stream_keys(), next);
        lua_rawseti(lua, -2, static_cast<lua_Integer>(stream) + 1);
    }
    lua_setglobal(lua, "streams");
    return 0;
}

}  // namespace

void open_model_globals(lua_State* lua, ScriptContext& context) {
    constexpr luaL_Reg with_context[] = {
        {"print", print_remark}, {"defaultArgMapping", default_arg_mapping}, {nullptr, nullptr}};
    lua_pushglobaltable(lua);
    luaL_setfuncs(lua, maths_globals, 0);
    lua_pushlightuserdata(lua, &context);
    luaL_setfuncs(lua, with_context, 1);
    lua_pushnumber(lua, std::numbers::pi);
    lua_setfield(lua, -2, "pi");
    lua_pop(lua, 1);
}

}  // namespace mws

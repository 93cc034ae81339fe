#include <algorithm>
#include <string_view>

#include "separation/input/lua/api.hpp"
#include "separation/input/lua/library.hpp"
#include "separation/input/lua/pattern_cost.hpp"

namespace mws {
namespace {

/// Elementary steps that one library call may take: about a second's worth.
constexpr double steps_per_call = 5e8;

std::string_view string_argument(lua_State* lua, int index) {
    std::size_t size = 0;
    const char* const text = luaL_checklstring(lua, index, &size);
    return {text, size};
}

void limit_steps(lua_State* lua, double steps) {
    if (steps > steps_per_call) {
        luaL_error(lua, "this call could run past the script's time limit");
    }
}

/// Carries on in the library function that the running guard replaced.
int call_guarded(lua_State* lua) { return lua_tocfunction(lua, lua_upvalueindex(1))(lua); }

int guard_pattern(lua_State* lua) {
    limit_steps(lua, pattern_cost(string_argument(lua, 1), string_argument(lua, 2)));
    return call_guarded(lua);
}

int guard_find(lua_State* lua) {
    if (lua_toboolean(lua, 4) == 0) {
        return guard_pattern(lua);
    }
    limit_steps(lua, static_cast<double>(string_argument(lua, 1).size()) *
                         static_cast<double>(string_argument(lua, 2).size()));
    return call_guarded(lua);
}

int guard_gsub(lua_State* lua) {
    if (lua_type(lua, 3) == LUA_TSTRING) {
        limit_steps(lua, static_cast<double>(string_argument(lua, 1).size()) *
                             static_cast<double>(string_argument(lua, 3).size()));
    }
    return guard_pattern(lua);
}

/// Repeating an empty string takes time but no memory.
int guard_rep(lua_State* lua) {
    limit_steps(lua, 10 * luaL_checknumber(lua, 2));
    return call_guarded(lua);
}

/// For a function that walks a list, from and to the arguments at `range` if that is not 0.
/// A few far-flung keys give a table any length, and a metatable can lengthen every look-up.
template <int range>
int guard_walk(lua_State* lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    auto entries = static_cast<double>(lua_rawlen(lua, 1));
    if (range != 0) {
        entries = luaL_optnumber(lua, range + 1, entries) - luaL_optnumber(lua, range, 1);
    }
    if (lua_getmetatable(lua, 1) != 0) {
        lua_pop(lua, 1);
        constexpr double longest_index_chain = 2000;
        entries *= longest_index_chain;
    }
    limit_steps(lua, 20 * entries);
    return call_guarded(lua);
}

/// Comparing through a function call lets the hook run.
int guard_sort(lua_State* lua) {
    if (lua_isnoneornil(lua, 2)) {
        lua_settop(lua, 1);
        lua_pushcfunction(lua, [](lua_State* state) {
            lua_pushboolean(state, lua_compare(state, 1, 2, LUA_OPLT));
            return 1;
        });
    }
    return call_guarded(lua);
}

/// Installs a copy of the metatable without finalisers, weak references and __len. The first two
/// would run outside the hook, and Lua 5.1 applied neither __gc nor __len to a table.
int set_metatable_copy(lua_State* lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 2);
    if (!lua_isnil(lua, 2)) {
        luaL_checktype(lua, 2, LUA_TTABLE);
        lua_newtable(lua);
        for (const char* const event :
             {"__index", "__newindex", "__call", "__add", "__sub", "__mul", "__div", "__mod",
              "__pow", "__unm", "__concat", "__eq", "__lt", "__le", "__tostring"}) {
            lua_pushstring(lua, event);
            lua_rawget(lua, 2);
            lua_setfield(lua, 3, event);
        }
        // getmetatable then gives the script's own table, and never the copy.
        lua_pushvalue(lua, 2);
        lua_setfield(lua, 3, "__metatable");
    }
    lua_setmetatable(lua, 1);
    lua_settop(lua, 1);
    return 1;
}

int load_string(lua_State* lua) {
    if (load_lua_text(lua, string_argument(lua, 1), "=string") == LUA_OK) {
        return 1;
    }
    lua_pushnil(lua);
    lua_insert(lua, -2);
    return 2;
}

void guard_function(lua_State* lua, const char* library, const char* name, lua_CFunction guard) {
    lua_getglobal(lua, library);
    lua_getfield(lua, -1, name);
    lua_pushcclosure(lua, guard, 1);
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
}

// xpcall's handler runs after the stack has unwound, since the hook is off until then.
constexpr std::string_view lua_prelude = R"(
dofile, loadfile, warn, string.dump, table.move = nil
string.pack, string.packsize, string.unpack = nil
load, unpack, string.gfind = loadstring, table.unpack, string.gmatch
local collect, pcall, pairs, ipairs, type = collectgarbage, pcall, pairs, ipairs, type
function collectgarbage(option) return collect(option == "count" and option or "collect") end
function xpcall(body, handler, ...)
  local function finish(ok, ...)
    if ok then return true, ... end
    return false, (handler(...))
  end
  return finish(pcall(body, ...))
end
function table.getn(list) return #list end
function table.maxn(list)
  local most = 0
  for key in pairs(list) do
    if type(key) == "number" and key > most then most = key end
  end
  return most
end
local function each(walk)
  return function(list, visit)
    for key, value in walk(list) do
      local result = visit(key, value)
      if result ~= nil then return result end
    end
  end
end
table.foreach, table.foreachi = each(pairs), each(ipairs)
)";

}  // namespace

int load_lua_text(lua_State* lua, std::string_view text, const char* chunk_name) {
    // Some sources take quadratic time to compile. A call between the pieces runs the hook.
    const auto next_piece = [](lua_State* state, void* unread, std::size_t* size) {
        luaL_checkstack(state, 1, nullptr);
        lua_pushcfunction(state, [](lua_State*) { return 0; });
        lua_call(state, 0, 0);
        std::string_view& rest = *static_cast<std::string_view*>(unread);
        const char* const piece = rest.data();
        *size = std::min<std::size_t>(rest.size(), 256);
        rest.remove_prefix(*size);
        return piece;
    };
    return lua_load(lua, next_piece, &text, chunk_name, "t");
}

void open_sandboxed_libraries(lua_State* lua) {
    luaL_requiref(lua, LUA_GNAME, luaopen_base, 1);
    luaL_requiref(lua, LUA_TABLIBNAME, luaopen_table, 1);
    luaL_requiref(lua, LUA_STRLIBNAME, luaopen_string, 1);
    lua_pop(lua, 3);
    guard_function(lua, "string", "find", guard_find);
    guard_function(lua, "string", "gmatch", guard_pattern);
    guard_function(lua, "string", "gsub", guard_gsub);
    guard_function(lua, "string", "match", guard_pattern);
    guard_function(lua, "string", "rep", guard_rep);
    guard_function(lua, "table", "concat", guard_walk<3>);
    guard_function(lua, "table", "unpack", guard_walk<2>);
    guard_function(lua, "table", "insert", guard_walk<0>);
    guard_function(lua, "table", "remove", guard_walk<0>);
    guard_function(lua, "table", "sort", guard_sort);
    lua_register(lua, "setmetatable", set_metatable_copy);
    lua_register(lua, "loadstring", load_string);
    if (load_lua_text(lua, lua_prelude, "=library") != LUA_OK) {
        lua_error(lua);
    }
    lua_call(lua, 0, 0);
}

}  // namespace mws

// The functions that a parameter script can call.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "separation/model/model.hpp"

struct lua_State;

namespace mws {

/// Opens the base, table and string libraries as Lua 5.1 had them, less whatever reaches outside
/// the script. Hooks do not run inside a library call, so each call is made to be a short one.
void open_sandboxed_libraries(lua_State* lua);

/// Compiles source text, never a binary chunk, calling the hooks as it goes. Returns a Lua status.
int load_lua_text(lua_State* lua, std::string_view text, const char* chunk_name);

/// What the original's globals need to know, and what they report.
struct ScriptContext {
    Generation generation = Generation::classic;
    bool mapped_bundle = false;
    std::vector<std::string> remarks;
};

/// Defines the maths functions, print and defaultArgMapping. `context` must outlive the script.
void open_model_globals(lua_State* lua, ScriptContext& context);

}  // namespace mws

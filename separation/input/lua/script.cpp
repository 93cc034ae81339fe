#include "separation/input/lua/script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <unordered_map>
#include <utility>

#include "separation/input/lua/api.hpp"
#include "separation/input/lua/library.hpp"
#include "separation/input/tables/row_reader.hpp"

namespace mws {
namespace {

constexpr std::string_view script_chunk = "script";

double thread_seconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

/// A Lua state that keeps to the limits, and knows the line that made each table.
class Sandbox {
public:
    Sandbox() : lua_(lua_newstate(allocate, this), lua_close) {
        if (!lua_) {
            throw std::bad_alloc();
        }
        // Once time is up, every call and instruction fails, so that no pcall can carry on.
        lua_sethook(lua(), hook, LUA_MASKCALL | LUA_MASKCOUNT, 1);
    }

    [[nodiscard]] lua_State* lua() const { return lua_.get(); }
    [[nodiscard]] int line() const { return line_; }
    [[nodiscard]] bool out_of_time() const { return out_of_time_; }
    [[nodiscard]] int line_of_table(int index) const {
        const auto found = table_lines_.find(lua_topointer(lua(), index));
        return found == table_lines_.end() ? 0 : found->second;
    }

private:
    static void* allocate(void* sandbox, void* block, std::size_t old_size, std::size_t size) {
        Sandbox& self = *static_cast<Sandbox*>(sandbox);
        // For a new block, Lua passes the type of the object in place of the old size.
        const bool is_table = block == nullptr && old_size == LUA_TTABLE;
        const std::size_t others = self.memory_ - (block == nullptr ? 0 : old_size);
        if (size > limits::script_memory - others) {
            return nullptr;
        }
        if (size == 0) {
            self.table_lines_.erase(block);
            self.memory_ = others;
            std::free(block);
            return nullptr;
        }
        void* const moved = std::realloc(block, size);
        if (moved != nullptr) {
            self.memory_ = others + size;
            if (is_table) {
                self.table_lines_[moved] = self.line_;
                self.new_table_ = moved;
            }
        }
        return moved;
    }

    static void hook(lua_State* lua, lua_Debug* event) {
        void* sandbox = nullptr;
        lua_getallocf(lua, &sandbox);
        Sandbox& self = *static_cast<Sandbox*>(sandbox);
        if (self.time_is_up()) {
            lua_pushnil(lua);
            lua_error(lua);
        }
        if (lua_getinfo(lua, "Sl", event) != 0 && event->short_src == script_chunk) {
            self.line_ = event->currentline;
            // Lua dates a table by the token before it, so its first field gives the better line.
            if (const auto table = self.table_lines_.find(std::exchange(self.new_table_, nullptr));
                table != self.table_lines_.end()) {
                table->second = self.line_;
            }
        }
    }

    bool time_is_up() {
        // The wall clock is far cheaper to read, and never runs behind the processor's.
        const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - started_;
        if (!out_of_time_ && wall.count() >= next_look_) {
            const double left = limits::script_seconds - (thread_seconds() - started_seconds_);
            out_of_time_ = left <= 0;
            next_look_ = wall.count() + left;
        }
        return out_of_time_;
    }

    std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
    double started_seconds_ = thread_seconds();
    double next_look_ = limits::script_seconds;
    bool out_of_time_ = false;
    std::size_t memory_ = 0;
    int line_ = 0;
    const void* new_table_ = nullptr;
    std::unordered_map<const void*, int> table_lines_;
    std::unique_ptr<lua_State, void (*)(lua_State*)> lua_;
};

struct ScriptRun {
    std::string_view text;
    std::span<const std::string> arguments;
    ScriptContext context;
    /// False for a syntax check.
    bool execute = true;
    bool compiled = false;
};

int run_protected(lua_State* lua) {
    ScriptRun& run = *static_cast<ScriptRun*>(lua_touserdata(lua, 1));
    if (load_lua_text(lua, run.text, "=script") != LUA_OK) {
        return lua_error(lua);
    }
    run.compiled = true;
    if (run.execute) {
        open_sandboxed_libraries(lua);
        open_model_globals(lua, run.context);
        // Python's spellings would otherwise be nil, which leaves a key at its default.
        for (const bool truth : {false, true}) {
            lua_pushboolean(lua, static_cast<int>(truth));
            lua_setglobal(lua, truth ? "True" : "False");
        }
        const auto count = static_cast<int>(run.arguments.size());
        luaL_checkstack(lua, count, "too many values after -p");
        for (const std::string& argument : run.arguments) {
            lua_pushstring(lua, argument.c_str());
        }
        lua_call(lua, count, 0);
    }
    return 0;
}

int start_script(const Sandbox& sandbox, ScriptRun& run) {
    lua_pushcfunction(sandbox.lua(), run_protected);
    lua_pushlightuserdata(sandbox.lua(), &run);
    return lua_pcall(sandbox.lua(), 1, 0, 0);
}

/// A script's words as one short line that cannot pass for a result tag.
std::string script_message(std::string_view text) {
    std::string shown(text.substr(0, 300));
    for (char& c : shown) {
        c = c == '<' ? '[' : c == '>' ? ']' : c < ' ' || c > '~' ? ' ' : c;
    }
    return shown;
}

[[noreturn]] void refuse_script(const std::string& name, const Sandbox& sandbox, int status,
                                bool compiled) {
    auto line = static_cast<std::uint64_t>(sandbox.line());
    if (sandbox.out_of_time()) {
        refuse_input(name, line,
                     fmt::format("the script ran past the limit of {} s", limits::script_seconds));
    }
    if (status == LUA_ERRMEM) {
        refuse_input(name, line,
                     fmt::format("the script needs more memory than the limit of {} MiB",
                                 limits::script_memory >> 20));
    }
    std::string cause = lua_type(sandbox.lua(), -1) == LUA_TSTRING ? lua_tostring(sandbox.lua(), -1)
                                                                   : "the script raised an error";
    if (cause.starts_with(fmt::format("{}:", script_chunk))) {
        char* rest = nullptr;
        line = std::strtoull(cause.c_str() + script_chunk.size() + 1, &rest, 10);
        cause = std::string(trimmed(*rest == ':' ? rest + 1 : rest));
    }
    refuse_input(name, line,
                 (compiled ? "" : "not a parameter file in the text format or in Lua: ") +
                     script_message(cause));
}

bool mentions(std::string_view key, std::string_view word) {
    const auto lower = [](unsigned char c) { return std::tolower(c); };
    return !std::ranges::search(key, word, {}, lower).empty();
}

/// Copies values with raw access alone, which runs no script code and cannot raise a Lua error.
class ValueCopier {
public:
    ValueCopier(const std::string& name, const Sandbox& sandbox)
        : name_(name), sandbox_(sandbox), lua_(sandbox.lua()) {}

    /// Of the value on top of the stack, down to `depth` levels of tables.
    ScriptValue copy(int depth) {
        constexpr std::size_t most = 50'000;
        if (++copied_ > most) {
            refuse_input(name_, 0, fmt::format("the tables pass the limit of {} values", most));
        }
        ScriptValue value{luaL_typename(lua_, -1)};
        if (lua_type(lua_, -1) != LUA_TSTRING || lua_rawlen(lua_, -1) < 200) {
            if (lua_isnumber(lua_, -1) != 0) {
                value.number = lua_tonumber(lua_, -1);
            }
        }
        if (lua_type(lua_, -1) == LUA_TSTRING) {
            value.text = {lua_tostring(lua_, -1),
                          std::min<std::size_t>(lua_rawlen(lua_, -1), 1024)};
        } else if (lua_isboolean(lua_, -1)) {
            value.text = lua_toboolean(lua_, -1) != 0 ? "true" : "false";
        }
        if (lua_istable(lua_, -1) && depth > 0) {
            value.line = sandbox_.line_of_table(-1);
            copy_entries(value, depth - 1);
        }
        return value;
    }

    /// Of the entry that lua_next has pushed.
    [[nodiscard]] std::string key() const {
        if (lua_type(lua_, -2) == LUA_TSTRING) {
            return {lua_tostring(lua_, -2), std::min<std::size_t>(lua_rawlen(lua_, -2), 64)};
        }
        return lua_type(lua_, -2) == LUA_TNUMBER ? fmt::format("[{}]", lua_tonumber(lua_, -2))
                                                 : fmt::format("[{}]", luaL_typename(lua_, -2));
    }

private:
    void copy_entries(ScriptValue& table, int depth) {
        lua_Integer count = 0;
        for (; lua_rawgeti(lua_, -1, count + 1) != LUA_TNIL; lua_pop(lua_, 1), ++count) {
            table.items.push_back(copy(depth));
        }
        // The nil that ended the items starts the walk over all keys.
        for (; lua_next(lua_, -2) != 0; lua_pop(lua_, 1)) {
            const lua_Integer index = lua_isinteger(lua_, -2) != 0 ? lua_tointeger(lua_, -2) : 0;
            if (index < 1 || index > count) {
                table.fields.emplace(key(), copy(depth));
            }
        }
    }

    std::string name_;
    const Sandbox& sandbox_;
    lua_State* lua_;
    std::size_t copied_ = 0;
};

}  // namespace

bool compiles_as_lua(std::string_view text) {
    ScriptRun run{.text = text, .execute = false};
    start_script(Sandbox(), run);
    return run.compiled;
}

ScriptResult run_script(const std::string& name, std::string_view text, const ModelOptions& options,
                        const Warn& warn) {
    ScriptRun run{
        text, options.script_arguments, {options.generation.value_or(Generation::classic)}};
    const Sandbox sandbox;
    const int status = start_script(sandbox, run);
    for (const std::string& remark : run.context.remarks) {
        warn(fmt::format("{}: {}", name, script_message(remark)));
    }
    if (status != LUA_OK || sandbox.out_of_time()) {
        refuse_script(name, sandbox, status, run.compiled);
    }

    ScriptResult result{{"table"}, run.context.mapped_bundle};
    ValueCopier copier(name, sandbox);
    lua_State* const lua = sandbox.lua();
    lua_pushglobaltable(lua);
    const auto copy_globals = [&](std::initializer_list<std::string_view> wanted, int depth) {
        for (lua_pushnil(lua); lua_next(lua, -2) != 0; lua_pop(lua, 1)) {
            if (const std::string key = copier.key(); std::ranges::count(wanted, key) > 0) {
                result.globals.fields.emplace(key, copier.copy(depth));
            }
        }
    };
    // As deep as start.streams[1].mu, and as fields[1].footprint.cuts[1].frame.pole[1].
    copy_globals({"wedge", "convolve", "sun_r0", "background", "streams", "area", "start", "min",
                  "max", "step"},
                 3);
    if (const auto& set = result.globals.fields; !set.contains("wedge")) {
        copy_globals({"sun_distance", "sun_height", "fields", "components", "clumps"}, 7);
        result.is_survey = set.contains("fields") || set.contains("components");
    }
    // A script may have globals of its own, so a misspelt key cannot be refused as in a table.
    const auto lacks = [&](const std::string& key) {
        return result.is_survey && !result.globals.fields.contains(key);
    };
    for (lua_pushnil(lua); (lacks("sun_distance") || lacks("clumps")) && lua_next(lua, -2) != 0;
         lua_pop(lua, 1)) {
        const std::string key = copier.key();
        if (lacks("sun_distance") && lua_type(lua, -1) == LUA_TNUMBER && mentions(key, "sun") &&
            key != "sun_height") {
            warn(fmt::format("{}: {} does not place the Sun; sun_distance does", name,
                             excerpt(key)));
        }
        if (lacks("clumps") && lua_type(lua, -1) == LUA_TBOOLEAN && mentions(key, "clump")) {
            warn(fmt::format("{}: {} is not read; clumps is", name, excerpt(key)));
        }
    }
    return result;
}

}  // namespace mws

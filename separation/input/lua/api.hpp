// Lua's C++ build. lua.hpp would declare C linkage, which that build lacks from Debian 13 on.
#pragma once

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

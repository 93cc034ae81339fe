#pragma once

#include <string_view>

namespace mws {

/// An upper bound on the steps that Lua's backtracking matcher takes to search `subject`.
double pattern_cost(std::string_view subject, std::string_view pattern);

}  // namespace mws

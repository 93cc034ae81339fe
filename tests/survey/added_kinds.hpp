#pragma once

#include "separation/model/survey/kind.hpp"

namespace mws::survey {

/// The known ones, "plummer" from a formula, and "shell" from a function.
Kinds with_added_kinds();

}  // namespace mws::survey

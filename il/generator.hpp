#pragma once

#include <string>

#include "il/layout.hpp"
#include "il/target.hpp"

namespace mws::il {

/// The IL text of the kernel that layout.hpp describes.
std::string generate(const Target& target, const Shape& shape, const Binding& binding);

}  // namespace mws::il

#pragma once

#include "common/error.hpp"

namespace mws::survey {

/// The engine cannot score a vector, as when a component needs more nodes than any machine should
/// give it.
class Unresolved : public InputError {
public:
    using InputError::InputError;
};

}  // namespace mws::survey

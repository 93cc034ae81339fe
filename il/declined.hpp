#pragma once

#include <stdexcept>

namespace mws::il {

/// The driver's binary is not one that can be patched safely. The message says why.
class Declined : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace mws::il

#pragma once

#include <functional>
#include <stdexcept>
#include <string>

namespace mws {

/// Something the user gave is wrong. The message is complete, and fit to show as it is.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Receives a remark on input that was used all the same. Libraries never print.
using Warn = std::function<void(const std::string& message)>;

}  // namespace mws

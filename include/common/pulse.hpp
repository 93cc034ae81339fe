// How long work is watched, paused and stopped.
#pragma once

#include <functional>

namespace mws {

/// Work calls it often, from any of its threads. It may block, and it stops the work by throwing.
using Pulse = std::function<void()>;

/// A Pulse that runs `poll` on the thread that made it, every 20 ms while that thread calls.
/// The others wait while `poll` runs. Once it has thrown, every call throws the same.
Pulse supervised(std::function<void()> poll);

}  // namespace mws

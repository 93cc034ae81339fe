#pragma once

#include "boinc/client.hpp"

namespace mws {

/// Stops on SIGINT and SIGTERM, checkpoints by the clock, and draws a progress bar on a terminal.
std::unique_ptr<Client> make_terminal_client(const ClientOptions& options);

}  // namespace mws

#pragma once

#include "boinc/client.hpp"

namespace mws {

/// Starts BOINC's library, so call it once, in a slot. Only builds with MWS_BOINC define it.
std::unique_ptr<Client> make_boinc_client(const ClientOptions& options);

}  // namespace mws

#include "boinc/client.hpp"

#include "boinc/boinc_client.hpp"
#include "boinc/standalone_client.hpp"

namespace mws {

std::unique_ptr<Client> connect_client(const ClientOptions& options) {
#ifdef MWS_BOINC
    // Outside a slot, BOINC's library would take over stderr, leave files and sleep.
    if (std::filesystem::exists("init_data.xml")) {
        return make_boinc_client(options);
    }
#endif
    return make_standalone_client(options);
}

}  // namespace mws

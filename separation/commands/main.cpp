// Picks the command, and turns its exceptions into a message and an exit status.
#include <exception>
#include <new>
#include <string>
#include <system_error>
#include <vector>

#include "common/platform/platform.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/subcommands.hpp"

int main(int argc, char** argv) {
    mws::platform::prepare_process();
    mws::Invocation invocation;
    int status = 0;
    try {
        const std::vector<std::string> arguments(argv + 1, argv + argc);
        status = mws::run_command(invocation, arguments);
    } catch (const mws::Answered&) {
        status = 0;
    } catch (const mws::Stopped&) {
        return invocation.client().finish_stopped();
    } catch (const std::bad_alloc&) {
        status = invocation.fail("there is not enough memory");
    } catch (const std::system_error& error) {
        status = invocation.fail(error.what());
        if (mws::platform::means_no_room(error.code()) && invocation.connected()) {
            return invocation.client().finish_disk_full();
        }
    } catch (const std::exception& error) {
        status = invocation.fail(error.what());
    }
    return invocation.finish(status);
}

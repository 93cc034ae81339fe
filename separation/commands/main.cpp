// Picks the command, and turns its exceptions into a message and an exit status.
#include <malloc.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <exception>
#include <new>
#include <string>
#include <system_error>
#include <vector>

#include "separation/commands/running/checkpoints.hpp"
#include "separation/commands/subcommands.hpp"

namespace {

/// Grows the heap once, and asks for huge pages there. A short run would otherwise spend a fifth of
/// its time on faults of small ones. Only what is used becomes resident, and a refusal is harmless.
void prefer_huge_pages() {
#if defined(__GLIBC__)
    constexpr int huge_page = 2 << 20;
    constexpr int size = 12 * huge_page;
    // Blocks of that size then come from the heap, and stay in it when freed.
    mallopt(M_MMAP_THRESHOLD, size + 2 * huge_page);
    mallopt(M_TRIM_THRESHOLD, 2 * size);
    if (void* const block = std::aligned_alloc(huge_page, size)) {
        madvise(block, size, MADV_HUGEPAGE);
        std::free(block);
    }
#endif
}

}  // namespace

int main(int argc, char** argv) {
    prefer_huge_pages();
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
        const bool no_room =
            error.code() == std::errc::no_space_on_device || error.code().value() == EDQUOT;
        if (no_room && invocation.connected()) {
            return invocation.client().finish_disk_full();
        }
    } catch (const std::exception& error) {
        status = invocation.fail(error.what());
    }
    return invocation.finish(status);
}

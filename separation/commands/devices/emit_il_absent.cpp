// --emit-il in a build without IL.
#include "separation/commands/devices/gpu.hpp"

namespace mws {

std::string emit_il(const std::string& /*target*/, const Model& /*model*/) {
    throw InputError(
        "this program was built without IL; --emit-il needs the CMake options MWS_OPENCL and "
        "MWS_IL");
}

}  // namespace mws

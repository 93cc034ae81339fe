#include "il/kernel.hpp"
#include "separation/commands/devices/gpu.hpp"
#include "separation/workunit/model/densities.hpp"

namespace mws {

std::string emit_il(const std::string& target, const Model& model) {
    return il::listing(il::target_named(target), densities_of(model));
}

}  // namespace mws

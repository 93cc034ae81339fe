#pragma once

#include <cstdint>
#include <vector>

#include "common/compensated_sum.hpp"

namespace mws {

/// The whole state of one vector's sum over the full grid. It starts empty, and may go on with
/// another thread count, path or device.
struct GridProgress {
    /// Strips summed so far, counted through the areas in order.
    std::uint64_t strips = 0;
    /// At [area * components + component].
    std::vector<CompensatedSum> sums;

    bool operator==(const GridProgress&) const = default;
};

}  // namespace mws

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/density.hpp"
#include "kernels/patch.hpp"

namespace mws::cl {

/// A kernel for the full grid. The back end calls it from one thread at a time.
class StripSummer {
public:
    virtual ~StripSummer() = default;

    /// As kernels::Backend::sum_strips.
    virtual std::vector<double> sum_strips(const kernels::StripeFrame& frame,
                                           const kernels::Patch& grid,
                                           const kernels::Densities& densities, std::uint64_t first,
                                           std::size_t count) = 0;
};

}  // namespace mws::cl

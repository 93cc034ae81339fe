// One random draw of a tracer's clumps, as a sum of plane waves in direction and magnitude.
#pragma once

#include <vector>

#include "common/random.hpp"
#include "kernels/cpu_paths.hpp"
#include "kernels/lattice.hpp"
#include "separation/model/clumps.hpp"

namespace mws::survey {

class ClumpRealisation {
public:
    ClumpRealisation(const Clumps& clumps, Random& random);

    /// What multiplies the rate. Its mean over many draws is 1.
    [[nodiscard]] double factor_at(Vec3 direction, double magnitude,
                                   const kernels::CpuPath& path) const;

private:
    /// The frequencies and the phases are in turns.
    struct Waves {
        kernels::TileLines on_sky;
        kernels::LineValues in_magnitude;
        kernels::LineValues phases;
        kernels::LineValues heights;
    };

    std::vector<Waves> waves_;
    double offset_;
};

}  // namespace mws::survey

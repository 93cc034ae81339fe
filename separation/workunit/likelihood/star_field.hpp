#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kernels/cpu_backend.hpp"
#include "kernels/stars.hpp"
#include "separation/model/model.hpp"
#include "separation/model/selection/turnoff.hpp"

namespace mws {

/// A catalogue, arranged for the kernels.
struct ArrangedStars {
    std::shared_ptr<const kernels::StarField> field;
    /// The catalogue's index of each of the field's stars.
    std::vector<std::uint32_t> origins;
};

ArrangedStars arrange_stars(std::span<const Star> stars, const Model& model,
                            const TurnoffSelection& selection, kernels::CpuBackend& cpu);

}  // namespace mws

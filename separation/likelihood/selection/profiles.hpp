// A patchy field's SelectionFactors, sampled once for each line of sight. At each node in magnitude
// they are taken at one scattered point of the sky and the magnitudes that line and node stand for.
// So no cut or pixel can line up with the nodes, and a factor need not say where it jumps.
#pragma once

#include <span>
#include <vector>

#include "kernels/cpu_backend.hpp"
#include "separation/likelihood/selection/detection.hpp"
#include "separation/model/sky/tracer_sky.hpp"

namespace mws::survey {

struct Profile {
    kernels::IndexRange nodes;
    /// By layer, and then by node. It is empty unless the field is patchy.
    std::vector<float> shares;

    [[nodiscard]] std::size_t layers() const { return shares.size() / nodes.size(); }
    /// Over some of its nodes, or all. It is rough.
    [[nodiscard]] double mean(std::optional<kernels::IndexRange> part = {}) const;
};

struct ProfileRequest {
    const Spot* spot;
    std::size_t field;
    kernels::IndexRange nodes;
};

/// By field. Those that are not patchy may be null.
using FieldSelections = std::vector<std::shared_ptr<const MagnitudeSelection>>;

/// The fields must be patchy.
std::vector<Profile> profiles_of(const TracerSky& sky, const FieldSelections& selections,
                                 std::span<const ProfileRequest> requests);
/// For every sample, at all nodes. It is empty if no field is patchy.
std::vector<Profile> profiles_of(const TracerSky& sky, const FieldSelections& selections,
                                 const Sampling& sampling, kernels::CpuBackend& cpu);

}  // namespace mws::survey

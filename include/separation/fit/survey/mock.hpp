// Catalogues drawn from a survey's model.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "kernels/cpu_backend.hpp"
#include "separation/model/survey/survey.hpp"

namespace mws::survey {

struct Mock {
    /// The stars are in random order, each in the field that owns its sky.
    std::vector<ObservedStar> stars;
    /// For each star, the index of its component in the survey.
    std::vector<std::size_t> components;
};

/// Each seed draws other clumps, if the survey has any. Without a count, the number is drawn from
/// what the model expects. The stars do not depend on the threads. `progress` receives the share
/// that is done, and may throw. Throws InputError.
Mock draw_mock(const Survey& survey, std::optional<std::size_t> count, std::uint64_t seed,
               const kernels::CpuBackend& cpu, const std::function<void(double)>& progress = {});

}  // namespace mws::survey

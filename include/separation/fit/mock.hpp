// Catalogues drawn from a model, as the survey would see them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "separation/model/model.hpp"

namespace mws {

struct MockCatalogue {
    std::vector<Star> stars;
    /// For each star: 0 for the background, else the stream from 1.
    std::vector<std::size_t> components;
};

/// Draws `count` stars inside the model's area and outside its cuts. `progress` receives the share
/// that is done, and may throw. Throws InputError if the model or the count is unusable.
MockCatalogue draw_mock(const Model& model, std::size_t count, std::uint64_t seed,
                        const std::function<void(double)>& progress = {});

}  // namespace mws

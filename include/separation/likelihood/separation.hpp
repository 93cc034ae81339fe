// The original's separation file: a drawn label and a position in the stripe's plane for each star.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "common/vec3.hpp"
#include "separation/model/model.hpp"

namespace mws {

struct SeparatedStar {
    /// 0 for the background, else the stream from 1.
    std::size_t label;
    /// (magnitude - 11) times the direction, turned so that the stripe's pole is the z axis.
    Vec3 position;
};

struct Separation {
    std::vector<SeparatedStar> stars;
    /// By component: the sum of the probabilities, and how many stars drew its label.
    std::vector<double> expected;
    std::vector<std::size_t> drawn;
};

/// `memberships` are Evaluator::memberships. A seed gives the original's labels. The original draws
/// for each vector of a bundle from one sequence, so the vector's index in its bundle matters too.
Separation separate(int wedge, std::span<const Star> stars, std::span<const double> memberships,
                    std::uint32_t seed, std::size_t index_in_bundle = 0);

}  // namespace mws

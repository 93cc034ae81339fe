#include "separation/likelihood/separation.hpp"

#define DSFMT_MEXP 19937
#include <dSFMT.h>

#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

/// Applies the shortest rotation that takes `pole` to the z axis.
Vec3 turned_to_z(Vec3 vector, Vec3 pole) {
    const Vec3 axis = cross(pole, {0, 0, 1});
    const Vec3 across = cross(axis, vector);
    return vector + across + (1 / (1 + pole.z)) * cross(axis, across);
}

/// The streams take the start of [0, 1] in order, and the background the rest.
std::size_t drawn_label(std::span<const double> probabilities, double uniform) {
    double cumulative = 0;
    for (std::size_t stream = 1; stream < probabilities.size(); ++stream) {
        cumulative += probabilities[stream];
        if (uniform <= cumulative) {
            return stream;
        }
    }
    return 0;
}

}  // namespace

Separation separate(int wedge, std::span<const Star> stars, std::span<const double> memberships,
                    std::uint32_t seed, std::size_t index_in_bundle) {
    dsfmt_t generator;
    dsfmt_init_gen_rand(&generator, seed);
    for (std::uint64_t left = std::uint64_t{index_in_bundle} * stars.size(); left > 0; --left) {
        dsfmt_genrand_open_open(&generator);
    }
    const std::size_t components = stars.empty() ? 0 : memberships.size() / stars.size();
    const Vec3 pole = stripe_direction(stripe_frame(wedge), 0, 90);
    Separation separation{
        {}, std::vector<double>(components), std::vector<std::size_t>(components)};
    separation.stars.reserve(stars.size());
    for (std::size_t at = 0; at < stars.size(); ++at) {
        const Star& star = stars[at];
        const auto probabilities = memberships.subspan(at * components, components);
        const std::size_t label = drawn_label(probabilities, dsfmt_genrand_open_open(&generator));
        const Vec3 position = (magnitude_at(star.r) - 11) * galactic_direction(star.l, star.b);
        separation.stars.push_back({label, turned_to_z(position, pole)});
        ++separation.drawn[label];
        for (std::size_t component = 0; component < components; ++component) {
            separation.expected[component] += probabilities[component];
        }
    }
    return separation;
}

}  // namespace mws

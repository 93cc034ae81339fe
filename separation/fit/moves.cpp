#include "separation/fit/moves.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "separation/fit/scaling.hpp"

namespace mws {
namespace {

/// Of the moves, those that turn a stream's axis and those that take a stream from another optimum.
/// The rest draw a new stream.
constexpr double turn_share = 0.25;
constexpr double graft_share = 0.2;
constexpr double weakest_share = 0.4;
/// A new stream's weight, by its sigma. A wrong guess then costs little, and a right one stands
/// out.
constexpr double trial_weight_per_kpc = 0.02;

using StreamValues = std::array<double, stream_values>;

StreamValues stream_in(const Vector& vector, std::size_t stream) {
    StreamValues values;
    std::copy_n(&vector[stream_offset(stream)], stream_values, values.begin());
    return values;
}

/// Clamping also restores the fixed values.
Vector with_stream(Vector vector, std::size_t stream, const StreamValues& values,
                   const Bounds& bounds) {
    for (std::size_t at = 0; at < stream_values; ++at) {
        const std::size_t index = stream_offset(stream) + at;
        const Bound& bound = bounds[index];
        vector[index] = bound.wraps ? values[at] : std::clamp(values[at], bound.min, bound.max);
    }
    return vector;
}

/// Even in the warped coordinate.
double random_value(const Objective& objective, std::size_t index, Random& random) {
    const Bound& bound = objective.bounds()[index];
    if (!bound.free()) {
        return bound.min;
    }
    const Warp warp = warp_of(objective, index);
    const double drawn = random.uniform(warp.coordinate(bound.min), warp.coordinate(bound.max));
    return std::clamp(warp.value(drawn), bound.min, bound.max);
}

StreamValues random_stream(const Objective& objective, std::size_t stream, Random& random) {
    StreamValues values;
    for (std::size_t at = 0; at < stream_values; ++at) {
        values[at] = random_value(objective, stream_offset(stream) + at, random);
    }
    if (objective.bounds()[stream_offset(stream) + slot::theta].wraps) {
        values[slot::theta] = std::acos(random.uniform(-1, 1));
    }
    values[slot::epsilon] = std::log(trial_weight_per_kpc * std::abs(values[slot::sigma]));
    return values;
}

/// The best member most often.
const Candidate& favoured(std::span<const Candidate> population, Random& random) {
    const double draw = random.uniform();
    return population[static_cast<std::size_t>(draw * draw *
                                               static_cast<double>(population.size()))];
}

/// One with a free value. A stream that is to be lost is often the one with the fewest stars.
std::size_t stream_to_change(const Vector& vector, const Bounds& bounds, bool lost,
                             Random& random) {
    std::vector<std::size_t> movable;
    for (std::size_t stream = 0; stream_offset(stream) < vector.size(); ++stream) {
        if (std::ranges::any_of(std::span(bounds).subspan(stream_offset(stream), stream_values),
                                &Bound::free)) {
            movable.push_back(stream);
        }
    }
    if (lost && random.chance(weakest_share)) {
        return std::ranges::min(movable, {}, [&](std::size_t stream) {
            return vector[stream_offset(stream) + slot::epsilon];
        });
    }
    return movable[random.below(movable.size())];
}

}  // namespace

Vector random_vector(const Objective& objective, Random& random) {
    Vector vector(objective.bounds().size());
    for (std::size_t index = 0; index < background_values; ++index) {
        vector[index] = random_value(objective, index, random);
    }
    for (std::size_t stream = 0; stream < objective.model().streams.size(); ++stream) {
        vector = with_stream(vector, stream, random_stream(objective, stream, random),
                             objective.bounds());
    }
    return vector;
}

Proposal reseeded(const Objective& objective, std::span<const Candidate> population,
                  std::size_t variants, Random& random) {
    const Bounds& bounds = objective.bounds();
    const Candidate& parent = favoured(population, random);
    Proposal proposal{.parent = parent.search_likelihood};
    const auto propose = [&](std::size_t stream, const StreamValues& values) {
        proposal.vectors.push_back(with_stream(parent.vector, stream, values, bounds));
    };
    const double move = random.uniform();
    const std::size_t stream = stream_to_change(parent.vector, bounds, move >= turn_share, random);
    if (move < turn_share) {
        // Few variants, or the likeliest would be the one that turns least.
        while (proposal.vectors.size() < std::min<std::size_t>(variants, 3)) {
            StreamValues values = stream_in(parent.vector, stream);
            const StreamValues fresh = random_stream(objective, stream, random);
            values[slot::theta] = fresh[slot::theta];
            values[slot::phi] = fresh[slot::phi];
            propose(stream, values);
        }
    } else if (move < turn_share + graft_share) {
        const Candidate& donor = population[random.below(population.size())];
        propose(stream, stream_in(donor.vector, random.below(objective.model().streams.size())));
    } else {
        while (proposal.vectors.size() < variants) {
            propose(stream, random_stream(objective, stream, random));
        }
    }
    return proposal;
}

}  // namespace mws

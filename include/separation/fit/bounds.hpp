// A fit's bounds by a value's place in the vector. A ParameterTable has the same by name, and more.
#pragma once

#include <cstddef>
#include <vector>

#include "common/error.hpp"
#include "separation/model/parameters.hpp"

namespace mws {

/// Where each of a stream's values stands among them.
namespace slot {
inline constexpr std::size_t epsilon = 0, mu = 1, r = 2, theta = 3, phi = 4, sigma = 5;
}

constexpr std::size_t stream_offset(std::size_t stream) {
    return background_values + stream * stream_values;
}

struct Bound {
    /// A fixed value has min == max.
    double min = 0;
    double max = 0;
    /// An angle of an axis that may point anywhere. Its bounds are no edges.
    bool wraps = false;

    [[nodiscard]] bool free() const { return min < max; }
    bool operator==(const Bound&) const = default;
};

/// One for each value of the vector.
using Bounds = std::vector<Bound>;

/// Fixed values are the model's. Throws InputError for a range that holds no usable value.
Bounds bounds_of(const Model& model, const SearchSpace& space);

/// The least sigma whose integral the grid gets right at distance r. A narrower stream could lie
/// between the cells' middles, where it would explain stars at no cost.
double resolved_sigma(const Model& model, double r);

/// The model's vector in canonical orientation, with a warning for each value moved into bounds.
Vector start_within(const Model& model, const Bounds& bounds, const Warn& warn);

/// The same densities, with theta and phi from 0 to pi wherever they wrap.
Vector with_canonical_axes(Vector vector, const Bounds& bounds);
/// Also orders by mu the streams that have the same bounds.
Vector canonical(Vector vector, const Bounds& bounds);

}  // namespace mws

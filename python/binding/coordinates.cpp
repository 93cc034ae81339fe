// These functions convert whole arrays. Each takes and returns one row a point.
#include "separation/model/coordinates.hpp"

#include <algorithm>
#include <cstdint>

#include "python/binding/binding.hpp"
#include "separation/workunit/model/stripe_area.hpp"

namespace mws::python {
namespace {

using Pairs = ArrayIn<nb::shape<-1, 2>>;

/// `convert` takes two angles and returns a structure of two.
nb::object convert_pairs(const Pairs& pairs, auto convert) {
    std::vector<double> converted;
    converted.reserve(pairs.size());
    for (std::size_t row = 0; row < pairs.shape(0); ++row) {
        const auto [first, second] = convert(pairs(row, 0), pairs(row, 1));
        converted.insert(converted.end(), {first, second});
    }
    return array_of(std::move(converted), {pairs.shape(0), 2});
}

template <double (*Convert)(double)>
nb::object convert_column(const Column& column) {
    std::vector<double> converted(column.size());
    std::transform(column.data(), column.data() + column.size(), converted.begin(), Convert);
    return array_of(std::move(converted), {column.size()});
}

nb::object stripe_from_galactic(const Pairs& pairs, int wedge, double near_mu) {
    return convert_pairs(pairs, [near_mu, frame = stripe_frame(wedge)](double l, double b) {
        return stripe_angles(frame, galactic_direction(l, b), near_mu);
    });
}

nb::object galactic_from_stripe(const Pairs& pairs, int wedge) {
    return convert_pairs(pairs, [frame = stripe_frame(wedge)](double mu, double nu) {
        return galactic_angles(stripe_direction(frame, mu, nu));
    });
}

nb::object galactic_from_equatorial(const Pairs& pairs) {
    return convert_pairs(pairs, [](double right_ascension, double declination) {
        return galactic_angles(equatorial_direction(right_ascension, declination));
    });
}

nb::object covered_stars(const nb::dict& model, const StarRows& rows) {
    const StripeArea footprint(parameters_of(model).model);
    std::vector<std::uint8_t> covered;
    for (const Star& star : stars_of(rows)) {
        covered.push_back(footprint.covers(star) ? 1 : 0);
    }
    return array_of(std::move(covered), {rows.shape(0)});
}

}  // namespace

void bind_coordinates(nb::module_& module) {
    module.def("stripe_from_galactic", stripe_from_galactic);
    module.def("galactic_from_stripe", galactic_from_stripe);
    module.def("galactic_from_equatorial", galactic_from_equatorial);
    module.def("distance_at", convert_column<distance_at>);
    module.def("magnitude_at", convert_column<magnitude_at>);
    module.def("covers", covered_stars);
}

}  // namespace mws::python

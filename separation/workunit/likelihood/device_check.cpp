// Compares a device with the CPU on a small workunit.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "separation/likelihood/evaluator.hpp"
#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

constexpr double allowed_difference = 1e-11;

/// The workunit's own values may be unusable, so the case keeps only which formulas apply.
Model check_model(const Model& workunit) {
    const bool plain = workunit.background.inner == 1 && workunit.background.outer == 1;
    return {.generation = workunit.generation,
            .modfit = workunit.modfit,
            .newbg = workunit.newbg,
            .wedge = 12,
            .convolve = 70,
            .background = {.weight = 0.9, .q = 0.6, .inner = plain ? 1 : 1.3},
            .streams = {{-1, 170, 22, 1.2, -1.6, 8}, {-2, 190, 12, 0.4, 2.5, 0.7}},
            .areas = {{{16, 22.5, 16}, {150, 210, 9}, {-1.25, 1.25, 4}}}};
}

std::vector<Star> check_stars(int wedge) {
    constexpr int count = 75;
    const kernels::StripeFrame frame = stripe_frame(wedge);
    std::vector<Star> stars;
    for (int star = 0; star < count; ++star) {
        const auto [l, b] =
            galactic_angles(stripe_direction(frame, 150 + star * 0.8, star % 3 - 1));
        stars.push_back({l, b, 3 + star * 37 % count * 0.5});
    }
    return stars;
}

Vector numbers_of(const Result& result) {
    Vector numbers{result.search_likelihood};
    numbers.insert(numbers.end(), result.integrals.begin(), result.integrals.end());
    numbers.insert(numbers.end(), result.likelihoods.begin(), result.likelihoods.end());
    return numbers;
}

}  // namespace

double Evaluator::check_device() const {
    const Model model = check_model(this->model());
    const Vector vector = vector_of(model);
    const auto& host = settings().cpu;
    const Evaluator reference(model, check_stars(model.wedge), {Quadrature::full, host});
    const Vector expected = numbers_of(reference.evaluate(vector));
    double largest = 0;
    for (const Quadrature quadrature : {Quadrature::full, Quadrature::fast}) {
        const Vector found = numbers_of(
            reference.with_settings({quadrature, host, settings().device}).evaluate(vector));
        for (std::size_t index = 0; index < expected.size(); ++index) {
            const double difference = std::abs(found[index] / expected[index] - 1);
            if (!(difference <= allowed_difference)) {
                throw kernels::BackendError(fmt::format(
                    "the device disagrees with the CPU on a small case ({} quadrature): {} for {}",
                    name_of(quadrature), found[index], expected[index]));
            }
            largest = std::max(largest, difference);
        }
    }
    return largest / allowed_difference;
}

}  // namespace mws

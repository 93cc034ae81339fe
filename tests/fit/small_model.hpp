#pragma once

#include <memory>
#include <span>

#include "separation/likelihood/evaluator.hpp"

namespace mws {

/// One clear stream in a short stripe.
inline Model small_model() {
    return {
        .modfit = true,
        .wedge = 15,
        .convolve = 60,
        .background = {.weight = 0.998, .q = 0.6},
        .streams = {{.epsilon = -1, .mu = 190, .r = 20, .theta = 1.2, .phi = 2.2, .sigma = 1.5}},
        .areas = {{{16, 22.5, 400}, {170, 210, 120}, {-1.25, 1.25, 8}}}};
}

inline Evaluator evaluator_on(unsigned threads, const Model& model, std::span<const Star> stars) {
    return {model,
            stars,
            {.cpu = std::make_shared<kernels::CpuBackend>(kernels::choose_cpu_path(), threads)}};
}

}  // namespace mws

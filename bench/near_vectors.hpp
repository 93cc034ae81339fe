#pragma once

#include <algorithm>
#include <cmath>

#include "common/random.hpp"
#include "separation/likelihood/survey/evaluator.hpp"

namespace mws::survey {

/// The survey's own vector, and then others in which each free value has moved by about its error,
/// were all the others known.
inline std::vector<Vector> near_vectors(const Evaluator& evaluator, std::size_t count) {
    const ParameterTable table = evaluator.parameters();
    std::vector<Vector> vectors(count, column(table, &Parameter::value));
    const auto information = evaluator.information(vector_of(evaluator.survey()), true);
    Random random(1);
    for (std::size_t at = 1; at < count; ++at) {
        for (std::size_t row = 0; row < table.size(); ++row) {
            const double stride = table[row].stride * table[row].warp.slope(table[row].value);
            const double step = std::min(0.02 * stride, 1 / std::sqrt(information[row][row]));
            vectors[at][row] += table[row].free ? random.normal() * step : 0;
        }
    }
    return vectors;
}

}  // namespace mws::survey

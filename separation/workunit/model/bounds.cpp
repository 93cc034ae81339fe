#include "separation/fit/bounds.hpp"

#include <utility>

#include "separation/search/symmetry.hpp"
#include "separation/workunit/model/search_table.hpp"

namespace mws {
namespace {

ParameterTable table_with(const Bounds& bounds, Generation generation = Generation::disk) {
    ParameterTable table =
        parameter_table({.generation = generation,
                         .streams = std::vector<Stream>(bounds.size() / stream_values),
                         .areas = {Area{}}});
    for (std::size_t at = 0; at < table.size(); ++at) {
        table[at].bound = {bounds.at(at).min, bounds[at].max};
        table[at].free = bounds[at].free();
        table[at].wraps = bounds[at].wraps;
    }
    return table;
}

}  // namespace

Bounds bounds_of(const Model& model, const SearchSpace& space) {
    Bounds bounds;
    for (const Parameter& row : search_table(model, space)) {
        bounds.push_back({row.bound.min, row.bound.max, row.wraps});
    }
    return bounds;
}

Vector start_within(const Model& model, const Bounds& bounds, const Warn& warn) {
    return within_bounds(vector_of(model), table_with(bounds, model.generation), warn);
}

Vector with_canonical_axes(Vector vector, const Bounds& bounds) {
    return with_canonical_axes(std::move(vector), table_with(bounds));
}

Vector canonical(Vector vector, const Bounds& bounds) {
    return canonical(std::move(vector), table_with(bounds));
}

}  // namespace mws

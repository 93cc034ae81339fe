#include "separation/search/moves.hpp"

#include <algorithm>
#include <cmath>

namespace mws {
namespace {

// The moves, by where their shares end: a component's twin, a turn of its axis, a component from
// another optimum, and the objective's suggestion. The rest draw a new component.
constexpr double twin_share = 0.1;
constexpr double turn_share = 0.2;
constexpr double graft_share = 0.4;
constexpr double suggestion_share = 0.85;
/// Of more axes, the likeliest would be the one that turns least.
constexpr std::size_t most_turns = 3;
constexpr double weakest_share = 0.4;
/// A new component's weight, by its width. A wrong guess then costs little, and a right one stands
/// out.
constexpr double trial_weight_per_width = 0.02;

/// Even in the warped coordinate.
double random_value(const Parameter& row, Random& random) {
    if (!row.free) {
        return row.bound.min;
    }
    return std::clamp(row.warp.value(random.uniform(row.warp.coordinate(row.bound.min),
                                                    row.warp.coordinate(row.bound.max))),
                      row.bound.min, row.bound.max);
}

/// Clamping also restores the fixed values.
Vector clamped(Vector vector, const ParameterTable& table, const ComponentRows& component) {
    for (std::size_t index = component.first; index < component.end(); ++index) {
        if (const Parameter& row = table[index]; !row.wraps) {
            vector[index] = std::clamp(vector[index], row.bound.min, row.bound.max);
        }
    }
    return vector;
}

Vector redrawn(Vector vector, const ParameterTable& table, const ComponentRows& component,
               Random& random) {
    for (std::size_t index = component.first; index < component.end(); ++index) {
        vector[index] = random_value(table[index], random);
    }
    if (const auto polar = component.find(Role::polar); polar && table[*polar].wraps) {
        vector[*polar] = std::acos(random.uniform(-1, 1));
    }
    const auto weight = component.find(Role::weight);
    if (const auto width = component.find(Role::width); weight && width) {
        vector[*weight] = std::log(trial_weight_per_width * std::abs(vector[*width]));
    }
    return clamped(std::move(vector), table, component);
}

Vector turned(Vector vector, const ParameterTable& table, const ComponentRows& component,
              Random& random) {
    const Vector fresh = redrawn(vector, table, component, random);
    for (const Role angle : {Role::polar, Role::azimuth}) {
        if (const auto index = component.find(angle)) {
            vector[*index] = fresh[*index];
        }
    }
    return vector;
}

/// The best member most often.
const Candidate& favoured(std::span<const Candidate> population, Random& random) {
    const double draw = random.uniform();
    return population[static_cast<std::size_t>(draw * draw *
                                               static_cast<double>(population.size()))];
}

/// A component that is to be lost is often the one with the least weight.
ComponentRows component_to_change(const Vector& vector, const ParameterTable& table, bool lost,
                                  Random& random) {
    const std::vector<ComponentRows> movable = replaceable_components(table);
    if (lost && random.chance(weakest_share)) {
        return std::ranges::min(movable, {}, [&](const ComponentRows& component) {
            return vector[component.find(Role::weight).value()];
        });
    }
    return movable[random.below(movable.size())];
}

}  // namespace

std::vector<ComponentRows> replaceable_components(const ParameterTable& table) {
    std::vector<ComponentRows> components = components_of(table);
    std::erase_if(components, [&](const ComponentRows& component) {
        return !component.find(Role::weight) ||
               std::ranges::none_of(component.of(table), &Parameter::free);
    });
    return components;
}

Vector random_vector(const ParameterTable& table, Random& random) {
    Vector vector(table.size());
    for (const ComponentRows& component : components_of(table)) {
        vector = redrawn(std::move(vector), table, component, random);
    }
    return vector;
}

Proposal reseeded(const Problem& problem, std::span<const Candidate> population,
                  std::size_t variants, Random& random, const Pulse& pulse) {
    const ParameterTable& table = problem.table();
    const Candidate& parent = favoured(population, random);
    const double move = random.uniform();
    const ComponentRows changed =
        component_to_change(parent.vector, table, move >= turn_share, random);
    const auto replaced = [&](std::span<const double> values) {
        Vector vector = parent.vector;
        std::ranges::copy(values, changed.of(vector).begin());
        return clamped(std::move(vector), table, changed);
    };
    const auto several = [&](std::size_t count, const auto& make) {
        Proposal proposal{std::vector<Vector>(count), parent.search_likelihood};
        std::ranges::generate(proposal.vectors, make);
        return proposal;
    };
    const auto turns_of = [&](const Vector& vector) {
        return several(std::min(variants, most_turns),
                       [&] { return turned(vector, table, changed, random); });
    };

    if (move < twin_share) {
        if (const Vector twin = problem.objective().twin(changed.number, changed.of(parent.vector));
            !twin.empty()) {
            return {{replaced(twin)}, parent.search_likelihood};
        }
    }
    if (move < turn_share && changed.find(Role::polar)) {
        return turns_of(parent.vector);
    }
    if (move < graft_share) {
        const Candidate& donor = population[random.below(population.size())];
        std::vector<ComponentRows> alike = components_of(table);
        std::erase_if(alike, [&](const ComponentRows& one) { return one.roles != changed.roles; });
        return {{replaced(alike[random.below(alike.size())].of(donor.vector))},
                parent.search_likelihood};
    }
    if (move < suggestion_share) {
        std::vector<Vector> suggested =
            problem.objective().suggestions(parent.vector, random, pulse);
        if (!suggested.empty() && suggested.front().size() == changed.roles.size()) {
            suggested.resize(std::min(suggested_variants * variants, suggested.size()));
            std::ranges::transform(suggested, suggested.begin(), replaced);
            return {std::move(suggested), parent.search_likelihood};
        }
    }
    return several(variants, [&] { return redrawn(parent.vector, table, changed, random); });
}

}  // namespace mws

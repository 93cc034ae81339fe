#include "separation/fit/search/moves.hpp"

#include <algorithm>
#include <cmath>

namespace mws {
namespace {

/// Of the moves, those that turn a component's axis and those that take a component from another
/// optimum. The rest draw a new component.
constexpr double turn_share = 0.25;
constexpr double graft_share = 0.2;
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

Proposal reseeded(const ParameterTable& table, std::span<const Candidate> population,
                  std::size_t variants, Random& random) {
    const Candidate& parent = favoured(population, random);
    Proposal proposal{.parent = parent.search_likelihood};
    const double move = random.uniform();
    const ComponentRows changed =
        component_to_change(parent.vector, table, move >= turn_share, random);
    if (move < turn_share && changed.find(Role::polar)) {
        // Few variants, or the likeliest would be the one that turns least.
        while (proposal.vectors.size() < std::min<std::size_t>(variants, 3)) {
            const Vector fresh = redrawn(parent.vector, table, changed, random);
            Vector& turned = proposal.vectors.emplace_back(parent.vector);
            for (const Role angle : {Role::polar, Role::azimuth}) {
                turned[changed.find(angle).value()] = fresh[changed.find(angle).value()];
            }
        }
    } else if (move < turn_share + graft_share) {
        const Candidate& donor = population[random.below(population.size())];
        std::vector<ComponentRows> alike = components_of(table);
        std::erase_if(alike, [&](const ComponentRows& one) { return one.roles != changed.roles; });
        Vector grafted = parent.vector;
        std::ranges::copy(alike[random.below(alike.size())].of(donor.vector),
                          changed.of(grafted).begin());
        proposal.vectors.push_back(clamped(std::move(grafted), table, changed));
    } else {
        while (proposal.vectors.size() < variants) {
            proposal.vectors.push_back(redrawn(parent.vector, table, changed, random));
        }
    }
    return proposal;
}

}  // namespace mws

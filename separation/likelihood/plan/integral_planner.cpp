#include "separation/likelihood/plan/integral_planner.hpp"

#include <algorithm>
#include <cmath>

namespace mws::survey {

IntegralPlanner::IntegralPlanner(const Resolution& resolution, std::size_t component,
                                 TracerPlan& plan)
    : resolution_(resolution), component_(component), plan_(plan) {
    // No part of a piece is further than so many spacings from the nearest of its samples.
    constexpr double farthest_from_a_sample = 2;
    const Population& population = resolution.population();
    const auto anywhere = resolution.integrand(component, population.lattice->root().cone);
    if (!anywhere || !Resolution::samples_resolve(population.sampling, *anywhere)) {
        margin_ = farthest_from_a_sample * population.sampling.spacing;
    }
}

Cone IntegralPlanner::cone_of(const Lattice::Tile& tile) const {
    return {tile.cone.middle, tile.cone.radius + margin_};
}

void IntegralPlanner::add(const Lattice::Tile& tile) {
    const Population& population = resolution_.population();
    const Lattice& lattice = *population.lattice;
    const auto integrand =
        tile.samples.size() > 0 ? resolution_.integrand(component_, cone_of(tile)) : std::nullopt;
    if (!integrand) {
        return;
    }
    if (resolution_.tile_resolves(tile, *integrand)) {
        const std::size_t first = plan_.runs.size();
        resolution_.add_runs(component_, *integrand, tile.cone, plan_.runs);
        for (std::size_t block = 0; block < lattice.blocks(); ++block) {
            plan_.integrals.push_back({component_,
                                       &lattice.lines(tile)[block],
                                       lattice.coverage(tile, resolution_.path())[block],
                                       {first, plan_.runs.size()},
                                       resolution_.is_fine(integrand->scale)});
        }
        skip(tile);
    } else if (!tile.is_leaf()) {
        add(*tile.halves[0]);
        add(*tile.halves[1]);
    } else {
        for (std::size_t at = tile.samples.first; at < tile.samples.end; ++at) {
            pieces_.push_back(population.sampling.samples[lattice.samples()[at].origin].piece);
        }
    }
}

void IntegralPlanner::finish() {
    const Population& population = resolution_.population();
    const Sampling& sampling = population.sampling;
    std::ranges::sort(pieces_);
    pieces_.erase(std::unique(pieces_.begin(), pieces_.end()), pieces_.end());
    std::ranges::sort(covered_, {}, [](const kernels::IndexRange& range) {
        return std::pair{range.end, range.first};
    });

    OwnLines lines(resolution_, component_, true);
    for (const std::size_t piece : pieces_) {
        lines.add_piece(sampling.pieces[piece]);
    }
    // A piece may reach into a tile that has counted its samples there, so those are taken off.
    for (const std::size_t piece : pieces_) {
        for (std::size_t at = sampling.pieces[piece].samples.first;
             at < sampling.pieces[piece].samples.end; ++at) {
            const std::size_t place = population.lattice->place_of_sample(at);
            const auto tile =
                std::ranges::upper_bound(covered_, place, {}, &kernels::IndexRange::end);
            if (tile == covered_.end() || tile->first > place) {
                continue;
            }
            if (const auto integrand =
                    resolution_.integrand(component_, {sampling.samples[at].direction})) {
                lines.add_samples(sampling, population.profiles, {at, at + 1}, *integrand, -1);
            }
        }
    }
    if (lines.needs_rings()) {
        if (resolution_.rate_model().tracer_of(population).fitted_magnitude) {
            throw Unresolved(
                "an absolute_magnitude cannot be fitted, or moved from the nominal one, with the "
                "Galaxy's centre in the footprint; cut a circle of a degree about it");
        }
        const OwnLines::TagOf any = [](Vec3, std::uint32_t) { return 0; };
        lines.add_rings(any);
        const auto ring_at = [&](double angle) {
            OwnLines ring(resolution_, component_, true);
            ring.add_ring(angle, 1, any);
            return parts_of(ring);
        };
        const auto inner = ring_at(OwnLines::innermost_ring);
        const auto outer = ring_at(OwnLines::innermost_ring * std::exp(cusp_tail_step));
        if (!inner.empty() && !outer.empty()) {
            plan_.tails.push_back({inner[0], outer[0]});
        }
    }
    std::ranges::copy(parts_of(lines), std::back_inserter(plan_.integrals));
}

std::vector<IntegralPart> IntegralPlanner::parts_of(const OwnLines& lines) {
    std::vector<IntegralPart> parts;
    for (auto& [directions, own, runs, coverage, fine] :
         lines.blocks(resolution_.rate_model().catalogue.selections())) {
        const TracerPlan::OwnLines& kept =
            plan_.own_lines.emplace_back(TracerPlan::OwnLines{directions, std::move(coverage)});
        parts.push_back({component_,
                         &kept.lines,
                         kept.coverage,
                         {plan_.runs.size(), plan_.runs.size() + runs.size()},
                         fine});
        plan_.runs.insert(plan_.runs.end(), runs.begin(), runs.end());
    }
    return parts;
}

}  // namespace mws::survey

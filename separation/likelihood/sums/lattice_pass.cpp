#include "separation/likelihood/sums/lattice_pass.hpp"

#include <algorithm>
#include <cstring>

#include "common/branch_free.hpp"
#include "kernels/cpu_kernels.hpp"
#include "kernels/vectorised.hpp"
#include "separation/likelihood/lattice/refinement.hpp"

namespace mws::survey {
namespace {

void clear_rows(LineValues* rows, std::size_t count) {
    std::memset(rows, 0, count * sizeof(LineValues));
}

}  // namespace

LineValues* LatticePass::Rows::at_least(std::size_t count) {
    if (count > count_) {
        rows_ = std::make_unique_for_overwrite<LineValues[]>(count);
        count_ = count;
    }
    return data();
}

std::size_t LatticePass::nodes_of(const Branch& branch) const {
    return plan_->population->depths.magnitudes(branch.magnitude_level).size();
}

void LatticePass::for_each_layer(const Branch& branch, const auto& visit) const {
    const std::span parts =
        std::span(plan_->lattice_parts).subspan(branch.parts.first, branch.parts.size());
    for (std::size_t first = 0, end = 0; first < parts.size(); first = end) {
        const DistanceGrid grid = parts[first].run.grid;
        kernels::IndexRange rows{~std::size_t{0}, 0};
        for (; end < parts.size() && parts[end].run.grid == grid; ++end) {
            const DistanceRun& run = parts[end].run;
            rows = {std::min<std::size_t>(rows.first, run.first),
                    std::max<std::size_t>(rows.end, run.first + run.count)};
        }
        visit(Layer{parts.subspan(first, end - first),
                    plan_->population->depths.convolution(branch.magnitude_level, grid), rows});
    }
}

void LatticePass::add(const TracerPlan& plan, std::size_t root, Sums& sums) {
    plan_ = &plan;
    sums_ = &sums;
    const std::size_t count = plan.population->lattice->blocks() * nodes_of(plan.branches[root]);
    clear_rows(root_.at_least(count), count);
    visit(root, 0, root_.data());
}

void LatticePass::visit(std::size_t at, std::size_t depth, LineValues* values) {
    cpu_.pulse();
    const Branch& branch = plan_->branches[at];
    const std::size_t blocks = plan_->population->lattice->blocks();
    const std::size_t nodes = nodes_of(branch);
    const bool has_stars = branch.end == at + 1;
    for (std::size_t block = 0; block < blocks; ++block) {
        add_seen(branch, block, values + block * nodes);
        if (has_stars) {
            add_stars(branch, block, values + block * nodes);
            add_adjoint(branch, block, values + block * nodes, true);
        }
    }
    if (has_stars) {
        return;
    }
    by_depth_.resize(std::max(by_depth_.size(), depth + 1));
    LineValues* const seen = by_depth_[depth][0].at_least(blocks * nodes);
    std::copy_n(values, blocks * nodes, seen);
    clear_rows(values, blocks * nodes);
    for (std::size_t half = at + 1; half < branch.end; half = plan_->branches[half].end) {
        visit_half(branch, half, depth, seen, values);
    }
    for (std::size_t block = 0; block < blocks; ++block) {
        add_adjoint(branch, block, values + block * nodes, false);
    }
}

void LatticePass::visit_half(const Branch& branch, std::size_t at, std::size_t depth,
                             const LineValues* seen, LineValues* influence) {
    const Branch& half = plan_->branches[at];
    const Lattice& lattice = *plan_->population->lattice;
    const std::size_t nodes = nodes_of(branch);
    const std::size_t own_nodes = nodes_of(half);
    const Refinement refinement{workspace_.path, *branch.tile, *half.tile, lattice.across(), nodes};
    LineValues* const values = by_depth_[depth][1].at_least(lattice.blocks() * own_nodes);
    // The half's lines with the whole's magnitudes, if it has finer ones itself.
    const auto coarse = [&] {
        return own_nodes == nodes ? values : coarse_.at_least(lattice.blocks() * nodes);
    };
    const auto map_magnitudes = [&](bool back) {
        for (std::size_t block = 0; own_nodes != nodes && block < lattice.blocks(); ++block) {
            const LinearMap& map = plan_->population->depths.interpolation(branch.magnitude_level,
                                                                           half.magnitude_level);
            const auto multiply = workspace_.path.kernels->multiply_band;
            if (back) {
                multiply(map.backward, {0, nodes}, {0, own_nodes}, values + block * own_nodes,
                         coarse() + block * nodes, false);
            } else {
                multiply(map.forward, {0, own_nodes}, {0, nodes}, coarse() + block * nodes,
                         values + block * own_nodes, false);
            }
        }
    };
    refinement.interpolate(seen, coarse());
    map_magnitudes(false);
    visit(at, depth + 1, values);
    if (has_adjoint()) {
        map_magnitudes(true);
        refinement.gather(coarse(), influence);
    }
}

void LatticePass::add_seen(const Branch& branch, std::size_t block, LineValues* seen) {
    const Population& population = *plan_->population;
    for_each_layer(branch, [&](const Layer& layer) {
        LineValues* const sum = layer_.at_least(layer.rows.size());
        const bool alone = layer.parts.size() == 1;
        clear_rows(sum, alone ? 0 : layer.rows.size());
        for (const LatticePart& part : layer.parts) {
            Sightlines& sightlines = workspace_.sightlines(part.component, part.run.grid);
            sightlines.aim(population.lattice->lines(*branch.tile)[block]);
            workspace_.for_each_piece(
                population.depths.distances(), {&part.run, 1},
                [&](const Distances& points, const DistanceRun& run) {
                    LineValues* const rows = sum + (run.first - layer.rows.first);
                    sightlines.at_points(points, alone ? rows : workspace_.densities);
                    kernels::vectorised(workspace_.path, [&] {
                        for (std::size_t row = 0; !alone && row < points.r.size(); ++row) {
                            add_scaled(rows[row], 1, workspace_.densities[row]);
                        }
                    });
                });
        }
        // The transpose's bands tell which magnitudes these distances reach.
        const auto& [forward, backward] = layer.convolution;
        const std::size_t end = (backward.bands[layer.rows.end / 2 - 1].end + 1) / 2 * 2;
        const std::size_t first = std::min(end, backward.bands[layer.rows.first / 2].first / 2 * 2);
        workspace_.path.kernels->multiply_band(forward, {first, end}, layer.rows, sum, seen, true);
    });
}

void LatticePass::add_stars(const Branch& branch, std::size_t block, LineValues* values) {
    const std::span weights = std::span(plan_->population->lattice->weights(
                                            *branch.tile, branch.magnitude_level, workspace_.path))
                                  .subspan(block * nodes_of(branch), nodes_of(branch));
    kernels::vectorised(workspace_.path, [&, floor = branch.floor] {
        LineValues sum{};
        for (std::size_t row = 0; row < weights.size(); ++row) {
            kernels::for_each_line([&](std::size_t line) {
                const double seen = values[row].at[line];
                const auto [log, inverse] = branch_free::log_of<true>(seen < floor ? floor : seen);
                const double weight = weights[row].at[line];
                sum.at[line] += weight * log;
                values[row].at[line] = seen < floor ? 0 : weight * inverse;
            });
        }
        sums_->log_likelihood += sum_of(sum);
    });
}

void LatticePass::add_adjoint(const Branch& branch, std::size_t block, const LineValues* influence,
                              bool aimed) {
    if (!has_adjoint()) {
        return;
    }
    const Lattice& lattice = *plan_->population->lattice;
    const std::span<const Coverage> coverage =
        demand_.integral ? lattice.coverage(*branch.tile, workspace_.path)[block]
                         : std::span<const Coverage>();
    for_each_layer(branch, [&](const Layer& layer) {
        LineValues* const rows = layer_.at_least(layer.rows.end);
        workspace_.path.kernels->multiply_band(layer.convolution.backward, layer.rows,
                                               {0, nodes_of(branch)}, influence, rows, false);
        for (const LatticePart& part : layer.parts) {
            if (!aimed) {
                workspace_.sightlines(part.component, part.run.grid)
                    .aim(lattice.lines(*branch.tile)[block]);
            }
            integral_.add(*plan_, part, coverage, rows + part.run.first, *sums_);
        }
    });
}

}  // namespace mws::survey

#include "separation/likelihood/sums/lattice_steps.hpp"

#include <algorithm>
#include <cmath>

namespace mws::survey {
namespace {

using StepKind = kernels::Step::Kind;

/// For a rule of `order` nodes, the matrix of a tile's step to one of its halves, or back.
template <std::size_t order>
const kernels::Constants& halving(std::size_t half, bool back) {
    const auto matrix = [](std::size_t side, bool transposed) {
        std::vector<LineValues> rows(Lattice::along / Lattice::block_rows);
        const Panels nodes({0, 1}, 1, order);
        std::array<double, Lattice::along> shares{};
        for (std::size_t fine = 0; fine < order; ++fine) {
            nodes.interpolate((static_cast<double>(side) + nodes.node(fine)) / 2, shares);
            for (std::size_t coarse = 0; coarse < order; ++coarse) {
                const std::size_t at =
                    transposed ? fine * Lattice::along + coarse : coarse * Lattice::along + fine;
                rows[at / LineValues::size].at[at % LineValues::size] = shares[coarse];
            }
        }
        return kernels::Constants(std::move(rows));
    };
    static const std::array matrices{matrix(0, false), matrix(0, true), matrix(1, false),
                                     matrix(1, true)};
    return matrices[2 * half + (back ? 1 : 0)];
}

/// Arrays of `seen`, and of d Σ ln(seen) / d seen, are by block and then by node in magnitude.
class LatticeSteps {
public:
    LatticeSteps(Beams& beams, const TracerPlan& plan, const Selections& selections,
                 const Demand& demand, Wanted wanted)
        : beams_(beams),
          routine_(beams.routine),
          plan_(plan),
          lattice_(*plan.population->lattice),
          depths_(plan.population->depths),
          selections_(selections),
          demand_(demand),
          wanted_(wanted) {}

    /// `above` is the `seen` of the branch that it lies in, if that has any. It returns the
    /// derivative by its own.
    RowSpan visit(std::size_t at, const Branch* whole, RowSpan above) {
        const Branch& branch = plan_.branches[at];
        std::vector<Block> blocks;
        RowSpan seen = branch.parts.size() > 0 ? scratch_for(branch) : RowSpan{};
        while (seen && blocks.size() < lattice_.blocks()) {
            blocks.push_back(
                look(branch, blocks.size(), seen.from(blocks.size() * nodes_of(branch))));
        }
        if (above) {
            seen = refined(*whole, branch, above, seen);
        }
        const RowSpan influence =
            branch.end == at + 1 ? take_stars(branch, seen) : take_halves(at, seen);
        for (std::size_t block = 0; wanted_ != Wanted::value && block < blocks.size(); ++block) {
            pull(branch, blocks[block], influence.from(block * nodes_of(branch)));
        }
        return influence;
    }

    double offset = 0;

private:
    struct Block {
        IntegralSteps integral;
        /// By part.
        std::vector<Beam> beams;
    };

    [[nodiscard]] std::size_t nodes_of(const Branch& branch) const {
        return depths_.magnitudes(branch.magnitude_level).size();
    }
    RowSpan scratch_for(const Branch& branch) {
        return routine_.scratch(lattice_.blocks() * nodes_of(branch));
    }
    [[nodiscard]] std::span<const LatticePart> parts_of(const Branch& branch) const {
        return std::span(plan_.lattice_parts).subspan(branch.parts.first, branch.parts.size());
    }
    [[nodiscard]] const LinearMap& convolution(const Branch& branch, const DistanceRun& run) const {
        return depths_.convolution(branch.magnitude_level, run.grid);
    }

    /// Parts that have the same nodes are summed first, and convolved once. It
    /// calls `visit(parts, nodes)` for each such layer.
    void for_each_layer(const Branch& branch, const auto& visit) const {
        const std::span parts = parts_of(branch);
        for (std::size_t first = 0, end = 0; first < parts.size(); first = end) {
            const DistanceRun& run = parts[first].run;
            while (end < parts.size() && parts[end].run.grid == run.grid &&
                   parts[end].run.first == run.first && parts[end].run.count == run.count) {
                ++end;
            }
            visit(kernels::IndexRange{first, end}, run);
        }
    }

    Block look(const Branch& branch, std::size_t number, RowSpan seen) {
        Block block{{beams_, selections_,
                     demand_.integral ? lattice_.coverage(*branch.tile, beams_.path)[number]
                                      : std::span<const Coverage>(),
                     wanted_}};
        Beams::Aim aim{lattice_.lines(*branch.tile)[number]};
        for (const auto& [component, run] : parts_of(branch)) {
            block.beams.push_back(
                block.integral.look(component, beams_.lines_for(component, aim, run.grid), run));
        }
        std::vector<Term> layers;
        for_each_layer(branch, [&](kernels::IndexRange parts, const DistanceRun& run) {
            std::vector<Term> densities;
            for (const Beam& beam : std::span(block.beams).subspan(parts.first, parts.size())) {
                densities.push_back({beam.densities});
            }
            const auto first = static_cast<std::size_t>(run.first);
            const auto count = static_cast<std::size_t>(run.count);
            layers.push_back(routine_.banded(convolution(branch, run).forward, 0,
                                             {first, first + count},
                                             routine_.sum(count, densities)));
        });
        routine_.combine(StepKind::product, seen, nodes_of(branch), layers);
        return block;
    }

    void pull(const Branch& branch, Block& block, RowSpan influence) {
        for_each_layer(branch, [&](kernels::IndexRange parts, const DistanceRun& run) {
            const Term term = routine_.banded(convolution(branch, run).backward, run.first,
                                              {0, nodes_of(branch)}, influence);
            const RowSpan own = routine_.sum(run.count, {&term, 1});
            for (const Beam& beam : std::span(block.beams).subspan(parts.first, parts.size())) {
                if (wanted_ == Wanted::gradient) {
                    block.integral.pull(beam, run, own);
                } else {
                    beams_.sum_of_products(beam.rows, own, beam.densities, beams_.one,
                                           beams_.entry(beam.component).members);
                }
            }
        });
    }

    [[nodiscard]] static StepKind kind_for(const Lattice::Tile& tile) {
        return tile.halves[0]->latitude == tile.latitude ? StepKind::along_tile
                                                         : StepKind::across_tile;
    }

    Term halving_term(const Branch& whole, const Branch& half, bool back, RowSpan rows) {
        const std::size_t side = half.tile == whole.tile->halves[0] ? 0 : 1;
        const bool is_short =
            kind_for(*whole.tile) == StepKind::across_tile && lattice_.across() < Lattice::along;
        return {rows,
                routine_.constant(is_short ? halving<Lattice::block_rows>(side, back)
                                           : halving<Lattice::along>(side, back)),
                0, Lattice::along};
    }

    RowSpan on_tile(const Branch& whole, std::span<const Term> terms) {
        const RowSpan out = scratch_for(whole);
        routine_.combine(kind_for(*whole.tile), out, nodes_of(whole), terms, lattice_.blocks());
        return out;
    }

    /// From one branch's magnitudes to the other's, plus `own` if that is set.
    RowSpan in_magnitudes(const kernels::BandMatrix& matrix, const Branch& from, const Branch& to,
                          RowSpan rows, RowSpan own = {}) {
        const RowSpan out = scratch_for(to);
        for (std::size_t block = 0; block < lattice_.blocks(); ++block) {
            const std::array terms{
                routine_.banded(matrix, 0, {0, nodes_of(from)}, rows.from(block * nodes_of(from))),
                Term{own.from(block * nodes_of(to))}};
            routine_.combine(StepKind::product, out.from(block * nodes_of(to)), nodes_of(to),
                             std::span(terms).first(own ? 2 : 1));
        }
        return out;
    }

    RowSpan refined(const Branch& whole, const Branch& half, RowSpan above, RowSpan own) {
        const bool alike = whole.magnitude_level == half.magnitude_level;
        const std::array terms{halving_term(whole, half, false, above), Term{own}};
        const RowSpan coarse = on_tile(whole, std::span(terms).first(alike && own ? 2 : 1));
        return alike
                   ? coarse
                   : in_magnitudes(
                         depths_.interpolation(whole.magnitude_level, half.magnitude_level).forward,
                         whole, half, coarse, own);
    }

    RowSpan take_halves(std::size_t at, RowSpan seen) {
        const Branch& branch = plan_.branches[at];
        std::vector<Term> terms;
        for (std::size_t own = at + 1; own < branch.end; own = plan_.branches[own].end) {
            const Branch& half = plan_.branches[own];
            RowSpan influence = visit(own, &branch, seen);
            if (!seen || wanted_ == Wanted::value) {
                continue;
            }
            if (half.magnitude_level != branch.magnitude_level) {
                influence = in_magnitudes(
                    depths_.interpolation(branch.magnitude_level, half.magnitude_level).backward,
                    half, branch, influence);
            }
            terms.push_back(halving_term(branch, half, true, influence));
        }
        return terms.empty() ? RowSpan{} : on_tile(branch, terms);
    }

    RowSpan take_stars(const Branch& branch, RowSpan seen) {
        static const kernels::Formula logs =
            formula_of([](kernels::Tape& tape) -> kernels::Tape::Results {
                const Symbol floor = tape.line(2, 0);
                const Symbol found = max(tape.point(0), floor);
                const Symbol weight = tape.point(1);
                return {{{where_less(floor, found, weight / found), 3}},
                        {{0, sum(weight * log(found * tape.line(2, 1)))}}};
            });
        const Lattice::Weights& weights =
            lattice_.weights(*branch.tile, branch.magnitude_level, beams_.path);
        // A power of two, which a float holds exactly.
        const double scale = std::ldexp(1.0, -std::ilogb(branch.background) - 2);
        offset -= weights.total * std::log(scale);
        // Interpolation may undershoot 0.
        const RowSpan levels = routine_.constant(std::array{
            kernels::on_all_lines(1e-6 * branch.background), kernels::on_all_lines(scale)});
        const RowSpan all = routine_.constant(weights.rows);
        const RowSpan influence = scratch_for(branch);
        for (std::size_t first = 0; first < weights.rows.rows().size(); first += nodes_of(branch)) {
            routine_.apply(logs, nodes_of(branch),
                           {seen ? seen.from(first) : beams_.zero, all.from(first), levels,
                            influence.from(first)},
                           {.tally = Layout::logs});
        }
        return influence;
    }

    Beams& beams_;
    kernels::Routine& routine_;
    const TracerPlan& plan_;
    const Lattice& lattice_;
    const Depths& depths_;
    const Selections& selections_;
    const Demand& demand_;
    Wanted wanted_;
};

}  // namespace

double add_lattice_steps(Beams& beams, const TracerPlan& plan, std::size_t root,
                         const Selections& selections, const Demand& demand, Wanted wanted) {
    LatticeSteps steps(beams, plan, selections, demand, wanted);
    steps.visit(root, nullptr, {});
    return steps.offset;
}

}  // namespace mws::survey

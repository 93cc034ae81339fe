// Where a StarRule puts its nodes along each star's line, and their weights.
#pragma once

#include <map>

#include "separation/likelihood/plan/plan.hpp"
#include "separation/likelihood/steps/beams.hpp"

namespace mws::survey {

/// Offsets are in ln r from a star's apparent distance, in units of its *stretch*. That is 1
/// unless each star has a spread of its own.
class StarNodes {
public:
    using Key = std::array<double, 7>;

    /// `cores` are by component, as Resolution gives them. Both must outlive it.
    StarNodes(Beams& beams, std::span<const Core> cores)
        : beams_(beams),
          routine_(beams.routine),
          spread_(beams.population.star_spread()),
          cores_(cores) {}

    /// Turns to up to a block of stars. Lines without a star repeat the last.
    void turn_to(std::span<const CountedStar> stars);
    /// Its sum will be `seen`, the mean of density r^3 over the luminosity function.
    Beam beam_for(const StarRule& rule);

private:
    using Segment = LuminosityFunction::Segment;
    using Nodes = std::vector<WeightedPoint>;
    /// With the layers of the positions and of the weights.
    struct NodeRows {
        RowSpan rows;
        std::size_t count;
    };
    /// A formula's operands, for some of a beam's rows.
    struct Piece {
        RowSpan map;
        RowSpan rule;
        NodeRows nodes;
    };

    // These give the same numbers on every line, and make each of their rows once.
    NodeRows table(const Key& key, const std::function<Nodes()>& nodes);
    NodeRows legendre_table(std::size_t order);
    /// Its weights lack the near side's Gaussian.
    NodeRows sides_table(std::size_t near, std::size_t far);
    RowSpan rule_rows(const Key& numbers);
    RowSpan segment_rows(const Segment& segment, double sigmas = 0, bool skewed = false);

    /// The weights times the near side's Gaussian, and 1 over each line's sum of those.
    std::pair<RowSpan, RowSpan> with_near_side(NodeRows nodes);
    /// What normalises the luminosity function's Shape.
    RowSpan norm();
    /// The offsets at which the rule's component matters on that line.
    [[nodiscard]] Interval reach_of(const StarRule& rule, std::size_t line) const;

    void take_offsets(Beam& beam, NodeRows nodes);
    void take_pieces(Beam& beam, const kernels::Formula& formula, std::span<const Piece> pieces);
    void take_hermite_on_peak(Beam& beam, const StarRule& rule);
    void take_sides(Beam& beam, const StarRule& rule);
    void take_sides_on_peak(Beam& beam, const StarRule& rule);
    void take_tracers_on_peak(Beam& beam, const StarRule& rule);
    void take_sides_by_cusp(Beam& beam, const StarRule& rule);

    Beams& beams_;
    kernels::Routine& routine_;
    const LuminosityFunction& spread_;
    std::span<const Core> cores_;
    std::map<Key, NodeRows> tables_;
    std::map<Key, RowSpan> rules_;

    // These are of the block.
    kernels::TileLines lines_{};
    std::optional<Beams::Aim> aim_;
    LineValues ln_r_{};
    LineValues stretch_{};
    /// Those two, and the near side's falloff.
    RowSpan stars_;
    RowSpan norm_;
    /// The last rule that followed no component, which the next one often has too.
    std::optional<std::pair<StarRule, Beam>> last_;
};

}  // namespace mws::survey

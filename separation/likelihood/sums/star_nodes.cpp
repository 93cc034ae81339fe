#include "separation/likelihood/sums/star_nodes.hpp"

#include <algorithm>
#include <cmath>

#include "common/branch_free.hpp"

namespace mws::survey {
namespace {

using kernels::on_each_line;
using Traced = kernels::Tape::Results;

/// Every formula here has these operands.
enum NodeOperand : std::uint8_t { of_stars, of_map, of_rule, of_nodes, to_distances, to_weights };
enum SegmentRow : std::uint8_t { from, to, level, slope, far_falloff, sigmas, is_skewed };
enum TableKind : std::uint8_t { legendre, own_rule, on_peak, two_sides, all_segments };

/// What the formulas know of a star, and of a node.
struct NodeSymbols {
    explicit NodeSymbols(kernels::Tape& own) : tape(own) {}

    kernels::Tape& tape;
    Symbol ln_r = tape.line(of_stars, 0);
    Symbol stretch = tape.line(of_stars, 1);
    Symbol near_falloff = tape.line(of_stars, 2);
    Symbol position = tape.point(of_nodes, 0);
    Symbol weight = tape.point(of_nodes, 1);

    [[nodiscard]] Symbol rule(std::size_t row) const { return tape.line(of_rule, row); }
    [[nodiscard]] Symbol map(std::size_t row) const { return tape.line(of_map, row); }

    [[nodiscard]] Traced placed(Symbol offset) const {
        const Symbol own = ln_r + offset * stretch;
        return {{{exp(own), to_distances, 0}, {own, to_distances, 1}}};
    }
    [[nodiscard]] Traced placed(Symbol offset, Symbol own_weight) const {
        Traced made = placed(offset);
        made.written.push_back({own_weight, to_weights});
        return made;
    }
    /// `width` is that which the whole rule stands for at the offset.
    [[nodiscard]] Traced in_segment(Symbol offset, Symbol width) const {
        const Symbol falloff =
            rule(far_falloff) + where_less(rule(from), 0, near_falloff - rule(far_falloff));
        return placed(offset, weight * width * (rule(level) + rule(slope) * offset) *
                                  exp(-falloff * square(offset)));
    }
};

kernels::Formula node_formula(const std::function<Traced(const NodeSymbols&)>& results) {
    return formula_of([&](kernels::Tape& tape) { return results(NodeSymbols(tape)); });
}

/// A Gauss-Legendre rule on [0, 1] of at least that order, in equal pieces if that is high.
std::vector<WeightedPoint> composite_rule(std::size_t order) {
    const std::size_t pieces = (order + most_kept_nodes - 1) / most_kept_nodes;
    const double half = 0.5 / static_cast<double>(pieces);
    std::vector<WeightedPoint> made;
    for (std::size_t piece = 0; piece < pieces; ++piece) {
        for (const auto [position, weight] : legendre_rule((order + pieces - 1) / pieces)) {
            made.push_back({half * (static_cast<double>(2 * piece + 1) + position), half * weight});
        }
    }
    return made;
}

std::size_t order_in(const LuminosityFunction::Segment& segment, const StarRule& rule) {
    const double share = rule.span > 0 ? std::sqrt(segment.offsets.width() / rule.span) : 1;
    return std::max<std::size_t>(
        2, static_cast<std::size_t>(std::ceil(rule.orders[0] * std::min(share, 2.0))));
}

StarNodes::Key key_of(std::initializer_list<double> numbers) {
    StarNodes::Key key{};
    std::ranges::copy(numbers, key.begin());
    return key;
}

}  // namespace

void StarNodes::turn_to(std::span<const CountedStar> stars) {
    const Population& population = beams_.population;
    const double ln_unit = spread_.ln_distance_at(0);
    for (std::size_t line = 0; line < LineValues::size; ++line) {
        const CountedStar& star = stars[std::min(line, stars.size() - 1)];
        lines_.set(line, star.direction);
        ln_r_.at[line] = ln_unit + star.magnitude * (1 / magnitudes_per_e_fold);
        stretch_.at[line] = population.spreads.empty() ? 1 : population.spreads[star.place];
    }
    LineValues falloffs{};
    if (spread_.rule_sigma()) {
        falloffs = kernels::on_all_lines(spread_.reach() > 0 ? spread_.shape(1).near_falloff : 0);
    } else if (spread_.reach() > 0) {
        falloffs = on_each_line([&](auto line) { return branch_free::exp(ln_r_.at[line]); });
        for (double& own : falloffs.at) {
            own = spread_.shape(own).near_falloff;
        }
    }
    stars_ = routine_.constant(std::array{ln_r_, stretch_, falloffs});
    aim_.emplace(Beams::Aim{lines_});
    norm_ = {};
    last_.reset();
}

Beam StarNodes::beam_for(const StarRule& rule) {
    const RowSpan lines = beams_.lines_for(rule.component, aim_.value());
    if (last_ && last_->first.nodes == rule.nodes && last_->first.orders == rule.orders &&
        last_->first.span == rule.span) {
        Beam same = last_->second;
        same.component = rule.component;
        same.lines = lines;
        return same;
    }
    Beam beam{.component = rule.component, .lines = lines, .factor = beams_.one};
    switch (rule.nodes) {
        case StarRule::Nodes::hermite_on_peak:
            take_hermite_on_peak(beam, rule);
            return beam;
        case StarRule::Nodes::sides_on_peak:
            take_sides_on_peak(beam, rule);
            return beam;
        case StarRule::Nodes::tracers_on_peak:
            take_tracers_on_peak(beam, rule);
            return beam;
        case StarRule::Nodes::sides_by_cusp:
            take_sides_by_cusp(beam, rule);
            return beam;
        case StarRule::Nodes::sides:
            take_sides(beam, rule);
            break;
        case StarRule::Nodes::hermite:
            take_offsets(beam, table(key_of({own_rule, 1.0 * rule.orders[0]}), [&] {
                             Nodes nodes;
                             for (const auto [position, weight] : spread_.rule(rule.orders[0])) {
                                 nodes.push_back({spread_.rule_sigma().value() * position, weight});
                             }
                             return nodes;
                         }));
            break;
        case StarRule::Nodes::apparent:
            take_offsets(beam, table(key_of({own_rule}), [] { return Nodes{{0, 1}}; }));
            break;
    }
    last_ = {rule, beam};
    return beam;
}

StarNodes::NodeRows StarNodes::table(const Key& key, const std::function<Nodes()>& nodes) {
    const auto [found, fresh] = tables_.try_emplace(key);
    if (fresh) {
        std::vector<LineValues> rows;
        for (const auto [position, weight] : nodes()) {
            rows.insert(rows.end(),
                        {kernels::on_all_lines(position), kernels::on_all_lines(weight)});
        }
        found->second = {routine_.constant(rows, 2), rows.size() / 2};
    }
    return found->second;
}

RowSpan StarNodes::rule_rows(const Key& numbers) {
    const auto [found, fresh] = rules_.try_emplace(numbers);
    if (fresh) {
        std::array<LineValues, std::tuple_size_v<Key>> rows{};
        std::ranges::transform(numbers, rows.begin(), kernels::on_all_lines);
        found->second = routine_.constant(rows);
    }
    return found->second;
}

RowSpan StarNodes::segment_rows(const Segment& segment, double own_sigmas, bool skewed) {
    return rule_rows({segment.offsets.min, segment.offsets.max, segment.level, segment.slope,
                      spread_.shape(1).far_falloff, own_sigmas, skewed ? 1.0 : 0.0});
}

void StarNodes::take_offsets(Beam& beam, NodeRows nodes) {
    static const kernels::Formula formula =
        node_formula([](const NodeSymbols& own) { return own.placed(own.position); });
    beam.rows = nodes.count;
    beam.distances = routine_.scratch(nodes.count, 2);
    beam.weights = nodes.rows.layer(1);
    routine_.apply(formula, nodes.count, {stars_, {}, {}, nodes.rows, beam.distances});
}

std::pair<RowSpan, RowSpan> StarNodes::with_near_side(NodeRows nodes) {
    static const kernels::Formula formula = node_formula([](const NodeSymbols& own) -> Traced {
        const Symbol weight = own.weight * exp(-own.near_falloff * square(min(own.position, 0)));
        return {{{weight, to_weights}, {1 / sum(weight), of_map}}};
    });
    const std::pair made{routine_.scratch(nodes.count), routine_.scratch(1)};
    routine_.apply(formula, nodes.count, {stars_, made.second, {}, nodes.rows, {}, made.first});
    return made;
}

StarNodes::NodeRows StarNodes::sides_table(std::size_t near, std::size_t far) {
    return table(key_of({two_sides, static_cast<double>(near), static_cast<double>(far)}), [&] {
        const double reach = spread_.reach();
        Nodes nodes;
        for (const auto [position, weight] : composite_rule(near)) {
            nodes.push_back({-reach * position, reach * weight});
        }
        for (const auto [position, weight] : composite_rule(far)) {
            nodes.push_back(
                {reach * position, reach * weight * spread_.shape(1).at(reach * position)});
        }
        return nodes;
    });
}

RowSpan StarNodes::norm() {
    if (!norm_) {
        norm_ = spread_.is_tabulated() ? beams_.one : with_near_side(sides_table(12, 12)).second;
    }
    return norm_;
}

void StarNodes::take_sides(Beam& beam, const StarRule& rule) {
    if (!spread_.is_tabulated()) {
        const NodeRows nodes = sides_table(rule.orders[0], rule.orders[1]);
        take_offsets(beam, nodes);
        // Dividing by the weights' own sum takes away most of a short rule's error.
        std::tie(beam.weights, beam.factor) = with_near_side(nodes);
        return;
    }
    take_offsets(
        beam, table(key_of({all_segments, 1.0 * rule.orders[0], rule.span}), [&] {
            Nodes nodes;
            for (const Segment& segment : spread_.segments()) {
                const double width = segment.offsets.width();
                for (const auto [position, weight] : composite_rule(order_in(segment, rule))) {
                    const double offset = segment.offsets.min + width * position;
                    nodes.push_back({offset, weight * width * segment.at(offset)});
                }
            }
            return nodes;
        }));
}

void StarNodes::take_hermite_on_peak(Beam& beam, const StarRule& rule) {
    static const kernels::Formula formula = node_formula([](const NodeSymbols& own) {
        const Symbol sigma = own.rule(0);
        const Symbol variance = square(own.map(1)) + square(sigma * own.stretch);
        // The sigma of its product with the peak over its own, and the middle of that product.
        const Symbol narrowing = own.map(1) / sqrt(variance);
        const Symbol middle = square(sigma) * own.stretch / variance * (own.map(0) - own.ln_r);
        const Symbol offset = middle + own.position * sigma * narrowing;
        return own.placed(offset, own.weight * narrowing * exp(-own.rule(1) * square(offset)));
    });
    const NodeRows nodes = table(key_of({on_peak, 1.0 * rule.orders[0]}), [&] {
        Nodes own;
        for (const auto [position, weight] : hermite_rule(rule.orders[0])) {
            own.push_back({position, weight * std::exp(position * position / 2)});
        }
        return own;
    });
    const Piece piece{beams_.peak(rule.component, beam.lines),
                      rule_rows({spread_.gaussian_sigma().value(), spread_.shape(1).far_falloff}),
                      nodes};
    take_pieces(beam, formula, {&piece, 1});
}

StarNodes::NodeRows StarNodes::legendre_table(std::size_t order) {
    return table(key_of({legendre, static_cast<double>(order)}),
                 [&] { return composite_rule(order); });
}

void StarNodes::take_pieces(Beam& beam, const kernels::Formula& formula,
                            std::span<const Piece> pieces) {
    for (const Piece& piece : pieces) {
        beam.rows += piece.nodes.count;
    }
    beam.distances = routine_.scratch(beam.rows, 2);
    beam.weights = routine_.scratch(beam.rows);
    for (std::size_t first = 0; const auto& [map, rule, nodes] : pieces) {
        routine_.apply(
            formula, nodes.count,
            {stars_, map, rule, nodes.rows, beam.distances.from(first), beam.weights.from(first)});
        first += nodes.count;
    }
}

Interval StarNodes::reach_of(const StarRule& rule, std::size_t line) const {
    return {(rule.nearest - ln_r_.at[line]) / stretch_.at[line],
            (rule.farthest - ln_r_.at[line]) / stretch_.at[line]};
}

void StarNodes::take_sides_on_peak(Beam& beam, const StarRule& rule) {
    static const kernels::Formula formula = node_formula([](const NodeSymbols& own) {
        const Symbol middle = own.map(0) - own.ln_r;
        const Symbol half = own.rule(sigmas) * own.map(1);
        // A Gaussian in r has a long tail toward the Sun.
        const Symbol tail = own.rule(is_skewed) * (log(max(1 - half, 1e-30)) + half) - half;
        const Symbol low = clamp((middle + tail) / own.stretch, own.rule(from), own.rule(to));
        const Symbol high = clamp((middle + half) / own.stretch, own.rule(from), own.rule(to));
        return own.in_segment(low + (high - low) * own.position, high - low);
    });
    Interval reach = reach_of(rule, 0);
    for (std::size_t line = 1; line < LineValues::size; ++line) {
        const Interval own = reach_of(rule, line);
        reach = {std::min(reach.min, own.min), std::max(reach.max, own.max)};
    }
    const RowSpan peak = beams_.peak(rule.component, beam.lines);
    const bool skewed = !beams_.density(rule.component).gaussian_depth();
    std::vector<Piece> pieces;
    for (const Segment& segment : spread_.segments()) {
        if (segment.offsets.max > reach.min && segment.offsets.min < reach.max) {
            pieces.push_back({peak, segment_rows(segment, rule.sigmas, skewed),
                              legendre_table(order_in(segment, rule))});
        }
    }
    take_pieces(beam, formula, pieces);
    beam.factor = norm();
}

void StarNodes::take_tracers_on_peak(Beam& beam, const StarRule& rule) {
    const std::vector<LuminosityFunction::Node>& nodes = spread_.nodes();
    const auto node_at = [&](double offset) -> std::size_t {
        return std::ranges::lower_bound(nodes, offset, {}, &LuminosityFunction::Node::offset) -
               nodes.begin();
    };
    std::vector<LineValues> rows(2);
    for (std::size_t line = 0; line < LineValues::size; ++line) {
        const Interval reach = reach_of(rule, line);
        const std::size_t first = node_at(reach.min);
        const std::size_t count = node_at(reach.max) - first;
        rows.resize(std::max(rows.size(), 2 * count));
        for (std::size_t at = 0; at < count; ++at) {
            rows[2 * at].at[line] = nodes[first + at].offset;
            // The nodes' weights have the far side's Gaussian already.
            rows[2 * at + 1].at[line] = nodes[first + at].weight / magnitudes_per_e_fold;
        }
    }
    const NodeRows own{routine_.constant(rows, 2), rows.size() / 2};
    take_offsets(beam, own);
    beam.weights = with_near_side(own).first;
    beam.factor = norm();
}

void StarNodes::take_sides_by_cusp(Beam& beam, const StarRule& rule) {
    // In a variable t, the offset from the line's nearest point to the centre is unit asinh(k sinh
    // t). It grows as sinh t near that point, on the scale of the distance there, and evenly
    // further out.
    enum MapRow : std::uint8_t { nearest, k, unit, low, width, map_rows };
    static const kernels::Formula formula = node_formula([](const NodeSymbols& own) {
        const Symbol rise = exp(own.map(low) + own.map(width) * own.position);
        const Symbol fall = 1 / rise;
        const Symbol inner = (rise - fall) * (own.map(k) / 2);
        const Symbol root = sqrt(1 + square(inner));
        const Symbol size = log(abs(inner) + root);
        return own.in_segment(
            own.map(nearest) + own.map(unit) * (size - 2 * where_less(inner, 0, size)),
            (rise + fall) / root * (own.map(k) / 2 * own.map(unit) * own.map(width)));
    });
    constexpr double nodes_in_a_unit = 3;
    const double own_unit = 1.5 * std::min(0.1 / std::ranges::max(stretch_.at),
                                           1 / std::sqrt(2 * spread_.shape(1).far_falloff + 1e-30));
    const Core& core = cores_[rule.component];
    const double distance = length(core.place);
    // For a star far from the centre in depth, any nearer point serves, and overflows nothing.
    const double farthest = spread_.reach() + 20 * own_unit;
    std::array<LineValues, map_rows> map{};
    map[unit] = kernels::on_all_lines(own_unit);
    kernels::for_each_line([&](auto line) {
        const Vec3 u = lines_[line];
        const double along = branch_free::log(std::max(dot(u, core.place), distance / 2));
        map[nearest].at[line] =
            branch_free::clamp((along - ln_r_.at[line]) / stretch_.at[line], -farthest, farthest);
        const Vec3 aside = cross(u, core.place);
        map[k].at[line] =
            branch_free::clamp(0.5 * std::sqrt(dot(aside, aside) + core.radius * core.radius) /
                                   (distance * own_unit * stretch_.at[line]),
                               1e-9, 1);
    });
    const auto t_at = [&](double offset) {
        return on_each_line([&](auto line) {
            const double rise = branch_free::exp((offset - map[nearest].at[line]) / own_unit);
            return branch_free::asinh((rise - 1 / rise) / (2 * map[k].at[line]));
        });
    };
    std::vector<Piece> pieces;
    LineValues high = t_at(spread_.segments().front().offsets.min);
    for (double reached = spread_.segments().front().offsets.min;
         const Segment& segment : spread_.segments()) {
        map[low] = segment.offsets.min == reached ? high : t_at(segment.offsets.min);
        map[width] = high = t_at(reached = segment.offsets.max);
        add_scaled(map[width], -1, map[low]);
        const double units = std::ranges::max(map[width].at);
        pieces.push_back({routine_.constant(map), segment_rows(segment),
                          legendre_table(static_cast<std::size_t>(nodes_in_a_unit * units) + 2)});
    }
    take_pieces(beam, formula, pieces);
    beam.factor = norm();
}

}  // namespace mws::survey

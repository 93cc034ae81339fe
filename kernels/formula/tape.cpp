#include "kernels/formula/tape.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace mws::kernels {

Symbol Symbol::of(Operation operation, Symbol a, Symbol b, Symbol c) {
    Tape* const tape = a.tape_ != nullptr ? a.tape_ : b.tape_ != nullptr ? b.tape_ : c.tape_;
    return tape != nullptr ? tape->simplified(operation, a, b, c)
                           : result_of(operation, a.plain_, b.plain_, c.plain_);
}

Symbol Symbol::with_slopes(std::initializer_list<std::pair<Symbol, Symbol>> slopes) const {
    if (tape_ != nullptr) {
        tape_->given_slopes_[node_] = slopes;
    }
    return *this;
}

Symbol Tape::symbol(std::uint32_t node) {
    if (nodes_[node].operation == Operation::literal) {
        return nodes_[node].literal;
    }
    Symbol made;
    made.tape_ = this;
    made.node_ = node;
    return made;
}

Symbol Tape::added(const Node& node) {
    const auto [found, fresh] =
        known_.try_emplace({node.operation, node.stage, node.in, node.literal}, nodes_.size());
    if (fresh) {
        nodes_.push_back(node);
    }
    return symbol(found->second);
}

std::uint32_t Tape::node_of(Symbol number) {
    if (number.tape_ != nullptr) {
        return number.node_;
    }
    added({Operation::literal, Stage::literal, {}, number.plain_});
    return known_.at({Operation::literal, Stage::literal, {}, number.plain_});
}

Stage Tape::stage_of(Symbol number) {
    return number.tape_ != nullptr ? number.tape_->nodes_[number.node_].stage : Stage::literal;
}

namespace {

std::array<std::uint32_t, 3> leaf(std::size_t number, std::size_t operand, std::size_t row) {
    return {static_cast<std::uint32_t>(number), static_cast<std::uint32_t>(operand),
            static_cast<std::uint32_t>(row)};
}

}  // namespace

Symbol Tape::value(std::size_t number) {
    return added({Operation::value, Stage::vector, leaf(number, 0, 0), 0, true});
}

Symbol Tape::blend(std::size_t spline, std::size_t operand, std::size_t first_share) {
    return added({Operation::blend, Stage::line, leaf(spline, operand, first_share), 0, true});
}

Symbol Tape::line(std::size_t operand, std::size_t row) {
    return added({Operation::load, Stage::line, leaf(0, operand, row)});
}

Symbol Tape::point(std::size_t operand, std::size_t layer) {
    return added({Operation::load, Stage::point, leaf(0, operand, layer)});
}

Symbol Tape::simplified(Operation operation, Symbol a, Symbol b, Symbol c) {
    using enum Operation;
    if ((operation == add || operation == multiply) &&
        std::pair{stage_of(a), a.node_} < std::pair{stage_of(b), b.node_}) {
        std::swap(a, b);
    }
    if (((operation == add || operation == subtract) && b == 0) ||
        ((operation == multiply || operation == divide) && b == 1)) {
        return a;
    }
    if (operation == multiply && b == 0) {
        return 0;
    }
    if (operation == divide && stage_of(b) < stage_of(a)) {
        return a * (1 / b);
    }
    // In (x + y) + z, y and z are joined first if both are worked out less often than x.
    if ((operation == add || operation == multiply) && stage_of(b) < stage_of(a)) {
        if (const Node inner = nodes_[a.node_]; inner.operation == operation &&
                                                !given_slopes_.contains(a.node_) &&
                                                nodes_[inner.in[1]].stage < inner.stage) {
            return Symbol::of(operation, symbol(inner.in[0]),
                              Symbol::of(operation, symbol(inner.in[1]), b));
        }
    }
    Node node{operation, Stage::literal};
    bool has_points = false;
    const std::array inputs{a, b, c};
    for (std::size_t at = 0; at < inputs_of(operation); ++at) {
        node.in[at] = node_of(inputs[at]);
        node.stage = std::max(node.stage, stage_of(inputs[at]));
        node.varies = node.varies || nodes_[node.in[at]].varies;
        has_points = has_points || stage_of(inputs[at]) == Stage::point;
    }
    if ((operation == sin && node.stage > Stage::vector) || (operation == sum && !has_points) ||
        (has_points && node.stage == Stage::summed)) {
        throw std::logic_error("a formula takes a sine on the lines, or mixes points with sums");
    }
    node.stage = operation == sum ? Stage::summed : node.stage;
    return added(node);
}

std::vector<bool> Tape::needed_by(std::span<const Symbol> roots,
                                  const std::vector<bool>& stops) const {
    std::vector<bool> needed(nodes_.size());
    for (const Symbol root : roots) {
        if (root.tape_ != nullptr) {
            needed[root.node_] = true;
        }
    }
    for (std::size_t at = nodes_.size(); at-- > 0;) {
        const bool goes_on = needed[at] && !(at < stops.size() && stops[at]);
        for (std::size_t input = 0; goes_on && input < inputs_of(nodes_[at].operation); ++input) {
            needed[nodes_[at].in[input]] = true;
        }
    }
    return needed;
}

std::vector<Symbol> Tape::worth_keeping(Symbol first, std::span<const Slope> second) const {
    std::vector<bool> dear = needed_by({&first, 1});
    for (std::size_t at = 0; at < nodes_.size(); ++at) {
        using enum Operation;
        const Node& node = nodes_[at];
        const bool slow =
            std::ranges::count(std::array{exp, log, sqrt, divide, max}, node.operation) > 0;
        dear[at] = dear[at] && (node.stage == Stage::point
                                    ? slow
                                    : node.stage == Stage::line && node.operation != load);
    }
    std::vector<Symbol> roots(second.size());
    std::ranges::transform(second, roots.begin(), &Slope::slope);
    const std::vector<bool> needed = needed_by(roots, dear);
    std::vector<Symbol> found;
    for (std::uint32_t at = 0; at < nodes_.size(); ++at) {
        if (dear[at] && needed[at]) {
            found.push_back(first.tape_->symbol(at));
        }
    }
    return found;
}

VectorFormula Tape::vector_formula(std::span<const Symbol> results) const {
    const std::vector<bool> needed = needed_by(results);
    std::vector<VectorFormula::Node> kept;
    std::vector<std::uint32_t> places(nodes_.size());
    for (std::size_t at = 0; at < nodes_.size(); ++at) {
        if (needed[at]) {
            places[at] = kept.size();
            kept.push_back({nodes_[at].operation, nodes_[at].in, nodes_[at].literal});
            for (std::size_t input = 0; input < inputs_of(nodes_[at].operation); ++input) {
                kept.back().in[input] = places[nodes_[at].in[input]];
            }
        }
    }
    std::vector<std::uint32_t> found;
    for (const Symbol result : results) {
        found.push_back(result.tape_ != nullptr ? places[result.node_] : kept.size());
        if (result.tape_ == nullptr) {
            kept.push_back({Operation::literal, {}, result.plain_});
        }
    }
    return {std::move(kept), std::move(found)};
}

}  // namespace mws::kernels

// Turns what some results need of a tape into instructions.
#include <algorithm>
#include <optional>
#include <stdexcept>

#include "kernels/formula/tape.hpp"

namespace mws::kernels {

class Tape::Compiler {
public:
    Compiler(Tape& tape, const Results& results) : tape_(tape), nodes_(tape.nodes_) {
        std::vector<Symbol> roots(results.written.size());
        std::ranges::transform(results.written, roots.begin(), &Stored::number);
        for (const auto& [by, slope] : results.totals) {
            // A total takes a product as it is.
            const Node node = nodes_[tape.node_of(slope)];
            const bool splits = node.operation == Operation::multiply && !tape.is_blend(by) &&
                                std::ranges::count(results.written, slope, &Stored::number) == 0;
            roots.push_back(splits ? tape.symbol(node.in[0]) : slope);
            roots.push_back(splits ? tape.symbol(node.in[1]) : 1);
        }
        std::vector<std::uint32_t> root_nodes{zero_ = tape.node_of(0)};
        for (const Symbol root : roots) {
            root_nodes.push_back(tape.node_of(root));
        }
        slots_.resize(nodes_.size());
        given_.resize(nodes_.size());
        for (const Stored& stored : results.known) {
            slots_[stored.number.node_] = slot_of(stored);
            given_[stored.number.node_] = true;
        }
        for (std::size_t at = 0; at < nodes_.size(); ++at) {
            given_[at] = given_[at] || nodes_[at].stage <= Stage::vector ||
                         nodes_[at].operation == Operation::load;
        }
        computed_ = tape.needed_by(roots, given_);
        uses_.resize(nodes_.size());
        for (const std::uint32_t root : root_nodes) {
            uses_[root] += 2;
        }
        for (std::size_t at = 0; at < nodes_.size(); ++at) {
            computed_[at] = computed_[at] && !given_[at];
            for (std::size_t input = 0; computed_[at] && input < inputs_of(nodes_[at].operation);
                 ++input) {
                ++uses_[nodes_[at].in[input]];
            }
        }
        list_lines(results, std::span(root_nodes).last(2 * results.totals.size()));
    }

    Formula finished() && {
        std::vector<std::size_t> last_uses(nodes_.size());
        for (std::size_t at = 0; at < lines_.size(); ++at) {
            const bool repeats = at >= made_.for_points.first && at < made_.for_points.end;
            for (const std::uint32_t input : inputs(lines_[at])) {
                const bool shared = repeats && nodes_[input].stage != Stage::point;
                last_uses[input] = shared ? made_.for_points.end : at;
            }
        }
        for (std::size_t at = 0; at < lines_.size(); ++at) {
            Instruction& instruction = made_.instructions.emplace_back(lines_[at].instruction);
            for (std::size_t place = 0; const std::uint32_t input : inputs(lines_[at])) {
                instruction.in[place++] = slot_for(input);
            }
            std::erase_if(held_, [&](std::uint32_t node) { return last_uses[node] <= at; });
            if (lines_[at].node) {
                instruction.out = slot_for(*lines_[at].node);
            }
        }
        made_.literals = Constants(std::move(literals_));
        return std::move(made_);
    }

private:
    /// An instruction whose rows are still nodes.
    struct Line {
        Instruction instruction;
        std::optional<std::uint32_t> node;
        std::array<std::uint32_t, 3> in{};
    };

    static std::span<const std::uint32_t> inputs(const Line& line) {
        return std::span(line.in).first(inputs_of(line.instruction.operation));
    }

    Slot operand_slot(std::size_t operand, std::size_t row, Stage stage) {
        if (operand >= Formula::most_operands) {
            throw std::logic_error("a formula has too many operands");
        }
        made_.point_operands |= stage == Stage::point ? 1U << operand : 0;
        return Slot::of(Slot::first_operand + operand, row);
    }
    Slot slot_of(const Stored& stored) {
        return operand_slot(stored.operand, stored.row, stage_of(stored.number));
    }
    Slot shares_of(const Node& blend) {
        return operand_slot(blend.in[1], blend.in[2], Stage::line);
    }

    /// Makes a product that nothing else needs a part of the instruction for that node.
    Line line_for(std::uint32_t at) {
        using enum Operation;
        const Node& node = nodes_[at];
        if (node.operation == blend) {
            return {{blend, static_cast<std::uint8_t>(node.in[0]), {}, {{{}, shares_of(node)}}},
                    at};
        }
        const bool fuses =
            node.operation == add || node.operation == subtract || node.operation == sum;
        for (std::size_t side = 0; fuses && side < inputs_of(node.operation); ++side) {
            const std::uint32_t input = node.in[side];
            const Node& product = nodes_[input];
            if (product.operation == multiply && computed_[input] && uses_[input] == 1 &&
                (node.operation == sum || product.stage == node.stage)) {
                computed_[input] = false;
                return {{node.operation == sum   ? sum_products
                         : node.operation == add ? multiply_add
                         : side == 0             ? multiply_subtract
                                                 : subtract_product},
                        at,
                        {product.in[0], product.in[1], node.in[1 - side]}};
            }
        }
        return {{node.operation}, at, node.in};
    }

    /// `factors` has two for each total.
    void list_lines(const Results& results, std::span<const std::uint32_t> factors) {
        // From the last node back, since an instruction may take in an earlier one.
        std::array<std::vector<Line>, 3> stages;
        const auto list_of = [&](Stage stage) -> auto& {
            return stages[stage == Stage::point ? 1 : stage == Stage::summed ? 2 : 0];
        };
        for (auto at = static_cast<std::uint32_t>(nodes_.size()); at-- > 0;) {
            const bool is_sum = nodes_[at].operation == Operation::sum;
            if (computed_[at]) {
                list_of(is_sum ? Stage::point : nodes_[at].stage).push_back(line_for(at));
            }
            if (computed_[at] && is_sum) {
                stages[0].push_back({{Operation::copy}, at, {zero_}});
            }
        }
        std::ranges::for_each(stages, std::ranges::reverse);
        // A row's instruction is so short that it would wait for the one before, were that its
        // input.
        std::vector<std::size_t> depths(nodes_.size());
        for (std::vector<Line>* const stage : {&stages.front(), &stages.back()}) {
            const auto depth_of = [&](const Line& line) -> auto& {
                return depths[line.node.value()];
            };
            std::ranges::fill(depths, 0);
            for (const Line& line : *stage) {
                for (const std::uint32_t input : inputs(line)) {
                    depth_of(line) = std::max(depth_of(line), depths[input] + 1);
                }
            }
            std::ranges::stable_sort(*stage, {}, depth_of);
        }
        for (const Stored& stored : results.written) {
            const std::uint32_t node = tape_.node_of(stored.number);
            made_.written_operands |= 1U << stored.operand;
            if (computed_[node] && !slots_[node] && nodes_[node].operation != Operation::sum) {
                slots_[node] = slot_of(stored);
            } else {
                list_of(nodes_[node].stage)
                    .push_back({{Operation::copy, 0, slot_of(stored)}, {}, {node}});
            }
        }
        for (const auto& [by, slope] : results.totals) {
            Instruction total{Operation::total, static_cast<std::uint8_t>(made_.totals)};
            if (tape_.is_blend(by)) {
                const Node& blend = nodes_[by.node_];
                total = {Operation::blend_total, static_cast<std::uint8_t>(blend.in[0])};
                total.in[1] = shares_of(blend);
            }
            ++(total.operation == Operation::total ? made_.totals : made_.splines);
            stages[2].push_back({total, {}, {factors[0], factors[1]}});
            factors = factors.subspan(2);
        }
        made_.for_points = {stages[0].size(), stages[0].size() + stages[1].size()};
        for (const std::vector<Line>& stage : stages) {
            lines_.insert(lines_.end(), stage.begin(), stage.end());
        }
    }

    Slot slot_for(std::uint32_t at) {
        if (!slots_[at]) {
            slots_[at] = new_slot(at);
        }
        return slots_[at].value_or(Slot{});
    }

    Slot new_slot(std::uint32_t at) {
        const Node& node = nodes_[at];
        if (node.operation == Operation::load) {
            return operand_slot(node.in[1], node.in[2], node.stage);
        }
        if (node.stage == Stage::literal) {
            literals_.push_back(on_all_lines(node.literal));
            return Slot::of(Slot::literals, literals_.size() - 1);
        }
        if (node.stage == Stage::vector) {
            std::vector<Symbol>& all = tape_.uniforms_;
            const auto row = std::ranges::find(all, tape_.symbol(at)) - all.begin();
            if (row == std::ssize(all)) {
                all.push_back(tape_.symbol(at));
            }
            return Slot::of(Slot::uniforms, row);
        }
        // The first row that no other node holds, so that few rows stay in the cache.
        const bool points = node.stage == Stage::point;
        const std::size_t size = points ? Formula::chunk : 1;
        Slot slot = Slot::of(points ? Slot::points : Slot::lines, 0);
        while (std::ranges::any_of(held_,
                                   [&](std::uint32_t other) { return slots_[other] == slot; })) {
            slot = Slot::of(slot.bank, slot.row() + size);
        }
        held_.push_back(at);
        std::size_t& rows = points ? made_.point_rows : made_.line_rows;
        rows = std::max(rows, slot.row() + size);
        return slot;
    }

    Tape& tape_;
    const std::vector<Node>& nodes_;
    std::uint32_t zero_;
    // By node.
    std::vector<bool> given_;
    std::vector<bool> computed_;
    std::vector<std::size_t> uses_;
    std::vector<std::optional<Slot>> slots_;

    std::vector<Line> lines_;
    /// The nodes that hold a row of the banks `lines` and `points`.
    std::vector<std::uint32_t> held_;
    std::vector<LineValues> literals_;
    Formula made_;
};

Formula Tape::compiled(const Results& results) { return Compiler(*this, results).finished(); }

Formula formula_of(const std::function<Tape::Results(Tape&)>& results) {
    Tape tape;
    return tape.compiled(results(tape));
}

}  // namespace mws::kernels

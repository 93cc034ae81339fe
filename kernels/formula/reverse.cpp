// The chain rule, from a formula's result back to its inputs.
#include <algorithm>
#include <stdexcept>

#include "kernels/formula/tape.hpp"

namespace mws::kernels {

class Tape::Reverse {
public:
    explicit Reverse(Tape& tape) : tape_(tape), parts_(tape.nodes_.size()) {}

    std::vector<Slope> from(std::span<const Slope> seeds) {
        bool on_lines = false;
        for (const auto& [by, slope] : seeds) {
            on_lines = on_lines || stage_of(by) > Stage::vector;
            stage_ = stage_of(by);
            give(by, {slope, 1});
        }
        std::vector<Slope> found;
        for (auto at = static_cast<std::uint32_t>(parts_.size()); at-- > 0;) {
            if (parts_[at].empty()) {
                continue;
            }
            const Node node = tape_.nodes_[at];
            stage_ = node.stage;
            const Part whole = joined(parts_[at]);
            if (inputs_of(node.operation) == 0 || (on_lines && stage_ == Stage::vector)) {
                found.push_back({tape_.symbol(at), whole.varying * whole.factor});
            } else if (const auto given = tape_.given_slopes_.find(at);
                       given != tape_.given_slopes_.end()) {
                for (const auto& [by, slope] : given->second) {
                    give(by, times(whole, slope));
                }
            } else {
                pass_back(node, tape_.symbol(at), whole);
            }
        }
        std::ranges::reverse(found);
        return found;
    }

private:
    /// A product. Its factor is shared by all points, so it can wait until they are summed.
    struct Part {
        Symbol varying;
        Symbol factor;
    };

    void give(Symbol to, Part part) {
        if (to.tape_ == nullptr || !tape_.nodes_[to.node_].varies) {
            return;
        }
        if (stage_ == Stage::point && stage_of(to) != Stage::point) {
            part.varying = sum(part.varying);
        }
        std::vector<Part>& parts = parts_[to.node_];
        if (const auto same = std::ranges::find(parts, part.varying, &Part::varying);
            same != parts.end()) {
            same->factor = same->factor + part.factor;
        } else {
            parts.push_back(part);
        }
    }

    [[nodiscard]] Part joined(std::span<const Part> parts) const {
        // A factor that all share goes on waiting.
        const Symbol first = parts[0].factor;
        const bool waits = stage_of(first) < stage_ &&
                           std::ranges::count(parts, first, &Part::factor) == std::ssize(parts);
        Symbol all;
        for (const auto& [varying, factor] : parts) {
            all = waits ? all + varying : factor == -1 ? all - varying : all + varying * factor;
        }
        return {all, waits ? first : 1};
    }

    [[nodiscard]] Part times(Part part, Symbol number) const {
        if (const Node node = tape_.nodes_[number.node_]; stage_of(number) == stage_ &&
                                                          node.operation == Operation::multiply &&
                                                          tape_.nodes_[node.in[1]].stage < stage_) {
            return times(times(part, tape_.symbol(node.in[0])), tape_.symbol(node.in[1]));
        }
        Symbol& own = stage_of(number) < stage_ ? part.factor : part.varying;
        own = own * number;
        return part;
    }

    void pass_back(const Node& node, Symbol result, const Part& part) {
        const Symbol a = tape_.symbol(node.in[0]);
        const Symbol b = tape_.symbol(node.in[1]);
        const auto [varying, factor] = part;
        const auto choose = [&](Symbol lower, Symbol higher) {
            const Symbol of_b = where_less(lower, higher, part.varying);
            give(b, {of_b, part.factor});
            give(a, {part.varying - of_b, part.factor});
        };
        switch (node.operation) {
            case Operation::add:
            case Operation::subtract:
                give(a, part);
                return give(b, times(part, node.operation == Operation::add ? 1 : -1));
            case Operation::multiply:
                give(a, times(part, b));
                return give(b, times(part, a));
            case Operation::divide:
                give(a, {varying / b, factor});
                return give(b, {varying / b * result, -factor});
            case Operation::min:
                return choose(b, a);
            case Operation::max:
                return choose(a, b);
            case Operation::where_less:
                return give(tape_.symbol(node.in[2]), {where_less(a, b, varying), factor});
            case Operation::abs:
                return give(a, {varying - 2 * where_less(a, 0, varying), factor});
            case Operation::sqrt:
                return give(a, {varying / result, 0.5 * factor});
            case Operation::exp:
                return give(a, times(part, result));
            case Operation::log:
                return give(a, {varying / a, factor});
            case Operation::sin:
                return give(a, times(part, Symbol::of(Operation::sin, a + std::numbers::pi / 2)));
            default:
                throw std::logic_error("a sum over the points has no derivative");
        }
    }

    Tape& tape_;
    /// By node, the terms of the derivative by it.
    std::vector<std::vector<Part>> parts_;
    /// That of the node which is being passed.
    Stage stage_ = Stage::literal;
};

std::vector<Tape::Slope> Tape::pulled_back(std::span<const Slope> seeds) {
    return Reverse(*this).from(seeds);
}

}  // namespace mws::kernels

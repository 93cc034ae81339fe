// Numbers that record what is done with them. So a formula that is written once, as plain
// arithmetic, gives its derivatives and its code for every back end.
#pragma once

#include <functional>
#include <map>
#include <numbers>
#include <tuple>

#include "kernels/formula/formula.hpp"

namespace mws::kernels {

class Tape;

// A namespace of its own keeps these functions from hiding the C library's.
namespace symbolic {

/// A number on a tape, or else a plain one.
class Symbol {
public:
    /// Implicit, so that formulas can mix symbols and numbers.
    Symbol(double plain = 0) : plain_(plain) {}

    /// Only for one that follows from plain numbers alone.
    [[nodiscard]] double plain() const { return plain_; }

    static Symbol of(Operation operation, Symbol a, Symbol b = {}, Symbol c = {});
    /// Says that it depends on nothing but these, and gives its derivative by each.
    [[nodiscard]] Symbol with_slopes(std::initializer_list<std::pair<Symbol, Symbol>> slopes) const;

    bool operator==(const Symbol&) const = default;

private:
    friend class kernels::Tape;

    Tape* tape_ = nullptr;
    std::uint32_t node_ = 0;
    double plain_;
};

inline Symbol operator+(Symbol a, Symbol b) { return Symbol::of(Operation::add, a, b); }
inline Symbol operator-(Symbol a, Symbol b) { return Symbol::of(Operation::subtract, a, b); }
inline Symbol operator*(Symbol a, Symbol b) { return Symbol::of(Operation::multiply, a, b); }
inline Symbol operator/(Symbol a, Symbol b) { return Symbol::of(Operation::divide, a, b); }
inline Symbol operator-(Symbol a) { return -1 * a; }

inline Symbol square(Symbol x) { return x * x; }
inline Symbol abs(Symbol x) { return Symbol::of(Operation::abs, x); }
inline Symbol sqrt(Symbol x) { return Symbol::of(Operation::sqrt, x); }
/// On the lines, its argument is clamped: to ±300 for doubles, and to ±87 for floats.
inline Symbol exp(Symbol x) { return Symbol::of(Operation::exp, x); }
/// On the lines, its argument must be positive and finite.
inline Symbol log(Symbol x) { return Symbol::of(Operation::log, x); }
inline Symbol min(Symbol a, Symbol b) { return Symbol::of(Operation::min, a, b); }
inline Symbol max(Symbol a, Symbol b) { return Symbol::of(Operation::max, a, b); }
inline Symbol clamp(Symbol x, Symbol least, Symbol most) { return min(max(x, least), most); }
inline Symbol where_less(Symbol a, Symbol b, Symbol then) {
    return Symbol::of(Operation::where_less, a, b, then);
}
/// Over each line's points.
inline Symbol sum(Symbol x) { return Symbol::of(Operation::sum, x); }

/// ln(1 + e^x), for any x.
inline Symbol softplus(Symbol x) {
    const Symbol power = exp(x);
    return max(log(1 + power), x).with_slopes({{x, power / (1 + power)}});
}

// These two are only for what all lines share.
inline Symbol sin_degrees(Symbol x) {
    return Symbol::of(Operation::sin, std::numbers::pi / 180 * x);
}
inline Symbol cos_degrees(Symbol x) { return sin_degrees(x + 90); }

}  // namespace symbolic

using symbolic::Symbol;

/// How often a number is worked out. Each is worked out as seldom as its inputs allow.
enum class Stage : std::uint8_t { literal, vector, line, point, summed };

/// Its symbols refer to it, so it stays where it is.
class Tape {
public:
    Tape() = default;
    Tape(const Tape&) = delete;
    Tape& operator=(const Tape&) = delete;

    /// Derivatives are by values and by blends.
    Symbol value(std::size_t number);
    Symbol blend(std::size_t spline, std::size_t operand, std::size_t first_share);
    /// A row of an operand. One for points has so many layers of rows for each point.
    Symbol line(std::size_t operand, std::size_t row = 0);
    Symbol point(std::size_t operand, std::size_t layer = 0);

    struct Slope {
        Symbol by;
        Symbol slope;
    };
    /// Takes the derivatives of some quantity back from the seeds. From points it goes to the
    /// blends and to what all lines share, where it gives each line's part. From there it goes to
    /// the values.
    std::vector<Slope> pulled_back(std::span<const Slope> seeds);

    /// What the second need of the first's work: all that is done for each line, and for each point
    /// what takes a division or more.
    [[nodiscard]] std::vector<Symbol> worth_keeping(Symbol first,
                                                    std::span<const Slope> second) const;
    [[nodiscard]] static Stage stage_of(Symbol number);

    struct Stored {
        Symbol number;
        std::size_t operand;
        /// Or the layer, if the number differs from point to point.
        std::size_t row = 0;
    };
    struct Results {
        std::vector<Stored> written;
        /// To be added over the lines. That of a blend is spread over its knots.
        std::vector<Slope> totals;
        /// What need not be worked out, since an operand has it.
        std::vector<Stored> known;
    };
    /// All formulas of a tape share one list of uniforms.
    Formula compiled(const Results& results);
    /// Gives that list from the values. Call it after the last formula is compiled.
    [[nodiscard]] VectorFormula uniforms() const { return vector_formula(uniforms_); }
    [[nodiscard]] VectorFormula vector_formula(std::span<const Symbol> results) const;

    [[nodiscard]] bool is_blend(Symbol number) const {
        return number.tape_ != nullptr && nodes_[number.node_].operation == Operation::blend;
    }

private:
    friend Symbol;
    class Compiler;
    class Reverse;

    struct Node {
        Operation operation;
        Stage stage;
        /// Other nodes; or the number, operand and row of one that has no inputs.
        std::array<std::uint32_t, 3> in{};
        double literal = 0;
        /// Whether it has derivatives.
        bool varies = false;
    };

    Symbol symbol(std::uint32_t node);
    Symbol added(const Node& node);
    std::uint32_t node_of(Symbol number);
    Symbol simplified(Operation operation, Symbol a, Symbol b, Symbol c);
    /// By node, whether the roots need it. The search ends at a node for which `stops` holds.
    [[nodiscard]] std::vector<bool> needed_by(std::span<const Symbol> roots,
                                              const std::vector<bool>& stops = {}) const;

    std::vector<Node> nodes_;
    std::map<std::tuple<Operation, Stage, std::array<std::uint32_t, 3>, double>, std::uint32_t>
        known_;
    /// By node, those that with_slopes gave.
    std::map<std::uint32_t, std::vector<std::pair<Symbol, Symbol>>> given_slopes_;
    std::vector<Symbol> uniforms_;
};

/// `results(tape)` traces a formula whose values, if it has any, are its uniforms.
Formula formula_of(const std::function<Tape::Results(Tape&)>& results);

}  // namespace mws::kernels

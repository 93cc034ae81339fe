// A formula as every back end takes it. It runs on a block of lines, each of which has some points.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/constants.hpp"

namespace mws::kernels {

enum class Operation : std::uint8_t {
    literal,
    /// One of the numbers that a VectorFormula is given.
    value,
    /// A row of an operand.
    load,
    /// Σ share × height over the knots of a spline, whose shares are rows of an operand.
    blend,
    copy,
    add,
    subtract,
    multiply,
    divide,
    multiply_add,       ///< a b + c
    multiply_subtract,  ///< a b - c
    subtract_product,   ///< c - a b
    min,
    max,
    where_less,  ///< c where a < b, and 0 elsewhere
    abs,
    sqrt,
    exp,
    log,
    /// Only in a VectorFormula.
    sin,
    /// Over each line's points: of a, and of a b.
    sum,
    sum_products,
    /// Over the lines: of a b, and for each knot of a × share.
    total,
    blend_total,
};

/// How many of a, b and c it takes.
std::size_t inputs_of(Operation operation);
/// For an operation on single numbers.
double result_of(Operation operation, double a, double b, double c);

/// Where an instruction finds a row.
struct Slot {
    enum Bank : std::uint8_t { lines, points, uniforms, literals, first_operand };

    std::uint16_t bank = 0;
    /// In single numbers.
    std::uint16_t offset = 0;

    static Slot of(std::size_t bank, std::size_t row) {
        return {static_cast<std::uint16_t>(bank),
                static_cast<std::uint16_t>(row * LineValues::size)};
    }
    [[nodiscard]] std::size_t row() const { return offset / LineValues::size; }
    bool operator==(const Slot&) const = default;
};

struct Instruction {
    Operation operation;
    /// The number of a spline, or of a total.
    std::uint8_t number;
    Slot out;
    /// A blend's shares, and those of its total, begin at the second.
    std::array<Slot, 3> in;
};

struct Formula {
    static constexpr std::size_t most_operands = 12;
    /// The CPU takes so many rows of points through each instruction at a time.
    static constexpr std::size_t chunk = 16;

    /// Those for each line, then those for each point, and then those for each line again.
    std::vector<Instruction> instructions;
    IndexRange for_points;
    /// A row for each.
    Constants literals;
    /// The rows of the banks `lines` and `points`. A slot of the second has a chunk of rows.
    std::size_t line_rows = 0;
    std::size_t point_rows = 0;
    /// A bit for each operand that has rows for every point, and for each that is written.
    unsigned point_operands = 0;
    unsigned written_operands = 0;
    /// Its totals are those of each spline's knots, and then so many others.
    std::size_t splines = 0;
    std::size_t totals = 0;
};

/// The part of a formula that all lines share, which the host works out in double precision.
class VectorFormula {
public:
    struct Node {
        Operation operation;
        /// Earlier nodes. A value has its number in the first.
        std::array<std::uint32_t, 3> in;
        double literal;
    };

    VectorFormula() = default;
    VectorFormula(std::vector<Node> nodes, std::vector<std::uint32_t> results)
        : nodes_(std::move(nodes)), results_(std::move(results)) {}

    [[nodiscard]] std::size_t size() const { return results_.size(); }
    [[nodiscard]] std::vector<double> operator()(std::span<const double> values) const;

private:
    std::vector<Node> nodes_;
    std::vector<std::uint32_t> results_;
};

}  // namespace mws::kernels

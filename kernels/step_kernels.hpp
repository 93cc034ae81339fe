// A routine's steps as a CPU path takes them, with every array at its address.
#pragma once

#include "kernels/routine.hpp"

namespace mws::kernels {

/// Rows in one precision. The stride counts single numbers.
struct PlacedRows {
    void* first;
    std::size_t stride;
};

struct PlacedFormula {
    const Instruction* instructions;
    IndexRange for_points;
    std::size_t end;
    std::size_t rows;
    /// By bank, as in PlacedRows. A run moves the first.
    void* firsts[Slot::first_operand + Formula::most_operands];
    std::size_t strides[Slot::first_operand + Formula::most_operands];
    std::size_t bank_count;
    /// A row for each.
    const void* heights;
    std::size_t splines;
    std::size_t knots;
    /// As in a Binding. Each may be null.
    double* totals;
    void* by_line;

    void add_bank(PlacedRows bank) {
        firsts[bank_count] = bank.first;
        strides[bank_count++] = bank.stride;
    }
};

/// As a Term.
struct PlacedTerm {
    PlacedRows rows;
    PlacedRows matrix;
    std::size_t first_column;
    std::size_t end_column;
    std::size_t column_stride = 1;
    bool banded = false;
};

struct PlacedStep {
    Step::Kind kind;
    PlacedRows out;
    std::size_t rows;
    const PlacedTerm* terms;
    std::size_t term_count;
    std::size_t number = 0;
};

/// For one precision.
struct StepKernels {
    void (*run_formula)(PlacedFormula& formula);
    void (*run_linear)(const PlacedStep& step);
    /// Calls `work(context)`, which takes such steps. Meanwhile subnormal floats become 0. Doubles
    /// stay clear of the subnormals, and a caller's function may want them.
    void (*enclose)(void (*work)(void*), void* context);
};

}  // namespace mws::kernels

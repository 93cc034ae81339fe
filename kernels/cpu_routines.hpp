// Single steps, for the host's own rows. Whole routines go through a Backend.
#pragma once

#include "kernels/cpu_paths.hpp"
#include "kernels/formula/tape.hpp"
#include "kernels/step_kernels.hpp"

namespace mws::kernels {

/// Rows that lie so many rows apart. A step may write them only if they are not constant.
inline PlacedRows rows_at(const void* first, std::size_t stride = 1) {
    return {const_cast<void*>(first), stride * LineValues::size};
}

/// The term matrix × rows. An entry is at row × stride + column × column_stride.
inline PlacedTerm product_of(const void* matrix, std::size_t stride, std::size_t column_stride,
                             PlacedRows rows, std::size_t columns) {
    return {rows, {const_cast<void*>(matrix), stride}, 0, columns, column_stride};
}

/// As Routine::apply. `uniforms` has a row for each.
template <class Row = LineValues>
void apply(const CpuPath& path, const Formula& formula, std::size_t rows,
           std::initializer_list<PlacedRows> operands,
           std::type_identity_t<std::span<const Row>> uniforms = {}, const Binding& binding = {});

/// As Routine::combine. The result may be a term's rows, if that term has no matrix.
template <class Row = LineValues>
void combine(const CpuPath& path, PlacedRows out, std::size_t rows,
             std::span<const PlacedTerm> terms, Step::Kind kind = Step::Kind::product,
             std::size_t number = 0);

/// As StepKernels::enclose.
void enclose(const CpuPath& path, Precision precision, std::function<void()> steps);

/// Adds many products of a column and a row to some rows, several at a time.
class OuterSums {
public:
    /// The sums must outlive it, and are whole after `finish`.
    OuterSums(const CpuPath& path, std::span<LineValues> sums) : path_(path), sums_(sums) {}

    /// It takes a factor for each of the sums.
    template <class Number>
    void add(const Number* factors, const LineValues& row) {
        factors_.insert(factors_.end(), factors, factors + sums_.size());
        rows_.push_back(row);
        if (rows_.size() == LineValues::size) {
            finish();
        }
    }
    void finish();

private:
    const CpuPath& path_;
    std::span<LineValues> sums_;
    std::vector<double> factors_;
    std::vector<LineValues> rows_;
};

}  // namespace mws::kernels

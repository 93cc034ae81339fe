// What every back end runs for a survey: a list of steps on rows of numbers. The steps know
// nothing of what the rows mean, and docs/engine.md says how a plan becomes them.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "kernels/formula/formula.hpp"

namespace mws::kernels {

inline constexpr std::uint32_t nowhere = ~std::uint32_t{0};

/// Rows of an array. Both lengths count single numbers.
struct RowSpan {
    std::uint32_t array = nowhere;
    std::uint32_t offset = 0;
    std::uint32_t stride = LineValues::size;

    explicit operator bool() const { return array != nowhere; }
    [[nodiscard]] RowSpan from(std::size_t row) const {
        return {array, static_cast<std::uint32_t>(offset + row * stride), stride};
    }
    /// For an array that has several layers of rows for each point.
    [[nodiscard]] RowSpan layer(std::size_t number) const {
        return {array, static_cast<std::uint32_t>(offset + number * LineValues::size), stride};
    }
    [[nodiscard]] RowSpan with_stride(std::size_t numbers) const {
        return {array, offset, static_cast<std::uint32_t>(numbers)};
    }
};

/// A term of a linear step. Without a matrix, its rows are only added.
struct Term {
    RowSpan rows;
    /// Its entry for a row of the result and a column is at row × stride + column × column_stride.
    RowSpan matrix;
    /// `rows` begins with the one for the first of these columns.
    std::uint32_t first_column = 0;
    std::uint32_t end_column = 0;
    std::uint32_t column_stride = 1;
    /// The two numbers before each row of the matrix are the ends of its band. They never fall.
    bool banded = false;
};

/// A matrix whose rows have their bands before them.
class BandMatrix {
public:
    BandMatrix(std::size_t rows, std::size_t columns,
               const std::function<double(std::size_t row, std::size_t column)>& entry);

private:
    friend class Routine;

    Constants numbers_;
    std::size_t stride_;
};

/// Where a formula finds what all lines share, and where its totals go.
struct Binding {
    /// Places in Arguments::uniforms. The heights are by spline, and then by knot.
    std::uint32_t uniforms = 0;
    std::uint32_t heights = 0;
    std::uint32_t knots = 0;
    /// A place in Outcome::totals. Steps that share one must have as many totals.
    std::uint32_t tally = nowhere;
    /// If set, these rows get each line's part of the totals instead.
    RowSpan by_line;
};

struct Step {
    enum class Kind : std::uint8_t {
        formula,
        /// out = Σ matrix × rows.
        product,
        /// out[at][row] = Σ the dot product of matrix[at] and rows[row], for `at` below each term's
        /// end_column. The result's `row` counts single numbers.
        dots,
        /// The lines of `blocks` blocks form a tile with rows of eight, to whose rows or columns an
        /// 8 × 8 matrix is applied: out[i] = Σ matrix[j][i] × in[j]. Arrays are by block first.
        along_tile,
        across_tile,
        /// One of Arguments::calls, which only the CPU can make.
        call,
    };

    Kind kind;
    std::uint32_t rows;
    /// In the routine's operands, or for a linear step in its terms.
    std::uint32_t first;
    std::uint32_t end;
    /// For `dots` the count of `at`, for a tile its blocks, and for a call its number.
    std::uint32_t number = 0;
    RowSpan out;
    const Formula* formula = nullptr;
    Binding binding;

    [[nodiscard]] bool is_linear() const { return kind != Kind::formula && kind != Kind::call; }
};

struct Array {
    enum Space : std::uint8_t { borrowed, own, scratch, input, output, space_count };

    Space space;
    std::uint32_t rows;
    /// Its first row in that space. On the CPU, scratch arrays that are not alive at once overlap.
    std::uint32_t first = 0;
    const void* data = nullptr;
};

/// Each row is written by one step, before any reads it. So a device may run the steps in any order
/// that their arrays allow.
class Routine {
public:
    explicit Routine(Precision precision) : precision_(precision) {}

    /// The rows are copied.
    RowSpan constant(std::span<const LineValues> rows, std::size_t layers = 1);
    /// These two must outlive the routine.
    RowSpan constant(const Constants& constants, std::size_t layers = 1);
    /// The term that takes those columns of the matrix, from that row of it on.
    Term banded(const BandMatrix& matrix, std::size_t first_row, IndexRange columns, RowSpan rows);
    /// The same number on every line, and at every point.
    RowSpan number(double value);
    RowSpan scratch(std::size_t rows, std::size_t layers = 1);
    /// Rows of Arguments::rows, and the next of Outcome::rows. No step reads the second.
    RowSpan input(std::size_t first, std::size_t rows) {
        return added({Array::input}, rows, first);
    }
    RowSpan output(std::size_t rows) {
        return added({Array::output}, rows, std::exchange(output_rows_, output_rows_ + rows));
    }

    /// The formula must outlive the routine.
    void apply(const Formula& formula, std::size_t rows, std::initializer_list<RowSpan> operands,
               const Binding& binding = {});
    void combine(Step::Kind kind, RowSpan out, std::size_t rows, std::span<const Term> terms,
                 std::size_t number = 0);
    /// A product into new rows. A single term without a matrix needs no step.
    RowSpan sum(std::size_t rows, std::span<const Term> terms);
    /// The last operand is written. It needs double precision.
    void call(std::size_t number, std::size_t rows, std::initializer_list<RowSpan> operands);
    /// Call it after the last step.
    void finish();

    [[nodiscard]] Precision precision() const { return precision_; }
    [[nodiscard]] std::span<const Step> steps() const { return steps_; }
    [[nodiscard]] std::span<const RowSpan> operands() const { return operands_; }
    [[nodiscard]] std::span<const Term> terms() const { return terms_; }
    [[nodiscard]] std::span<const Array> arrays() const { return arrays_; }
    [[nodiscard]] std::span<const std::byte> own_rows() const {
        return precision_ == Precision::floats ? std::as_bytes(std::span(floats_))
                                               : std::as_bytes(std::span(doubles_));
    }
    /// What the CPU needs for the scratch arrays, and for any formula's own rows.
    [[nodiscard]] std::size_t scratch_rows() const { return scratch_rows_; }
    [[nodiscard]] std::size_t formula_rows() const { return formula_rows_; }
    [[nodiscard]] std::size_t output_rows() const { return output_rows_; }
    /// About how many operations on a row it takes.
    [[nodiscard]] double work() const { return work_; }

    /// Calls `visit(array, written)` for each array of the step.
    template <class Visit>
    void for_each_array(const Step& step, const Visit& visit) const {
        const auto take = [&](const RowSpan& rows, bool written) {
            if (rows) {
                visit(rows.array, written);
            }
        };
        for (std::uint32_t at = step.first; at < step.end; ++at) {
            if (step.is_linear()) {
                take(terms_[at].rows, false);
                take(terms_[at].matrix, false);
            } else {
                take(operands_[at],
                     step.formula != nullptr
                         ? (step.formula->written_operands >> (at - step.first) & 1U) != 0
                         : at + 1 == step.end);
            }
        }
        take(step.out, true);
        take(step.binding.by_line, true);
    }

private:
    RowSpan added(Array array, std::size_t rows, std::size_t first = 0, std::size_t layers = 1);

    Precision precision_;
    std::vector<Step> steps_;
    std::vector<RowSpan> operands_;
    std::vector<Term> terms_;
    std::vector<Array> arrays_;
    std::vector<FloatRow> floats_;
    std::vector<LineValues> doubles_;
    std::vector<std::pair<double, RowSpan>> numbers_;
    std::size_t scratch_rows_ = 0;
    std::size_t formula_rows_ = 0;
    std::size_t output_rows_ = 0;
    double work_ = 0;
};

/// An operand as the host's own code gets it. The stride counts rows.
struct HostRows {
    LineValues* first;
    std::size_t stride = 1;

    LineValues& operator[](std::size_t row) const { return first[row * stride]; }
};

/// What differs from one vector to the next.
struct Arguments {
    std::vector<double> uniforms;
    std::span<const LineValues> rows;
    std::function<void(std::size_t number, std::size_t rows, std::span<const HostRows> operands)>
        calls;
};

struct Outcome {
    std::vector<double> totals;
    /// Those of each routine in turn.
    std::vector<LineValues> rows;
};

/// Routines that share their arguments and their outcome, and may run at once. Once it has run, it
/// does not change.
struct Workload {
    std::vector<Routine> routines;
    std::size_t totals = 0;

    /// A device's copy, which lasts as long as the workload does.
    mutable std::mutex mutex;
    mutable std::shared_ptr<const void> resident;
    mutable std::shared_ptr<const void> resident_on;
};

}  // namespace mws::kernels

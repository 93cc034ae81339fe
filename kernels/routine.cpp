#include "kernels/routine.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace mws::kernels {
namespace {

std::uint32_t narrowed(std::size_t number) { return static_cast<std::uint32_t>(number); }

}  // namespace

BandMatrix::BandMatrix(std::size_t rows, std::size_t columns,
                       const std::function<double(std::size_t, std::size_t)>& entry)
    : stride_(columns + 2) {
    std::vector<LineValues> numbers(rows * stride_ / LineValues::size + 1);
    const auto at = [&](std::size_t row, std::size_t place) -> double& {
        const std::size_t number = row * stride_ + place;
        return numbers[number / LineValues::size].at[number % LineValues::size];
    };
    for (std::size_t row = 0; row < rows; ++row) {
        at(row, 0) = static_cast<double>(columns);
        at(row, 1) = row == 0 ? 0 : at(row - 1, 1);
        for (std::size_t column = 0; column < columns; ++column) {
            at(row, 2 + column) = entry(row, column);
            if (at(row, 2 + column) != 0) {
                at(row, 0) = std::min(at(row, 0), static_cast<double>(column));
                at(row, 1) = std::max(at(row, 1), static_cast<double>(column + 1));
            }
        }
    }
    for (std::size_t row = rows; row-- > 1;) {
        at(row - 1, 0) = std::min(at(row - 1, 0), at(row, 0));
    }
    numbers_ = Constants(std::move(numbers));
}

RowSpan Routine::added(Array array, std::size_t rows, std::size_t first, std::size_t layers) {
    array.rows = narrowed(rows);
    array.first = narrowed(first);
    arrays_.push_back(array);
    return {narrowed(arrays_.size() - 1), 0, narrowed(layers * LineValues::size)};
}

RowSpan Routine::constant(std::span<const LineValues> rows, std::size_t layers) {
    const RowSpan made = added({Array::own}, rows.size(), floats_.size() + doubles_.size(), layers);
    if (precision_ == Precision::floats) {
        std::ranges::transform(rows, std::back_inserter(floats_), converted<FloatRow, LineValues>);
    } else {
        doubles_.insert(doubles_.end(), rows.begin(), rows.end());
    }
    return made;
}

RowSpan Routine::constant(const Constants& constants, std::size_t layers) {
    return added({.space = Array::borrowed, .data = constants.data(precision_)},
                 constants.rows().size(), 0, layers);
}

Term Routine::banded(const BandMatrix& matrix, std::size_t first_row, IndexRange columns,
                     RowSpan rows) {
    RowSpan entries = constant(matrix.numbers_).with_stride(matrix.stride_).from(first_row);
    entries.offset += 2;
    return {rows, entries, narrowed(columns.first), narrowed(columns.end), 1, true};
}

RowSpan Routine::number(double value) {
    // Only the first few are kept, which are those that recur.
    constexpr std::size_t most_kept = 16;
    if (const auto found = std::ranges::find(numbers_, value, &std::pair<double, RowSpan>::first);
        found != numbers_.end()) {
        return found->second;
    }
    const LineValues row = on_all_lines(value);
    const RowSpan made = constant({&row, 1}).with_stride(0);
    if (numbers_.size() < most_kept) {
        numbers_.emplace_back(value, made);
    }
    return made;
}

RowSpan Routine::scratch(std::size_t rows, std::size_t layers) {
    return added({Array::scratch}, rows * layers, nowhere, layers);
}

void Routine::apply(const Formula& formula, std::size_t rows,
                    std::initializer_list<RowSpan> operands, const Binding& binding) {
    const std::size_t first = operands_.size();
    for (const RowSpan& operand : operands) {
        const bool points = (formula.point_operands >> (operands_.size() - first) & 1U) != 0;
        operands_.push_back(points ? operand : operand.with_stride(0));
    }
    steps_.push_back({.kind = Step::Kind::formula,
                      .rows = narrowed(rows),
                      .first = narrowed(first),
                      .end = narrowed(operands_.size()),
                      .formula = &formula,
                      .binding = binding});
    formula_rows_ = std::max(formula_rows_, formula.line_rows + formula.point_rows);
    work_ += static_cast<double>(formula.instructions.size() + rows * formula.for_points.size());
}

void Routine::combine(Step::Kind kind, RowSpan out, std::size_t rows, std::span<const Term> terms,
                      std::size_t number) {
    steps_.push_back({kind, narrowed(rows), narrowed(terms_.size()),
                      narrowed(terms_.size() + terms.size()), narrowed(number), out});
    for (const Term& term : terms) {
        terms_.push_back(term);
        // A product and a sum are about a quarter of the work of a formula's instruction.
        const std::size_t each = 1 + (term.end_column - term.first_column) / 4;
        work_ += static_cast<double>(rows * each);
    }
}

RowSpan Routine::sum(std::size_t rows, std::span<const Term> terms) {
    if (terms.size() == 1 && !terms[0].matrix) {
        return terms[0].rows;
    }
    const RowSpan out = scratch(rows);
    combine(Step::Kind::product, out, rows, terms);
    return out;
}

void Routine::call(std::size_t number, std::size_t rows, std::initializer_list<RowSpan> operands) {
    steps_.push_back({Step::Kind::call, narrowed(rows), narrowed(operands_.size()),
                      narrowed(operands_.size() + operands.size()), narrowed(number)});
    operands_.insert(operands_.end(), operands);
}

void Routine::finish() {
    std::vector<const Step*> last_uses(arrays_.size());
    for (const Step& step : steps_) {
        for_each_array(step, [&](std::uint32_t array, bool) { last_uses[array] = &step; });
    }
    // By size, in powers of two. The last to be freed is the likeliest to be in the cache.
    std::array<std::vector<std::uint32_t>, 33> free;
    const auto size_of = [](const Array& array) { return std::bit_width(array.rows | 1U); };
    for (const Step& step : steps_) {
        for_each_array(step, [&](std::uint32_t number, bool) {
            Array& array = arrays_[number];
            if (array.space != Array::scratch || array.first != nowhere) {
                return;
            }
            std::vector<std::uint32_t>& places = free[size_of(array)];
            if (places.empty()) {
                places.push_back(narrowed(scratch_rows_));
                scratch_rows_ += (std::size_t{1} << size_of(array)) - 1;
            }
            array.first = places.back();
            places.pop_back();
        });
        for_each_array(step, [&](std::uint32_t number, bool) {
            if (arrays_[number].space == Array::scratch && last_uses[number] == &step) {
                free[size_of(arrays_[number])].push_back(arrays_[number].first);
                last_uses[number] = nullptr;
            }
        });
    }
}

}  // namespace mws::kernels

// Rows of numbers in either precision.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "common/lazy.hpp"
#include "kernels/lattice.hpp"

namespace mws::kernels {

enum class Precision : std::uint8_t { floats, doubles };

struct alignas(64) FloatRow {
    float at[LineValues::size];
};

template <class Row>
constexpr Precision precision_of =
    std::is_same_v<Row, FloatRow> ? Precision::floats : Precision::doubles;

template <class Row>
using NumberIn = std::remove_extent_t<decltype(Row::at)>;

template <class Row, class Other>
Row converted(const Other& row) {
    Row made;
    for_each_line(
        [&](std::size_t line) { made.at[line] = static_cast<NumberIn<Row>>(row.at[line]); });
    return made;
}

/// Rows that never change, so many routines can borrow them. Threads may use it at once.
class Constants {
public:
    explicit Constants(std::vector<LineValues> rows = {}) : rows_(std::move(rows)) {}

    [[nodiscard]] std::span<const LineValues> rows() const { return rows_; }
    [[nodiscard]] const void* data(Precision precision) const {
        if (precision == Precision::doubles) {
            return rows_.data();
        }
        return floats_
            ->get([&] {
                std::vector<FloatRow> made(rows_.size());
                std::ranges::transform(rows_, made.begin(), converted<FloatRow, LineValues>);
                return made;
            })
            .data();
    }

    template <class Row>
    [[nodiscard]] std::span<const Row> as() const {
        return {static_cast<const Row*>(data(precision_of<Row>)), rows_.size()};
    }

private:
    std::vector<LineValues> rows_;
    std::unique_ptr<Lazy<std::vector<FloatRow>>> floats_ =
        std::make_unique<Lazy<std::vector<FloatRow>>>();
};

}  // namespace mws::kernels

// Rows of numbers in either precision.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "common/lazy.hpp"
#include "kernels/lattice.hpp"

namespace mws::kernels {

enum class Precision : std::uint8_t { floats, doubles };

struct alignas(64) FloatRow {
    float at[LineValues::size];
};

inline FloatRow rounded(const LineValues& row) {
    FloatRow made;
    for_each_line([&](std::size_t line) { made.at[line] = static_cast<float>(row.at[line]); });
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
                std::ranges::transform(rows_, made.begin(), rounded);
                return made;
            })
            .data();
    }

private:
    std::vector<LineValues> rows_;
    std::unique_ptr<Lazy<std::vector<FloatRow>>> floats_ =
        std::make_unique<Lazy<std::vector<FloatRow>>>();
};

}  // namespace mws::kernels

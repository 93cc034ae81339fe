#pragma once

namespace mws {

/// A sum that keeps what rounding loses (Knuth's two-sum). Both fields are its state.
struct CompensatedSum {
    double sum = 0;
    double lost = 0;

    void add(double term) {
        const double next = sum + term;
        const double taken = next - sum;
        lost += (sum - (next - taken)) + (term - taken);
        sum = next;
    }

    [[nodiscard]] double value() const { return sum + lost; }
    bool operator==(const CompensatedSum&) const = default;
};

}  // namespace mws

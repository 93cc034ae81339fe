#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <random>

namespace mws {

/// Independent sequences, each named by a seed and two numbers. The standard's distributions are
/// avoided, since they differ between libraries.
class Random {
public:
    explicit Random(std::uint64_t seed, std::uint64_t round = 0, std::uint64_t task = 0) {
        std::seed_seq words{seed, seed >> 32U, round, task};
        engine_.seed(words);
    }

    /// A number in [0, 1).
    double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
    double uniform(double min, double max) { return min + (max - min) * uniform(); }
    bool chance(double probability) { return uniform() < probability; }
    std::size_t below(std::size_t count) { return engine_() % count; }

    double normal() {
        const double radius = std::sqrt(-2 * std::log(1 - uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

private:
    std::mt19937_64 engine_;
};

}  // namespace mws

#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace mws {

/// Sizes slices of work from measured times, so that each lasts about as long as asked.
class SliceSizer {
public:
    struct Limits {
        std::uint64_t least = 1;
        /// The first slice's size. Larger slices are multiples of it, so that no thread idles.
        std::uint64_t granule = 1;
        std::uint64_t most = std::uint64_t{1} << 40;
    };

    SliceSizer(double seconds, Limits limits)
        : seconds_(seconds), limits_(limits), size_(limits.granule) {}

    [[nodiscard]] std::uint64_t size() const { return size_; }

    /// Takes in that `count` items took `seconds`.
    void record(std::uint64_t count, double seconds) {
        // A very short slice is a poor guide, so growth is gradual.
        const double fitting = std::min(count * seconds_ / std::max(seconds, 1e-9), 16.0 * size_);
        size_ = std::clamp(static_cast<std::uint64_t>(fitting), limits_.least, limits_.most);
        if (size_ > limits_.granule) {
            size_ -= size_ % limits_.granule;
        }
    }

    /// Times `slice`, which does up to size() items and returns how many it did.
    template <class Slice>
    void run(const Slice& slice) {
        const auto start = std::chrono::steady_clock::now();
        const std::uint64_t count = slice(size_);
        record(count,
               std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }

private:
    double seconds_;
    Limits limits_;
    std::uint64_t size_;
};

}  // namespace mws

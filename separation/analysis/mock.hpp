// The sampler behind every mock catalogue.
#pragma once

#include <span>

#include "common/random.hpp"
#include "separation/fit/survey/mock.hpp"

namespace mws::survey {

struct MockRequest {
    /// Their stars are pooled, even where they share a piece of sky.
    std::span<const Survey> surveys;
    /// Without one, the number is drawn from what the surveys expect.
    std::optional<std::size_t> count;
    /// If set, it is taken off every density for a star of that magnitude. It is never negative.
    std::function<double(double magnitude)> deduction;
    /// Receives the share that is done, and may throw.
    std::function<void(double)> progress;
    /// In radians and in ln r. A density without a known peak is probed for no finer feature.
    double finest_search = 0.03;
};

/// Returns nothing if the rate is not finite, or if next to none of it lies in the fields. Throws
/// InputError if the surveys expect more stars than the limit.
std::optional<Mock> draw_stars(const MockRequest& request, Random& random,
                               const kernels::CpuBackend& cpu);

}  // namespace mws::survey

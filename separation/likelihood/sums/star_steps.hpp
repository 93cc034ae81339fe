// The stars that are taken one by one, a block at a time.
#pragma once

#include "separation/likelihood/plan/resolution.hpp"
#include "separation/likelihood/sums/star_nodes.hpp"
#include "separation/likelihood/sums/sums.hpp"

namespace mws::survey {

class StarSteps {
public:
    /// Its arguments must outlive it.
    StarSteps(Beams& beams, std::span<const Core> cores) : beams_(beams), nodes_(beams, cores) {}

    /// A beam for each rule, whose sum is that component's `seen`.
    const std::vector<Beam>& look(std::span<const CountedStar> stars,
                                  std::span<const StarRule> rules);
    /// Adds Σ weight × ln(the last look's whole seen) to that total, and returns weight / seen. A
    /// backdrop is the `seen` of further components, and the logarithms are relative to it.
    RowSpan take_logs(const LineValues& weights, const LineValues* backdrop, std::uint32_t tally);

    /// Adds all that the block gives to the totals.
    void add(std::span<const CountedStar> stars, std::span<const StarRule> rules,
             const LineValues* backdrop, Wanted wanted);

private:
    Beams& beams_;
    StarNodes nodes_;
    std::vector<Beam> found_;
};

/// They are 0 on the lines that have no star.
LineValues weights_of(const Population& population, std::span<const CountedStar> stars);

/// Doubles if any of the rules needs them, and else `wanted`.
Precision precision_for(std::span<const StarRule> rules, Precision wanted);

/// Calls `take(block, component, seen)` for those of the components that matter to each block of
/// stars. Threads call it at once, for different blocks.
void for_each_seen(
    const Resolution& resolution, std::span<const std::span<const CountedStar>> blocks,
    kernels::IndexRange components, const Hardware& hardware,
    const std::function<void(std::size_t block, std::size_t component, const LineValues&)>& take);

}  // namespace mws::survey

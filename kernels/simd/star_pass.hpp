// Scores the stars, a pack at a time.
#pragma once

#include <cstddef>
#include <numbers>

#include "kernels/cpu_kernels.hpp"
#include "kernels/simd/star_nodes.hpp"

namespace mws::kernels::MWS_ISA {

template <bool gradient>
class SimdStarPass {
public:
    SimdStarPass(const StarField& stars, const Mixture& mixture, double tolerance,
                 const StarOutput& output)
        : stars_(stars),
          mixture_(mixture),
          output_(output),
          component_count_(mixture.scales.size()),
          exact_(tolerance == 0),
          nats_(-__builtin_log(tolerance)),
          vanishing_nats_(__builtin_log(mixture.vanishing_share)) {
        for (std::size_t component = 0; component < component_count_; ++component) {
            scale_nats_[component] = __builtin_log(__builtin_fabs(mixture.scales[component]));
        }
        for (std::size_t side = 0; side < 2; ++side) {
            side_nats_[side] = __builtin_log(stars.sides[side].total_weight);
        }
        for (std::size_t component = 0; component < component_count_; ++component) {
            own_[component] = {LongProduct::one(), 0.0};
        }
    }

    /// Scores one pack of the block. Unless `shares` is null, it receives the stars' shares.
    void score(const StarBlock& block, std::size_t first, double* shares) {
        const Pack distance = Pack::load(block.distance + first);
        lines_ = {Pack::load(block.x + first) * distance, Pack::load(block.y + first) * distance,
                  Pack::load(block.z + first) * distance};
        norm_ = Pack::load(block.norm + first);
        tilt_ = Pack::load(block.tilt + first);

        see_background(Pack::load(block.offset + first));
        Pack total = shares_[0];
        // Upper bounds on ln |norm|, and on ln |norm / the background's share|.
        norm_nats_ = (binary_exponent(abs(norm_)) + 1.0) * std::numbers::ln2;
        lead_nats_ = mul_add(binary_exponent(abs(total)), -std::numbers::ln2, norm_nats_);
        for (std::size_t component = 1; component < component_count_; ++component) {
            see_stream(component);
            total = total + shares_[component];
        }
        report(total, Pack::load(block.present + first), shares ? shares + first : nullptr);
    }

    /// Adds the logarithms of all the shares that were scored.
    void finish() const {
        if (output_.total != nullptr) {
            *output_.total += total_.total_log2() * log10_of_2;
        }
        if (output_.components != nullptr) {
            for (std::size_t component = 0; component < component_count_; ++component) {
                const OwnShares& own = own_[component];
                output_.components[component] +=
                    own.product.total_log2() * log10_of_2 + sum_of(own.vanished) * vanished_log10;
            }
        }
    }

private:
    /// What a component's own likelihood needs.
    struct OwnShares {
        LongProduct product;
        /// Counts the shares that are not in the product.
        Pack vanished;
    };

    static constexpr double log10_of_2 = std::numbers::ln2 / std::numbers::ln10;

    template <class DensityLines, class... Options>
    MWS_INLINE void add_side(DensityLines& lines, const SpreadSide& side, SpreadNodes nodes,
                             Options... options) const {
        if (nodes.count == 0) {
            return;
        }
        side.tilted ? lines.add(TiltedNodes{nodes.nodes, nodes.count, &tilt_}, options...)
                    : lines.add(nodes, options...);
    }

    MWS_INLINE void keep(std::size_t component, const LineMoments& moments) {
        shares_[component] = moments.sums[Moments::value] * norm_ * mixture_.scales[component];
        if constexpr (gradient) {
            moments_[component] = moments;
        }
    }

    [[gnu::noinline]] void see_background(const Pack& offset) {
        const Background& background = mixture_.densities.background;
        BackgroundLines<gradient> lines(background, lines_);
        // Each choice is one long chain of operations, so the processor overlaps two in one loop.
        BackgroundNodes chosen[2];
        for (std::size_t at = 0; at < 2; ++at) {
            const SpreadSide& side = stars_.sides[at];
            chosen[at] = exact_ || side.nodes.empty()
                             ? BackgroundNodes{all_nodes(side)}
                             : background_nodes(side, background, lines, nats_);
        }
        for (std::size_t at = 0; at < 2; ++at) {
            add_side(lines, stars_.sides[at], chosen[at].nodes, chosen[at].disk_matters);
        }
        keep(0, lines.moments());
        offset_share_ = offset * mixture_.scales[0];
        shares_[0] = mul_add(offset_share_, background.halo_fraction, shares_[0]);
    }

    [[gnu::noinline]] void see_stream(std::size_t component) {
        StreamLines<gradient> lines(mixture_.densities.streams[component - 1], lines_);
        Pack gaps[2];
        // The logarithm of a bound on each side's part of the share, without the norm.
        Pack bounds[2];
        for (std::size_t at = 0; at < 2; ++at) {
            const SpreadSide& side = stars_.sides[at];
            gaps[at] = side.nodes.empty() ? Pack(0.0) : gap_to_peak(side, lines);
            bounds[at] = mul_add(mul_add(gaps[at], gaps[at], lines.miss()), -std::numbers::ln2,
                                 scale_nats_[component] + side_nats_[at]);
        }
        SpreadNodes chosen[2];
        for (std::size_t at = 0; at < 2; ++at) {
            const SpreadSide& side = stars_.sides[at];
            chosen[at] = exact_ || side.nodes.empty()
                             ? all_nodes(side)
                             : stream_nodes(side, lines, gaps[at],
                                            stream_nats(bounds[at], max(bounds[0], bounds[1])));
        }
        for (std::size_t at = 0; at < 2; ++at) {
            add_side(lines, stars_.sides[at], chosen[at]);
        }
        keep(component, lines.moments());
    }

    /// The accuracy that one side needs: its error must be this many nats below `bound`.
    [[nodiscard]] MWS_INLINE Pack stream_nats(const Pack& bound, const Pack& larger_bound) const {
        // If only the weights' tail meets the stream, the bound exceeds the sum by up to this much.
        constexpr double slack = 12;
        // A stream's bound assumes the worst place for the peak, and the worst weights. Real errors
        // are smaller by more than this many nats, as bench/fast_against_full shows.
        constexpr double pessimism = 4;
        const double nats = nats_ - pessimism;
        // The total share is at least the background's.
        const Pack for_total = min(nats + slack, bound + lead_nats_ + nats);
        if (output_.components == nullptr) {
            return for_total;
        }
        // A stream's own likelihood needs its share to fewer digits, but down to where it vanishes.
        const double own_nats = nats - 2;
        const Pack headroom = norm_nats_ - vanishing_nats_;
        const Pack for_own = min(0.0, bound + headroom) + own_nats;
        return if_less(larger_bound + headroom, -1.0, for_total, max(for_own, for_total));
    }

    [[gnu::noinline]] void report(const Pack& total, const Pack& present, double* shares) {
        if (output_.total != nullptr) {
            total_.multiply(if_less(0.0, present, total, 1.0));
        }
        const Pack over_total = gradient ? present / total : present;
        for (std::size_t component = 0; component < component_count_; ++component) {
            const Pack& share = shares_[component];
            if (output_.components != nullptr) {
                OwnShares& own = own_[component];
                const Pack vanished = if_less(abs(share), mixture_.vanishing_share, present, 0.0);
                own.product.multiply(if_less(vanished, present, share, 1.0));
                own.vanished = own.vanished + vanished;
            }
            if constexpr (gradient) {
                add_weighted<true>(output_.moments[component], moments_[component],
                                   norm_ * over_total * mixture_.scales[component]);
            }
            if (shares != nullptr) {
                share.store(shares + component * StarBlock::size);
            }
        }
        if constexpr (gradient) {
            const double offset = sum_of(offset_share_ * over_total);
            double* const sums = output_.moments[0].sums;
            sums[Moments::value] += offset * mixture_.densities.background.halo_fraction;
            sums[Moments::by_halo_fraction] += offset;
        }
    }

    const StarField& stars_;
    const Mixture& mixture_;
    const StarOutput& output_;
    std::size_t component_count_;
    bool exact_;
    double nats_;
    double vanishing_nats_;
    double scale_nats_[max_streams + 1];
    double side_nats_[2];
    LongProduct total_ = LongProduct::one();
    OwnShares own_[max_streams + 1];

    // These belong to the pack that is being scored.
    Lines lines_;
    Pack norm_;
    Pack tilt_;
    Pack norm_nats_;
    Pack lead_nats_;
    Pack offset_share_;
    Pack shares_[max_streams + 1];
    LineMoments moments_[gradient ? max_streams + 1 : 1];
};

/// Scoring a block takes so long that the hardware's prefetcher does not notice the sequence.
MWS_INLINE void prefetch(const StarBlock& block) {
    constexpr std::size_t cache_line = 64;
    for (std::size_t at = 0; at < sizeof block; at += cache_line) {
        __builtin_prefetch(reinterpret_cast<const char*>(&block) + at, 0, 2);
    }
}

template <bool gradient>
[[gnu::noinline]] void score_blocks(const StarField& stars, std::size_t first_block,
                                    std::size_t block_count, const Mixture& mixture,
                                    double tolerance, const StarOutput& output) {
    static_assert(StarBlock::size % Pack::size == 0);
    SimdStarPass<gradient> pass(stars, mixture, tolerance, output);
    const std::size_t block_shares = mixture.scales.size() * StarBlock::size;
    for (std::size_t block = first_block; block < first_block + block_count; ++block) {
        double* const shares = output.shares ? output.shares + block * block_shares : nullptr;
        if (block + 1 < stars.blocks.size()) {
            prefetch(stars.blocks[block + 1]);
        }
        for (std::size_t first = 0; first < StarBlock::size; first += Pack::size) {
            pass.score(stars.blocks[block], first, shares);
        }
    }
    pass.finish();
}

}  // namespace mws::kernels::MWS_ISA

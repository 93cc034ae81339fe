// `seen`, the mean of density r^3 over the luminosity function, for a block of stars one by one.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "separation/likelihood/sums/sums.hpp"
#include "separation/likelihood/sums/workspace.hpp"

namespace mws::survey {

class StarPass {
public:
    explicit StarPass(Workspace& workspace) : workspace_(workspace) {}

    /// The stars are of the workspace's tracer. The rules must outlive the calls that follow.
    /// A backdrop is the `seen` of further components, and the stars' terms are relative to it.
    void look(std::span<const CountedStar> stars, std::span<const StarRule> rules, bool derivatives,
              const LineValues* backdrop = nullptr);

    [[nodiscard]] const LineValues& total() const { return total_; }
    /// Of the component of that rule. Lines without a star repeat the last.
    [[nodiscard]] const LineValues& seen(std::size_t rule) const { return found_[rule].seen; }
    /// After a look with derivatives, adds factor × d ln(total seen) / d slot to `by_value`, for
    /// the slots of that rule's component.
    void add_derivatives(std::size_t rule, const LineValues& factors, LineValues* by_value);
    /// They are 0 on the lines that have no star.
    [[nodiscard]] const LineValues& weights() const { return weights_; }
    /// Adds the stars' terms to the sums. Their derivatives stay in the workspace.
    void add(Wanted wanted, Sums& sums);

private:
    struct Found {
        LineValues seen;
        /// What normalises the weights.
        LineValues scale;
    };

    /// Evaluates the component at the workspace's first rows, with its weights.
    void take(std::size_t rows);
    /// Calls `node(at)` for so many nodes. It returns each line's offset in ln r, and its weight.
    void take_nodes(std::size_t count, const auto& node);
    /// The same for a Gauss-Legendre rule of at least that order, over each line's range.
    /// `map(position)` returns the offset and its derivative.
    void take_segment(std::size_t order, const LuminosityFunction::Segment& segment,
                      const LineValues& low, const LineValues& high, const auto& map);
    const LineValues& norm();
    [[nodiscard]] static std::size_t order_in(const LuminosityFunction::Segment& segment,
                                              const StarRule& rule);

    void take_hermite(const StarRule& rule);
    void take_hermite_on_peak(const StarRule& rule);
    /// The rule is given by its number.
    void take_sides(std::size_t number);
    /// The offsets in ln r between which the component's peak matters, on each line.
    [[nodiscard]] std::array<LineValues, 2> window(const StarRule& rule) const;
    void take_sides_on_peak(const StarRule& rule);
    void take_tracers_on_peak(const StarRule& rule);
    void take_sides_by_cusp(const StarRule& rule);

    Workspace& workspace_;
    const LuminosityFunction* spread_ = nullptr;
    std::span<const StarRule> rules_;
    bool derivatives_ = false;
    const LineValues* backdrop_ = nullptr;
    kernels::TileLines lines_{};
    /// The apparent distances, and the luminosity function's Shape there.
    LineValues r_{};
    LineValues ln_r_{};
    LineValues near_falloff_{};
    double far_falloff_ = 0;
    /// Offsets are in units of this, which is 1 unless each star has a spread of its own.
    LineValues stretch_{};
    bool stretched_ = false;
    LineValues weights_{};
    std::optional<LineValues> norm_;
    /// The component that is being evaluated, and what it has so far.
    Sightlines* sightlines_ = nullptr;
    Found* own_ = nullptr;
    std::vector<Found> found_;
    LineValues total_{};
    /// 1 / total.
    LineValues inverse_{};
};

}  // namespace mws::survey

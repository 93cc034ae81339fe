// Runs a formula's stages over blocks of lines, on plain numbers or with derivatives.
#pragma once

#include <algorithm>
#include <tuple>
#include <utility>

#include "common/dual.hpp"
#include "kernels/vectorised.hpp"
#include "separation/model/survey/kind.hpp"

namespace mws::survey {

/// A Galactocentric position in kpc, or a direction from the Sun.
struct Point {
    dual::Constant x;
    dual::Constant y;
    dual::Constant z;
};

/// A formula in stages, so that what a whole line shares is worked out once. `on_line(direction)`
/// returns a tuple of coefficients, and `at_point(r, ln_r, coefficients...)` the shape's logarithm.
/// If there is one, `peak(coefficients...)` takes plain numbers, and returns a DepthPeak's two.
template <class OnLine, class AtPoint, class Peak = std::nullptr_t>
struct Stages {
    OnLine on_line;
    AtPoint at_point;
    Peak peak = nullptr;
};
template <class... Stage>
Stages(Stage...) -> Stages<Stage...>;

/// The last stage, for a formula whose `values` have the lowest variables. `DualAtPoint` is
/// `AtPoint` with derivatives, and takes coefficients that depend on the values as `Coefficients`
/// do.
template <std::size_t values, class AtPoint, class DualAtPoint, class Coefficients>
class PointStage;

template <std::size_t values, class AtPoint, class DualAtPoint, class... Coefficient>
class PointStage<values, AtPoint, DualAtPoint, std::tuple<Coefficient...>> {
public:
    static constexpr std::size_t size = sizeof...(Coefficient);

    PointStage(const kernels::CpuPath& path, const AtPoint& at_point, const DualAtPoint& dual)
        : path_(path), at_point_(at_point), dual_at_point_(dual) {}

    /// Takes each line's coefficients from `on_line(line)`. It is for use within `vectorised`.
    void aim(const auto& on_line) {
        kernels::for_each_line([&](std::size_t line) {
            const auto found = on_line(line);
            each([&](auto... at) {
                ((coefficients_[at].at[line] = std::get<at>(found).value), ...);
            });
        });
        has_sums_ = false;
    }

    void at_points(const Distances& points, LineValues* densities) const {
        kernels::vectorised(path_, [&, at_point = at_point_] {
            for (std::size_t row = 0; row < points.r.size(); ++row) {
                interleaved(
                    [&](std::size_t line) { return log_at<false>(at_point, points, row, line); },
                    [&](std::size_t line, const auto&, double density) {
                        densities[row].at[line] = density;
                    });
            }
        });
    }

    void add_points(const Distances& points, const LineValues* weights, LineValues* densities) {
        kernels::vectorised(path_, [&, at_point = dual_at_point_] {
            for (std::size_t at = 0; !has_sums_ && at < slopes; ++at) {
                kernels::for_each_line([&](std::size_t line) { sums_[at].at[line] = 0; });
            }
            for (std::size_t row = 0; row < points.r.size(); ++row) {
                interleaved(
                    [&](std::size_t line) { return log_at<true>(at_point, points, row, line); },
                    [&](std::size_t line, const Log& found, double density) {
                        const double term = density * weights[row].at[line];
                        densities[row].at[line] = density;
                        each<slopes>([&](auto... at) {
                            ((sums_[at].at[line] += term * found.slopes[at]), ...);
                        });
                    });
            }
        });
        has_sums_ = true;
    }

    /// Whether any point was added since `aim`.
    [[nodiscard]] bool has_sums() const { return has_sums_; }

    /// A number whose derivatives by the values are those of that line's sum.
    [[nodiscard]] auto sum_on(std::size_t line, const std::tuple<Coefficient...>& found) const {
        Log sum{};
        each<slopes>([&](auto... at) { ((sum.slopes[at] = sums_[at].at[line]), ...); });
        return each([&](auto... at) {
            return (sum + ... + (sum.template by<1U << (values + at)>() * std::get<at>(found)));
        });
    }

    /// Calls `function` with that line's coefficients.
    [[nodiscard]] auto with_coefficients(std::size_t line, const auto& function) const {
        return each([&](auto... at) { return function(coefficients_[at].at[line]...); });
    }

private:
    /// Calls `function` with the constants from 0 to `count`.
    template <std::size_t count = size>
    static auto each(const auto& function) {
        return [&]<std::size_t... at>(std::index_sequence<at...>) {
            return function(std::integral_constant<std::size_t, at>{}...);
        }(std::make_index_sequence<count>{});
    }

    /// Calls `take(line, log, exp(log))` with `log_on(line)` for each line. A formula is one long
    /// chain of steps, so several lines are worked out before any is stored, and the compiler mixes
    /// them.
    static void interleaved(const auto& log_on, const auto& take) {
        constexpr std::size_t chains = 4;
        constexpr std::size_t apart = LineValues::size / chains;
        kernels::for_each_line<apart>([&](std::size_t line) {
            each<chains>([&](auto... at) {
                [&](const auto... logs) {
                    [&](const auto... densities) {
                        (take(line + at * apart, logs, densities), ...);
                    }(branch_free::exp(logs.value)...);
                }(log_on(line + at * apart)...);
            });
        });
    }

    /// A coefficient that depends on the values is a variable of its own here.
    template <bool derivatives, std::size_t at>
    static auto seeded(double value) {
        using Own = std::tuple_element_t<at, std::tuple<Coefficient...>>;
        constexpr bool varies = derivatives && !std::is_same_v<Own, dual::Constant>;
        return dual::variable<(varies ? 1U << (values + at) : 0)>(value);
    }

    template <bool derivatives, std::size_t... at>
    static auto log_of(const auto& at_point, double r, double ln_r, const LineValues* coefficients,
                       std::size_t line, std::index_sequence<at...> /*all*/) {
        return 3 * ln_r + at_point(dual::Constant{r}, dual::Constant{ln_r},
                                   seeded<derivatives, at>(coefficients[at].at[line])...);
    }

    /// ln(density r^3).
    template <bool derivatives>
    auto log_at(const auto& at_point, const Distances& points, std::size_t row,
                std::size_t line) const {
        return log_of<derivatives>(at_point, points.r[row].at[line], points.ln_r[row].at[line],
                                   coefficients_, line, std::make_index_sequence<size>{});
    }

    using Log = decltype(log_of<true>(std::declval<DualAtPoint>(), 0, 0, nullptr, 0,
                                      std::make_index_sequence<size>{}));
    static constexpr std::size_t slopes = std::tuple_size_v<decltype(Log::slopes)>;

    const kernels::CpuPath& path_;
    AtPoint at_point_;
    DualAtPoint dual_at_point_;
    LineValues coefficients_[size];
    LineValues sums_[slopes];
    bool has_sums_ = false;
};

}  // namespace mws::survey

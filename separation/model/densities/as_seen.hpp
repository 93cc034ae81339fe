// A component as one tracer sees it: times its ratio, and at the distances that the tracer's
// nominal absolute magnitude gives to its stars.
#pragma once

#include <memory>

#include "kernels/cpu_paths.hpp"
#include "separation/model/densities/density_formulas.hpp"

namespace mws::survey {

/// Points along a block of lines of sight. Each row has a distance on every line.
struct Distances {
    std::span<const LineValues> r;
    std::span<const LineValues> ln_r;
};

/// Its derivatives are by *slots*: the component's values, and then the tracer's absolute
/// magnitude, if that is fitted. Threads may use it at once.
class SeenDensity {
public:
    SeenDensity(const Kind& kind, const Vector& values, const StreamFrame& stream_frame, Sun sun,
                std::optional<double> shift);

    // These five are as in ComponentDensity.
    [[nodiscard]] std::optional<FeatureScale> feature_scale(const SkyCone& sky_cone) const;
    [[nodiscard]] std::optional<double> gaussian_depth() const { return own_->gaussian_depth(); }
    [[nodiscard]] std::optional<Core> core() const;
    [[nodiscard]] bool is_apparent() const { return own_->is_apparent(); }
    [[nodiscard]] std::vector<LineValues> describe(const kernels::TileLines& lines,
                                                   double lent_blur) const {
        return own_->describe(lines, lent_blur);
    }
    [[nodiscard]] bool has_peak() const { return formulas_ && formulas_->peak; }

    /// Null for one that is called.
    [[nodiscard]] const std::shared_ptr<const DensityFormulas>& formulas() const {
        return formulas_;
    }
    /// For `uniforms` that begin at that place of a routine's.
    [[nodiscard]] kernels::Binding binding(std::size_t first) const;
    [[nodiscard]] const Vector& uniforms() const { return uniforms_; }

    [[nodiscard]] std::size_t slots() const { return slots_; }
    /// The number of the totals of DensityFormulas::slopes, or else of the slots.
    [[nodiscard]] std::size_t totals() const;
    /// The derivatives that those totals give.
    [[nodiscard]] Vector by_slot(std::span<const double> totals) const;

    /// As ComponentDensity::call, with the derivatives by all slots or by none.
    void call(const LineValues* lines, std::span<const LineValues> r, kernels::HostRows out,
              bool derivatives) const;
    /// Writes density r^3, a row for each of the points' rows.
    void at_points(const kernels::CpuPath& path, const kernels::TileLines& lines,
                   const Distances& points, LineValues* densities) const;

private:
    [[nodiscard]] std::size_t heights() const {
        return own_->splines() != nullptr ? own_->splines()->heights.size() : 0;
    }

    std::unique_ptr<ComponentDensity> own_;
    /// True distance over the nominal one.
    double stretch_;
    bool shifted_;
    std::size_t slots_;
    /// Those of the formulas' tape.
    Vector values_;
    std::shared_ptr<const DensityFormulas> formulas_;
    Vector uniforms_;
    Lazy<std::vector<LineValues>> uniform_rows_;
};

/// It is 0 if that tracer does not see the component.
double ratio_for(const Component& component, const std::string& tracer);

/// Null if the field's tracer does not see the component.
std::unique_ptr<SeenDensity> density_as_seen(const Survey& survey, const Component& component,
                                             std::size_t field);

}  // namespace mws::survey

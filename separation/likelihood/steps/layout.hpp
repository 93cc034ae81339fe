// Where a model's numbers stand in its routines' arguments and totals.
#pragma once

#include "separation/likelihood/rate_model.hpp"

namespace mws::survey {

/// It is the same for every vector of a model.
class Layout {
public:
    /// With `only`, it has just the component of that tracer. It then holds in any model of these
    /// stars that has the component.
    struct Only {
        const Population* population;
        std::size_t component;
    };
    explicit Layout(const RateModel& rate_model, std::optional<Only> only = {});

    /// A component as one tracer sees it.
    struct Entry {
        const Population* population;
        std::size_t component;
        kernels::Binding binding;
        // These three are totals. The last is the first of SeenDensity::totals.
        std::uint32_t expected;
        std::uint32_t members;
        std::uint32_t slopes;
    };
    [[nodiscard]] std::size_t number_of(const Population& population, std::size_t component) const {
        return components_ == 0 ? 0 : population.number * components_ + component;
    }
    [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

    /// The total of Σ ln(seen) over the stars.
    static constexpr std::uint32_t logs = 0;
    /// That of a derivative by one of a field's values.
    static std::uint32_t field_total(std::size_t field, std::size_t term) {
        return static_cast<std::uint32_t>(1 + field * field_value_count + term);
    }
    /// For a formula whose one value is the field's calibration.
    static kernels::Binding calibration(std::size_t field) {
        return {static_cast<std::uint32_t>(field)};
    }
    [[nodiscard]] std::size_t totals() const { return totals_; }
    /// Whether a component has no formula, and must be called on the CPU.
    [[nodiscard]] bool has_calls() const { return has_calls_; }
    /// The routines refer to these.
    [[nodiscard]] const auto& formulas() const { return formulas_; }

    /// The model must outlive them.
    [[nodiscard]] kernels::Arguments arguments(const RateModel& rate_model) const;
    /// Adds those that the entries' `slopes` give.
    void add_derivatives(const RateModel& rate_model, std::span<const double> totals,
                         std::span<double> derivatives) const;

private:
    std::size_t components_;
    std::vector<Entry> entries_;
    std::vector<std::shared_ptr<const DensityFormulas>> formulas_;
    std::size_t totals_;
    bool has_calls_ = false;
};

}  // namespace mws::survey

#include "separation/likelihood/steps/layout.hpp"

#include <algorithm>

namespace mws::survey {

Layout::Layout(const RateModel& rate_model, std::optional<Only> only)
    : components_(only ? 0 : rate_model.components()),
      totals_(field_total(rate_model.field_rows.size(), 0)) {
    std::size_t uniforms = rate_model.field_rows.size();
    const auto add = [&](const Population& population, std::size_t component) {
        const auto first = static_cast<std::uint32_t>(totals_);
        entries_.push_back({&population, component, {}, first, first + 1, first + 2});
        totals_ += 2;
        if (const auto& density = rate_model.seen(population, component).density) {
            entries_.back().binding = density->binding(uniforms);
            uniforms += density->uniforms().size();
            totals_ += density->totals();
            formulas_.push_back(density->formulas());
            has_calls_ = has_calls_ || !density->formulas();
        }
    };
    if (only) {
        add(*only->population, only->component);
    }
    for (const Population& population : rate_model.catalogue.populations()) {
        for (std::size_t component = 0; component < components_; ++component) {
            add(population, component);
        }
    }
}

kernels::Arguments Layout::arguments(const RateModel& rate_model) const {
    kernels::Arguments made;
    for (const Field& field : rate_model.model.fields) {
        made.uniforms.push_back(calibration_of(field));
    }
    for (const Entry& entry : entries_) {
        if (const auto& density = rate_model.seen(*entry.population, entry.component).density) {
            made.uniforms.insert(made.uniforms.end(), density->uniforms().begin(),
                                 density->uniforms().end());
        }
    }
    made.calls = [this, &rate_model](std::size_t number, std::size_t rows,
                                     std::span<const kernels::HostRows> operands) {
        std::vector<LineValues> r;
        while (r.size() < rows) {
            r.push_back(operands[1][r.size()]);
        }
        // The result has further layers only for derivatives.
        rate_model.seen(*entries_[number].population, entries_[number].component)
            .density->call(operands[0].first, r, operands[2], operands[2].stride > 1);
    };
    return made;
}

void Layout::add_derivatives(const RateModel& rate_model, std::span<const double> totals,
                             std::span<double> derivatives) const {
    for (const Entry& entry : entries_) {
        const auto& [density, links] = rate_model.seen(*entry.population, entry.component);
        const std::span own = totals.subspan(entry.slopes, density ? density->totals() : 0);
        if (std::ranges::count(own, 0) == std::ssize(own)) {
            continue;
        }
        const Vector by_slot = density->by_slot(own);
        for (const auto [slot, row, factor] : links) {
            derivatives[row] += factor * by_slot[slot];
        }
    }
}

}  // namespace mws::survey

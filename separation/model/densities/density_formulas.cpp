#include "separation/model/densities/density_formulas.hpp"

#include <algorithm>

namespace mws::survey {

DensityFormulas::DensityFormulas(const ComponentDensity& component, std::size_t values, Sun sun,
                                 bool shifted) {
    enum Operand : std::uint8_t {
        lines,
        r,
        ln_r,
        weights,
        factor,
        densities,
        layers,
        sums,
        second_factor,
        influence
    };
    using kernels::Tape;

    Tape tape;
    const Symbol shift = shifted ? tape.value(values++) / -magnitudes_per_e_fold : 0;
    const Triple direction{tape.line(lines, 0), tape.line(lines, 1), tape.line(lines, 2)};
    const Symbol distance = tape.point(r) * exp(shift);
    const Triple place = distance * direction + Triple{-sun.distance, 0, sun.height};
    const auto [log, own_peak] = component.traced(
        tape, {place.x, place.y, place.z, direction, distance, tape.point(ln_r) + shift});
    const Symbol found = exp(log);

    const Tape::Slope seed{found, tape.point(influence) + tape.point(weights) * tape.line(factor) *
                                                              tape.line(second_factor)};
    const std::vector<Tape::Slope> totals = tape.pulled_back({&seed, 1});
    std::vector<Tape::Stored> stored{{found, densities}};
    for (const Symbol dear : tape.worth_keeping(found, totals)) {
        if (Tape::stage_of(dear) == kernels::Stage::line) {
            stored.push_back({dear, sums, line_rows++});
        } else if (dear != found) {
            stored.push_back({dear, layers, kept++});
        }
    }
    slopes = tape.compiled({.totals = totals, .known = stored});
    const Symbol seen = tape.line(factor) * sum(tape.point(weights) * found);
    stored.push_back({seen, sums});
    density = tape.compiled({stored, {{0, seen}}});
    if (own_peak) {
        peak = tape.compiled({{{own_peak->ln_r - shift, 1, 0}, {own_peak->sigma, 1, 1}}});
    }
    uniforms = tape.uniforms();

    std::vector<Tape::Slope> seeds;
    for (const Tape::Slope& total : totals) {
        if (!tape.is_blend(total.by)) {
            seeds.push_back({total.by, tape.value(values + seeds.size())});
        }
    }
    const std::vector<Tape::Slope> by_values = tape.pulled_back(seeds);
    std::vector<Symbol> derivatives(values);
    for (std::size_t value = 0; value < values; ++value) {
        const auto own = std::ranges::find(by_values, tape.value(value), &Tape::Slope::by);
        derivatives[value] = own != by_values.end() ? own->slope : 0;
    }
    chain = tape.vector_formula(derivatives);
}

std::shared_ptr<const DensityFormulas> TracedFormulas::of(const ComponentDensity& component,
                                                          std::size_t values, Sun sun,
                                                          bool shifted) {
    Vector key = component.literals();
    key.insert(key.end(), {sun.distance, sun.height, shifted ? 1.0 : 0.0});
    const std::lock_guard lock(mutex_);
    // A sweep over the Sun's distance must not fill the memory.
    constexpr std::size_t most_kept = 64;
    if (known_.size() > most_kept) {
        known_.clear();
    }
    std::shared_ptr<const DensityFormulas>& own = known_[key];
    if (!own) {
        own = std::make_shared<const DensityFormulas>(component, values, sun, shifted);
    }
    return own;
}

std::shared_ptr<TracedFormulas> no_formulas_yet() { return std::make_shared<TracedFormulas>(); }

}  // namespace mws::survey

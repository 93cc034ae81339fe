// The steps that evaluate one component along a block of lines, of which every sum is built.
#pragma once

#include "separation/likelihood/hardware.hpp"
#include "separation/likelihood/steps/layout.hpp"

namespace mws::survey {

using kernels::formula_of;
using kernels::RowSpan;
using kernels::Term;

/// A component at some rows of points.
struct Beam {
    std::size_t component;
    RowSpan lines;
    std::size_t rows;
    /// Two layers: r and ln r.
    RowSpan distances;
    RowSpan weights;
    /// One for each line.
    RowSpan factor;

    // `look` sets these: density r^3, what its derivatives need, and each line's factor × Σ weight
    // × density r^3.
    RowSpan densities;
    RowSpan kept;
    RowSpan sum;
};

/// Builds one task's routine. Nothing that it writes may depend on the model's vector.
class Beams {
public:
    /// Its arguments must outlive it. A model that has calls gets doubles.
    Beams(const RateModel& own_model, const Layout& own_layout, const Population& own_population,
          Precision precision, bool derivatives, const kernels::CpuPath& own_path);

    /// Lines whose directions are copied once for all components.
    struct Aim {
        const kernels::TileLines& lines;
        RowSpan directions;
    };
    RowSpan lines_for(std::size_t component, Aim& aim, DistanceGrid grid = {});
    /// A beam at the run's nodes, without weights.
    Beam along(std::size_t component, RowSpan lines, const DistanceRun& run);
    /// Calls `visit` with the runs, cut so that a beam's rows stay in the cache.
    static void for_each_piece(std::span<const DistanceRun> runs,
                               const std::function<void(const DistanceRun&)>& visit);

    /// The beam's sum also goes to that total.
    void look(Beam& beam, std::uint32_t tally = kernels::nowhere);
    /// Adds the derivatives of Σ (influence + factor × the beam's own × weight) × density r^3 to
    /// the component's `slopes`, or else writes each line's part of those.
    void pull(const Beam& beam, RowSpan factor, RowSpan influence, RowSpan by_line = {});
    RowSpan peak(std::size_t component, RowSpan lines);

    /// Each line's factor × Σ first × other, which also goes to that total.
    RowSpan sum_of_products(std::size_t rows, RowSpan first, RowSpan other, RowSpan factor,
                            std::uint32_t tally = kernels::nowhere);
    /// base + factor × first × other, where the factor is one for each line.
    RowSpan with_products(std::size_t rows, RowSpan base, RowSpan first, RowSpan other,
                          RowSpan factor);
    /// base + the field's calibration × own.
    RowSpan with_calibrated(std::size_t rows, RowSpan base, std::size_t field, RowSpan own);

    [[nodiscard]] const SeenDensity& density(std::size_t component) const {
        return *rate_model.seen(population, component).density;
    }
    [[nodiscard]] const Layout::Entry& entry(std::size_t component) const {
        return layout.entries()[layout.number_of(population, component)];
    }
    [[nodiscard]] bool is_calibrated(std::size_t field) const {
        return rate_model.field_rows[field][0].has_value();
    }

    const RateModel& rate_model;
    const Layout& layout;
    const Population& population;
    const kernels::CpuPath& path;
    kernels::Routine routine;
    RowSpan zero = routine.number(0);
    RowSpan one = routine.number(1);

private:
    bool derivatives_;
};

}  // namespace mws::survey

// A field's selection, as the engine takes it. It is rate / seen, where `seen` is the mean of
// density r^3 over the luminosity function. The part that is smooth in magnitude, and has the
// field's values, is a polynomial between nodes. A field with SelectionFactors is *patchy*, and has
// the rest in Profiles.
#pragma once

#include <memory>
#include <optional>

#include "separation/likelihood/selection/distance_weights.hpp"
#include "separation/model/selection/selection_function.hpp"

namespace mws::survey {

/// A selection without its calibration, at one vector. Its first term is itself, and the others are
/// its derivatives by the field's values of those numbers. Threads may use it at once.
class Selection {
public:
    static constexpr std::size_t terms = field_value_count;

    [[nodiscard]] bool has(std::size_t term) const { return !factors[term].empty(); }
    /// The weights of the run's nodes, unless it is patchy.
    kernels::RowSpan weights_in(kernels::Routine& routine, std::size_t term, const DistanceRun& run,
                                const DistanceGrids& grids) const;

    std::shared_ptr<const SelectionResponse> response;
    /// By term, and then by layer and node.
    std::array<Vector, terms> factors;
    bool patchy = false;
    /// It has the values that the catalogue was set up with, so what follows from it is worth
    /// keeping.
    bool usual = false;

private:
    /// By term, for true distances and for apparent ones.
    std::array<std::array<Lazy<DistanceWeights>, 2>, terms> weights_;
    std::array<GridRows, terms> rows_;
};

/// The selection within a range of magnitudes. Fields that differ only in their footprints and
/// their values share one. Threads may use it at once.
class MagnitudeSelection {
public:
    /// The luminosity function and the depths must outlive it. Each of so many equal bins has the
    /// same number of nodes.
    MagnitudeSelection(const Field& field, Sun sun, Interval magnitudes,
                       const LuminosityFunction& luminosity_function, const Depths& depths,
                       std::size_t bins = 1);

    [[nodiscard]] bool serves(const Field& field) const;
    /// Whether it fades as the field that it was made for did.
    [[nodiscard]] bool is_usual(const Field& field) const;
    /// `field` holds the current values. Throws Unresolved if they lie too far from the first ones.
    [[nodiscard]] std::shared_ptr<const Selection> at(const Field& field) const;
    /// The selection of a field that detects every star within its magnitudes.
    [[nodiscard]] std::shared_ptr<const Selection> perfect() const;

    [[nodiscard]] const Panels& nodes() const { return nodes_; }
    [[nodiscard]] const SelectionResponse& response() const { return *response_; }
    [[nodiscard]] double efficiency(std::size_t node) const { return efficiencies_[node]; }
    /// About ∫ selection dm, without the SelectionFactors.
    [[nodiscard]] double depth() const { return depth_; }

    [[nodiscard]] bool is_patchy() const { return !field_.factors.empty(); }
    [[nodiscard]] bool is_dear() const;
    /// The SelectionFactors at the points, by layer and point. There is one layer, unless they take
    /// a width that is in the vector. Then there is one for each of several widths.
    [[nodiscard]] Vector factors_at(const SelectionQuery& points) const;
    [[nodiscard]] std::size_t layers() const { return layer_widths_.size(); }
    /// The factors at the field's width are Σ share × layer.
    struct LayerShare {
        double share = 1;
        double by_width = 0;
    };
    [[nodiscard]] std::vector<LayerShare> layer_shares(const Field& field) const;

private:
    /// It lacks the footprint.
    Field field_;
    Sun sun_;
    Interval magnitudes_;
    const LuminosityFunction& luminosity_function_;
    const Depths& depths_;
    Panels nodes_;
    std::shared_ptr<const SelectionResponse> response_;
    Vector efficiencies_;
    double depth_ = 0;
    /// The range of ln(width) that the layers span, if there are several.
    Interval ln_widths_;
    Vector layer_widths_;
    Lazy<std::shared_ptr<const Selection>> usual_;
};

/// One field's selection, and what its stars add to ln L through it.
class Detection {
public:
    explicit Detection(std::shared_ptr<const MagnitudeSelection> selection);

    /// `shares` are those of the footprint and the listed completeness times the factors, by layer.
    void add_star(double magnitude, double weight, std::span<const double> shares);
    [[nodiscard]] std::size_t star_count() const { return star_count_; }

    /// Σ weight × ln selection over the stars, and its derivatives.
    struct StarTerm {
        double log_sum = 0;
        ByFieldValue slopes{};
    };
    /// `field` holds the current values.
    [[nodiscard]] StarTerm star_term(const Field& field) const;

private:
    /// The part that is smooth in magnitude, for a calibration of 1. Its first slope is the stars'
    /// weight.
    [[nodiscard]] StarTerm faded_term(const Field& field) const;

    std::shared_ptr<const MagnitudeSelection> selection_;
    /// At the selection's nodes.
    Vector star_weights_;
    std::size_t star_count_ = 0;
    /// By layer.
    Vector log_sums_;
    Lazy<StarTerm> usual_;
};

/// The selection at that magnitude, without the footprint and the SelectionFactors.
double detected_at(const Field& field, const LuminosityFunction& luminosity_function,
                   double magnitude);

}  // namespace mws::survey

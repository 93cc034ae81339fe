// A field's selection function in magnitude. It is rate / seen, where `seen` is the mean of
// density r^3 over the luminosity function.
#pragma once

#include <memory>
#include <optional>

#include "separation/likelihood/distance_weights.hpp"

namespace mws::survey {

/// A selection without its calibration, for one value of the faint limit.
struct Selection {
    DistanceWeights weights;
    /// d weights / d faint_limit, if the field has that value.
    std::optional<DistanceWeights> by_limit;
};

/// The selection within a range of magnitudes. Fields that differ only in their sky and their
/// values share one. Threads may use it at once.
class MagnitudeSelection {
public:
    /// The last two must outlive it.
    MagnitudeSelection(const Field& field, Interval magnitudes,
                       const LuminosityFunction& luminosity_function, const Depths& depths);

    [[nodiscard]] bool serves(const Field& field) const;
    /// `field` holds the current values.
    [[nodiscard]] std::shared_ptr<const Selection> at(const Field& field) const;
    /// The selection of a field that detects every star within its magnitudes.
    [[nodiscard]] std::shared_ptr<const Selection> perfect() const;

    /// The smooth part of the selection is a polynomial between these.
    [[nodiscard]] const Panels& nodes() const { return nodes_; }
    [[nodiscard]] double efficiency(std::size_t node) const { return efficiencies_[node]; }
    /// About ∫ selection dm.
    [[nodiscard]] double depth() const { return depth_; }

private:
    /// It lacks the footprint.
    Field field_;
    Interval magnitudes_;
    const LuminosityFunction& luminosity_function_;
    const Depths& depths_;
    Panels nodes_;
    Vector efficiencies_;
    double depth_ = 0;
    Lazy<SelectionResponse> response_;
    /// For the faint limit of `field_`.
    Lazy<std::shared_ptr<const Selection>> usual_;
};

/// One field's selection, and what its stars add to ln L through it.
class Detection {
public:
    explicit Detection(std::shared_ptr<const MagnitudeSelection> selection);

    void add_star(const Field& field, double magnitude);
    [[nodiscard]] double star_count() const { return star_count_; }
    [[nodiscard]] const std::shared_ptr<const MagnitudeSelection>& selection() const {
        return selection_;
    }

    /// Σ ln selection over the stars, and its derivative by the faint limit.
    struct StarTerm {
        double log_sum = 0;
        double by_limit = 0;
    };
    /// `field` holds the current values.
    [[nodiscard]] StarTerm star_term(const Field& field) const;

private:
    std::shared_ptr<const MagnitudeSelection> selection_;
    /// At the selection's nodes.
    Vector star_weights_;
    double star_count_ = 0;
    double listed_log_sum_ = 0;
};

double calibration_of(const Field& field);

/// The selection at that magnitude.
double detected_at(const Field& field, const LuminosityFunction& luminosity_function,
                   double magnitude);

}  // namespace mws::survey

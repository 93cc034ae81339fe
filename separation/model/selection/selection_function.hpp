// A field's one selection function. Within its magnitudes it is the product of the footprint's
// share, the calibration, the listed completeness, the fading and the SelectionFactors.
#pragma once

#include <array>
#include <span>

#include "separation/model/survey/kind.hpp"

namespace mws::survey {

/// A value of the selection, which a field may have in the vector.
struct FieldValue {
    Quantity quantity;
    std::optional<Value> Field::* member;
};
enum FieldValueNumber : std::uint8_t {
    calibration_value,
    faint_limit_value,
    faint_width_value,
    field_value_count
};
/// In the order of a vector.
const std::array<FieldValue, field_value_count>& field_values();
using ByFieldValue = std::array<double, field_value_count>;

double calibration_of(const Field& field);
double faint_width_of(const Field& field);
/// Whether one of its factors is the fall at the faint limit.
bool fades_by_sky(const Field& field);

/// Interpolates the field's points of completeness at that magnitude.
double listed_completeness(const Field& field, double magnitude);

/// The fall of completeness at a faint limit: share = 1 / (1 + exp((m - limit) / width)).
double fading(double magnitude, double limit, double width);
double sdss_fading(double magnitude);
struct Fading {
    double share = 1;
    /// The derivatives of ln(calibration × share).
    ByFieldValue slopes{};
};
/// It is 1 if the field has no faint limit, or one that depends on the direction.
Fading fading_at(const Field& field, double magnitude);

/// The derivatives of the whole selection's logarithm, where it is not 0.
ByFieldValue selection_slopes(const Field& field, Sun sun, Vec3 direction, double magnitude);

/// Directions with magnitudes, at which a field's factors are wanted.
class SelectionQuery {
public:
    void add(Vec3 direction, double magnitude) {
        add_magnitude(magnitude);
        end_direction(direction);
    }
    void add_magnitude(double magnitude) { magnitudes_.push_back(magnitude); }
    /// Gives that direction to the magnitudes that have none yet.
    void end_direction(Vec3 direction);

    [[nodiscard]] std::size_t size() const { return magnitudes_.size(); }
    /// The product of the factors at each point, for each of the widths in turn. Without widths,
    /// the field's own counts.
    [[nodiscard]] Vector factors(const Field& field, Sun sun,
                                 std::span<const double> faint_widths = {}) const;
    /// The whole selection at each point, but for the footprint, the magnitudes and the
    /// calibration.
    [[nodiscard]] Vector completeness(const Field& field, Sun sun) const;

private:
    std::vector<Vec3> directions_;
    std::vector<std::size_t> ends_;
    Vector magnitudes_;
};

/// A factor from `along(points, direction)`, which returns a function from a point's number to its
/// share.
template <class Along>
SelectionFactor pointwise_factor(const Along& along) {
    return {[along](const SelectionPoints& points, std::span<double> shares) {
        for (std::size_t line = 0, point = 0; line < points.directions.size(); ++line) {
            const auto share_at = along(points, points.directions[line]);
            for (; point < points.ends[line]; ++point) {
                shares[point] *= share_at(point);
            }
        }
    }};
}

}  // namespace mws::survey

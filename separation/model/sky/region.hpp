// A footprint, in a form that tests a direction and cuts itself into pieces.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "separation/model/survey/survey.hpp"

namespace mws::survey {

/// A rectangle of an equal-area map: of longitude and the sine of latitude, or of a HEALPix face.
struct Piece {
    Interval s;
    Interval t;
    unsigned face = 0;
    /// The solid angle, in steradians.
    double area = 0;
    /// The rough extent along s and along t, in degrees.
    double length = 0;
    double height = 0;
    std::uint64_t cell = 0;
};

class Region {
public:
    explicit Region(const Footprint& footprint);

    /// Nothing outside the footprint. Inside, |latitude - its box's middle| in degrees; 0 in a
    /// mask.
    [[nodiscard]] std::optional<double> offset(Vec3 direction) const;
    /// The solid angle in steradians, without subtracting cuts or overlaps.
    [[nodiscard]] double rough_area() const;

    /// Tiles the footprint with pieces of about `size` degrees at most, each within one cell.
    [[nodiscard]] std::vector<Piece> pieces(double size, double cell_size) const;
    /// The cell of a direction, which must lie inside the footprint.
    [[nodiscard]] std::uint64_t cell_of(Vec3 direction, double cell_size) const;
    /// The direction at the fractions `s` and `t` of the piece's sides.
    [[nodiscard]] Vec3 direction_in(const Piece& piece, double s, double t) const;
    /// 1 or -1 if a piece of a box reaches the northern or the southern pole, and otherwise 0.
    [[nodiscard]] int pole_of(const Piece& piece) const;

private:
    /// A box in longitude and the sine of latitude.
    struct Flat {
        Interval s;
        Interval t;
    };

    [[nodiscard]] Vec3 own_axes(Vec3 direction) const;
    /// The index of the first box that holds the direction, or boxes.size() if none does.
    [[nodiscard]] static std::size_t first_holding(const std::vector<Flat>& boxes, Vec3 own);
    void add_box_pieces(std::size_t box, double size, double cell_size,
                        std::vector<Piece>& all) const;
    [[nodiscard]] std::vector<Piece> pixel_pieces(double size, double cell_size) const;

    kernels::StripeFrame frame_;
    std::vector<Box> boxes_;
    std::vector<Flat> flat_boxes_;
    std::vector<Flat> flat_cuts_;
    std::uint32_t nside_;
    /// The mask's pixels in nested numbering, sorted.
    std::vector<std::uint32_t> pixels_;
};

/// The pole of the plane that a survey lies in, if it is no more than a stripe.
std::optional<Vec3> stripe_pole(const Survey& survey);

}  // namespace mws::survey

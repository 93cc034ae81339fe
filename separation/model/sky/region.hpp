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
    /// In steradians.
    double area = 0;
    /// In degrees, roughly, along s and t.
    double length = 0;
    double height = 0;
    std::uint64_t cell = 0;
};

class Region {
public:
    explicit Region(const Footprint& footprint);

    /// Nothing outside it. Inside, the degrees of latitude from a box's middle, or 0 in a mask.
    [[nodiscard]] std::optional<double> offset(Vec3 direction) const;
    /// In steradians. Cuts and overlaps are not taken off.
    [[nodiscard]] double rough_area() const;

    /// They cover it once. None is much over `size` degrees, or lies in two cells of `cell_size`.
    [[nodiscard]] std::vector<Piece> pieces(double size, double cell_size) const;
    /// Of a direction inside it.
    [[nodiscard]] std::uint64_t cell_of(Vec3 direction, double cell_size) const;
    /// `s` and `t` are from 0 to 1.
    [[nodiscard]] Vec3 direction_in(const Piece& piece, double s, double t) const;

private:
    /// As a piece's map has it.
    struct Flat {
        Interval s;
        Interval t;
    };

    [[nodiscard]] Vec3 own_axes(Vec3 direction) const;
    /// The first that holds the direction, or their number.
    [[nodiscard]] static std::size_t first_holding(const std::vector<Flat>& boxes, Vec3 own);
    void add_box_pieces(std::size_t box, double size, double cell_size,
                        std::vector<Piece>& all) const;
    [[nodiscard]] std::vector<Piece> pixel_pieces(double size, double cell_size) const;

    kernels::StripeFrame frame_;
    std::vector<Box> boxes_;
    std::vector<Flat> flat_boxes_;
    std::vector<Flat> flat_cuts_;
    std::uint32_t nside_;
    /// Nested, and ascending.
    std::vector<std::uint32_t> pixels_;
};

/// The pole of the plane that a survey lies in, if it is no more than a stripe.
std::optional<Vec3> stripe_pole(const Survey& survey);

}  // namespace mws::survey

// A footprint, in a form that tests a direction and cuts itself into pieces.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "separation/model/sky/shapes.hpp"

namespace mws::survey {

/// A rectangle of an equal-area map: of longitude and the sine of latitude, or of a HEALPix face.
struct Plot {
    Interval s;
    Interval t;
    unsigned face = 0;
};

struct Piece : Plot {
    /// The solid angle, in steradians.
    double area = 0;
    /// The rough extent along s and along t, in degrees.
    double length = 0;
    double height = 0;
    std::uint64_t cell = 0;
};

class Region final : public SkyShape {
public:
    explicit Region(const Footprint& footprint);

    [[nodiscard]] double share(Vec3 direction) const override;
    [[nodiscard]] std::optional<double> over(const Cone& cone) const override;
    /// Without subtracting cuts.
    [[nodiscard]] double rough_area() const override { return outline_->rough_area(); }

    /// Nothing where the share is 0. Elsewhere it is box_offset, or 0 if there are no boxes.
    [[nodiscard]] std::optional<double> offset(Vec3 direction) const;
    /// |latitude - its box's middle| in degrees, for a direction that lies in a piece.
    [[nodiscard]] std::optional<double> box_offset(Vec3 direction) const;
    [[nodiscard]] bool has_boxes() const { return !boxes_.empty(); }
    /// Whether its outline is of circles or a polygon.
    [[nodiscard]] bool has_shape() const { return !has_boxes() && !map_; }

    /// Covers the footprint with pieces of about `size` degrees at most, each within one cell. They
    /// follow the edges of boxes, and of all but the finest pixels.
    [[nodiscard]] std::vector<Piece> pieces(double size, double cell_size) const;
    /// The cell of a direction, which must lie inside the footprint.
    [[nodiscard]] std::uint64_t cell_of(Vec3 direction, double cell_size) const;
    /// The direction at the fractions `s` and `t` of the plot's sides.
    [[nodiscard]] Vec3 direction_in(const Plot& plot, double s, double t) const;
    [[nodiscard]] Cone cone_of(const Plot& plot) const;
    /// 1 or -1 if a piece of a box reaches the northern or the southern pole, and otherwise 0.
    [[nodiscard]] int pole_of(const Piece& piece) const;

    // Within a piece, the share is that of the outline, times 1 - share for each of the cuts.
    [[nodiscard]] double outline_share(Vec3 direction) const;
    [[nodiscard]] std::optional<double> outline_over(const Plot& plot, const Cone& cone) const;
    [[nodiscard]] const std::vector<std::unique_ptr<const SkyShape>>& cuts() const { return cuts_; }

private:
    /// A box in longitude and the sine of latitude.
    struct Flat {
        Interval s;
        Interval t;
    };

    /// The index of the first box that holds the direction, or boxes.size() if none does.
    [[nodiscard]] static std::size_t first_holding(const std::vector<Flat>& boxes, Vec3 own);
    [[nodiscard]] double share_in_piece(Vec3 direction) const;
    void add_box_pieces(std::size_t box, double size, double cell_size,
                        std::vector<Piece>& all) const;
    void add_pixel_pieces(const Plot& pixel, double side, double cell_size,
                          std::vector<Piece>& all) const;

    kernels::StripeFrame frame_;
    std::vector<Box> boxes_;
    std::vector<Flat> flat_boxes_;
    /// The cuts that the pieces of boxes leave out, and the same as a shape.
    std::vector<Flat> flat_cuts_;
    std::unique_ptr<const SkyShape> box_cuts_;
    /// Of a mask too.
    Shared<SkyMap> map_;
    std::unique_ptr<const SkyShape> outline_;
    std::vector<std::unique_ptr<const SkyShape>> cuts_;
};

/// Whether its share may lie between 0 and 1.
bool has_partial_sky(const Footprint& footprint);

/// The pole of the plane that a survey lies in, if it is no more than a stripe.
std::optional<Vec3> stripe_pole(const Survey& survey);

}  // namespace mws::survey

#include "separation/model/sky/region.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "separation/model/sky/healpix.hpp"

namespace mws::survey {
namespace {

/// A box is widened by this much, so that points on its edge count as inside despite rounding.
constexpr double rounding = 1e-11;
/// The square root of a HEALPix face's area, in degrees.
constexpr double face_size = 58.63;

Interval part_of(const Interval& whole, std::size_t part, std::size_t parts) {
    const auto edge = [&](std::size_t at) {
        return std::lerp(whole.min, whole.max,
                         static_cast<double>(at) / static_cast<double>(parts));
    };
    return {edge(part), edge(part + 1)};
}

std::size_t part_at(const Interval& whole, double position, std::size_t parts) {
    const auto count = static_cast<double>(parts);
    return static_cast<std::size_t>(
        std::clamp((position - whole.min) / whole.width() * count, 0.0, count - 1));
}

std::size_t parts_for(double length, double size) {
    return static_cast<std::size_t>(std::max(1.0, std::round(length / size)));
}

Interval sines_of(const Interval& latitude) {
    return {std::sin(radians(latitude.min)), std::sin(radians(latitude.max))};
}

/// A box's length in degrees, along its longest parallel.
double length_of(const Interval& longitude, const Interval& latitude) {
    return longitude.width() * std::cos(radians(std::clamp(0.0, latitude.min, latitude.max)));
}

std::uint64_t box_cell(std::size_t box, std::size_t row, std::size_t column) {
    return (std::uint64_t{box} << 48U) + (std::uint64_t{row} << 24U) + column;
}

std::uint32_t nside_for(double size) {
    return 1U << static_cast<unsigned>(
               std::clamp(std::round(std::log2(face_size / size)), 0.0, 13.0));
}

/// Removes the rectangle s × t from the pieces.
void cut_out(std::vector<Piece>& pieces, Interval s, Interval t) {
    for (std::size_t at = pieces.size(); at-- > 0;) {
        const Piece whole = pieces[at];
        const Interval both_s{std::max(s.min, whole.s.min), std::min(s.max, whole.s.max)};
        const Interval both_t{std::max(t.min, whole.t.min), std::min(t.max, whole.t.max)};
        if (both_s.width() <= rounding || both_t.width() <= rounding) {
            continue;
        }
        pieces.erase(pieces.begin() + static_cast<std::ptrdiff_t>(at));
        for (const Piece& rest : {Piece{{whole.s.min, both_s.min}, whole.t},
                                  {{both_s.max, whole.s.max}, whole.t},
                                  {both_s, {whole.t.min, both_t.min}},
                                  {both_s, {both_t.max, whole.t.max}}}) {
            if (rest.s.width() > rounding && rest.t.width() > rounding) {
                pieces.push_back(rest);
            }
        }
    }
}

}  // namespace

kernels::StripeFrame Frame::axes() const {
    switch (type) {
        case Type::galactic:
            break;
        case Type::equatorial:
            return frame_about(equatorial_direction(0, 90), equatorial_direction(0, 0));
        case Type::stripe:
            return stripe_frame(stripe);
        case Type::great_circle:
            return frame_about(galactic_direction(pole.l, pole.b),
                               galactic_direction(origin.l, origin.b));
    }
    return frame_about({0, 0, 1}, {1, 0, 0});
}

std::optional<Vec3> stripe_pole(const Survey& survey) {
    constexpr double widest_stripe = 5;
    const Vec3 pole = survey.fields.front().footprint.frame.axes().pole;
    const auto in_stripe = [&](const Field& field) {
        const Footprint& sky = field.footprint;
        return sky.nside == 0 && std::abs(dot(sky.frame.axes().pole, pole)) > 1 - 1e-9 &&
               std::ranges::all_of(sky.boxes, [](const Box& box) {
                   return std::max(-box.latitude.min, box.latitude.max) <= widest_stripe;
               });
    };
    return std::ranges::all_of(survey.fields, in_stripe) ? std::optional(pole) : std::nullopt;
}

Field field_of(const Model& model) {
    const Range& magnitudes = model.areas.front().magnitude;
    Field field{.name = "stripe" + std::to_string(model.wedge),
                .tracer = {Turnoff{model.modfit, model.convolve}},
                .magnitudes = {magnitudes.min, magnitudes.max},
                .footprint = {{Frame::Type::stripe, model.wedge}}};
    for (const Area& area : model.areas) {
        auto& boxes = field.footprint.boxes.empty() ? field.footprint.boxes : field.footprint.cuts;
        boxes.push_back({{area.mu.min, area.mu.max}, {area.nu.min, area.nu.max}});
    }
    return field;
}

Region::Region(const Footprint& footprint)
    : frame_(footprint.frame.axes()), boxes_(footprint.boxes), nside_(footprint.nside) {
    if (nside_ != 0) {
        pixels_ = *footprint.pixels;
        boxes_.clear();
    }
    for (const Box& box : boxes_) {
        flat_boxes_.push_back({box.longitude, sines_of(box.latitude)});
    }
    for (const Box& cut : footprint.cuts) {
        flat_cuts_.push_back({cut.longitude, sines_of(cut.latitude)});
    }
    if (!footprint.nested) {
        for (std::uint32_t& pixel : pixels_) {
            pixel = healpix::nested_pixel(healpix::ring_pixel_middle(pixel, nside_), nside_);
        }
    }
    std::ranges::sort(pixels_);
    pixels_.erase(std::unique(pixels_.begin(), pixels_.end()), pixels_.end());
}

Vec3 Region::own_axes(Vec3 direction) const {
    return {dot(direction, frame_.mu_0), dot(direction, frame_.mu_90), dot(direction, frame_.pole)};
}

std::size_t Region::first_holding(const std::vector<Flat>& boxes, Vec3 own) {
    std::optional<double> longitude;
    return std::ranges::find_if(
               boxes,
               [&](const Flat& box) {
                   if (own.z < box.t.min - rounding || own.z > box.t.max + rounding) {
                       return false;
                   }
                   longitude = longitude ? *longitude : degrees(std::atan2(own.y, own.x));
                   const double off = *longitude - box.s.middle();
                   return std::abs(off - 360 * std::floor(off / 360 + 0.5)) <=
                          box.s.width() / 2 + rounding;
               }) -
           boxes.begin();
}

std::optional<double> Region::offset(Vec3 direction) const {
    const Vec3 own = own_axes(direction);
    if (nside_ != 0) {
        const bool inside = std::ranges::binary_search(
            pixels_, healpix::nested_pixel(healpix::place_of(own), nside_));
        return inside ? std::optional(0.0) : std::nullopt;
    }
    const std::size_t box = first_holding(flat_boxes_, own);
    if (box == boxes_.size() || first_holding(flat_cuts_, own) < flat_cuts_.size()) {
        return {};
    }
    return std::abs(degrees(std::asin(std::clamp(own.z, -1.0, 1.0))) -
                    boxes_[box].latitude.middle());
}

double Region::rough_area() const {
    double area =
        nside_ == 0 ? 0
                    : std::numbers::pi / 3 / nside_ / nside_ * static_cast<double>(pixels_.size());
    for (const Flat& box : flat_boxes_) {
        area += radians(box.s.width()) * box.t.width();
    }
    return area;
}

void Region::add_box_pieces(std::size_t box, double size, double cell_size,
                            std::vector<Piece>& all) const {
    const auto& [longitudes, latitudes] = boxes_[box];
    std::vector<Flat> holes = flat_cuts_;
    holes.insert(holes.end(), flat_boxes_.begin(),
                 flat_boxes_.begin() + static_cast<std::ptrdiff_t>(box));
    const auto add = [&](const Interval& longitude, const Interval& latitude, std::uint64_t cell) {
        std::vector<Piece> left{{longitude, sines_of(latitude)}};
        for (const Flat& hole : holes) {
            const double turns = std::floor((longitude.min - hole.s.min) / 360);
            for (const double shift : {360 * turns, 360 * (turns + 1)}) {
                cut_out(left, {hole.s.min + shift, hole.s.max + shift}, hole.t);
            }
        }
        for (const Piece& piece : left) {
            all.push_back({piece.s, piece.t, 0, radians(piece.s.width()) * piece.t.width(),
                           length_of(piece.s, latitude),
                           degrees(std::asin(piece.t.max) - std::asin(piece.t.min)), cell});
        }
    };
    const std::size_t rows = parts_for(latitudes.width(), cell_size);
    for (std::size_t row = 0; row < rows; ++row) {
        const Interval latitude = part_of(latitudes, row, rows);
        const std::size_t columns = parts_for(length_of(longitudes, latitude), cell_size);
        for (std::size_t column = 0; column < columns; ++column) {
            const Interval longitude = part_of(longitudes, column, columns);
            const std::size_t along = parts_for(length_of(longitude, latitude), size);
            const std::size_t across = parts_for(latitude.width(), size);
            for (std::size_t part = 0; part < along * across; ++part) {
                add(part_of(longitude, part / across, along),
                    part_of(latitude, part % across, across), box_cell(box, row, column));
            }
        }
    }
}

std::vector<Piece> Region::pixel_pieces(double size, double cell_size) const {
    const std::uint32_t cell_nside = nside_for(cell_size);
    const std::uint32_t coarsest = std::max(nside_for(size), cell_nside);
    std::vector<Piece> all;
    const auto add = [&](std::uint32_t pixel, std::uint32_t nside) {
        const auto [face, x, y] = healpix::southern_corner(pixel, nside);
        const double side = 1.0 / nside;
        const std::uint32_t ratio = nside / cell_nside;
        all.push_back({{x, x + side},
                       {y, y + side},
                       face,
                       std::numbers::pi / 3 * side * side,
                       face_size * side,
                       face_size * side,
                       pixel / (ratio * ratio)});
    };
    for (std::size_t at = 0; at < pixels_.size();) {
        const std::uint32_t pixel = pixels_[at];
        // Where all the pixels of a coarser pixel are in the mask, that one replaces them.
        std::uint32_t side = 1;
        for (std::uint32_t count = 4;
             nside_ / side > coarsest && pixel % count == 0 && at + count <= pixels_.size() &&
             pixels_[at + count - 1] == pixel + count - 1;
             count *= 4) {
            side *= 2;
        }
        const std::uint32_t split = std::max(1U, coarsest / nside_);
        for (std::uint32_t part = 0; part < split * split; ++part) {
            add(pixel / (side * side) * split * split + part, nside_ / side * split);
        }
        at += side * side;
    }
    return all;
}

std::vector<Piece> Region::pieces(double size, double cell_size) const {
    std::vector<Piece> all = pixel_pieces(size, cell_size);
    for (std::size_t box = 0; box < boxes_.size(); ++box) {
        add_box_pieces(box, size, cell_size, all);
    }
    return all;
}

std::uint64_t Region::cell_of(Vec3 direction, double cell_size) const {
    if (nside_ != 0) {
        return healpix::nested_pixel(healpix::place_of(own_axes(direction)), nside_for(cell_size));
    }
    const std::size_t box = first_holding(flat_boxes_, own_axes(direction));
    const auto& [longitudes, latitudes] = boxes_.at(box);
    const auto [longitude, latitude] = stripe_angles(frame_, direction, longitudes.middle());
    const std::size_t rows = parts_for(latitudes.width(), cell_size);
    const std::size_t row = part_at(latitudes, latitude, rows);
    const std::size_t columns =
        parts_for(length_of(longitudes, part_of(latitudes, row, rows)), cell_size);
    return box_cell(box, row, part_at(longitudes, longitude, columns));
}

int Region::pole_of(const Piece& piece) const {
    return nside_ != 0 ? 0 : (piece.t.max >= 1 ? 1 : 0) - (piece.t.min <= -1 ? 1 : 0);
}

Vec3 Region::direction_in(const Piece& piece, double s, double t) const {
    s = piece.s.min + s * piece.s.width();
    t = piece.t.min + t * piece.t.width();
    const double level = std::sqrt(std::max(0.0, 1 - t * t));
    const Vec3 own = nside_ != 0
                         ? healpix::direction_of({piece.face, s, t})
                         : Vec3{level * std::cos(radians(s)), level * std::sin(radians(s)), t};
    return normalised(own.x * frame_.mu_0 + own.y * frame_.mu_90 + own.z * frame_.pole);
}

}  // namespace mws::survey

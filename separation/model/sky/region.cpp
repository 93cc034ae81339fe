#include "separation/model/sky/region.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "separation/model/sky/cone.hpp"
#include "separation/model/sky/healpix.hpp"

namespace mws::survey {
namespace {

/// A box is widened by this much, so that points on its edge count as inside despite rounding.
constexpr double rounding = 1e-11;
/// The square root of a HEALPix face's area, in degrees.
constexpr double face_size = 58.63;
/// Pieces follow a map's pixels down to this share of their usual side.
constexpr double finest_pixel_piece = 1.0 / 8;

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

Shared<SkyMap> map_of_mask(const Footprint& mask) {
    const auto map = std::make_shared<SkyMap>();
    const auto nside = static_cast<std::uint32_t>(mask.nside);
    for (const std::uint32_t pixel : *mask.pixels) {
        map->set({std::countr_zero(nside), healpix::as_nested(pixel, nside, mask.nested), 1});
    }
    map->merge();
    return {map};
}

/// Removes the rectangle s × t from the pieces.
void cut_out(std::vector<Plot>& pieces, Interval s, Interval t) {
    for (std::size_t at = pieces.size(); at-- > 0;) {
        const Plot whole = pieces[at];
        const Interval both_s{std::max(s.min, whole.s.min), std::min(s.max, whole.s.max)};
        const Interval both_t{std::max(t.min, whole.t.min), std::min(t.max, whole.t.max)};
        if (both_s.width() <= rounding || both_t.width() <= rounding) {
            continue;
        }
        pieces.erase(pieces.begin() + static_cast<std::ptrdiff_t>(at));
        for (const Plot& rest : {Plot{{whole.s.min, both_s.min}, whole.t},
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

bool has_partial_sky(const Footprint& footprint) {
    return footprint.map || std::ranges::any_of(footprint.other_cuts,
                                                [](const Shape& cut) { return bool(cut.map); });
}

std::optional<Vec3> stripe_pole(const Survey& survey) {
    constexpr double widest_stripe = 5;
    const Vec3 pole = survey.fields.front().footprint.frame.axes().pole;
    const auto in_stripe = [&](const Field& field) {
        const Footprint& sky = field.footprint;
        return !sky.boxes.empty() && std::abs(dot(sky.frame.axes().pole, pole)) > 1 - 1e-9 &&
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
    : frame_(footprint.frame.axes()),
      boxes_(footprint.nside == 0 ? footprint.boxes : std::vector<Box>()),
      map_(footprint.nside == 0 ? footprint.map : map_of_mask(footprint)),
      outline_(sky_shape({footprint.frame, boxes_, footprint.circles, footprint.polygon, map_})) {
    for (const Box& box : boxes_) {
        flat_boxes_.push_back({box.longitude, sines_of(box.latitude)});
    }
    for (const Box& cut : footprint.cuts) {
        flat_cuts_.push_back({cut.longitude, sines_of(cut.latitude)});
    }
    if (!footprint.cuts.empty()) {
        (has_boxes() ? box_cuts_ : cuts_.emplace_back()) =
            sky_shape({footprint.frame, footprint.cuts});
    }
    for (const Shape& cut : footprint.other_cuts) {
        cuts_.push_back(sky_shape(cut));
    }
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

std::optional<double> Region::box_offset(Vec3 direction) const {
    const Vec3 own = in_axes(frame_, direction);
    const std::size_t box = first_holding(flat_boxes_, own);
    if (box == boxes_.size() || first_holding(flat_cuts_, own) < flat_cuts_.size()) {
        return {};
    }
    return std::abs(degrees(std::asin(std::clamp(own.z, -1.0, 1.0))) -
                    boxes_[box].latitude.middle());
}

double Region::outline_share(Vec3 direction) const {
    return has_boxes() ? 1 : outline_->share(direction);
}

double Region::share_in_piece(Vec3 direction) const {
    double share = outline_share(direction);
    for (auto cut = cuts_.begin(); share > 0 && cut != cuts_.end(); ++cut) {
        share *= 1 - (*cut)->share(direction);
    }
    return share;
}

double Region::share(Vec3 direction) const {
    return has_boxes() && !box_offset(direction) ? 0 : share_in_piece(direction);
}

std::optional<double> Region::offset(Vec3 direction) const {
    const std::optional<double> offset = has_boxes() ? box_offset(direction) : 0.0;
    return offset && share_in_piece(direction) > 0 ? offset : std::nullopt;
}

std::optional<double> Region::over(const Cone& cone) const {
    std::optional<double> share = outline_->over(cone);
    const auto take_out = [&](const std::unique_ptr<const SkyShape>& cut) {
        const std::optional<double> own = cut && share != 0.0 ? cut->over(cone) : 0.0;
        share = own == 1.0 ? 0.0 : own && share ? std::optional(*share * (1 - *own)) : std::nullopt;
    };
    take_out(box_cuts_);
    std::ranges::for_each(cuts_, take_out);
    return share;
}

std::optional<double> Region::outline_over(const Plot& plot, const Cone& cone) const {
    return has_boxes() ? 1.0 : map_ ? map_->over(plot.face, plot.s, plot.t) : outline_->over(cone);
}

void Region::add_box_pieces(std::size_t box, double size, double cell_size,
                            std::vector<Piece>& all) const {
    const auto& [longitudes, latitudes] = boxes_[box];
    std::vector<Flat> holes = flat_cuts_;
    holes.insert(holes.end(), flat_boxes_.begin(),
                 flat_boxes_.begin() + static_cast<std::ptrdiff_t>(box));
    const auto add = [&](const Interval& longitude, const Interval& latitude, std::uint64_t cell) {
        std::vector<Plot> left{{longitude, sines_of(latitude)}};
        for (const Flat& hole : holes) {
            const double turns = std::floor((longitude.min - hole.s.min) / 360);
            for (const double shift : {360 * turns, 360 * (turns + 1)}) {
                cut_out(left, {hole.s.min + shift, hole.s.max + shift}, hole.t);
            }
        }
        for (const Plot& piece : left) {
            all.push_back({piece, radians(piece.s.width()) * piece.t.width(),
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

/// `side` is the usual one of a piece, as a share of a face's.
void Region::add_pixel_pieces(const Plot& pixel, double side, double cell_size,
                              std::vector<Piece>& all) const {
    const std::optional<double> share = outline_over(pixel, has_shape() ? cone_of(pixel) : Cone{});
    const double own = pixel.s.width();
    if (share == 0.0) {
        return;
    }
    if (own <= side * (share || !map_ ? 1 : finest_pixel_piece)) {
        all.push_back({pixel, std::numbers::pi / 3 * own * own, face_size * own, face_size * own,
                       healpix::nested_pixel({pixel.face, pixel.s.middle(), pixel.t.middle()},
                                             nside_for(cell_size))});
        return;
    }
    for (std::size_t quarter = 0; quarter < 4; ++quarter) {
        add_pixel_pieces(
            {part_of(pixel.s, quarter % 2, 2), part_of(pixel.t, quarter / 2, 2), pixel.face}, side,
            cell_size, all);
    }
}

std::vector<Piece> Region::pieces(double size, double cell_size) const {
    std::vector<Piece> all;
    const double side =
        std::min(std::exp2(std::round(std::log2(size / face_size))), 1.0 / nside_for(cell_size));
    for (unsigned face = 0; !has_boxes() && face < 12; ++face) {
        add_pixel_pieces({{0, 1}, {0, 1}, face}, side, cell_size, all);
    }
    for (std::size_t box = 0; box < boxes_.size(); ++box) {
        add_box_pieces(box, size, cell_size, all);
    }
    if (!cuts_.empty()) {
        std::erase_if(all, [&](const Piece& piece) { return over(cone_of(piece)) == 0.0; });
    }
    return all;
}

std::uint64_t Region::cell_of(Vec3 direction, double cell_size) const {
    const Vec3 own = in_axes(frame_, direction);
    if (!has_boxes()) {
        return healpix::nested_pixel(healpix::place_of(own), nside_for(cell_size));
    }
    const std::size_t box = first_holding(flat_boxes_, own);
    const auto& [longitudes, latitudes] = boxes_.at(box);
    const auto [longitude, latitude] = stripe_angles(frame_, direction, longitudes.middle());
    const std::size_t rows = parts_for(latitudes.width(), cell_size);
    const std::size_t row = part_at(latitudes, latitude, rows);
    const std::size_t columns =
        parts_for(length_of(longitudes, part_of(latitudes, row, rows)), cell_size);
    return box_cell(box, row, part_at(longitudes, longitude, columns));
}

int Region::pole_of(const Piece& piece) const {
    return !has_boxes() ? 0 : (piece.t.max >= 1 ? 1 : 0) - (piece.t.min <= -1 ? 1 : 0);
}

Vec3 Region::direction_in(const Plot& plot, double s, double t) const {
    s = plot.s.min + s * plot.s.width();
    t = plot.t.min + t * plot.t.width();
    const double level = std::sqrt(std::max(0.0, 1 - t * t));
    const Vec3 own = has_boxes()
                         ? Vec3{level * std::cos(radians(s)), level * std::sin(radians(s)), t}
                         : healpix::direction_of({plot.face, s, t});
    return normalised(own.x * frame_.mu_0 + own.y * frame_.mu_90 + own.z * frame_.pole);
}

Cone Region::cone_of(const Plot& plot) const {
    // The sides bulge a little between these points.
    constexpr double margin = 1.1;
    std::array<Vec3, 9> grid;
    for (std::size_t at = 0; at < grid.size(); ++at) {
        const std::size_t row = at / 3;
        grid[at] =
            direction_in(plot, static_cast<double>(row) / 2, static_cast<double>(at % 3) / 2);
    }
    const Cone cone = cone_about(grid);
    return {cone.middle, margin * cone.radius};
}

}  // namespace mws::survey

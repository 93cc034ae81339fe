#include "separation/model/sky/tracer_sky.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "common/gauss_rule.hpp"

namespace mws::survey {
namespace {

/// A side of a piece is about so many spacings long, and then has four samples.
constexpr double spacings_in_a_piece = 3;
/// A small field among large ones needs so many, if its edges are only probed.
constexpr double fewest_ragged_samples = 500;

/// Samples the part of a piece that its field owns. Where a neighbour's border crosses it, each
/// column's ends are found by bisection, and columns are added where their lengths bend.
class PieceSampler {
public:
    using Owns = std::function<bool(double s, double t)>;
    /// A node of a rule, with the range that its weight stands for.
    struct Node {
        double position;
        Interval range;
    };
    using Take = std::function<void(const Node& s, const Node& t)>;

    /// An empty `owns` means the whole piece. Returns whether it is whole.
    static bool sample(double s_nodes, double t_nodes, const Owns& owns, const Take& take) {
        int owned = 0;
        for (int probe = 0; owns && probe < 9; ++probe) {
            owned += owns(probes[probe / 3 * 2], probes[probe % 3 * 2]) ? 1 : 0;
        }
        if (!owns || owned == 9) {
            over({0, 1}, s_nodes,
                 [&](const Node& s) { over({0, 1}, t_nodes, [&](const Node& t) { take(s, t); }); });
        } else if (owned > 0) {
            add_columns({probes.front(), probes.back()}, s_nodes, t_nodes, owns, take);
        }
        return !owns || owned == 9;
    }

private:
    /// The outer probes lie just inside, so that a border along the piece's edge is ignored.
    static constexpr std::array probes{1e-7, 0.25, 0.5, 0.75, 1 - 1e-7};
    /// The error allowed in the owned area, as a fraction of the piece's.
    static constexpr double negligible = 1e-3;

    static void over(Interval range, double nodes, const std::function<void(const Node&)>& visit) {
        const double order = std::clamp(std::ceil(nodes * range.width() - 0.01), 1.0, 8.0);
        Interval own{range.min, range.min};
        for (const auto [position, weight] : legendre_rule(static_cast<std::size_t>(order))) {
            own = {own.max, own.max + weight * range.width() / 2};
            visit({range.middle() + position * range.width() / 2, own});
        }
    }

    static std::vector<Interval> runs_at(double s, const Owns& owns) {
        std::vector<Interval> runs;
        bool inside = false;
        for (std::size_t probe = 0; probe < probes.size(); ++probe) {
            if (owns(s, probes[probe]) != inside) {
                Interval edge{probe == 0 ? 0 : probes[probe - 1], probes[probe]};
                while (edge.width() > 1e-5) {
                    (owns(s, edge.middle()) == inside ? edge.min : edge.max) = edge.middle();
                }
                (inside ? runs.back().max : runs.emplace_back(Interval{0, 1}).min) = edge.middle();
                inside = !inside;
            }
        }
        return runs;
    }

    static void add_columns(Interval range, double s_nodes, double t_nodes, const Owns& owns,
                            const Take& take) {
        const auto length_at = [&](double s) {
            double length = 0;
            for (const Interval& run : runs_at(s, owns)) {
                length += run.width();
            }
            return length;
        };
        const double bend =
            length_at(range.min) + length_at(range.max) - 2 * length_at(range.middle());
        if (std::abs(bend) * range.width() > negligible) {
            add_columns({range.min, range.middle()}, s_nodes, t_nodes, owns, take);
            add_columns({range.middle(), range.max}, s_nodes, t_nodes, owns, take);
            return;
        }
        over(range, s_nodes, [&](const Node& s) {
            for (const Interval& run : runs_at(s.position, owns)) {
                over(run, t_nodes, [&](const Node& t) { take(s, t); });
            }
        });
    }
};

}  // namespace

std::vector<TracerSky> TracerSky::of(const Survey& survey) {
    std::vector<TracerSky> skies;
    for (std::size_t index = 0; const Field& field : survey.fields) {
        auto sky = std::ranges::find(skies, field.tracer, &TracerSky::tracer_);
        if (sky == skies.end()) {
            sky = skies.emplace(sky);
            sky->tracer_ = field.tracer;
            sky->magnitudes_ = field.magnitudes;
        }
        sky->magnitudes_ = {std::min(sky->magnitudes_.min, field.magnitudes.min),
                            std::max(sky->magnitudes_.max, field.magnitudes.max)};
        sky->fields_.push_back(index++);
        sky->regions_.push_back(std::make_unique<const Region>(field.footprint));
        if (!sky->regions_.back()->has_boxes()) {
            sky->unboxed_.push_back(sky->regions_.back().get());
        }
    }
    return skies;
}

std::size_t TracerSky::place_of(std::size_t field) const {
    return std::ranges::lower_bound(fields_, field) - fields_.begin();
}

const Region& TracerSky::region(std::size_t field) const { return *regions_.at(place_of(field)); }

double TracerSky::rough_area() const {
    double area = 0;
    for (const auto& region : regions_) {
        area += region->rough_area();
    }
    return area;
}

std::optional<std::size_t> TracerSky::owner(Vec3 direction) const {
    std::optional<std::size_t> owner;
    double nearest = 180;
    for (std::size_t at = 0; at < regions_.size(); ++at) {
        if (const auto offset = regions_[at]->offset(direction); offset && *offset < nearest) {
            nearest = *offset;
            owner = fields_[at];
        }
    }
    return owner;
}

bool TracerSky::wins_among_boxes(std::size_t field, Vec3 direction) const {
    const std::size_t own = place_of(field);
    const double nearest = regions_[own]->box_offset(direction).value_or(180);
    for (std::size_t at = 0; at < regions_.size(); ++at) {
        const auto offset =
            at != own && regions_[at]->has_boxes() ? regions_[at]->offset(direction) : std::nullopt;
        if (offset && (at < own ? *offset <= nearest : *offset < nearest)) {
            return false;
        }
    }
    return true;
}

Patchwork TracerSky::patchwork(std::size_t field, const Plot& plot) const {
    const Region& own = region(field);
    return {own, {unboxed_.begin(), std::ranges::find(unboxed_, &own)}, plot};
}

bool TracerSky::sample(const Sampling::FieldPiece& piece, double s_nodes, double t_nodes,
                       const Take& take, int side) const {
    const Region& own = region(piece.field);
    const std::optional<Patchwork> ragged =
        piece.share ? std::nullopt : std::optional(patchwork(piece.field, piece));
    // Next to a box's pole, a direction is smooth only in the root of its distance in t from there.
    const int pole = own.pole_of(piece);
    const auto t_at = [&](double v) {
        return pole == 0 ? v : pole < 0 ? v * v : 1 - (1 - v) * (1 - v);
    };
    const auto owns = [&](double s, double v) {
        const Vec3 direction = own.direction_in(piece, s, t_at(v));
        return (side == 0 || (direction.z < 0) == (side < 0)) &&
               (piece.whole || wins_among_boxes(piece.field, direction));
    };
    const auto within = [](const Interval& whole, double from, double to) {
        return Interval{whole.min + from * whole.width(), whole.min + to * whole.width()};
    };
    const auto add = [&](const PieceSampler::Node& s, const PieceSampler::Node& v) {
        const double stretch = pole == 0 ? 1 : 2 * (pole < 0 ? v.position : 1 - v.position);
        Spot spot{own.direction_in(piece, s.position, t_at(v.position)),
                  s.range.width() * v.range.width() * stretch * piece.area,
                  {within(piece.s, s.range.min, s.range.max),
                   within(piece.t, t_at(v.range.min), t_at(v.range.max)), piece.face}};
        if (const std::optional<double> even = ragged ? ragged->even_share() : piece.share) {
            spot.area *= *even;
        } else {
            // The node moves to the centre of mass. A whole plot keeps the Gauss rule's.
            const Patchwork::Mean mean = ragged->mean_in(spot.plot);
            const Vec3 shift = spot.direction - own.direction_in(spot.plot, 0.5, 0.5);
            spot.direction =
                normalised(own.direction_in(spot.plot, mean.s, mean.t) + mean.share * shift);
            spot.area *= mean.share;
        }
        if (spot.area > 0) {
            take(spot);
        }
    };
    return PieceSampler::sample(s_nodes, t_nodes,
                                piece.whole && side == 0 ? PieceSampler::Owns() : owns, add);
}

Sampling TracerSky::sampling(double spacing, double cell_size, const Pulse& pulse) const {
    Sampling made{.spacing = radians(spacing)};
    for (const std::size_t field : fields_) {
        const Region& sky = region(field);
        const double own_spacing =
            sky.has_shape() || !sky.cuts().empty()
                ? std::min(spacing, degrees(std::sqrt(sky.rough_area() / fewest_ragged_samples)))
                : spacing;
        const auto nodes_along = [&](double side) { return 1.2 * side / own_spacing - 0.3; };
        for (const Piece& piece : sky.pieces(spacings_in_a_piece * own_spacing, cell_size)) {
            if (pulse) {
                pulse();
            }
            Sampling::FieldPiece own{piece,
                                     field,
                                     !sky.has_boxes() || fields_.size() == unboxed_.size() + 1,
                                     patchwork(field, piece).even_share(),
                                     {made.samples.size()}};
            own.whole = sample(
                own, nodes_along(piece.length), nodes_along(piece.height),
                [&](const Spot& spot) { made.samples.push_back({spot, made.pieces.size()}); });
            own.samples.end = made.samples.size();
            if (own.samples.size() > 0) {
                made.pieces.push_back(own);
            }
        }
    }
    return made;
}

}  // namespace mws::survey

#include "separation/likelihood/plan/own_lines.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "separation/model/sky/cone.hpp"

namespace mws::survey {
namespace {

constexpr std::size_t most_side_nodes = 8;
/// In a disk's scale. A line takes the factors' mean over its plot, so an edge along the disk, as
/// of a cut in height, biases all lines alike unless the density is nearly level over a plot.
constexpr double patchy_disk_nodes = 6;
/// In cusp angles. Beyond this the rings have no share.
constexpr double outermost_ring = 2.2;

/// The share of the integrand that the rings have at that angle. The pieces have the rest.
double ring_share(double angle) { return std::exp(-std::pow(angle / cusp_angle, 4)); }

}  // namespace

double OwnLines::from_centre(Vec3 direction) const {
    const Vec3 own = in_axes(resolution_.about_centre(), direction);
    return own.z > 0 ? std::sqrt(own.x * own.x + own.y * own.y) : 1;
}

void OwnLines::add_line(const Spot& spot, std::size_t field, std::uint32_t tag) {
    lines_.push_back({spot, static_cast<std::uint32_t>(field), tag,
                      static_cast<std::uint32_t>(integrands_.size() - 1)});
}

void OwnLines::add_samples(const Sampling& sampling, std::span<const Profile> profiles,
                           kernels::IndexRange samples, const Resolution::Integrand& integrand,
                           double sign, std::uint32_t tag) {
    integrands_.push_back(integrand);
    for (std::size_t at = samples.first; at < samples.end; ++at) {
        add_line(sampling.samples[at], sampling.pieces[sampling.samples[at].piece].field, tag);
        lines_.back().spot.area *= sign;
        lines_.back().profile = profiles.empty() ? nullptr : &profiles[at];
    }
}

void OwnLines::add_piece(const Sampling::FieldPiece& piece, std::uint32_t tag) {
    const TracerSky& sky = resolution_.population().sky;
    const Region& region = sky.region(piece.field);
    std::array<Vec3, 9> grid;
    for (std::size_t at = 0; at < grid.size(); ++at) {
        const std::size_t row = at / 3;
        grid[at] = region.direction_in(piece, static_cast<double>(row) / 2,
                                       static_cast<double>(at % 3) / 2);
    }
    const auto integrand = resolution_.integrand(component_, cone_about(grid), whole_lines_);
    if (!integrand) {
        return;
    }
    const auto side = [&](std::size_t along, std::size_t between) {
        double longest = 0;
        for (std::size_t first = 0; first <= 2 * between; first += between) {
            longest = std::max(longest, length(grid[first + along] - grid[first]) +
                                            length(grid[first + 2 * along] - grid[first + along]));
        }
        return longest;
    };
    const std::array sides{side(3, 1), side(1, 3)};
    const bool patchy_disk = integrand->scale.kink_on_plane &&
                             !resolution_.rate_model().model.fields[piece.field].factors.empty();
    const auto nodes_for = [&](double angle) {
        const double scales = angle / integrand->scale.angle;
        return std::max(legendre_order(scales, integrand->error),
                        static_cast<std::size_t>(patchy_disk ? patchy_disk_nodes * scales : 0));
    };
    if (nodes_for(std::ranges::max(sides)) > most_side_nodes) {
        const auto axis = sides[0] > sides[1] ? &Plot::s : &Plot::t;
        for (const auto end : {&Interval::max, &Interval::min}) {
            Sampling::FieldPiece half = piece;
            (half.*axis).*end = (piece.*axis).middle();
            half.area /= 2;
            half.share = half.share ? half.share : sky.patchwork(half.field, half).even_share();
            if (half.share != 0.0) {
                add_piece(half, tag);
            }
        }
        return;
    }
    integrands_.push_back(*integrand);
    const auto take = [&](Spot spot) {
        if (integrand->scale.cusp && from_centre(spot.direction) < outermost_ring * cusp_angle) {
            needs_rings_ = true;
            spot.area *= 1 - ring_share(from_centre(spot.direction));
        }
        add_line(spot, piece.field, tag);
    };
    const auto s_nodes = static_cast<double>(nodes_for(sides[0]));
    const auto t_nodes = static_cast<double>(nodes_for(sides[1]));
    if (const auto [south, north] = std::ranges::minmax(grid, {}, &Vec3::z);
        integrand->scale.kink_on_plane && south.z < -1e-12 && north.z > 1e-12) {
        // Each side gets its share of the nodes, but a short rule is less accurate for its length.
        sky.sample(piece, 3 * s_nodes, 3 * t_nodes, take, 1);
        sky.sample(piece, 3 * s_nodes, 3 * t_nodes, take, -1);
    } else {
        sky.sample(piece, s_nodes, t_nodes, take);
    }
    // A line has some tens of points, and takes more memory than they.
    require_affordable(resolution_.rate_model(), component_, 50 * lines_.size());
}

void OwnLines::add_rings(const TagOf& tag_of) {
    // The first piece has the fall of the rings' share. Further in, the integrand is a power law.
    const double inner = std::log(cusp_angle / 2);
    const double middle = std::lerp(inner, std::log(innermost_ring), 0.4);
    for (const Interval piece : {Interval{inner, std::log(outermost_ring * cusp_angle)},
                                 {middle, inner},
                                 {std::log(innermost_ring), middle}}) {
        for (const auto [position, weight] : legendre_rule(10)) {
            const double angle = std::exp(piece.middle() + position * piece.width() / 2);
            add_ring(angle, weight * piece.width() / 2 * ring_share(angle), tag_of);
        }
    }
}

void OwnLines::add_ring(double angle, double width, const TagOf& tag_of) {
    const kernels::StripeFrame& axes = resolution_.about_centre();
    const TracerSky& sky = resolution_.population().sky;
    const auto integrand = resolution_.integrand(component_, {axes.pole, angle}, whole_lines_);
    integrands_.push_back(integrand.value());
    constexpr double step = 2 * std::numbers::pi / LineValues::size;
    for (std::size_t line = 0; line < LineValues::size; ++line) {
        const double azimuth = step * (static_cast<double>(line) + 0.5);
        const Vec3 direction =
            std::cos(angle) * axes.pole +
            std::sin(angle) * (std::cos(azimuth) * axes.mu_0 + std::sin(azimuth) * axes.mu_90);
        const std::optional<std::size_t> field = sky.owner(direction);
        if (const auto tag =
                field ? tag_of(direction, static_cast<std::uint32_t>(*field)) : std::nullopt) {
            // Every ring takes the factors at the same magnitudes, so that their ratios hold.
            add_line({direction,
                      angle * angle * width * step * sky.region(*field).share(direction),
                      {{azimuth, azimuth}, {0, 0}}},
                     *field, *tag);
        }
    }
}

std::vector<OwnLines::Block> OwnLines::blocks(const FieldSelections& selections) const {
    const auto extent = [](const Interval& distances) { return distances.max / distances.min; };
    std::vector<Block> made;
    std::uint64_t points = 0;
    for (std::size_t first = 0, end = 0; first < lines_.size(); first = end) {
        // The block takes what its most demanding line needs, unless that would double its work.
        Resolution::Integrand all = integrands_[lines_[first].integrand];
        double widest = extent(all.scale.distances);
        for (; end < std::min(lines_.size(), first + LineValues::size); ++end) {
            const auto& [scale, error] = integrands_[lines_[end].integrand];
            const Interval both{std::min(all.scale.distances.min, scale.distances.min),
                                std::max(all.scale.distances.max, scale.distances.max)};
            widest = std::max(widest, extent(scale.distances));
            if (extent(both) > widest * widest) {
                break;
            }
            all = {{.angle = std::min(all.scale.angle, scale.angle),
                    .depth = std::min(all.scale.depth, scale.depth),
                    .distances = both,
                    .log_peak = scale.log_peak,
                    .cusp = all.scale.cusp || scale.cusp,
                    .uneven = all.scale.uneven || scale.uneven},
                   std::min(all.error, error)};
        }
        const std::span own = std::span(lines_).subspan(first, end - first);
        auto& [directions, lines, runs, coverage, fine] = made.emplace_back(Block{{}, own});
        fine = resolution_.is_fine(all.scale);
        for (std::size_t line = 0; line < LineValues::size; ++line) {
            directions.set(line, own[std::min(line, own.size() - 1)].spot.direction);
        }
        for (std::size_t line = 0; line < own.size(); ++line) {
            const auto found = std::ranges::find(coverage, own[line].field, &Coverage::field);
            (found != coverage.end() ? *found
                                     : coverage.emplace_back(Coverage{own[line].field, {}}))
                .areas.at[line] = own[line].spot.area;
        }
        const auto direction_of = [](const Line& line) { return line.spot.direction; };
        const auto nearest =
            all.scale.cusp
                ? std::ranges::min_element(
                      own, {}, [&](const Line& line) { return from_centre(line.spot.direction); })
                : own.begin();
        // A bin of magnitudes sees a part of a panel, so its polynomial must follow the density.
        all.scale.depth *= whole_lines_ ? 1 : 0.6;
        resolution_.add_runs(
            component_, all,
            all.scale.uneven ? cone_about(own, direction_of) : Cone{nearest->spot.direction}, runs);
        points += rows_in(runs) * LineValues::size;
        require_affordable(resolution_.rate_model(), component_, points);
    }
    add_exposures(made, selections);
    return made;
}

void OwnLines::add_exposures(std::span<Block> blocks, const FieldSelections& selections) const {
    std::vector<ProfileRequest> requests;
    const auto for_each_patchy = [&](const auto& visit) {
        for (Block& block : blocks) {
            for (Coverage& own : block.coverage) {
                const auto& selection = selections[own.field];
                for (std::size_t line = 0;
                     selection && selection->is_patchy() && line < block.lines.size(); ++line) {
                    if (block.lines[line].field == own.field) {
                        visit(block, own, line);
                    }
                }
            }
        }
    };
    for_each_patchy([&](const Block& block, Coverage& own, std::size_t line) {
        const MagnitudeSelection& selection = *selections[own.field];
        if (!own.exposure) {
            own.exposure = std::make_shared<Exposure>(
                kernels::IndexRange{selection.response().nodes_for(block.runs.front()).first,
                                    selection.response().nodes_for(block.runs.back()).end},
                selection.layers());
        }
        if (block.lines[line].profile == nullptr) {
            requests.push_back({&block.lines[line].spot, own.field, own.exposure->nodes()});
        }
    });
    const std::vector<Profile> profiles =
        profiles_of(resolution_.population().sky, selections, requests);
    auto next = profiles.begin();
    for_each_patchy([&](const Block& block, Coverage& own, std::size_t line) {
        const Line& one = block.lines[line];
        own.exposure->set(line, one.spot.area, one.profile != nullptr ? *one.profile : *next++);
    });
}

}  // namespace mws::survey

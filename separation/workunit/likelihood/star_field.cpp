#include "separation/workunit/likelihood/star_field.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "common/gauss_rule.hpp"
#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

using kernels::SpreadSide;
using kernels::StarBlock;

/// Threads take groups of stars in runs of this many.
constexpr std::size_t run_size = 64;

template <class Body>
void for_each_in_runs(kernels::CpuBackend& cpu, std::size_t count, Body body) {
    cpu.for_each((count + run_size - 1) / run_size, [&](std::size_t run) {
        for (std::size_t at = run * run_size; at < std::min(count, (run + 1) * run_size); ++at) {
            body(at);
        }
    });
}

/// One side of the luminosity function. `shared` gives the weights that all stars have in common,
/// and each star's tilt multiplies them.
SpreadSide spread_side(const TurnoffSelection& selection,
                       const TurnoffSelection::AtDistance& shared, bool faint, bool tilted) {
    SpreadSide side{.tilted = tilted};
    std::vector<WeightedPoint> points;
    for (const TurnoffSelection::Node& node : selection.nodes()) {
        if ((node.t > 0) == faint) {
            const double weight = TurnoffSelection::weight(node, shared);
            points.push_back({node.ratio, weight});
            side.nodes.push_back({node.ratio, weight, tilted ? node.t * node.t : 0});
            side.total_weight += weight;
        }
    }
    if (points.empty()) {
        return side;
    }
    const Recurrence recurrence(points, SpreadSide::max_order);
    for (std::size_t order = 1; order <= SpreadSide::max_order && order < points.size(); ++order) {
        for (const WeightedPoint& point : recurrence.gauss_rule(order)) {
            const double t = tilted ? TurnoffSelection::t_at(point.position) : 0;
            side.rules[order].push_back({point.position, point.weight, t * t});
        }
    }
    return side;
}

/// A stable counting sort, so the order is the same on every platform. Keys are below `key_count`.
std::vector<std::uint32_t> order_by(std::span<const std::uint32_t> keys, std::size_t key_count) {
    std::vector<std::uint32_t> starts(key_count + 1);
    for (const std::uint32_t key : keys) {
        ++starts[key + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::uint32_t> order(keys.size());
    for (std::uint32_t star = 0; star < keys.size(); ++star) {
        order[starts[keys[star]]++] = star;
    }
    return order;
}

/// Aligned, so that fetching one touches a single cache line.
struct alignas(32) Position {
    Vec3 direction;
    double distance;
};

std::vector<Position> positions_of(std::span<const Star> stars, kernels::CpuBackend& cpu) {
    std::vector<Position> positions(stars.size());
    for_each_in_runs(
        cpu, (stars.size() + angles_at_once - 1) / angles_at_once, [&](std::size_t group) {
            const std::size_t first = group * angles_at_once;
            const std::size_t count = std::min(angles_at_once, stars.size() - first);
            std::array<GalacticAngles, angles_at_once> angles{};
            for (std::size_t at = 0; at < count; ++at) {
                angles[at] = {stars[first + at].l, stars[first + at].b};
            }
            const std::array<Vec3, angles_at_once> directions = galactic_directions(angles);
            for (std::size_t at = 0; at < count; ++at) {
                positions[first + at] = {directions[at], stars[first + at].r};
            }
        });
    return positions;
}

/// An order in which neighbours in the list are neighbours in space: shells of distance, and
/// within each a sweep along the stripe that runs back in the next. It affects speed alone.
std::vector<std::uint32_t> spatial_order(std::span<const Position> stars, const Model& model) {
    const kernels::StripeFrame frame = stripe_frame(model.wedge);
    const Area& area = model.areas.front();
    const Vec3 along = stripe_direction(frame, (area.mu.min + area.mu.max) / 2 + 90, 0);
    const double reach = std::sin(radians(std::min(90.0, (area.mu.max - area.mu.min) / 2)));
    // A positive double's bits rise almost as its logarithm does.
    const auto level = [](double distance) {
        return static_cast<double>(std::bit_cast<std::int64_t>(distance));
    };
    const double nearest = level(distance_at(area.magnitude.min));
    const double depth = level(distance_at(area.magnitude.max)) - nearest + 1;

    const double shells = std::ceil(std::sqrt(static_cast<double>(stars.size()) / 12));
    const auto places = static_cast<std::uint32_t>(4 * shells);
    const auto step_of = [](double share, double steps) {
        return static_cast<std::uint32_t>(std::clamp(share * steps, 0.0, steps - 1));
    };
    std::vector<std::uint32_t> keys(stars.size());
    for (std::size_t star = 0; star < stars.size(); ++star) {
        const std::uint32_t shell =
            step_of((level(stars[star].distance) - nearest) / depth, shells);
        const std::uint32_t place =
            step_of((dot(stars[star].direction, along) / (reach + 1e-9) + 1) / 2, places);
        keys[star] = shell * places + (shell % 2 == 0 ? place : places - 1 - place);
    }
    return order_by(keys, static_cast<std::size_t>(shells) * places);
}

}  // namespace

ArrangedStars arrange_stars(std::span<const Star> stars, const Model& model,
                            const TurnoffSelection& selection, kernels::CpuBackend& cpu) {
    const std::vector<Position> positions = positions_of(stars, cpu);
    std::vector<std::uint32_t> origins = spatial_order(positions, model);

    // The luminosity function is widest far away, so a tilt from there only makes weights smaller.
    const TurnoffSelection::AtDistance shared{1, selection.at(limits::distance).falloff};
    auto field = std::make_shared<kernels::StarField>();
    field->star_count = stars.size();
    field->sides = {spread_side(selection, shared, true, model.modfit),
                    spread_side(selection, shared, false, false)};
    field->blocks.resize((stars.size() + StarBlock::size - 1) / StarBlock::size);
    for_each_in_runs(cpu, field->blocks.size(), [&](std::size_t index) {
        StarBlock& block = field->blocks[index];
        // In a loop of their own, these scattered reads wait for memory at the same time.
        for (std::size_t lane = 0; lane < StarBlock::size; ++lane) {
            const std::size_t at = index * StarBlock::size + lane;
            const Position& position = positions[origins[std::min(at, stars.size() - 1)]];
            block.x[lane] = position.direction.x;
            block.y[lane] = position.direction.y;
            block.z[lane] = position.direction.z;
            block.distance[lane] = position.distance;
            block.present[lane] = at < stars.size() ? 1 : 0;
        }
        for (std::size_t lane = 0; lane < StarBlock::size; ++lane) {
            const TurnoffSelection::AtDistance here = selection.at(block.distance[lane]);
            block.norm[lane] = here.norm;
            block.tilt[lane] = (shared.falloff - here.falloff) * std::numbers::log2e;
            block.offset[lane] = selection.quadratic_term(block.distance[lane]);
        }
    });
    return {std::move(field), std::move(origins)};
}

}  // namespace mws

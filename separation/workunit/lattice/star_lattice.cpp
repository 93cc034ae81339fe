#include "separation/workunit/lattice/star_lattice.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

#include "kernels/cpu_kernels.hpp"
#include "separation/model/coordinates.hpp"
#include "separation/model/selection/turnoff.hpp"
#include "separation/workunit/lattice/tile_sums.hpp"
#include "separation/workunit/model/densities.hpp"
#include "separation/workunit/model/schema.hpp"

namespace mws {
namespace {

using kernels::StarBlock;

constexpr std::size_t fewest_stars = 2000;
/// The least error in one star's ln density that the finest tiles reach.
constexpr double least_error = 3e-5;
/// The number of blocks that are scored between two pulses.
constexpr std::size_t run_of_blocks = 64;

MagnitudeKernel kernel_of(const Model& model) {
    const TurnoffSelection selection(model);
    const Range& magnitudes = model.areas.front().magnitude;
    const double reach = selection.nodes().front().t;
    const auto points = [selection](double magnitude) {
        const double distance = distance_at(magnitude);
        const TurnoffSelection::AtDistance here = selection.at(distance);
        std::vector<WeightedPoint> all;
        for (const TurnoffSelection::Node& node : selection.nodes()) {
            all.push_back({node.ratio * distance, TurnoffSelection::weight(node, here)});
        }
        return all;
    };
    return {.points = points,
            .magnitudes = {magnitudes.min, magnitudes.max},
            .spread = selection.least_width(),
            .spacing = std::numbers::pi * reach / model.convolve,
            .reach = reach,
            .cut_off = std::exp(-selection.at(limits::distance).falloff * reach * reach)};
}

Interval longitudes_of(const Model& model) {
    const Range& mu = model.areas.front().mu;
    return {mu.min, std::min(mu.max, mu.min + 360)};
}

/// Appends the stars to `to`, starting a new block.
void append_stars(const kernels::StarField& from, std::span<const std::uint32_t> stars,
                  kernels::StarField& to) {
    for (std::size_t first = 0; first < stars.size(); first += StarBlock::size) {
        StarBlock& block = to.blocks.emplace_back();
        for (std::size_t lane = 0; lane < StarBlock::size; ++lane) {
            const std::uint32_t star = stars[std::min(first + lane, stars.size() - 1)];
            for (const auto member :
                 {&StarBlock::x, &StarBlock::y, &StarBlock::z, &StarBlock::distance,
                  &StarBlock::norm, &StarBlock::tilt, &StarBlock::offset}) {
                (block.*member)[lane] =
                    (from.blocks[star / StarBlock::size].*member)[star % StarBlock::size];
            }
            block.present[lane] = first + lane < stars.size() ? 1 : 0;
        }
    }
}

}  // namespace

struct StarLattice::Sorted {
    std::vector<Source> sources;
    /// Indices in the StarField: of each source, and of the stars outside the area.
    std::vector<std::uint32_t> inside;
    std::vector<std::uint32_t> outside;
};

bool StarLattice::suits(const Model& model, std::size_t star_count) {
    const Background& background = model.background;
    const Range& magnitudes = model.areas.front().magnitude;
    constexpr double deepest_area = 12;
    // With fewer convolution points, a thin stream's observed density has ripples.
    constexpr int fewest_points = 100;
    return star_count >= fewest_stars && !model.newbg && background.a == 0 && background.b == 0 &&
           background.c == 0 && model.convolve >= fewest_points &&
           magnitudes.max - magnitudes.min <= deepest_area &&
           // Near the efficiency's zero, its logarithm is too steep to interpolate.
           !(model.modfit && distance_at(magnitudes.max) > 0.88 * modfit_reach);
}

bool StarLattice::reaches(double tolerance, std::size_t star_count) {
    return tolerance * std::numbers::ln10 * std::sqrt(static_cast<double>(star_count)) >=
           least_error;
}

StarLattice::Sorted StarLattice::sorted(const Model& model, const kernels::StarField& stars) {
    const kernels::StripeFrame frame = stripe_frame(model.wedge);
    const Area& area = model.areas.front();
    const Interval longitudes = longitudes_of(model);
    Sorted all;
    for (std::uint32_t star = 0; star < stars.star_count; ++star) {
        const StarBlock& block = stars.blocks[star / StarBlock::size];
        const std::size_t lane = star % StarBlock::size;
        const auto [mu, nu] = stripe_angles(frame, {block.x[lane], block.y[lane], block.z[lane]},
                                            (longitudes.min + longitudes.max) / 2);
        const double magnitude = magnitude_at(block.distance[lane]);
        if (mu >= longitudes.min && mu <= longitudes.max && nu >= area.nu.min &&
            nu <= area.nu.max && magnitude >= area.magnitude.min &&
            magnitude <= area.magnitude.max) {
            all.sources.push_back({mu, nu, magnitude});
            all.inside.push_back(star);
        } else {
            all.outside.push_back(star);
        }
    }
    return all;
}

StarLattice::StarLattice(const Model& model, const kernels::StarField& stars)
    : StarLattice(model, stars, sorted(model, stars)) {}

StarLattice::StarLattice(const Model& model, const kernels::StarField& stars, const Sorted& sorted)
    : lattice_(stripe_frame(model.wedge), longitudes_of(model),
               {model.areas.front().nu.min, model.areas.front().nu.max}, kernel_of(model),
               sorted.sources),
      stars_{.sides = stars.sides, .star_count = stars.star_count} {
    std::vector<std::uint32_t> order;
    order.reserve(sorted.inside.size());
    for (const std::uint32_t origin : lattice_.origins()) {
        order.push_back(sorted.inside[origin]);
    }
    stars_.blocks.reserve(stars.blocks.size() + lattice_.leaves().size() + 1);
    for (const Lattice::Tile* leaf : lattice_.leaves()) {
        first_blocks_.push_back(stars_.blocks.size());
        append_stars(stars, std::span(order).subspan(leaf->sources.first, leaf->count()), stars_);
    }
    first_blocks_.push_back(stars_.blocks.size());
    append_stars(stars, sorted.outside, stars_);
    first_blocks_.push_back(stars_.blocks.size());
}

kernels::CpuBackend::StarMoments StarLattice::sum(const kernels::Mixture& mixture,
                                                  double background_share, double tolerance,
                                                  bool gradient,
                                                  const kernels::CpuBackend& cpu) const {
    // The plan's errors are estimates, which a narrow stream has been seen to exceed twofold.
    constexpr double margin = 2.5;
    const double nats = tolerance * std::numbers::ln10 * static_cast<double>(stars_.star_count);
    TilePlan plan = plan_for_sum(lattice_, mixture, background_share, nats / margin);
    kernels::CpuBackend::StarMoments sums{
        0, std::vector<kernels::Moments>(gradient ? mixture.scales.size() : 0)};
    sums.total = sum_over_tiles(lattice_, plan, mixture, cpu, sums.components);
    plan.direct.push_back({lattice_.leaves().size(), lattice_.leaves().size() + 1});
    for (const kernels::IndexRange& leaves : plan.direct) {
        const std::size_t end = first_blocks_[leaves.end];
        for (std::size_t first = first_blocks_[leaves.first]; first < end; first += run_of_blocks) {
            cpu.pulse();
            cpu.path().kernels->score_stars(
                stars_, first, std::min(run_of_blocks, end - first), mixture, tolerance,
                {.total = &sums.total, .moments = gradient ? sums.components.data() : nullptr});
        }
    }
    return sums;
}

std::vector<Vector> StarLattice::information(const Model& model, const kernels::Mixture& mixture,
                                             const kernels::CpuBackend& cpu) const {
    const std::size_t components = mixture.scales.size();
    const Vector values = vector_of(model);
    // One for each parameter: its component, and its variation's index in `products` (none for a
    // weight).
    struct Row {
        std::size_t component;
        std::optional<std::size_t> field;
        double step;
    };
    std::vector<Row> rows;
    std::vector<Variation> variations;
    for_each_field(model, [&](const auto& field, const auto& component, std::size_t number) {
        constexpr double small = 1e-5;
        Row row{number, {}, -field.error_scale(component, small)};
        if (field.role != Role::weight) {
            Vector varied = values;
            varied[rows.size()] += row.step;
            row.field = components + variations.size();
            variations.push_back({number, densities_of(with_vector(model, varied))[number]});
        }
        rows.push_back(row);
    });
    const std::vector<Vector> products = products_over_tiles(
        lattice_, plan_for_information(lattice_, mixture), mixture, variations, cpu);

    // The components' shares of a star add up to 1, so summing over them gives Σ field / mixture.
    const auto sum_of = [&](std::size_t field) {
        return std::accumulate(products[field].begin(),
                               products[field].begin() + std::ssize(mixture.scales), 0.0);
    };
    double stars = 0;
    for (std::size_t component = 0; component < components; ++component) {
        stars += sum_of(component);
    }
    // A parameter's score, d ln p / d θ, is a linear combination of the fields. The normalisation
    // subtracts its mean, which the stars estimate as well as the integrals would.
    std::vector<std::vector<std::pair<std::size_t, double>>> scores;
    for (const auto& [component, field, step] : rows) {
        auto& terms = scores.emplace_back();
        if (field) {
            terms = {{*field, 1 / step},
                     {component, -sum_of(*field) / std::max(sum_of(component), 1e-300) / step}};
            continue;
        }
        for (std::size_t other = 0; other < components; ++other) {
            terms.emplace_back(other, (other == component ? 1 : 0) - sum_of(component) / stars);
        }
    }
    std::vector<Vector> matrix(rows.size(), Vector(rows.size()));
    for (std::size_t one = 0; one < rows.size(); ++one) {
        for (std::size_t other = 0; other < rows.size(); ++other) {
            for (const auto& [left, left_factor] : scores[one]) {
                for (const auto& [right, right_factor] : scores[other]) {
                    matrix[one][other] += left_factor * right_factor * products[left][right];
                }
            }
        }
    }
    return matrix;
}

}  // namespace mws

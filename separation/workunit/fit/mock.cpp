// A star is a true position and a node of the convolution, which together give its magnitude. Both
// are drawn by rejection, under an envelope that is constant in each cell of a grid of positions.
// Where that envelope proves too loose, as for a stream beyond the area, its cells are refined.
#include "separation/fit/mock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <variant>

#include "common/error.hpp"
#include "common/pulse.hpp"
#include "common/random.hpp"
#include "separation/workunit/fit/mock_sky.hpp"
#include "separation/workunit/model/densities.hpp"

namespace mws {
namespace {

using mock_sky::Cell;
using mock_sky::envelope_margin;
using mock_sky::Sky;
using mock_sky::WeightedChoice;

constexpr std::size_t most_trials_for_a_star = 20'000'000;
constexpr std::size_t trials_between_reports = 16384;
/// A star that takes more trials has the envelope refined, and then one that takes a tenth as many.
constexpr std::size_t patient_trials = 2000;
constexpr std::size_t cells_split_at_once = 128;
constexpr std::size_t most_refinements = 1000;

/// The most that a density reaches within `radius` of `point`.
double ceiling_near(const kernels::Stream& stream, Vec3 point, double radius) {
    const Vec3 offset = point - stream.centre;
    const double gap = std::hypot(dot(offset, stream.across_x), dot(offset, stream.across_y));
    return density_at(stream, stream.centre + std::max(gap - radius, 0.0) * stream.across_x);
}

/// The background is monotonic in R and |z|, apart from a jump. Its cusp is cut off.
double ceiling_near(const kernels::Background& background, Vec3 point, double radius) {
    const double across = std::hypot(point.x, point.y);
    const double height = std::abs(point.z);
    const Vec3 inner{std::max(across - radius, radius / 100), 0, std::max(height - radius, 0.0)};
    const Vec3 outer{across + radius, 0, height + radius};
    return envelope_margin * std::max(density_at(background, inner), density_at(background, outer));
}

/// Draws the stars of one component.
class MockSource {
public:
    /// `report` is called now and then.
    MockSource(const Sky& sky, const kernels::Densities& densities, std::size_t component,
               Pulse report)
        : sky_(sky),
          density_(densities[component]),
          component_(component),
          offset_scale_(component == 0 ? densities.background.halo_fraction : 0),
          report_(std::move(report)),
          cells_(sky.first_cells()) {
        for (Cell& cell : cells_) {
            weigh(cell);
            choice_.add(cell.weight);
        }
    }

    Star draw(Random& random) {
        for (std::size_t trial = 1; trial < most_trials_for_a_star && choice_.total() > 0;
             ++trial) {
            if (trials_++ % trials_between_reports == 0) {
                report_();
            }
            const Cell& cell = cells_[choice_.draw(random)];
            const Sky::Position position =
                sky_.position(cell, {random.uniform(), random.uniform(), random.uniform()});
            const std::optional<double> distance = sky_.observe(cell, position, random);
            if (distance && random.uniform(0, cell.ceiling) < density_for(position, *distance)) {
                const auto [l, b] = galactic_angles(position.direction);
                return {l, b, *distance};
            }
            if (trial % (refinements_ == 0 ? patient_trials : patient_trials / 10) == 0 &&
                refinements_ < most_refinements) {
                refine();
            }
        }
        throw InputError(fmt::format(
            "no star of {} can be drawn: next to none of it lies in the area and outside the cuts",
            component_ == 0 ? "the background" : fmt::format("stream {}", component_)));
    }

private:
    void weigh(Cell& cell) const {
        const Vec3 middle = sky_.position(cell, {0.5, 0.5, 0.5}).point();
        const double radius =
            envelope_margin * std::max(length(sky_.position(cell, {0, 0, 1}).point() - middle),
                                       length(sky_.position(cell, {1, 1, 1}).point() - middle));
        cell.ceiling =
            std::visit([&](const auto& shape) { return ceiling_near(shape, middle, radius); },
                       density_) +
            offset_scale_ * sky_.offset_ceiling();
        cell.weight = cell.ceiling * sky_.measure(cell);
    }

    /// Each trial is fair under the envelope of its time, so that may change between any two.
    void refine() {
        report_();
        std::erase_if(cells_, [](const Cell& cell) { return !(cell.weight > 0); });
        if (refinements_++ == 0) {
            for (Cell& cell : cells_) {
                sky_.narrow_nodes(cell);
                cell.weight = cell.ceiling * sky_.measure(cell);
            }
        } else {
            split_heaviest();
        }
        choice_ = {};
        for (const Cell& cell : cells_) {
            choice_.add(cell.weight);
        }
    }

    void split_heaviest() {
        std::vector<double> weights;
        std::ranges::transform(cells_, std::back_inserter(weights), &Cell::weight);
        const auto last = weights.begin() + std::ssize(weights) -
                          std::min(std::ssize(weights), std::ptrdiff_t{cells_split_at_once});
        std::ranges::nth_element(weights, last);
        for (std::size_t at = 0, split = 0; at < weights.size() && split < cells_split_at_once;
             ++at) {
            if (cells_[at].weight < *last) {
                continue;
            }
            ++split;
            const double half = cells_[at].size / 2;
            cells_[at].weight = 0;
            for (const double x : {0.0, half}) {
                for (const double y : {0.0, half}) {
                    for (const double z : {0.0, half}) {
                        Cell part{cells_[at].corner + Vec3{x, y, z}, half};
                        sky_.narrow_nodes(part);
                        weigh(part);
                        cells_.push_back(part);
                    }
                }
            }
        }
    }

    [[nodiscard]] double density_for(const Sky::Position& position, double distance) const {
        return std::visit([&](const auto& shape) { return density_at(shape, position.point()); },
                          density_) +
               (offset_scale_ == 0 ? 0 : offset_scale_ * sky_.offset_at(distance));
    }

    const Sky& sky_;
    kernels::Density density_;
    std::size_t component_;
    double offset_scale_;
    Pulse report_;
    std::vector<Cell> cells_;
    WeightedChoice choice_;
    std::size_t trials_ = 0;
    std::size_t refinements_ = 0;
};

std::vector<std::size_t> draw_components(const Model& model, std::size_t count, Random& random) {
    WeightedChoice choice;
    for (const double weight : component_weights(model)) {
        choice.add(weight);
    }
    if (!(choice.total() > 0 && std::isfinite(choice.total()))) {
        throw InputError(fmt::format("the components' weights come to {}", choice.total()));
    }
    std::vector<std::size_t> components(count);
    std::ranges::generate(components, [&] { return choice.draw(random); });
    return components;
}

}  // namespace

MockCatalogue draw_mock(const Model& model, std::size_t count, std::uint64_t seed,
                        const std::function<void(double)>& progress) {
    for (const Fault& fault : {structure_fault(model), values_fault(model)}) {
        if (fault) {
            throw InputError(*fault);
        }
    }
    if (count < 1 || count > limits::stars) {
        throw InputError(
            fmt::format("a catalogue has from 1 to {} stars, not {}", limits::stars, count));
    }
    Random random(seed);
    MockCatalogue mock{std::vector<Star>(count), draw_components(model, count, random)};
    const Sky sky(model);
    const kernels::Densities densities = densities_of(model);
    std::size_t drawn = 0;
    const auto report = [&] {
        if (progress) {
            progress(static_cast<double>(drawn) / static_cast<double>(count));
        }
    };
    for (std::size_t component = 0; component < densities.size(); ++component) {
        MockSource source(sky, densities, component, report);
        for (std::size_t star = 0; star < count; ++star) {
            if (mock.components[star] != component) {
                continue;
            }
            mock.stars[star] = source.draw(random);
            ++drawn;
        }
    }
    return mock;
}

}  // namespace mws

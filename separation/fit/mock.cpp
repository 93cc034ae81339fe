// A star is a true position and a node of the convolution, which together give its magnitude. Both
// are drawn by rejection, under an envelope that is constant in each cell of a grid of positions.
#include "separation/fit/mock.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <variant>

#include "common/error.hpp"
#include "common/random.hpp"
#include "separation/model/densities.hpp"
#include "separation/model/footprint.hpp"
#include "separation/model/selection.hpp"

namespace mws {
namespace {

constexpr std::size_t mu_cells = 256;
constexpr std::size_t nu_cells = 4;
constexpr std::size_t distance_cells = 192;
/// Covers what sampling a smooth function's maximum misses.
constexpr double envelope_margin = 1.05;
constexpr std::size_t magnitude_samples = 256;
constexpr std::size_t most_trials_for_a_star = 20'000'000;
constexpr std::size_t stars_between_reports = 1024;

/// Draws indices in proportion to their weights.
class Lottery {
public:
    void add(double weight) { running_.push_back(total() + weight); }
    [[nodiscard]] double total() const { return running_.empty() ? 0 : running_.back(); }

    std::size_t draw(Random& random) const {
        return std::upper_bound(running_.begin(), running_.end() - 1, random.uniform(0, total())) -
               running_.begin();
    }

private:
    std::vector<double> running_;
};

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

/// What is common to all components: the cells, and how the survey sees a star.
class Survey {
public:
    struct Position {
        StripeAngles angles;
        double r;
        Vec3 direction;

        [[nodiscard]] Vec3 point() const { return kernels::sun + r * direction; }
    };

    explicit Survey(const Model& model)
        : area_(model.areas.front()),
          frame_(stripe_frame(model.wedge)),
          footprint_(model),
          selection_(model) {
        // Beyond one turn the directions repeat.
        area_.mu.max = std::min(area_.mu.max, area_.mu.min + 360);
        for (const Selection::Node& node : selection_.nodes()) {
            nodes_.add(node.weight / std::pow(node.ratio, 3));
        }
        const double nearest = distance_at(area_.magnitude.min) * selection_.nodes().front().ratio;
        const double farthest = distance_at(area_.magnitude.max) * selection_.nodes().back().ratio;
        for (std::size_t edge = 0; edge <= distance_cells; ++edge) {
            const double r =
                nearest * std::pow(farthest / nearest, static_cast<double>(edge) / distance_cells);
            cubed_edges_.push_back(r * r * r);
        }
        for (std::size_t sample = 0; sample <= magnitude_samples; ++sample) {
            const double distance =
                distance_at(std::lerp(area_.magnitude.min, area_.magnitude.max,
                                      static_cast<double>(sample) / magnitude_samples));
            norm_ceiling_ = std::max(norm_ceiling_, envelope_margin * selection_.at(distance).norm);
            offset_ceiling_ = std::max(offset_ceiling_, envelope_margin * offset_at(distance));
        }
    }

    static constexpr std::size_t cells = mu_cells * nu_cells * distance_cells;

    /// `along` runs from 0 to 1 in each of mu, nu and r, evenly in volume.
    [[nodiscard]] Position position(std::size_t cell, Vec3 along) const {
        const std::size_t shell = cell % distance_cells;
        const std::size_t row = cell / distance_cells % nu_cells;
        const std::size_t column = cell / distance_cells / nu_cells;
        const double mu = std::lerp(area_.mu.min, area_.mu.max, (column + along.x) / mu_cells);
        const double nu = degrees(
            std::asin(std::lerp(std::sin(radians(area_.nu.min)), std::sin(radians(area_.nu.max)),
                                (row + along.y) / nu_cells)));
        return {{mu, nu},
                std::cbrt(std::lerp(cubed_edges_[shell], cubed_edges_[shell + 1], along.z)),
                stripe_direction(frame_, mu, nu)};
    }

    /// Up to a factor that all cells share.
    [[nodiscard]] double volume(std::size_t cell) const {
        return cubed_edges_[cell % distance_cells + 1] - cubed_edges_[cell % distance_cells];
    }

    /// The apparent distance of a star there, if the survey records it.
    std::optional<double> observe(const Position& position, Random& random) const {
        const Selection::Node& node = selection_.nodes()[nodes_.draw(random)];
        const double distance = position.r / node.ratio;
        if (footprint_.covers(position.angles, magnitude_at(distance)) &&
            random.uniform(0, norm_ceiling_ * node.weight) <
                Selection::weight(node, selection_.at(distance))) {
            return distance;
        }
        return {};
    }

    /// The quadratic term as a density that is the same at every node.
    [[nodiscard]] double offset_at(double distance) const {
        const double term = selection_.quadratic_term(distance);
        if (term == 0) {
            return 0;
        }
        const Selection::AtDistance here = selection_.at(distance);
        double weights = 0;
        for (const Selection::Node& node : selection_.nodes()) {
            weights += Selection::weight(node, here);
        }
        return term / weights;
    }

    [[nodiscard]] double offset_ceiling() const { return offset_ceiling_; }

private:
    Area area_;
    kernels::StripeFrame frame_;
    Footprint footprint_;
    Selection selection_;
    Lottery nodes_;
    std::vector<double> cubed_edges_;
    double norm_ceiling_ = 0;
    double offset_ceiling_ = 0;
};

/// Draws the stars of one component.
class Source {
public:
    Source(const Survey& survey, const kernels::Densities& densities, std::size_t component)
        : survey_(survey),
          density_(densities[component]),
          component_(component),
          offset_scale_(component == 0 ? densities.background.halo_fraction : 0) {
        for (std::size_t cell = 0; cell < Survey::cells; ++cell) {
            const Vec3 middle = survey.position(cell, {0.5, 0.5, 0.5}).point();
            const double radius =
                envelope_margin *
                std::max(length(survey.position(cell, {0, 0, 1}).point() - middle),
                         length(survey.position(cell, {1, 1, 1}).point() - middle));
            ceilings_.push_back(
                std::visit([&](const auto& shape) { return ceiling_near(shape, middle, radius); },
                           density_) +
                offset_scale_ * survey.offset_ceiling());
            cells_.add(ceilings_.back() * survey.volume(cell));
        }
    }

    Star draw(Random& random) const {
        for (std::size_t trial = 0; trial < most_trials_for_a_star && cells_.total() > 0; ++trial) {
            const std::size_t cell = cells_.draw(random);
            const Survey::Position position =
                survey_.position(cell, {random.uniform(), random.uniform(), random.uniform()});
            const std::optional<double> distance = survey_.observe(position, random);
            if (distance && random.uniform(0, ceilings_[cell]) < density_for(position, *distance)) {
                const auto [l, b] = galactic_angles(position.direction);
                return {l, b, *distance};
            }
        }
        throw InputError(fmt::format(
            "no star of {} can be drawn: next to none of it lies in the area and outside the cuts",
            component_ == 0 ? "the background" : fmt::format("stream {}", component_)));
    }

private:
    [[nodiscard]] double density_for(const Survey::Position& position, double distance) const {
        return std::visit([&](const auto& shape) { return density_at(shape, position.point()); },
                          density_) +
               (offset_scale_ == 0 ? 0 : offset_scale_ * survey_.offset_at(distance));
    }

    const Survey& survey_;
    kernels::Density density_;
    std::size_t component_;
    double offset_scale_;
    std::vector<double> ceilings_;
    Lottery cells_;
};

std::vector<std::size_t> draw_components(const Model& model, std::size_t count, Random& random) {
    Lottery lottery;
    for (const double weight : component_weights(model)) {
        lottery.add(weight);
    }
    if (!(lottery.total() > 0 && std::isfinite(lottery.total()))) {
        throw InputError(fmt::format("the components' weights come to {}", lottery.total()));
    }
    std::vector<std::size_t> components(count);
    std::ranges::generate(components, [&] { return lottery.draw(random); });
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
    const Survey survey(model);
    const kernels::Densities densities = densities_of(model);
    std::size_t drawn = 0;
    for (std::size_t component = 0; component < densities.size(); ++component) {
        const Source source(survey, densities, component);
        for (std::size_t star = 0; star < count; ++star) {
            if (mock.components[star] != component) {
                continue;
            }
            mock.stars[star] = source.draw(random);
            if (++drawn % stars_between_reports == 0 && progress) {
                progress(static_cast<double>(drawn) / static_cast<double>(count));
            }
        }
    }
    return mock;
}

}  // namespace mws

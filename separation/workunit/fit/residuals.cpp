#include "separation/workunit/fit/residuals.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

constexpr double degrees_per_column = 0.5;
constexpr std::size_t most_columns = 256;
constexpr std::size_t cell_rows = 16;
/// The spread in brightness makes the thinnest stream about so deep.
constexpr std::size_t box_rows = 3;
constexpr std::size_t points_across = 3;
/// A stream's weight, over the share of the stars that one box shows of it.
constexpr double beyond_the_box = 3;

/// `share` of the way along it.
double part_way(const Range& range, double share) { return std::lerp(range.min, range.max, share); }

/// From 0 to 1 inside it.
double share_of(const Range& range, double value) {
    return (value - range.min) / (range.max - range.min);
}

double middle_share(std::size_t part, std::size_t parts) {
    return (static_cast<double>(part) + 0.5) / static_cast<double>(parts);
}

bool is_cut(const Model& model, double mu, double nu, double magnitude) {
    const auto holds = [](const Range& range, double at) {
        return at >= range.min && at < range.max;
    };
    return std::ranges::any_of(std::span(model.areas).subspan(1), [&](const Area& cut) {
        return holds(cut.mu, mu) && holds(cut.nu, nu) && holds(cut.magnitude, magnitude);
    });
}

}  // namespace

Residuals::Residuals(const Evaluator& evaluator, std::span<const Star> stars)
    : frame_(stripe_frame(evaluator.model().wedge)),
      area_(evaluator.model().areas.front()),
      columns_(static_cast<std::size_t>(
          std::clamp<double>((area_.mu.max - area_.mu.min) / degrees_per_column, 1, most_columns))),
      star_count_(static_cast<double>(stars.size())),
      counts_(columns_ * cell_rows) {
    const Model& model = evaluator.model();
    for (const Star& star : stars) {
        const double along = share_of(
            area_.mu,
            stripe_angles(frame_, galactic_direction(star.l, star.b), part_way(area_.mu, 0.5)).mu);
        const double deep = share_of(area_.magnitude, magnitude_at(star.r));
        if (along >= 0 && along < 1 && deep >= 0 && deep < 1) {
            ++counts_[static_cast<std::size_t>(deep * cell_rows) * columns_ +
                      static_cast<std::size_t>(along * static_cast<double>(columns_))];
        }
    }
    std::vector<Star> points;
    for (std::size_t cell = 0; cell < counts_.size(); ++cell) {
        const double mu = part_way(area_.mu, middle_share(cell % columns_, columns_));
        const double magnitude =
            part_way(area_.magnitude, middle_share(cell / columns_, cell_rows));
        for (std::size_t across = 0; across < points_across; ++across) {
            const double nu = part_way(area_.nu, middle_share(across, points_across));
            if (!is_cut(model, mu, nu, magnitude)) {
                const auto [l, b] = galactic_angles(stripe_direction(frame_, mu, nu));
                points.push_back({l, b, distance_at(magnitude)});
                points_.emplace_back(cell, std::pow(points.back().r, 3) * std::cos(radians(nu)));
            }
        }
    }
    if (!points.empty()) {
        probe_.emplace(model, points, EvaluatorSettings{.cpu = evaluator.settings().cpu});
    }
}

std::optional<Stream> Residuals::excess(const Vector& vector, Random& random,
                                        const Pulse& pulse) const {
    if (!probe_) {
        return {};
    }
    const Evaluator probe = probe_->watched(pulse);
    const Result result = probe.evaluate(vector, {false, 1e-3});
    if (result.failed()) {
        return {};
    }
    const Vector densities = probe.densities(vector, result);
    Vector expected(counts_.size());
    for (std::size_t at = 0; at < points_.size(); ++at) {
        expected[points_[at].first] += points_[at].second * densities[at];
    }
    const double scale = star_count_ / std::accumulate(expected.begin(), expected.end(), 0.0);

    std::optional<Stream> best;
    double best_claim = 0;
    for (std::size_t row = 0; row + box_rows <= cell_rows; ++row) {
        // Sums from the row's start.
        Vector seen(columns_ + 1);
        Vector due(columns_ + 1);
        for (std::size_t column = 0; column < columns_; ++column) {
            seen[column + 1] = seen[column];
            due[column + 1] = due[column];
            for (std::size_t cell = row * columns_ + column; cell < (row + box_rows) * columns_;
                 cell += columns_) {
                seen[column + 1] += counts_[cell];
                due[column + 1] += scale * expected[cell];
            }
        }
        const double r = distance_at(part_way(area_.magnitude, middle_share(row + 1, cell_rows)));
        for (std::size_t width = 2; width <= columns_ / 2; width *= 2) {
            for (std::size_t first = 0; first + width <= columns_; first += width / 2) {
                const double model = due[first + width] - due[first];
                const double surplus = seen[first + width] - seen[first] - model;
                const double claim = surplus / std::sqrt(model + 1) * (1 + random.uniform());
                if (claim > best_claim) {
                    const double left = part_way(area_.mu, middle_share(first, columns_));
                    const double right =
                        part_way(area_.mu, middle_share(first + width - 1, columns_));
                    best_claim = claim;
                    best = {.epsilon = std::log(beyond_the_box * surplus / star_count_),
                            .mu = (left + right) / 2,
                            .r = r,
                            .sigma = r * radians(right - left + degrees_per_column) / 3};
                }
            }
        }
    }
    if (best) {
        point_along(*best, stripe_direction(frame_, random.uniform(0, 180), 0));
    }
    return best;
}

void point_along(Stream& stream, Vec3 axis) {
    stream.theta = std::atan2(std::hypot(axis.x, axis.y), axis.z);
    stream.phi = std::atan2(axis.y, axis.x);
}

}  // namespace mws

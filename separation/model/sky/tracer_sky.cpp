#include "separation/model/sky/tracer_sky.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "common/gauss_rule.hpp"

namespace mws::survey {
namespace {

constexpr double wanted_samples = 60'000;
constexpr Interval spacings{0.1, 0.3};
/// A piece has about this many samples along each side.
constexpr std::size_t piece_order = 3;

/// Samples the part of a piece that its field owns. Where a neighbour's border crosses it, each
/// column's ends are found by bisection, and columns are added where their lengths bend.
class PieceSampler {
public:
    using Owns = std::function<bool(double s, double t)>;
    using Take = std::function<void(double s, double t, double weight)>;

    PieceSampler() {
        for (std::size_t order = 1; order <= rules_.size(); ++order) {
            rules_[order - 1] = gauss_legendre(order);
        }
    }

    /// An empty `owns` means the whole piece. The steps are its sides, in sample spacings.
    void sample(double s_steps, double t_steps, const Owns& owns, const Take& take) const {
        int owned = 0;
        for (int probe = 0; owns && probe < 9; ++probe) {
            owned += owns(probes[probe / 3 * 2], probes[probe % 3 * 2]) ? 1 : 0;
        }
        if (!owns || owned == 9) {
            over({0, 1}, s_steps, [&](double s, double outer) {
                over({0, 1}, t_steps, [&](double t, double inner) { take(s, t, outer * inner); });
            });
        } else if (owned > 0) {
            add_columns({probes.front(), probes.back()}, s_steps, t_steps, owns, take);
        }
    }

private:
    /// The outer probes lie just inside, so that a border along the piece's edge is ignored.
    static constexpr std::array probes{1e-7, 0.25, 0.5, 0.75, 1 - 1e-7};
    /// The error allowed in the owned area, as a fraction of the piece's.
    static constexpr double negligible = 1e-3;

    void over(Interval range, double steps,
              const std::function<void(double, double)>& visit) const {
        const double order = std::clamp(std::ceil(steps * range.width() * 1.2 - 0.3), 1.0, 4.0);
        for (const auto [position, weight] : rules_.at(static_cast<std::size_t>(order) - 1)) {
            visit(range.middle() + position * range.width() / 2, weight * range.width() / 2);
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

    void add_columns(Interval range, double s_steps, double t_steps, const Owns& owns,
                     const Take& take) const {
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
            add_columns({range.min, range.middle()}, s_steps, t_steps, owns, take);
            add_columns({range.middle(), range.max}, s_steps, t_steps, owns, take);
            return;
        }
        over(range, s_steps, [&](double s, double outer) {
            for (const Interval& run : runs_at(s, owns)) {
                over(run, t_steps, [&](double t, double inner) { take(s, t, outer * inner); });
            }
        });
    }

    std::array<std::vector<WeightedPoint>, 4> rules_;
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
        sky->regions_.emplace_back(field.footprint);
    }
    return skies;
}

const Region& TracerSky::region(std::size_t field) const {
    return regions_.at(std::ranges::lower_bound(fields_, field) - fields_.begin());
}

double TracerSky::rough_area() const {
    double area = 0;
    for (const Region& region : regions_) {
        area += region.rough_area();
    }
    return area;
}

double TracerSky::spacing() const {
    return std::clamp(degrees(std::sqrt(rough_area() / wanted_samples)), spacings.min,
                      spacings.max);
}

std::optional<std::size_t> TracerSky::owner(Vec3 direction) const {
    std::optional<std::size_t> owner;
    double nearest = 180;
    for (std::size_t at = 0; at < regions_.size(); ++at) {
        if (const auto offset = regions_[at].offset(direction); offset && *offset < nearest) {
            nearest = *offset;
            owner = fields_[at];
        }
    }
    return owner;
}

Sampling TracerSky::sampling(double cell_size, const Pulse& pulse) const {
    const PieceSampler sampler;
    const double step = spacing();
    Sampling made;
    for (const std::size_t field : fields_) {
        const Region& own = region(field);
        for (const Piece& piece : own.pieces(piece_order * step, cell_size)) {
            if (pulse) {
                pulse();
            }
            const std::size_t before = made.samples.size();
            const auto owns = [&](double s, double t) {
                return owner(own.direction_in(piece, s, t)) == field;
            };
            sampler.sample(piece.length / step, piece.height / step,
                           fields_.size() == 1 ? PieceSampler::Owns() : owns,
                           [&](double s, double t, double weight) {
                               made.samples.push_back({own.direction_in(piece, s, t),
                                                       weight * piece.area, made.pieces.size()});
                           });
            if (made.samples.size() > before) {
                made.pieces.push_back({piece, field});
            }
        }
    }
    return made;
}

}  // namespace mws::survey

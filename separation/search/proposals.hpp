// New components, placed where the model explains too few stars.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "common/random.hpp"
#include "separation/likelihood/cells.hpp"
#include "separation/likelihood/survey/evaluator.hpp"

namespace mws::survey {

/// Matches the residuals with Gaussians of several sizes.
class PeakFinder {
public:
    /// A Gaussian in ln r.
    struct Shell {
        double distance;
        double depth;
    };
    /// ln L gains about height × slope - height^2 × curvature / 2 from such a shell in one cell,
    /// where the height is that of density r^3.
    struct Match {
        double slope = 0;
        double curvature = 0;
        /// The stars that a height of 1 adds.
        double stars = 0;

        void add(double weight, const Match& other) {
            slope += weight * other.slope;
            curvature += weight * weight * other.curvature;
            stars += weight * other.stars;
        }
        [[nodiscard]] double gain() const {
            return slope > 0 ? slope * slope / (2 * curvature) : 0;
        }
    };
    /// One tracer's matches.
    struct Matches {
        /// In degrees.
        double cell_size;
        std::vector<Vec3> directions;
        /// Those of one depth follow one another, by distance.
        std::vector<Shell> shells;
        /// By cell and shell.
        std::vector<std::vector<Match>> of_cells;
        /// The tracer's first.
        std::size_t field;
    };
    struct Peak {
        std::shared_ptr<const Matches> map;
        Vec3 direction;
        /// In radians.
        double width;
        Shell shell;
        Match match;
    };

    explicit PeakFinder(const Evaluator& evaluator);

    /// The highest first, and no two in one place.
    [[nodiscard]] std::vector<Peak> peaks(const Evaluator& evaluator) const;

private:
    struct Map {
        Map(const Population& population, const Survey& survey, kernels::CpuBackend& cpu);
        [[nodiscard]] Matches matches(const RateModel& rate_model, kernels::CpuBackend& cpu) const;

        /// In degrees.
        double cell_size;
        Cells cells;
        Counts counts;
        std::vector<Shell> shells;
        /// By field, shell and bin: the stars that a steradian gets from a height of 1.
        std::vector<std::vector<Vector>> yields;
    };

    std::deque<Map> maps_;
};

// Neither has a name yet.
Component cloud_at(const PeakFinder::Peak& peak, Random& random);
Component track_through(const PeakFinder::Peak& peak, std::size_t most_values, Random& random);

/// Gives the component at that peak a free ratio for each tracer but the first field's. Each starts
/// as that of the model's first component.
void share_among_tracers(Component& component, const PeakFinder::Peak& peak, const Survey& model);

/// Of a cloud, and of the shortest track.
inline constexpr std::size_t cloud_values = 10;
inline constexpr std::size_t least_track_values = 9;

}  // namespace mws::survey

// What a field keeps of a plot that edges cross: those of circles, polygons and fine maps, and of
// the fields that take sky from it. The plot is halved along those edges, and what is left of them
// is probed at scattered points, which no edge can line up with.
#pragma once

#include <span>
#include <vector>

#include "separation/model/sky/region.hpp"

namespace mws::survey {

/// Numbers that look random, and depend only on a plot.
class Scatter {
public:
    explicit Scatter(const Plot& plot);

    /// From 0 to 1.
    double next();

private:
    std::uint64_t state_ = 0;
};

class Patchwork {
public:
    /// The plot lies in one of the region's pieces. `rivals` own all the sky that they cover. The
    /// regions must outlive it.
    Patchwork(const Region& region, std::span<const Region* const> rivals, const Plot& plot);

    /// The share, if no edge crosses the plot.
    [[nodiscard]] std::optional<double> even_share() const;

    /// The mean share of a part of the plot, and its centre of mass in fractions of the part.
    struct Mean {
        double share = 0;
        double s = 0;
        double t = 0;
    };
    [[nodiscard]] Mean mean_in(const Plot& part) const;
    /// Directions that are spread over the plot as its share is. If none is found, they stay.
    void spread(std::span<Vec3> directions) const;

private:
    /// In fractions of a part. It is a point, or has the same share all over.
    struct Patch {
        double s;
        double t;
        double side;
        double weight;
    };

    [[nodiscard]] std::optional<double> over(const Plot& plot, const Cone& cone) const;
    [[nodiscard]] std::vector<Patch> patches_of(const Plot& part) const;

    const Region& region_;
    Plot plot_;
    /// The share that the shapes leave which have no edge here.
    double even_ = 1;
    bool outlined_ = false;
    /// The shapes that have an edge here, and whether each is a rival.
    std::vector<std::pair<const SkyShape*, bool>> edges_;
};

}  // namespace mws::survey

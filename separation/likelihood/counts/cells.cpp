#include "separation/likelihood/counts/cells.hpp"

#include <algorithm>
#include <cmath>

#include "separation/model/sky/cone.hpp"

namespace mws::survey {

Cells::Cells(const Population& population, double size, double spacing, kernels::CpuBackend& cpu,
             std::size_t most_patches)
    : population_(population),
      size_(size),
      sampling_(population.sky.sampling(spacing, size, [&] { cpu.pulse(); })) {
    for (std::size_t at = 0; at < sampling_.samples.size(); ++at) {
        const std::size_t piece = sampling_.samples[at].piece;
        const Sampling::FieldPiece& own = sampling_.pieces[piece];
        if (cells_.empty() || cells_.back().field != own.field ||
            sampling_.pieces[cells_.back().pieces.first].cell != own.cell) {
            cells_.push_back({own.field, {piece}, {at}});
        }
        cells_.back().pieces.end = piece + 1;
        cells_.back().samples.end = at + 1;
        cells_.back().area += sampling_.samples[at].area;
    }
    for (Cell& cell : cells_) {
        cell.cone = cone_about(
            std::span(sampling_.samples).subspan(cell.samples.first, cell.samples.size()),
            &Sampling::Sample::direction);
        patches_.push_back(
            {{static_cast<std::uint32_t>(patches_.size())}, cell.cone.middle, {}, cell.area});
    }
    join_patches(most_patches, cpu);
    for (std::size_t at = 0; at < patches_.size(); ++at) {
        find_axes(patches_[at]);
        for (const std::uint32_t cell : patches_[at].cells) {
            cells_[cell].patch = at;
        }
    }
}

Cells::Cells(const Cells& other, double spacing, kernels::CpuBackend& cpu)
    : Cells(other.population_, other.size_, spacing, cpu) {
    patches_ = other.patches_;
    std::ranges::for_each(patches_, [](Patch& patch) { patch.cells.clear(); });
    for (std::uint32_t at = 0; Cell & cell : cells_) {
        const Vec3 direction = sampling_.samples[cell.samples.first].direction;
        const auto same = other.cell_of({direction, 0, static_cast<std::uint32_t>(cell.field)});
        cell.patch = same ? other.patch_of(*same)
                          : std::ranges::max_element(patches_, {}, [&](const Patch& patch) {
                                return dot(patch.middle, direction);
                            }) - patches_.begin();
        patches_[cell.patch].cells.push_back(at++);
    }
}

/// The smallest joins the neighbour with which it stays most compact, by Ward's measure.
void Cells::join_patches(std::size_t most, kernels::CpuBackend& cpu) {
    while (patches_.size() > most) {
        cpu.pulse();
        const auto smallest = std::ranges::min_element(patches_, {}, &Patch::area);
        const Patch joined = std::move(*smallest);
        patches_.erase(smallest);
        Patch& host = *std::ranges::min_element(patches_, {}, [&](const Patch& other) {
            return (1 - dot(other.middle, joined.middle)) * other.area / (other.area + joined.area);
        });
        host.cells.insert(host.cells.end(), joined.cells.begin(), joined.cells.end());
        host.middle = normalised(host.area * host.middle + joined.area * joined.middle);
        host.area += joined.area;
    }
}

void Cells::find_axes(Patch& patch) const {
    const auto for_each_sample = [&](const auto& visit) {
        for (const std::uint32_t cell : patch.cells) {
            for (std::size_t at = cells_[cell].samples.first; at < cells_[cell].samples.end; ++at) {
                visit(sampling_.samples[at].direction, sampling_.samples[at].area / patch.area);
            }
        }
    };
    Vec3 mean;
    for_each_sample([&](Vec3 direction, double share) { mean = mean + share * direction; });
    patch.middle = length(mean) > 1e-6 ? normalised(mean) : patch.middle;
    const auto plane =
        frame_about(patch.middle, std::abs(patch.middle.z) < 0.9 ? Vec3{0, 0, 1} : Vec3{1, 0, 0});
    double xx = 0;
    double xy = 0;
    double yy = 0;
    for_each_sample([&](Vec3 direction, double share) {
        const Vec3 own = in_axes(plane, direction);
        xx += share * own.x * own.x;
        xy += share * own.x * own.y;
        yy += share * own.y * own.y;
    });
    const double turn = std::atan2(2 * xy, xx - yy) / 2;
    const double split = std::hypot((xx - yy) / 2, xy);
    // A sliver's few samples may lie on a line.
    const double least = std::pow(radians(size_) / 20, 2);
    const auto axis = [&](double x, double y, double variance) {
        return 1 / std::sqrt(std::max(variance, least)) * (x * plane.mu_0 + y * plane.mu_90);
    };
    patch.axes = {axis(std::cos(turn), std::sin(turn), (xx + yy) / 2 + split),
                  axis(-std::sin(turn), std::cos(turn), (xx + yy) / 2 - split)};
}

std::optional<std::size_t> Cells::cell_of(const CountedStar& star) const {
    using Key = std::pair<std::size_t, std::uint64_t>;
    const Key key{star.field, population_.sky.region(star.field).cell_of(star.direction, size_)};
    const auto key_of = [&](const Cell& cell) {
        return Key{cell.field, sampling_.pieces[cell.pieces.first].cell};
    };
    const auto found = std::ranges::lower_bound(cells_, key, {}, key_of);
    return found != cells_.end() && key_of(*found) == key
               ? std::optional<std::size_t>(found - cells_.begin())
               : std::nullopt;
}

Vector bin_edges(const Interval& magnitudes, double width) {
    const int bins = std::max(1, static_cast<int>(std::round(magnitudes.width() / width)));
    Vector edges;
    for (int edge = 0; edge <= bins; ++edge) {
        edges.push_back(
            std::lerp(magnitudes.min, magnitudes.max, static_cast<double>(edge) / bins));
    }
    return edges;
}

}  // namespace mws::survey

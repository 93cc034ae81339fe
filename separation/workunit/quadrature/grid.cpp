#include "separation/workunit/quadrature/grid.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

struct MagnitudeCell {
    double distance;
    double volume;
    TurnoffSelection::AtDistance selection;
};

std::vector<MagnitudeCell> magnitude_cells(const Range& range, const TurnoffSelection& selection) {
    const double step = (range.max - range.min) / range.steps;
    // far / near - 1, to full precision however thin the cell.
    const double growth = std::expm1(step * std::numbers::ln10 / 5);
    std::vector<MagnitudeCell> cells;
    cells.reserve(range.steps);
    for (int cell = 0; cell < range.steps; ++cell) {
        const double near = distance_at(range.min + cell * step);
        const double depth = near * growth;
        const double far = near + depth;
        const double middle = (near + far) / 2;
        cells.push_back(
            {middle, depth * (near * near + near * far + far * far) / 3, selection.at(middle)});
    }
    return cells;
}

/// A convolution node shifts a cell in ln r by `whole` + `part` cells, where 0 <= part < 1.
struct NodeShift {
    std::size_t whole;
    double part;
    const TurnoffSelection::Node* node;
};

/// Sorted by `part`. A gap between nodes that is wider than all the cells is narrowed to that
/// width.
std::vector<NodeShift> node_shifts(std::span<const MagnitudeCell> cells,
                                   std::span<const TurnoffSelection::Node> nodes) {
    const auto count = static_cast<double>(cells.size());
    const double step =
        std::log(cells.back().distance / cells.front().distance) / std::max(count - 1, 1.0);
    std::vector<NodeShift> shifts{{0, 0, nodes.data()}};
    for (std::size_t at = 1; at < nodes.size(); ++at) {
        const double gap = std::log(nodes[at].ratio / nodes[at - 1].ratio);
        double whole = 0;
        const double part =
            std::modf(shifts.back().part + (gap < count * step ? gap / step : count), &whole);
        shifts.push_back({shifts.back().whole + static_cast<std::size_t>(whole), part, &nodes[at]});
    }
    std::ranges::stable_sort(shifts, {}, &NodeShift::part);
    return shifts;
}

/// Every pair of a cell and a node, sorted by true distance. The cells are evenly spaced in ln r,
/// so a bucket sort with a bucket for each step fills every bucket in order.
std::vector<WeightedPoint> radial_points(std::span<const MagnitudeCell> cells,
                                         std::span<const TurnoffSelection::Node> nodes) {
    const std::size_t count = cells.size() * nodes.size();
    const std::vector<NodeShift> shifts = node_shifts(cells, nodes);
    std::vector<std::uint32_t> starts(std::ranges::max(shifts, {}, &NodeShift::whole).whole +
                                      cells.size() + 1);
    for (const NodeShift& shift : shifts) {
        for (std::size_t cell = 0; cell < cells.size(); ++cell) {
            ++starts[shift.whole + cell + 1];
        }
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<WeightedPoint> points(count);
    for (const NodeShift& shift : shifts) {
        auto start = starts.begin() + shift.whole;
        for (const MagnitudeCell& cell : cells) {
            points[(*start++)++] = {
                cell.distance * shift.node->ratio,
                cell.volume * TurnoffSelection::weight(*shift.node, cell.selection)};
        }
    }
    // An insertion sort mends what rounding has swapped.
    for (std::size_t at = 1; at < count; ++at) {
        for (std::size_t to = at; to > 0 && points[to].position < points[to - 1].position; --to) {
            std::swap(points[to], points[to - 1]);
        }
    }
    return points;
}

kernels::RadialNode radial_node(const WeightedPoint& point) {
    return {point.position, point.weight};
}

}  // namespace

RadialAxis::RadialAxis(const Range& magnitudes, const TurnoffSelection& selection) {
    std::vector<MagnitudeCell> cells = magnitude_cells(magnitudes, selection);
    for (const MagnitudeCell& cell : cells) {
        quadratic_term_ += cell.volume * selection.quadratic_term(cell.distance);
    }
    // The trees keep views of the nodes.
    nodes_.reserve(cells.size() * selection.nodes().size());
    for (const double sign : {1, -1}) {
        std::vector<MagnitudeCell> signed_cells;
        std::ranges::copy_if(cells, std::back_inserter(signed_cells), [&](const auto& cell) {
            return sign * cell.selection.norm * cell.volume > 0;
        });
        if (!signed_cells.empty()) {
            std::vector<WeightedPoint> points = radial_points(signed_cells, selection.nodes());
            const std::size_t first = nodes_.size();
            std::ranges::transform(points, std::back_inserter(nodes_), radial_node);
            trees_.emplace_back(std::move(points), std::span(nodes_).subspan(first), radial_node);
        }
    }
}

AngleAxis::AngleAxis(const Range& range, Kind kind) {
    // Positions count from the range's middle, where a double resolves them best.
    const double middle = radians(std::remainder((range.min + range.max) / 2, 360));
    const auto node_at = [cos = std::cos(middle), sin = std::sin(middle)](const WeightedPoint& at) {
        const double cos_offset = std::cos(at.position);
        const double sin_offset = std::sin(at.position);
        return kernels::AngleNode{cos * cos_offset - sin * sin_offset,
                                  sin * cos_offset + cos * sin_offset, at.weight};
    };
    const double step = radians(range.max - range.min) / range.steps;
    std::vector<WeightedPoint> points;
    for (int cell = 0; cell < range.steps; ++cell) {
        const double position = (cell + 0.5 - range.steps / 2.0) * step;
        // A cell's weight is its width in mu, or for nu the difference of its edges' sines.
        points.push_back({position, kind == Kind::mu
                                        ? step
                                        : 2 * std::sin(step / 2) * std::cos(middle + position)});
        nodes_.push_back(node_at(points.back()));
    }
    tree_.emplace(std::move(points), nodes_, node_at);
}

Grid::Grid(const Area& area, std::shared_ptr<const RadialAxis> radial_axis)
    : radial(std::move(radial_axis)),
      mu(area.mu, AngleAxis::Kind::mu),
      nu(area.nu, AngleAxis::Kind::nu) {}

double Grid::quadratic_term() const {
    return radial->quadratic_term() * mu.tree().root().middle().weight *
           nu.tree().root().middle().weight;
}

std::deque<Grid> grids_of(const Model& model, const TurnoffSelection& selection) {
    std::deque<Grid> grids;
    for (const Area& area : model.areas) {
        const auto same = static_cast<std::size_t>(
            std::ranges::find(model.areas, area.magnitude, &Area::magnitude) - model.areas.begin());
        grids.emplace_back(area, same < grids.size()
                                     ? grids[same].radial
                                     : std::make_shared<RadialAxis>(area.magnitude, selection));
    }
    return grids;
}

}  // namespace mws

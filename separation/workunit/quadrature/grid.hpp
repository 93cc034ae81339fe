// An area's cells. Their weights factor into three lists that do not depend on the vector.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/patch.hpp"
#include "separation/model/model.hpp"
#include "separation/model/selection/turnoff.hpp"
#include "separation/workunit/quadrature/rule_tree.hpp"

namespace mws {

/// Every pair of a magnitude cell and a node of the convolution: the same for all directions.
class RadialAxis {
public:
    RadialAxis(const Range& magnitudes, const TurnoffSelection& selection);

    [[nodiscard]] std::span<const kernels::RadialNode> nodes() const { return nodes_; }
    /// The positive and the negative weights have separate trees, as a Gauss rule needs one sign.
    [[nodiscard]] const std::deque<RadialTree>& trees() const { return trees_; }
    /// The weighted sum of TurnoffSelection::quadratic_term over the cells.
    [[nodiscard]] double quadratic_term() const { return quadratic_term_; }

private:
    std::vector<kernels::RadialNode> nodes_;
    std::deque<RadialTree> trees_;
    double quadratic_term_ = 0;
};

class AngleAxis {
public:
    enum class Kind { mu, nu };
    AngleAxis(const Range& range, Kind kind);

    [[nodiscard]] std::span<const kernels::AngleNode> nodes() const { return nodes_; }
    /// Its positions are in radians.
    [[nodiscard]] const AngleTree& tree() const { return *tree_; }

private:
    std::vector<kernels::AngleNode> nodes_;
    std::optional<AngleTree> tree_;
};

struct Grid {
    Grid(const Area& area, std::shared_ptr<const RadialAxis> radial_axis);

    [[nodiscard]] kernels::Patch whole() const { return {mu.nodes(), nu.nodes(), radial->nodes()}; }
    /// What the coefficients a, b and c add to the background's sum, before the factor h.
    [[nodiscard]] double quadratic_term() const;

    std::shared_ptr<const RadialAxis> radial;
    AngleAxis mu;
    AngleAxis nu;
};

/// Makes a grid for each area. Areas with the same magnitudes share their radial axis.
std::deque<Grid> grids_of(const Model& model, const TurnoffSelection& selection);

}  // namespace mws

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/cpu_paths.hpp"
#include "kernels/lattice.hpp"
#include "separation/model/parameter_table.hpp"

namespace mws::survey {

/// Natural cubic splines on fixed knots. They are constant beyond the end knots.
class Splines {
public:
    /// There must be at least two knots, in ascending order.
    explicit Splines(Vector knots);

    [[nodiscard]] const Vector& knots() const { return knots_; }
    /// The second derivatives at the knots, of the spline through those values.
    [[nodiscard]] Vector bends(std::span<const double> values) const;
    [[nodiscard]] double at(double position, std::span<const double> values,
                            std::span<const double> bends) const;
    /// Fills in weights such that spline(position) = Σ weights[knot] × value[knot].
    void weigh(const kernels::CpuPath& path, const kernels::LineValues& positions,
               kernels::LineValues* weights) const;
    /// The same for splines that go on straight past the end knots.
    void weigh_extended(const kernels::CpuPath& path, const kernels::LineValues& positions,
                        kernels::LineValues* weights) const;

private:
    [[nodiscard]] std::size_t interval_of(double position) const;

    Vector knots_;
    /// For each knot, the second derivatives of the spline that is 1 there and 0 at the others.
    std::vector<Vector> unit_bends_;
};

}  // namespace mws::survey

#include "separation/model/densities/spline.hpp"

#include <algorithm>
#include <utility>

#include "common/branch_free.hpp"
#include "kernels/vectorised.hpp"

namespace mws::survey {
namespace {

/// The cubic term of a unit second derivative at an interval's far end, at `share` of its width.
double bulge(double share, double width) {
    return (share * share - 1) * share * (width * width / 6);
}

}  // namespace

Splines::Splines(Vector knots) : knots_(std::move(knots)) {
    for (std::size_t knot = 0; knot < knots_.size(); ++knot) {
        Vector unit(knots_.size());
        unit[knot] = 1;
        unit_bends_.push_back(bends(unit));
    }
}

Vector Splines::bends(std::span<const double> values) const {
    const std::size_t last = knots_.size() - 1;
    Vector bends(knots_.size());
    Vector upper(knots_.size());
    for (std::size_t at = 1; at < last; ++at) {
        const double before = knots_[at] - knots_[at - 1];
        const double after = knots_[at + 1] - knots_[at];
        const double turn =
            (values[at + 1] - values[at]) / after - (values[at] - values[at - 1]) / before;
        const double pivot = 2 * (before + after) - before * upper[at - 1];
        upper[at] = after / pivot;
        bends[at] = (6 * turn - before * bends[at - 1]) / pivot;
    }
    for (std::size_t at = last; --at > 0;) {
        bends[at] -= upper[at] * bends[at + 1];
    }
    return bends;
}

std::size_t Splines::interval_of(double position) const {
    return std::upper_bound(knots_.begin() + 1, knots_.end() - 1, position) - knots_.begin() - 1;
}

double Splines::at(double position, std::span<const double> values,
                   std::span<const double> bends) const {
    const std::size_t at = interval_of(position);
    const double width = knots_[at + 1] - knots_[at];
    const double share = std::clamp((position - knots_[at]) / width, 0.0, 1.0);
    return (1 - share) * values[at] + share * values[at + 1] + bulge(1 - share, width) * bends[at] +
           bulge(share, width) * bends[at + 1];
}

void Splines::weigh(const kernels::CpuPath& path, const kernels::LineValues& positions,
                    kernels::LineValues* weights) const {
    const auto [least, most] = std::ranges::minmax(positions.at);
    const std::size_t first = interval_of(least);
    const std::size_t last = interval_of(most);
    kernels::vectorised(path, [&] {
        for (std::size_t knot = 0; knot < knots_.size(); ++knot) {
            weights[knot] = kernels::on_each_line([&](auto) { return knot == first ? 1.0 : 0.0; });
        }
        // Each interval adds its rise up to the clamped position, so the loop needs no branch.
        for (std::size_t at = first; at <= last; ++at) {
            const double width = knots_[at + 1] - knots_[at];
            const auto shares = kernels::on_each_line([&](auto line) {
                return branch_free::clamp((positions.at[line] - knots_[at]) * (1 / width), 0, 1);
            });
            for (std::size_t knot = 0; knot < knots_.size(); ++knot) {
                const double rise = (knot == at + 1 ? 1 : 0) - (knot == at ? 1 : 0);
                const double near = unit_bends_[knot][at];
                const double far = unit_bends_[knot][at + 1];
                weights[knot] = kernels::on_each_line([&](auto line) {
                    const double share = shares.at[line];
                    return weights[knot].at[line] + rise * share + near * bulge(1 - share, width) +
                           far * bulge(share, width);
                });
            }
        }
    });
}

void Splines::weigh_extended(const kernels::CpuPath& path, const kernels::LineValues& positions,
                             kernels::LineValues* weights) const {
    weigh(path, positions, weights);
    const std::size_t last = knots_.size() - 1;
    for (const auto& [end, inner] : {std::pair<std::size_t, std::size_t>{0, 1}, {last, last - 1}}) {
        const double width = knots_[end] - knots_[inner];
        const auto past = kernels::on_each_line([&, from = knots_[end]](auto line) {
            return std::max(0.0, (positions.at[line] - from) / width);
        });
        for (std::size_t knot = 0; knot <= last; ++knot) {
            const double rise = (knot == end ? 1 : 0) - (knot == inner ? 1 : 0);
            add_scaled(weights[knot], rise + unit_bends_[knot][inner] * width * width / 6, past);
        }
    }
}

}  // namespace mws::survey

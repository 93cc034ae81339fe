#include "separation/model/densities/spline.hpp"

#include <algorithm>
#include <utility>

#include "common/branch_free.hpp"

namespace mws::survey {
namespace {

/// The cubic term of a unit second derivative at an interval's far end, at `share` of its width.
template <class Number>
Number bulge(Number share, double width) {
    return (share * share - 1) * share * (width * width / 6);
}

}  // namespace

const std::vector<Vector>& Splines::unit_bends() const {
    return unit_bends_->get([&] {
        std::vector<Vector> made;
        for (std::size_t knot = 0; knot < knots_.size(); ++knot) {
            Vector unit(knots_.size());
            unit[knot] = 1;
            made.push_back(bends(unit));
        }
        return made;
    });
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

void Splines::add_shares(const LineValues& positions, std::vector<LineValues>& shares) const {
    const auto [least, most] = std::ranges::minmax(positions.at);
    const std::size_t first = interval_of(least);
    const std::vector<Vector>& unit = unit_bends();
    shares.resize(shares.size() + knots_.size());
    const std::span own = std::span(shares).last(knots_.size());
    own[first] = kernels::on_all_lines(1);
    // Each interval adds its rise up to the clamped position, so the loop needs no branch.
    for (std::size_t at = first; at <= interval_of(most); ++at) {
        const double width = knots_[at + 1] - knots_[at];
        LineValues rise;
        LineValues near;
        LineValues far;
        kernels::for_each_line([&, start = knots_[at]](auto line) {
            rise.at[line] = branch_free::clamp((positions.at[line] - start) * (1 / width), 0, 1);
            near.at[line] = bulge(1 - rise.at[line], width);
            far.at[line] = bulge(rise.at[line], width);
        });
        add_scaled(own[at], -1, rise);
        add_scaled(own[at + 1], 1, rise);
        for (std::size_t knot = 0; LineValues & row : own) {
            kernels::for_each_line([&, a = unit[knot][at], b = unit[knot][at + 1]](auto line) {
                row.at[line] += a * near.at[line] + b * far.at[line];
            });
            ++knot;
        }
    }
}

Symbol Splines::extended(Symbol position, std::span<const Symbol> values) const {
    std::vector<Symbol> own_bends(values.size());
    for (std::size_t knot = 0; knot < values.size(); ++knot) {
        for (std::size_t at = 0; at < values.size(); ++at) {
            own_bends[at] = own_bends[at] + unit_bends()[knot][at] * values[knot];
        }
    }
    Symbol sum = values[0];
    const std::size_t last = values.size() - 1;
    for (std::size_t at = 0; at < last; ++at) {
        const double width = knots_[at + 1] - knots_[at];
        const Symbol share = clamp((position - knots_[at]) / width, 0, 1);
        sum = sum + share * (values[at + 1] - values[at]) +
              bulge(1 - share, width) * own_bends[at] + bulge(share, width) * own_bends[at + 1];
    }
    for (const auto& [end, inner] : {std::pair<std::size_t, std::size_t>{0, 1}, {last, last - 1}}) {
        const double width = knots_[end] - knots_[inner];
        sum = sum + max((position - knots_[end]) / width, 0) *
                        (values[end] - values[inner] + own_bends[inner] * (width * width / 6));
    }
    return sum;
}

}  // namespace mws::survey

// Within a patch and bin the field is a plane, and the expected stars have a known mean place and
// the variance of the bin itself. So ∫ rate exp(δ) = stars × exp(level + slopes . place + slopes² /
// 2).
#include "separation/likelihood/clumps/field.hpp"

#include <cmath>
#include <utility>

#include "common/branch_free.hpp"
#include "kernels/vectorised.hpp"

namespace mws::survey {
namespace {

constexpr int most_newton_steps = 100;
constexpr int most_conjugate_steps = 60;
/// In a bin's sigmas. A mean place beyond this is the noise of next to no stars.
constexpr double furthest_place = 4;

ModeValues moved(ModeValues values, double scale, const ModeValues& step) {
    for (std::size_t block = 0; block < values.size(); ++block) {
        add_scaled(values[block], scale, step[block]);
    }
    return values;
}

}  // namespace

ClumpField::ClumpField(const ClumpModes& own_modes, const PatchSums& counts, ModeValues start,
                       double tolerance, const kernels::CpuBackend& cpu)
    : modes(own_modes),
      cpu_(cpu),
      smooth_(counts.size()),
      clumpy_(counts.size()),
      factors_(counts.size()) {
    kernels::vectorised(cpu.path(), [&] {
        LineValues negative{};
        for (std::size_t patch = 0; patch < counts.size(); ++patch) {
            const LineValues& stars = counts[patch][0];
            smooth_[patch][0] = kernels::on_each_line(
                [&](auto bin) { return stars.at[bin] < 0 ? 0 : stars.at[bin]; });
            kernels::for_each_line(
                [&](auto bin) { negative.at[bin] += stars.at[bin] - smooth_[patch][0].at[bin]; });
            const LineValues inverse = kernels::on_each_line(
                [&](auto bin) { return 1 / (smooth_[patch][0].at[bin] + 1e-30); });
            for (std::size_t sum = 1; sum < smooth_[patch].size(); ++sum) {
                smooth_[patch][sum] = kernels::on_each_line([&](auto bin) {
                    return branch_free::clamp(counts[patch][sum].at[bin] * inverse.at[bin],
                                              -furthest_place, furthest_place);
                });
            }
        }
        negative_ = sum_of(negative);
    });
    start.resize(modes.strengths.size());
    move_to(std::move(start));
    for (int round = 0; round < most_newton_steps && !amplitudes_.empty() && std::isfinite(height_);
         ++round) {
        cpu.pulse();
        std::optional<double> wanted;
        double before = 0;
        const Step step = solve(slopes(), {}, [&](const Step& so_far) {
            if (!wanted) {
                before = so_far.left;
                // Far from the top, an exact step would be wasted.
                wanted =
                    std::max(tolerance * tolerance, before * std::clamp(1e-5 * before, 1e-6, 1e-2));
            }
            return so_far.left <= *wanted;
        });
        if (before <= tolerance * tolerance) {
            break;
        }
        const ModeValues from = amplitudes_;
        const double least = height_ - 1e-12 * std::abs(height_);
        for (int halvings = 0; halvings == 0 || (halvings < 40 && !(height_ >= least));
             ++halvings) {
            move_to(moved(from, std::ldexp(1.0, -halvings), step.step));
        }
    }
}

void ClumpField::move_to(ModeValues amplitudes) {
    amplitudes_ = std::move(amplitudes);
    field_ = modes.field(amplitudes_, cpu_.path());
    height_ = -dot(amplitudes_, amplitudes_, cpu_.path()) / 2;
    kernels::vectorised(cpu_.path(), [&] {
        LineValues sum{};
        for (std::size_t patch = 0; patch < field_.size(); ++patch) {
            const BinSums& stars = modes.grid.counts.stars()[patch];
            LineValues exponent = field_[patch][0];
            add_scaled(exponent, 1, modes.offsets[patch]);
            add_scaled(sum, 1, stars[0] * exponent);
            for (std::size_t axis = 1; axis < stars.size(); ++axis) {
                kernels::for_each_line([&](auto bin) {
                    const double slope = field_[patch][axis].at[bin];
                    const double place = smooth_[patch][axis].at[bin];
                    sum.at[bin] += slope * stars[axis].at[bin];
                    exponent.at[bin] += slope * (place + slope / 2);
                    clumpy_[patch][axis].at[bin] = place + slope;
                });
            }
            factors_[patch] = kernels::on_each_line([&](auto bin) {
                return branch_free::exp(branch_free::clamp(exponent.at[bin], -200, 200));
            });
            clumpy_[patch][0] = smooth_[patch][0] * factors_[patch];
            add_scaled(sum, -1, clumpy_[patch][0]);
        }
        height_ += sum_of(sum);
    });
}

ModeValues ClumpField::slopes() const {
    PatchSums residuals = modes.grid.counts.stars();
    kernels::vectorised(cpu_.path(), [&] {
        for (std::size_t patch = 0; patch < residuals.size(); ++patch) {
            add_scaled(residuals[patch][0], -1, clumpy_[patch][0]);
            for (std::size_t axis = 1; axis < residuals[patch].size(); ++axis) {
                add_scaled(residuals[patch][axis], -1, clumpy_[patch][0] * clumpy_[patch][axis]);
            }
        }
    });
    return moved(modes.project(residuals, cpu_.path()), -1, amplitudes_);
}

LineValues ClumpField::factors_at(Vec3 direction, std::size_t field) const {
    const Cells& cells = modes.grid.cells;
    const std::optional<std::size_t> cell =
        cells.cell_of({direction, 0, static_cast<std::uint32_t>(field)});
    if (!cell) {
        return kernels::on_all_lines(1);
    }
    const std::size_t patch = cells.patch_of(*cell);
    LineValues exponent = modes.offsets[patch];
    add_scaled(exponent, 1, field_[patch][0]);
    add_scaled(exponent, cells.patches()[patch].along(0, direction), field_[patch][1]);
    add_scaled(exponent, cells.patches()[patch].along(1, direction), field_[patch][2]);
    for (std::size_t bin = 0; bin < LineValues::size; ++bin) {
        const double slope = field_[patch][3].at[bin];
        exponent.at[bin] += slope * (smooth_[patch][3].at[bin] + slope / 2);
    }
    return kernels::on_each_line([&](auto bin) { return branch_free::exp(exponent.at[bin]); });
}

void ClumpField::weigh(PatchSums& change) const {
    kernels::vectorised(cpu_.path(), [&] {
        for (std::size_t patch = 0; patch < change.size(); ++patch) {
            const BinSums& own = clumpy_[patch];
            LineValues mean = change[patch][0];
            for (std::size_t axis = 1; axis < own.size(); ++axis) {
                add_scaled(mean, 1, own[axis] * change[patch][axis]);
            }
            change[patch][0] = own[0] * mean;
            for (std::size_t axis = 1; axis < own.size(); ++axis) {
                add_scaled(change[patch][axis], 1, own[axis] * mean);
                change[patch][axis] = own[0] * change[patch][axis];
            }
        }
    });
}

ClumpField::Step ClumpField::solve(ModeValues pull, const ModeValues& guess,
                                   const std::function<bool(const Step&)>& is_enough) const {
    const kernels::CpuPath& path = cpu_.path();
    Step made{ModeValues(pull.size()), std::move(pull)};
    const auto go_along = [&](const ModeValues& direction) {
        PatchSums change = modes.field(direction, path);
        weigh(change);
        const ModeValues bent = moved(modes.project(change, path), 1, direction);
        const double length =
            dot(direction, made.residual, path) / (dot(direction, bent, path) + 1e-300);
        made.step = moved(std::move(made.step), length, direction);
        made.residual = moved(std::move(made.residual), -length, bent);
    };
    if (!guess.empty()) {
        go_along(guess);
    }
    ModeValues direction(made.step.size());
    for (int round = 0;; ++round) {
        const ModeValues eased = modes.eased(made.residual);
        const double before = std::exchange(made.left, dot(made.residual, eased, path));
        if (is_enough(made) || !(made.left > 0) || round == most_conjugate_steps) {
            return made;
        }
        direction = moved(eased, round == 0 ? 0 : made.left / before, direction);
        go_along(direction);
    }
}

double ClumpField::log_likelihood() const {
    return height_ - negative_ - modes.grid.dispersion * modes.log_determinant / 2;
}

PatchSums ClumpField::influence() const {
    PatchSums made(field_.size());
    kernels::vectorised(cpu_.path(), [&] {
        for (std::size_t patch = 0; patch < made.size(); ++patch) {
            add_scaled(made[patch][0], -1, factors_[patch]);
            for (std::size_t axis = 1; axis < made[patch].size(); ++axis) {
                add_scaled(made[patch][axis], -1, factors_[patch] * field_[patch][axis]);
                add_scaled(made[patch][0], -1, made[patch][axis] * smooth_[patch][axis]);
            }
        }
    });
    return made;
}

}  // namespace mws::survey

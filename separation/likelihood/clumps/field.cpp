// Within a patch and bin the field is a plane, and the expected stars have a known mean place and
// the variance of the bin itself. So ∫ rate exp(δ) = stars × exp(level + slopes . place + slopes² /
// 2).
#include "separation/likelihood/clumps/field.hpp"

#include <cmath>
#include <utility>

#include "common/branch_free.hpp"

namespace mws::survey {
namespace {

constexpr int most_newton_steps = 100;
constexpr int most_conjugate_steps = 60;
/// In a bin's sigmas. A mean place beyond this is the noise of next to no stars.
constexpr double furthest_place = 4;

/// Traces a formula whose points are patches. Most of its operands are PatchSums.
struct PatchTape {
    using Sums = std::array<Symbol, sums_in_a_patch>;

    [[nodiscard]] Sums sums(std::size_t operand) const {
        return {tape.point(operand, 0), tape.point(operand, 1), tape.point(operand, 2),
                tape.point(operand, 3)};
    }
    void write(const Sums& own, std::size_t operand) {
        for (std::size_t layer = 0; const Symbol sum : own) {
            results.written.push_back({sum, operand, layer++});
        }
    }

    kernels::Tape& tape;
    kernels::Tape::Results results;
};

kernels::Formula patch_formula(const std::function<void(PatchTape&)>& trace) {
    return kernels::formula_of([&](kernels::Tape& tape) {
        PatchTape own{tape};
        trace(own);
        return own.results;
    });
}

template <class Row>
kernels::PlacedRows rows_of(const PatchRows<Row>& sums) {
    return kernels::rows_at(sums.data(), sums_in_a_patch);
}

ModeValues moved(ModeValues values, double scale, const ModeValues& step) {
    for (std::size_t block = 0; block < values.size(); ++block) {
        add_scaled(values[block], scale, step[block]);
    }
    return values;
}

/// Takes a small change of the field to that of the expected sums, in place.
template <class Row>
void weigh_by(const PatchRows<Row>& expected, PatchRows<Row>& change,
              const kernels::CpuPath& path) {
    static const kernels::Formula formula = patch_formula([](PatchTape& own) {
        const PatchTape::Sums clumpy = own.sums(0);
        PatchTape::Sums sums = own.sums(1);
        for (std::size_t axis = 1; axis < sums_in_a_patch; ++axis) {
            sums[0] = sums[0] + clumpy[axis] * sums[axis];
        }
        for (std::size_t axis = 1; axis < sums_in_a_patch; ++axis) {
            sums[axis] = clumpy[0] * (sums[axis] + clumpy[axis] * sums[0]);
        }
        sums[0] = clumpy[0] * sums[0];
        own.write(sums, 2);
    });
    // Each layer is read for the last time before it is written.
    kernels::apply<Row>(path, formula, change.size(),
                        {rows_of(expected), rows_of(change), rows_of(change)});
}

}  // namespace

ClumpField::ClumpField(const ClumpModes& own_modes, const PatchSums& counts, ModeValues start,
                       double tolerance, const Hardware& hardware)
    : modes(own_modes),
      cpu_(hardware.cpu),
      precision_(hardware.precision),
      smooth_(counts.size()),
      clumpy_(counts.size()),
      factors_(counts.size()) {
    static const kernels::Formula formula = patch_formula([](PatchTape& own) {
        PatchTape::Sums sums = own.sums(0);
        own.results.written.push_back({sum(min(sums[0], 0)), 2});
        sums[0] = max(sums[0], 0);
        for (Symbol& place : std::span(sums).subspan(1)) {
            place = clamp(place * (1 / (sums[0] + 1e-30)), -furthest_place, furthest_place);
        }
        own.write(sums, 1);
    });
    LineValues negative;
    apply(cpu_.path(), formula, counts.size(),
          {rows_of(counts), rows_of(smooth_), kernels::rows_at(&negative)});
    // Those of a component far too bright for the stars, which the clumps then hide, must not pass
    // for a gain.
    negative_ = std::max(sum_of(negative), -std::sqrt(sum_of(modes.grid.bin_stars)));
    start.resize(modes.strengths.size());
    move_to(std::move(start));
    for (int round = 0; round < most_newton_steps && !amplitudes_.empty() && std::isfinite(height_);
         ++round) {
        cpu_.pulse();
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
    static const kernels::Formula formula = patch_formula([](PatchTape& own) {
        const auto [stars, field, smooth] = std::tuple{own.sums(0), own.sums(1), own.sums(2)};
        PatchTape::Sums clumpy;
        Symbol exponent = field[0] + own.tape.point(3);
        Symbol height = stars[0] * exponent;
        for (std::size_t axis = 1; axis < sums_in_a_patch; ++axis) {
            height = height + field[axis] * stars[axis];
            exponent = exponent + field[axis] * (smooth[axis] + field[axis] / 2);
            clumpy[axis] = smooth[axis] + field[axis];
        }
        const Symbol factor = exp(clamp(exponent, -200, 200));
        clumpy[0] = smooth[0] * factor;
        own.results.written = {{factor, 5}, {sum(height - clumpy[0]), 6}};
        own.write(clumpy, 4);
    });
    modes.write_field(amplitudes_, field_, cpu_.path());
    LineValues heights;
    apply(cpu_.path(), formula, field_.size(),
          {rows_of(modes.grid.counts.stars()), rows_of(field_), rows_of(smooth_),
           kernels::rows_at(modes.offsets.data()), rows_of(clumpy_),
           kernels::rows_at(factors_.data()), kernels::rows_at(&heights)});
    height_ = sum_of(heights) - dot(amplitudes_, amplitudes_, cpu_.path()) / 2;
    rounded_.resize(precision_ == Precision::floats ? clumpy_.size() : 0);
    for (std::size_t patch = 0; patch < rounded_.size(); ++patch) {
        std::ranges::transform(clumpy_[patch], rounded_[patch].begin(),
                               kernels::converted<kernels::FloatRow, LineValues>);
    }
}

ModeValues ClumpField::slopes() const {
    static const kernels::Formula formula = patch_formula([](PatchTape& own) {
        const PatchTape::Sums clumpy = own.sums(1);
        PatchTape::Sums residuals = own.sums(0);
        for (std::size_t axis = 0; axis < sums_in_a_patch; ++axis) {
            residuals[axis] = residuals[axis] - clumpy[0] * (axis == 0 ? 1 : clumpy[axis]);
        }
        own.write(residuals, 2);
    });
    PatchSums residuals(clumpy_.size());
    apply(cpu_.path(), formula, clumpy_.size(),
          {rows_of(modes.grid.counts.stars()), rows_of(clumpy_), rows_of(residuals)});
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

ModeValues ClumpField::pull_of(const auto& write, const ClumpModes& pulled) const {
    ModeValues made;
    const auto take = [&]<class Row>(const PatchRows<Row>& clumpy) {
        PatchRows<Row> change(clumpy.size());
        write(change);
        weigh_by(clumpy, change, cpu_.path());
        made = pulled.project(change, cpu_.path());
    };
    enclose(cpu_.path(), precision_,
            [&] { precision_ == Precision::floats ? take(rounded_) : take(clumpy_); });
    return made;
}

ModeValues ClumpField::pull_of(std::span<const std::size_t> patches, const PatchSums& change,
                               const ClumpModes& pulled) const {
    return pull_of(
        [&]<class Row>(PatchRows<Row>& all) {
            for (std::size_t place = 0; const std::size_t patch : patches) {
                std::ranges::transform(change[place++], all[patch].begin(),
                                       kernels::converted<Row, LineValues>);
            }
        },
        pulled);
}

ClumpField::Step ClumpField::solve(ModeValues pull, const ModeValues& guess,
                                   const std::function<bool(const Step&)>& is_enough) const {
    const kernels::CpuPath& path = cpu_.path();
    Step made{ModeValues(pull.size()), std::move(pull)};
    const auto go_along = [&](const ModeValues& direction) {
        const ModeValues pushed =
            moved(pull_of([&](auto& change) { modes.write_field(direction, change, path); }, modes),
                  1, direction);
        const double length =
            dot(direction, made.residual, path) / (dot(direction, pushed, path) + 1e-300);
        made.step = moved(std::move(made.step), length, direction);
        made.residual = moved(std::move(made.residual), -length, pushed);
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
    static const kernels::Formula formula = patch_formula([](PatchTape& own) {
        const Symbol less = -own.tape.point(0);
        PatchTape::Sums sums{less};
        for (std::size_t axis = 1; axis < sums_in_a_patch; ++axis) {
            sums[axis] = less * own.sums(1)[axis];
            sums[0] = sums[0] - sums[axis] * own.sums(2)[axis];
        }
        own.write(sums, 3);
    });
    PatchSums made(field_.size());
    apply(cpu_.path(), formula, made.size(),
          {kernels::rows_at(factors_.data()), rows_of(field_), rows_of(smooth_), rows_of(made)});
    return made;
}

}  // namespace mws::survey

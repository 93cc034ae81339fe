// The likeliest clumps of one tracer, beside the counts that a model expects.
#pragma once

#include <functional>

#include "separation/likelihood/clumps/modes.hpp"

namespace mws::survey {

class ClumpField {
public:
    /// It climbs from `start`, which may be empty, until the amplitudes are within so many of their
    /// errors of the top. The modes must outlive it.
    ClumpField(const ClumpModes& own_modes, const PatchSums& counts, ModeValues start,
               double tolerance, const kernels::CpuBackend& cpu);

    /// What takes the place of -∫ rate in ln L, once the clumps are integrated out.
    [[nodiscard]] double log_likelihood() const;
    /// Its derivatives by the model's counts.
    [[nodiscard]] PatchSums influence() const;

    [[nodiscard]] const ModeValues& amplitudes() const { return amplitudes_; }
    /// δ, without the offsets.
    [[nodiscard]] const PatchSums& field() const { return field_; }
    /// In each patch and bin, the stars that the model expects without the clumps, and their mean
    /// places. The second has the same with them.
    [[nodiscard]] const PatchSums& smooth() const { return smooth_; }
    [[nodiscard]] const PatchSums& clumpy() const { return clumpy_; }

    /// By bin, what multiplies the rate in that direction of that field. It is 1 outside all cells.
    [[nodiscard]] LineValues factors_at(Vec3 direction, std::size_t field) const;

    /// Takes a small change of the field to that of the expected sums, in place.
    void weigh(PatchSums& change) const;
    /// Solves curvature × step = pull for a step of the amplitudes, by conjugate gradients. The
    /// first of them goes along `guess`, unless that is empty.
    struct Step {
        ModeValues step;
        /// What is left of the pull, and about twice what that could still gain.
        ModeValues residual;
        double left = 0;
    };
    [[nodiscard]] Step solve(ModeValues pull, const ModeValues& guess,
                             const std::function<bool(const Step&)>& is_enough) const;

    const ClumpModes& modes;

private:
    void move_to(ModeValues amplitudes);
    [[nodiscard]] ModeValues slopes() const;

    const kernels::CpuBackend& cpu_;
    PatchSums smooth_;
    /// The counts that interpolation has left below 0. The clumps do not multiply them.
    double negative_ = 0;
    ModeValues amplitudes_;
    PatchSums field_;
    PatchSums clumpy_;
    Levels factors_;
    double height_ = 0;
};

}  // namespace mws::survey

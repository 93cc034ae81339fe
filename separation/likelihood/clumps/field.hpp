// The likeliest clumps of one tracer, beside the counts that a model expects.
#pragma once

#include <functional>

#include "separation/likelihood/clumps/modes.hpp"
#include "separation/likelihood/hardware.hpp"

namespace mws::survey {

class ClumpField {
public:
    /// It climbs from `start`, which may be empty, until the amplitudes are within so many of their
    /// errors of the top. Its steps are found in the hardware's precision, and always checked in
    /// doubles. The modes must outlive it.
    ClumpField(const ClumpModes& own_modes, const PatchSums& counts, ModeValues start,
               double tolerance, const Hardware& hardware);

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

    /// How a small change of ln rate in those patches pulls on the amplitudes of those modes.
    [[nodiscard]] ModeValues pull_of(std::span<const std::size_t> patches, const PatchSums& change,
                                     const ClumpModes& pulled) const;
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

    /// As pull_of, for the change that `write` puts into PatchRows of the steps' precision.
    [[nodiscard]] ModeValues pull_of(const auto& write, const ClumpModes& pulled) const;

    const kernels::CpuBackend& cpu_;
    Precision precision_;
    PatchSums smooth_;
    /// The counts that interpolation has left below 0. The clumps do not multiply them.
    double negative_ = 0;
    ModeValues amplitudes_;
    PatchSums field_;
    PatchSums clumpy_;
    /// The same, if the steps take floats.
    PatchRows<kernels::FloatRow> rounded_;
    Levels factors_;
    double height_ = 0;
};

}  // namespace mws::survey

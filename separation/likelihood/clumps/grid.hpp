// The patches and bins on which one tracer's clumps are resolved. They follow from the stars and
// their footprint, so all models of those share them. docs/clumps.md has the method.
#pragma once

#include <map>
#include <mutex>

#include "separation/likelihood/counts/counts.hpp"

namespace mws::survey {

/// The eigenvectors of the clumps' covariance on the sky, where a patch weighs as its stars do.
struct SkyModes {
    /// The greatest comes first.
    Vector variances;
    /// At [block of patches * modes + mode], and the same at [block of modes * patches + patch].
    kernels::Constants by_mode;
    kernels::Constants by_patch;
};

/// Threads may use it at once.
class ClumpGrid {
public:
    ClumpGrid(const Catalogue& catalogue, const Population& population, const Survey& survey,
              kernels::CpuBackend& cpu);

    /// A field's slope along each of a patch's axes is Σ weight × level, over its neighbours and
    /// itself.
    struct Neighbour {
        std::size_t patch;
        std::array<double, 2> weights;
        std::array<float, 2> rounded{};

        [[nodiscard]] const void* weights_in(Precision precision) const {
            return precision == Precision::floats ? static_cast<const void*>(rounded.data())
                                                  : weights.data();
        }
    };

    [[nodiscard]] std::size_t size() const { return cells.patches().size(); }
    /// In degrees.
    [[nodiscard]] double patch_size() const { return patch_size_; }
    /// About the stars in each bin of that patch, as a product that the modes are orthogonal under.
    [[nodiscard]] LineValues weights(std::size_t patch) const {
        return kernels::on_all_lines(patch_shares[patch]) * bin_stars;
    }
    [[nodiscard]] const SkyModes& sky_modes(double angle) const;

    Cells cells;
    Counts counts;
    /// The variance of a count over its mean, which weights above 1 raise.
    double dispersion;
    Vector patch_shares;
    LineValues bin_stars{};
    std::vector<std::vector<Neighbour>> neighbours;
    /// The transpose: those that have the patch for a neighbour, with its weights there.
    std::vector<std::vector<Neighbour>> neighbours_of_others;

private:
    double patch_size_;
    mutable std::mutex mutex_;
    mutable std::map<double, SkyModes> sky_modes_;
};

/// Each tracer's grid, made when it is first needed.
class ClumpGrids {
public:
    /// The catalogue was set up for that survey.
    ClumpGrids(std::shared_ptr<const Catalogue> catalogue, std::shared_ptr<const Survey> survey)
        : catalogue_(std::move(catalogue)),
          survey_(std::move(survey)),
          grids_(catalogue_->populations().size()) {}

    [[nodiscard]] const ClumpGrid& of(const Population& population,
                                      kernels::CpuBackend& cpu) const {
        return grids_[population.number].get(
            [&] { return ClumpGrid(*catalogue_, population, *survey_, cpu); });
    }

private:
    std::shared_ptr<const Catalogue> catalogue_;
    std::shared_ptr<const Survey> survey_;
    std::vector<Lazy<ClumpGrid>> grids_;
};

}  // namespace mws::survey

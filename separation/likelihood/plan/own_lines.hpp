// Lines of sight for the integral of one component, where no tile's will do. They are Gauss rules
// on the footprint's own pieces, so they follow every edge and hole however thin the component is.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "separation/likelihood/plan/resolution.hpp"

namespace mws::survey {

class OwnLines {
public:
    struct Line {
        Spot spot;
        std::uint32_t field;
        /// For the caller's use.
        std::uint32_t tag;
        std::uint32_t integrand;
        /// A sample of a patchy field brings its own.
        const Profile* profile = nullptr;
    };

    /// With `whole_lines`, nothing but each line's sum over all magnitudes is wanted.
    OwnLines(const Resolution& resolution, std::size_t component, bool whole_lines)
        : resolution_(resolution), component_(component), whole_lines_(whole_lines) {}

    /// Adds samples that resolve the component, with their areas times `sign`. `profiles` are the
    /// sampling's.
    void add_samples(const Sampling& sampling, std::span<const Profile> profiles,
                     kernels::IndexRange samples, const Resolution::Integrand& integrand,
                     double sign, std::uint32_t tag = 0);
    /// Halves the piece until Gauss rules resolve the component. Near a cusp it leaves out what
    /// add_rings has.
    void add_piece(const Sampling::FieldPiece& piece, std::uint32_t tag = 0);

    [[nodiscard]] bool needs_rings() const { return needs_rings_; }
    /// `tag_of` may refuse a line.
    using TagOf = std::function<std::optional<std::uint32_t>(Vec3 direction, std::uint32_t field)>;
    /// Adds rings about the Galaxy's centre, from cusp_angle down to innermost_ring.
    void add_rings(const TagOf& tag_of);
    /// Adds one ring, which stands for that width in ln(angle).
    void add_ring(double angle, double width, const TagOf& tag_of);
    /// In radians.
    static constexpr double innermost_ring = 1e-9;

    struct Block {
        /// The last are repeats if it is not full.
        kernels::TileLines directions;
        std::span<const Line> lines;
        std::vector<DistanceRun> runs;
        std::vector<Coverage> coverage;
        /// As Resolution::is_fine.
        bool fine = false;
    };
    /// The exposures are at the nodes of those selections.
    [[nodiscard]] std::vector<Block> blocks(const FieldSelections& selections) const;

private:
    void add_line(const Spot& spot, std::size_t field, std::uint32_t tag);
    /// The sine of the angle from the Galaxy's centre, for a direction near it.
    [[nodiscard]] double from_centre(Vec3 direction) const;
    void add_exposures(std::span<Block> blocks, const FieldSelections& selections) const;

    const Resolution& resolution_;
    std::size_t component_;
    bool whole_lines_;
    bool needs_rings_ = false;
    std::vector<Line> lines_;
    std::vector<Resolution::Integrand> integrands_;
};

}  // namespace mws::survey

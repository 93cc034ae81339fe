// The fields of one tracer, among which each piece of sky is counted once.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "common/pulse.hpp"
#include "kernels/lattice.hpp"
#include "separation/model/sky/patchwork.hpp"

namespace mws::survey {

/// A node of a quadrature over the sky.
struct Spot {
    Vec3 direction;
    /// In steradians, times the footprint's share.
    double area;
    /// The sky that it stands for.
    Plot plot;
};

/// A quadrature over the sky that the fields own.
struct Sampling {
    struct FieldPiece : Piece {
        std::size_t field;
        /// Whether no other field's boxes own a part of it.
        bool whole = true;
        /// Patchwork::even_share.
        std::optional<double> share;
        kernels::IndexRange samples;
    };
    struct Sample : Spot {
        std::size_t piece;
    };

    /// The pieces that have samples, sorted by field and then by cell.
    std::vector<FieldPiece> pieces;
    std::vector<Sample> samples;
    /// Of the samples, in radians.
    double spacing = 0;
};

/// Fields are identified by their index in the survey.
class TracerSky {
public:
    /// Makes one for each tracer, in the order in which the fields first use them.
    static std::vector<TracerSky> of(const Survey& survey);

    [[nodiscard]] const Tracer& tracer() const { return tracer_; }
    [[nodiscard]] const std::vector<std::size_t>& fields() const { return fields_; }
    [[nodiscard]] const Region& region(std::size_t field) const;
    /// The range of magnitudes that its fields span together.
    [[nodiscard]] Interval magnitudes() const { return magnitudes_; }
    /// The fields' solid angle in steradians, with overlaps counted twice.
    [[nodiscard]] double rough_area() const;

    /// Of the fields that cover the direction, the one with the least Region::offset, or the first.
    [[nodiscard]] std::optional<std::size_t> owner(Vec3 direction) const;
    /// Its pieces lie within cells. Both sizes are in degrees.
    [[nodiscard]] Sampling sampling(double spacing, double cell_size, const Pulse& pulse) const;

    [[nodiscard]] Patchwork patchwork(std::size_t field, const Plot& plot) const;

    using Take = std::function<void(const Spot& spot)>;
    /// Takes a Gauss rule, of so many nodes along each side up to 8, for the part of the piece that
    /// its field owns. Returns whether that is all of it, which `piece.whole` may say beforehand.
    /// A `side` of 1 or -1 keeps only what lies north or south of the Galaxy's plane.
    bool sample(const Sampling::FieldPiece& piece, double s_nodes, double t_nodes, const Take& take,
                int side = 0) const;

private:
    [[nodiscard]] std::size_t place_of(std::size_t field) const;
    /// Whether no other field's boxes own a direction in the field's own boxes.
    [[nodiscard]] bool wins_among_boxes(std::size_t field, Vec3 direction) const;

    Tracer tracer_;
    Interval magnitudes_;
    std::vector<std::size_t> fields_;
    std::vector<std::unique_ptr<const Region>> regions_;
    /// Those without boxes. Each owns all its sky that no earlier one covers.
    std::vector<const Region*> unboxed_;
};

}  // namespace mws::survey

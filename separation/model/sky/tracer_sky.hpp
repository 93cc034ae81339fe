// The fields of one tracer, among which each piece of sky is counted once.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "common/pulse.hpp"
#include "separation/model/sky/region.hpp"

namespace mws::survey {

/// A quadrature over the sky that the fields own.
struct Sampling {
    struct FieldPiece : Piece {
        std::size_t field;
    };
    struct Sample {
        Vec3 direction;
        double area;
        std::size_t piece;
    };

    /// The pieces that have samples, sorted by field and then by cell.
    std::vector<FieldPiece> pieces;
    std::vector<Sample> samples;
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
    /// The spacing of the samples, in degrees. No narrower feature is integrated well.
    [[nodiscard]] double spacing() const;

    /// Of the fields that cover the direction, the one with the least Region::offset, or the first.
    [[nodiscard]] std::optional<std::size_t> owner(Vec3 direction) const;
    [[nodiscard]] Sampling sampling(double cell_size, const Pulse& pulse) const;

private:
    Tracer tracer_;
    Interval magnitudes_;
    std::vector<std::size_t> fields_;
    std::vector<Region> regions_;
};

}  // namespace mws::survey

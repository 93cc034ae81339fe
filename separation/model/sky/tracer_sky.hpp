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

    /// Those that have samples, by field and then by cell.
    std::vector<FieldPiece> pieces;
    std::vector<Sample> samples;
};

/// A field is named by its place in the survey.
class TracerSky {
public:
    /// One for each tracer, in the order of their first fields.
    static std::vector<TracerSky> of(const Survey& survey);

    [[nodiscard]] const Tracer& tracer() const { return tracer_; }
    [[nodiscard]] const std::vector<std::size_t>& fields() const { return fields_; }
    [[nodiscard]] const Region& region(std::size_t field) const;
    /// Of all its fields.
    [[nodiscard]] Interval magnitudes() const { return magnitudes_; }
    /// In steradians, with overlaps counted again.
    [[nodiscard]] double rough_area() const;
    /// In degrees, of the samples. No narrower feature is integrated well.
    [[nodiscard]] double spacing() const;

    /// Of the fields that cover it, the one whose middle is nearest, or else the first.
    [[nodiscard]] std::optional<std::size_t> owner(Vec3 direction) const;
    [[nodiscard]] Sampling sampling(double cell_size, const Pulse& pulse) const;

private:
    Tracer tracer_;
    Interval magnitudes_;
    std::vector<std::size_t> fields_;
    std::vector<Region> regions_;
};

}  // namespace mws::survey

// A survey's fields and stars, set up once for any components and any vector.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "kernels/cpu_backend.hpp"
#include "separation/likelihood/detection.hpp"
#include "separation/likelihood/lattice/lattice.hpp"
#include "separation/model/sky/tracer_sky.hpp"

namespace mws::survey {

/// A star that counts, with the field that has it.
struct CountedStar {
    Vec3 direction;
    double magnitude;
    std::uint32_t field;
    /// Its place in Catalogue::kept.
    std::uint32_t place;
};

/// All that belongs to one tracer.
struct Population {
    explicit Population(TracerSky own) : sky(std::move(own)), luminosity_function(sky.tracer()) {}

    TracerSky sky;
    LuminosityFunction luminosity_function;
    /// Neighbours on the sky follow one another.
    std::vector<CountedStar> stars;
    std::optional<Lattice> lattice;
    /// By level and node, the same on every line.
    std::array<std::vector<kernels::LineValues>, Depths::distance_levels> r;
    std::array<std::vector<kernels::LineValues>, Depths::distance_levels> ln_r;
};

class Catalogue {
public:
    /// Throws InputError if a star is unusable, or a field has no sky. There may be no stars.
    Catalogue(const Survey& survey, std::span<const ObservedStar> stars, kernels::CpuBackend& cpu);

    [[nodiscard]] const std::deque<Population>& populations() const { return populations_; }
    /// By field.
    [[nodiscard]] const std::deque<Detection>& detections() const { return detections_; }
    /// In steradians, by field: the sky that it owns.
    [[nodiscard]] const Vector& areas() const { return areas_; }
    /// The places of the stars that count, among those that were given, ascending.
    [[nodiscard]] const std::vector<std::uint32_t>& kept() const { return kept_; }
    /// Sums of the stars that count, which tell catalogues apart and hardly depend on rounding.
    [[nodiscard]] const std::array<double, 4>& star_prints() const { return star_prints_; }
    /// Up to 100,000 of the given stars, taken evenly, whether they count or not.
    [[nodiscard]] const std::vector<ObservedStar>& sampled_rows() const { return sampled_rows_; }
    /// One sentence on how many stars do not count and why. It is empty if all count.
    [[nodiscard]] const std::string& left_out() const { return left_out_; }
    /// Names the fields that have no stars, or whose stars are lost to a neighbour's magnitudes.
    [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

private:
    void count_stars(const Survey& survey, std::span<const ObservedStar> stars,
                     kernels::CpuBackend& cpu);
    void lay_lattice(Population& population, const Survey& survey, const kernels::CpuBackend& cpu);

    std::deque<Population> populations_;
    std::deque<Detection> detections_;
    Vector areas_;
    std::vector<std::uint32_t> kept_;
    std::array<double, 4> star_prints_{};
    std::vector<ObservedStar> sampled_rows_;
    std::string left_out_;
    std::vector<std::string> warnings_;
};

}  // namespace mws::survey

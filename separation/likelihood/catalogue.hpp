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

/// All that belongs to one tracer.
struct Population {
    explicit Population(TracerSky own)
        : sky(std::move(own)),
          luminosity_function(sky.tracer()),
          depths(luminosity_function, sky.magnitudes()) {}

    TracerSky sky;
    LuminosityFunction luminosity_function;
    Depths depths;
    /// Neighbours on the sky follow one another.
    std::vector<CountedStar> stars;
    Sampling sampling;
    std::optional<Lattice> lattice;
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
    void add_detections(const Survey& survey);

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

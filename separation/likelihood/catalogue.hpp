// A survey's fields and stars, set up once for any components and any vector.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "kernels/cpu_backend.hpp"
#include "separation/likelihood/lattice/lattice.hpp"
#include "separation/likelihood/selection/detection.hpp"
#include "separation/model/sky/tracer_sky.hpp"

namespace mws::survey {

/// All that belongs to one tracer.
struct Population {
    Population(std::size_t own_number, TracerSky own)
        : number(own_number),
          sky(std::move(own)),
          luminosity_function(sky.tracer()),
          depths(luminosity_function, sky.magnitudes()) {}

    [[nodiscard]] double weight_of(const CountedStar& star) const {
        return weights.empty() ? 1 : weights[star.place];
    }
    /// What a star is averaged over. One with a spread of its own stretches this by that.
    [[nodiscard]] const LuminosityFunction& star_spread() const {
        return unit_spread ? *unit_spread : luminosity_function;
    }

    /// Its place among the catalogue's.
    std::size_t number;
    TracerSky sky;
    LuminosityFunction luminosity_function;
    Depths depths;
    /// Neighbours on the sky follow one another.
    std::vector<CountedStar> stars;
    /// By a star's place. Each is empty unless some star of the tracer has its own.
    std::vector<float> spreads;
    std::vector<float> weights;
    /// A Gaussian of one magnitude, if there are `spreads`.
    std::optional<LuminosityFunction> unit_spread;
    Sampling sampling;
    std::vector<Profile> profiles;
    /// The mean over the sky of ∫ selection dm, without the calibrations, by field.
    std::map<std::size_t, double> mean_selections;
    std::optional<Lattice> lattice;
};

class Catalogue {
public:
    /// Throws InputError if a star is unusable, or a field has no sky. There may be no stars.
    /// It does not read them after it has called `release`.
    Catalogue(const Survey& survey, std::span<const ObservedStar> stars, kernels::CpuBackend& cpu,
              const std::function<void()>& release = {});

    [[nodiscard]] const std::deque<Population>& populations() const { return populations_; }
    [[nodiscard]] const Population& population_of(std::size_t field) const {
        return populations_[tracers_[field]];
    }
    // These two are by field.
    [[nodiscard]] const std::deque<Detection>& detections() const { return detections_; }
    [[nodiscard]] const FieldSelections& selections() const { return selections_; }
    /// The sum of the stars' weights, and that of their squares over it.
    [[nodiscard]] double total_weight() const { return total_weight_; }
    [[nodiscard]] double dispersion() const { return squared_weight_ / total_weight_; }
    /// That, but at least 1. Weights above 1 would pass for more stars than there are.
    [[nodiscard]] double overdispersion() const { return std::max(1.0, dispersion()); }
    /// In steradians, by field: the sky that it owns.
    [[nodiscard]] const Vector& areas() const { return areas_; }
    /// The places of the stars that count, among those that were given, ascending.
    [[nodiscard]] const std::vector<std::uint32_t>& kept() const { return kept_; }
    /// Sums of the stars that count, which tell catalogues apart and hardly depend on rounding.
    [[nodiscard]] const Vector& star_prints() const { return star_prints_; }
    /// Up to 100,000 of the given stars, taken evenly, whether they count or not.
    [[nodiscard]] const std::vector<ObservedStar>& sampled_rows() const { return sampled_rows_; }
    /// One sentence on how many stars do not count and why. It is empty if all count.
    [[nodiscard]] const std::string& left_out() const { return left_out_; }
    /// Names the fields that have no stars, or whose stars are lost to a neighbour's magnitudes.
    [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

private:
    void count_stars(const Survey& survey, std::span<const ObservedStar> stars,
                     kernels::CpuBackend& cpu);
    void keep(const ObservedStar& star, std::uint32_t place, std::uint32_t field, Vec3 direction,
              std::span<const double> shares);
    void lay_lattice(Population& population, const Survey& survey, kernels::CpuBackend& cpu);
    void add_detections(const Survey& survey);

    std::deque<Population> populations_;
    /// By field, the number of its population.
    std::vector<std::size_t> tracers_;
    FieldSelections selections_;
    std::deque<Detection> detections_;
    Vector areas_;
    std::vector<std::uint32_t> kept_;
    Vector star_prints_ = Vector(4);
    double total_weight_ = 0;
    double squared_weight_ = 0;
    std::vector<ObservedStar> sampled_rows_;
    std::string left_out_;
    std::vector<std::string> warnings_;
};

}  // namespace mws::survey

// Random workunits that lean towards what is hard for fast quadrature, and how its results are
// compared with the full grid's.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "separation/likelihood/evaluator.hpp"

namespace mws::testing {

class RandomWorkunits {
public:
    explicit RandomWorkunits(std::uint64_t seed) : engine_(seed) {}

    /// Of any variant, with about `points` points in its first area.
    Model model(double points);
    std::vector<Star> stars(const Model& model, std::size_t count);
    Vector vector(const Model& model);

private:
    double uniform(double low, double high);
    double log_uniform(double low, double high);
    bool chance(double probability) { return uniform(0, 1) < probability; }
    Area area(int convolve, double points);
    Range part_of(const Range& range);
    Stream stream(const Model& model);

    std::mt19937_64 engine_;
};

/// How far `fast` is from `full`.
struct Differences {
    /// Whether both gave a likelihood. Two failures agree, and show nothing.
    bool scored = false;
    /// Whether one failed and the other did not.
    bool failure = false;
    /// Whether a component took more points.
    bool more_points = false;
    /// Relative to the first area's sum, since subtracting a cut magnifies rounding.
    double integral = 0;
    /// Divided by the most that a cut magnifies any integral's rounding.
    double search_likelihood = 0;
    double component_likelihood = 0;
};

/// `uncut` holds the integrals over the first area alone.
Differences differences(const Result& fast, const Result& full, const Result& uncut);

/// Evaluators of one workunit, for `differences`.
struct Comparison {
    Comparison(const Model& model, std::span<const Star> stars, const EvaluatorSettings& settings);
    [[nodiscard]] Differences of(const Vector& vector) const;

    Evaluator fast;
    Evaluator full;
    Evaluator uncut;
};

}  // namespace mws::testing

// The likelihood's arithmetic for one vector, between the sums that a back end returns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/stars.hpp"
#include "separation/likelihood/result.hpp"
#include "separation/model/model.hpp"

namespace mws {

/// If the cuts leave at most this fraction of a stream's integral, the remainder is rounding error.
inline constexpr double degenerate_share = 1e-9;

class Scoring {
public:
    /// `model` has the vector's values. If a sum fails, the warning names `suspect` as a likely
    /// cause.
    explicit Scoring(Model model, std::string_view suspect = {});

    /// Whether the parameters are valid, so that sums can be taken.
    [[nodiscard]] bool usable() const { return usable_; }
    [[nodiscard]] const Model& model() const { return model_; }
    [[nodiscard]] const kernels::Densities& densities() const { return mixture_.densities; }
    /// Whether the component's integral is 0 by definition.
    [[nodiscard]] bool vanishes(std::size_t component) const;

    /// Takes the kernels' sums, at [area * components + component], and each area's
    /// Grid::quadratic_term.
    void set_area_sums(std::span<const double> sums, std::span<const double> quadratic_terms);
    void set_integrals(std::vector<double> integrals);
    void add_points(std::size_t component, std::uint64_t points);

    /// Ready once the integrals are set. A component that cannot be normalised has the scale 0.
    [[nodiscard]] const kernels::Mixture& mixture() const { return mixture_; }
    void set_star_sums(const kernels::StarSums& sums, std::size_t star_count);
    /// Whether a component can be negative at a star, which only its own likelihood would show.
    [[nodiscard]] bool may_be_negative() const;
    /// Whether the vector has not failed, and its components have a form as a survey's.
    [[nodiscard]] bool is_a_survey() const;
    /// Fails the vector if one of the components' sums is not finite.
    void check_components(const kernels::StarSums& sums);

    /// The gradient of search_likelihood, from each component's moments over the areas and over the
    /// stars. The integrals must be set first.
    [[nodiscard]] Vector derivatives(std::span<const kernels::Moments> of_integrals,
                                     std::span<const kernels::Moments> of_stars,
                                     std::size_t star_count) const;

    [[nodiscard]] const Result& result() const { return result_; }

private:
    void fail(std::string reason);

    Model model_;
    std::string_view suspect_;
    bool usable_ = false;
    /// Each component's weight, divided by the sum of all weights.
    std::vector<double> fractions_;
    std::vector<bool> normalised_;
    kernels::Mixture mixture_;
    Result result_;
};

}  // namespace mws

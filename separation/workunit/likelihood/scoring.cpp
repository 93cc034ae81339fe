#include "separation/workunit/likelihood/scoring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include "separation/workunit/model/densities.hpp"

namespace mws {
namespace {

using kernels::Moments;

constexpr double not_computed = std::numeric_limits<double>::quiet_NaN();
/// A smaller |p| counts as kernels::vanished_log10 in a component's own likelihood.
constexpr double vanishing_probability = 1e-15;
/// Below this a sum's terms underflow, and each path loses different ones.
constexpr double smallest_integral = 1e-290;

std::string component_title(std::size_t component) {
    return component == 0 ? "the background" : fmt::format("stream {}", component);
}

}  // namespace

Scoring::Scoring(Model model, std::string_view suspect)
    : model_(std::move(model)), suspect_(suspect) {
    const std::size_t components = 1 + model_.streams.size();
    result_.integrals.assign(components, not_computed);
    result_.likelihoods.assign(components, not_computed);
    result_.points.assign(components, 0);
    if (Fault fault = values_fault(model_)) {
        fail(std::move(*fault));
        return;
    }
    usable_ = true;
    mixture_.densities = densities_of(model_);
    fractions_ = component_weights(model_);
    const double total = std::accumulate(fractions_.begin(), fractions_.end(), 0.0);
    for (double& fraction : fractions_) {
        fraction /= total;
    }
    mixture_.vanishing_share = vanishing_probability / total;
}

void Scoring::fail(std::string reason) {
    if (result_.warning.empty()) {
        result_.warning = usable_ && !suspect_.empty() ? fmt::format("{}; {}", reason, suspect_)
                                                       : std::move(reason);
        result_.search_likelihood = failed_likelihood;
    }
}

bool Scoring::vanishes(std::size_t component) const {
    return component > 0 && densities().streams[component - 1].sigma <= vanishing_sigma;
}

void Scoring::add_points(std::size_t component, std::uint64_t points) {
    result_.points[component] += points;
}

void Scoring::set_area_sums(std::span<const double> sums, std::span<const double> quadratic_terms) {
    const std::size_t components = densities().size();
    std::vector<double> integrals(components);
    for (std::size_t component = 0; component < components; ++component) {
        if (vanishes(component)) {
            fail(fmt::format("{} has no stars: its |sigma| is at most {}",
                             component_title(component), vanishing_sigma));
            continue;
        }
        const double halo_fraction = component == 0 ? densities().background.halo_fraction : 0;
        for (std::size_t area = 0; area < quadratic_terms.size(); ++area) {
            const double sum =
                sums[area * components + component] + halo_fraction * quadratic_terms[area];
            integrals[component] += area == 0 ? sum : -sum;
        }
        if (std::abs(integrals[component]) < smallest_integral) {
            integrals[component] = 0;
        }
        if (component == 0 || !(integrals[component] <= degenerate_share * sums[component])) {
            continue;
        }
        if (sums[component] < smallest_integral) {
            fail(fmt::format("{} misses the area: its integral is {}", component_title(component),
                             integrals[component]));
        } else {
            fail(fmt::format("{} lies inside a cut: at most {} of its integral is left",
                             component_title(component), degenerate_share));
        }
    }
    set_integrals(std::move(integrals));
}

void Scoring::set_integrals(std::vector<double> integrals) {
    result_.integrals = std::move(integrals);
    for (std::size_t component = 0; component < fractions_.size(); ++component) {
        const double integral = result_.integrals[component];
        const double scale = fractions_[component] / integral;
        normalised_.push_back(std::isfinite(integral) && std::isfinite(scale));
        mixture_.scales.push_back(normalised_.back() ? scale : 0);
        if (!normalised_.back()) {
            fail(fmt::format("{} cannot be normalised: its integral is {}, its weight's share {}",
                             component_title(component), integral, fractions_[component]));
        }
    }
}

void Scoring::set_star_sums(const kernels::StarSums& sums, std::size_t star_count) {
    const auto stars = static_cast<double>(star_count);
    for (std::size_t component = 0; component < sums.components.size(); ++component) {
        if (normalised_[component]) {
            result_.likelihoods[component] = sums.components[component] / stars;
        }
    }
    check_components(sums);
    if (!std::isfinite(sums.total)) {
        fail("the likelihood is not finite: a star's probability is not a positive number");
    }
    if (!result_.failed()) {
        result_.search_likelihood = sums.total / stars;
    }
}

bool Scoring::may_be_negative() const {
    const Background& background = model_.background;
    return densities().background.r0 < 0 || background.a != 0 || background.b != 0 ||
           background.c != 0 ||
           std::ranges::any_of(mixture_.scales, [](double scale) { return scale < 0; });
}

bool Scoring::is_a_survey() const {
    const kernels::Background& background = densities().background;
    return !result_.failed() && !may_be_negative() && background.r0 > 0 &&
           Interval{0, 1}.holds(background.halo_fraction);
}

void Scoring::check_components(const kernels::StarSums& sums) {
    for (std::size_t component = 0; component < sums.components.size(); ++component) {
        if (!std::isfinite(sums.components[component])) {
            fail(fmt::format("the likelihood of {} is not finite", component_title(component)));
        }
    }
}

Vector Scoring::derivatives(std::span<const Moments> of_integrals,
                            std::span<const Moments> of_stars, std::size_t star_count) const {
    const auto stars = static_cast<double>(star_count);
    Model slopes{.generation = model_.generation};
    for (std::size_t component = 0; component < of_stars.size(); ++component) {
        // p = weight × observed / integral, so d ln p = d ln observed - d ln integral.
        const double members = of_stars[component].sums[Moments::value];
        Moments net = of_stars[component];
        net.add(-members / result_.integrals[component], of_integrals[component]);
        if (component == 0) {
            slopes.background = background_gradient(model_, net);
        } else {
            slopes.streams.push_back(
                stream_gradient(model_.streams[component - 1], model_.wedge, net));
            slopes.streams.back().epsilon = members - stars * fractions_[component];
        }
    }
    Vector derivatives = vector_of(slopes);
    for (double& derivative : derivatives) {
        derivative /= stars * std::numbers::ln10;
    }
    return derivatives;
}

}  // namespace mws

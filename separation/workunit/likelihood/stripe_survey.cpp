#include "separation/workunit/likelihood/stripe_survey.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "separation/likelihood/sums/sums.hpp"
#include "separation/likelihood/unresolved.hpp"
#include "separation/model/parameters.hpp"
#include "separation/workunit/model/as_components.hpp"
#include "separation/workunit/model/densities.hpp"
#include "separation/workunit/model/schema.hpp"

namespace mws {
namespace {

using kernels::StarBlock;

constexpr std::size_t fewest_stars = 2000;
/// The least error in one star's ln density that the finest tiles reach.
constexpr double least_error = 3e-5;
/// A plan's errors are estimates, and here no integral on its nodes cancels them.
constexpr double margin = 2.5;
/// The exact pass takes a star in about this share of the engine's time.
constexpr double exact_cost = 0.4;
/// The stars of a Fisher matrix, and the error of the plan that chooses them if none is given.
constexpr std::size_t scored_stars = 1500;
constexpr double scoring_nats = 10;

/// Calls `visit(direction, distance)` for each star.
void for_each_star(const kernels::StarField& stars, auto visit) {
    for (std::size_t star = 0; star < stars.star_count; ++star) {
        const StarBlock& block = stars.blocks[star / StarBlock::size];
        const std::size_t lane = star % StarBlock::size;
        visit(Vec3{block.x[lane], block.y[lane], block.z[lane]}, block.distance[lane]);
    }
}

std::vector<survey::ObservedStar> observed_stars(const kernels::StarField& stars) {
    std::vector<survey::ObservedStar> all;
    all.reserve(stars.star_count);
    for_each_star(stars, [&](Vec3 direction, double distance) {
        const auto [l, b] = galactic_angles(direction);
        all.push_back({l, b, magnitude_at(distance)});
    });
    return all;
}

survey::Survey sky_around(const Model& model, std::span<const survey::ObservedStar> stars) {
    survey::Field field = survey::field_of(model);
    field.footprint.cuts.clear();
    // A workunit counts its stars wherever they are.
    auto& [longitude, latitude] = field.footprint.boxes.front();
    const double middle = longitude.middle();
    const auto widen = [](Interval& range, double value, double limit) {
        constexpr double room = 1e-6;
        range = {std::min(range.min, std::max(value - room, -limit)),
                 std::max(range.max, std::min(value + room, limit))};
    };
    const kernels::StripeFrame frame = stripe_frame(model.wedge);
    for (const survey::ObservedStar& star : stars) {
        const auto [mu, nu] = stripe_angles(frame, galactic_direction(star.l, star.b), middle);
        widen(longitude, mu, limits::mu + 180);
        widen(latitude, nu, 90);
        widen(field.magnitudes, star.magnitude, 100);
    }
    longitude = {std::max(longitude.min, middle - 180), std::min(longitude.max, middle + 180)};
    return {kernels::sun_distance, {field}};
}

/// The derivatives of the values of a workunit's survey by the workunit's parameters, at fixed
/// scales.
class Chain {
public:
    Chain(const Model& model, const survey::Survey& made, double background_scale)
        : model_(model),
          background_(densities_of(model).background),
          components_(made.components),
          background_scale_(background_scale) {}

    /// Takes derivatives by the survey's values to those by the workunit's. Each component's
    /// derivative by its ln scale goes to `members`.
    Vector operator()(std::span<const double> by, Vector& members) const {
        enum Halo : std::uint8_t { radius = 1, q = 5, halo_values = 8 };
        enum Tube : std::uint8_t { l = 1, b, distance, theta, phi, sigma, tube_values };
        // ln h and ln(1 - h) may have been raised from minus infinity, so they are taken as they
        // are.
        const auto share_in = [&](std::size_t component, double ln_rest) {
            return std::exp(components_[component].values[0].value - ln_rest) / background_scale_;
        };
        const double core_power = 3 + background_.outer;
        Model slopes{.generation = model_.generation};
        slopes.background = {.weight = by[0] / share_in(0, -core_power * std::log(background_.r0)),
                             .q = std::copysign(1, background_.q) * by[q],
                             .r0 = by[radius] - core_power / background_.r0 * by[0]};
        members = {by[0]};
        by = by.subspan(halo_values);
        if (background_.has_disk) {
            slopes.background.weight -=
                by[0] / share_in(1, -kernels::disk_radial_decay * kernels::sun_distance);
            members[0] += by[0];
            by = by.subspan(components_[1].values.size());
        }
        const kernels::StripeFrame frame = stripe_frame(model_.wedge);
        for (const Stream& stream : model_.streams) {
            const double side = std::copysign(1, stream.r);
            const Vec3 u = side * stripe_direction(frame, stream.mu, 0);
            const Vec3 onward = side * stripe_direction(frame, stream.mu + 90, 0);
            const double level = u.x * u.x + u.y * u.y + 1e-30;
            slopes.streams.push_back({0,
                                      by[l] * (u.x * onward.y - u.y * onward.x) / level +
                                          by[b] * onward.z / std::sqrt(level),
                                      side * by[distance], degrees(by[theta]), degrees(by[phi]),
                                      std::copysign(1, stream.sigma) * by[sigma]});
            members.push_back(by[0]);
            by = by.subspan(tube_values);
        }
        return vector_of(slopes);
    }

private:
    const Model& model_;
    kernels::Background background_;
    const std::vector<survey::Component>& components_;
    double background_scale_;
};

KeptPlan plan_within(const survey::RateModel& rate_model, double nats, double most_direct,
                     const KeptPlan& last, kernels::CpuBackend& cpu) {
    if (last && last.sums->demand.nats <= nats &&
        last.sums->neighbourhood.holds(rate_model.model)) {
        return last;
    }
    const survey::Demand demand{
        .nats = nats, .integral = false, .discrete_spread = true, .most_direct = most_direct};
    return {std::make_shared<const survey::Plan>(rate_model, demand, cpu)};
}

}  // namespace

bool StripeSurvey::suits(const Model& model, const kernels::StarField& stars) {
    const Background& background = model.background;
    const Range& area = model.areas.front().magnitude;
    Interval distances{distance_at(area.min), distance_at(area.max)};
    for_each_star(stars, [&](Vec3, double distance) {
        distances = {std::min(distances.min, distance), std::max(distances.max, distance)};
    });
    constexpr double deepest_area = 12;
    // With fewer convolution points, a thin stream's observed density has ripples.
    constexpr int fewest_points = 100;
    return stars.star_count >= fewest_stars && !model.newbg && background.a == 0 &&
           background.b == 0 && background.c == 0 && model.convolve >= fewest_points &&
           distances.min > 0 &&
           magnitude_at(distances.max) - magnitude_at(distances.min) <= deepest_area &&
           // Near the efficiency's zero, its logarithm is too steep to interpolate.
           !(model.modfit && distances.max > 0.88 * modfit_reach);
}

bool StripeSurvey::reaches(double tolerance, std::size_t star_count) {
    return tolerance * std::numbers::ln10 * std::sqrt(static_cast<double>(star_count)) >=
           least_error;
}

StripeSurvey::StripeSurvey(const Model& model, const kernels::StarField& stars,
                           kernels::CpuBackend& cpu)
    : StripeSurvey(model, observed_stars(stars), cpu) {}

StripeSurvey::StripeSurvey(const Model& model, const std::vector<survey::ObservedStar>& stars,
                           kernels::CpuBackend& cpu)
    : sky_(sky_around(model, stars)),
      catalogue_(sky_, stars, cpu),
      // A survey's rate has the classic model's factor K.
      scale_(static_cast<double>(stars.size()) /
             (model.generation == Generation::classic ? 1 : spread_reach)) {
    // A share is per cubic kpc of apparent distance, and a rate per steradian and magnitude.
    for (const survey::ObservedStar& star : stars) {
        log_offset_ -= 3 * std::log(distance_at(star.magnitude));
    }
    log_offset_ += static_cast<double>(stars.size()) *
                   std::log(magnitudes_per_e_fold / static_cast<double>(stars.size()));
}

survey::Survey StripeSurvey::survey_of(const Model& model, std::span<const double> scales) const {
    Vector scaled(scales.size());
    std::ranges::transform(scales, scaled.begin(), [&](double scale) { return scale_ * scale; });
    return {sky_.sun_distance, sky_.fields, components_of(model, scaled)};
}

std::optional<StripeSurvey::StarSum> StripeSurvey::sum(
    const Model& model, std::span<const double> scales, double tolerance, bool gradient,
    const KeptPlan& last, kernels::CpuBackend& cpu, kernels::Backend* device) const {
    const survey::Survey made = survey_of(model, scales);
    const survey::RateModel rate_model(catalogue_, made);
    const auto stars = static_cast<double>(catalogue_.kept().size());
    const double nats = tolerance * std::numbers::ln10 * stars;
    KeptPlan plan;
    try {
        plan = plan_within(rate_model, nats / margin, exact_cost, last, cpu);
    } catch (const survey::Unresolved&) {
        return {};
    }
    const survey::Sums sums = sums_of(
        rate_model, *plan.sums, {}, gradient ? survey::Wanted::gradient : survey::Wanted::value,
        {cpu,
         nats >= single_precision_nats ? survey::Precision::floats : survey::Precision::doubles,
         device});
    StarSum found{.total = (sums.log_likelihood + log_offset_) / std::numbers::ln10, .plan = plan};
    if (gradient) {
        found.derivatives = Chain(model, made, scale_ * scales[0])(sums.derivatives, found.members);
    }
    return std::isfinite(found.total) ? std::optional(std::move(found)) : std::nullopt;
}

std::vector<Vector> StripeSurvey::information(const Model& model, std::span<const double> scales,
                                              const KeptPlan& last,
                                              kernels::CpuBackend& cpu) const {
    const survey::Survey made = survey_of(model, scales);
    const survey::RateModel rate_model(catalogue_, made);
    const Chain chain(model, made, scale_ * scales[0]);
    const std::size_t size = vector_size(model);
    const std::size_t components = scales.size();
    // A star's fields are its scores at fixed scales, and then its memberships. These are their
    // products.
    const auto fields_of = [&](const Vector& by_value) {
        Vector members;
        Vector fields = chain(by_value, members);
        fields.insert(fields.end(), members.begin(), members.end());
        return fields;
    };
    std::vector<Vector> half(size + components, Vector(rate_model.size));
    for (std::size_t value = 0;
         const Vector& row :
         information_of(rate_model, *plan_within(rate_model, scoring_nats, 1, last, cpu).sums,
                        scored_stars, {cpu, survey::Precision::floats})) {
        for (std::size_t field = 0; const double product : fields_of(row)) {
            half[field++][value] = product;
        }
        ++value;
    }
    std::vector<Vector> products(half.size());
    std::ranges::transform(half, products.begin(), fields_of);

    // A star's memberships add up to 1, so summing over them gives the sum of a field alone.
    const auto sum_of = [&](std::size_t field) {
        return std::accumulate(products[field].begin() + std::ssize(products) - std::ssize(scales),
                               products[field].end(), 0.0);
    };
    double stars = 0;
    for (std::size_t component = 0; component < components; ++component) {
        stars += sum_of(size + component);
    }
    // A parameter's score, d ln p / d θ, is a linear combination of the fields. The normalisation
    // subtracts its mean, which the stars estimate as well as the integrals would.
    std::vector<std::vector<std::pair<std::size_t, double>>> scores;
    for_each_field(model, [&](const auto& field, const auto& /*part*/, std::size_t component) {
        const std::size_t row = scores.size();
        auto& terms = scores.emplace_back();
        if (field.role != Role::weight) {
            terms = {{row, 1},
                     {size + component, -sum_of(row) / std::max(sum_of(size + component), 1e-300)}};
        }
        for (std::size_t other = 0; field.role == Role::weight && other < components; ++other) {
            terms.emplace_back(size + other,
                               (other == component ? 1 : 0) - sum_of(size + component) / stars);
        }
    });
    std::vector<Vector> matrix(size, Vector(size));
    for (std::size_t one = 0; one < size; ++one) {
        for (std::size_t other = 0; other < size; ++other) {
            for (const auto& [left, left_factor] : scores[one]) {
                for (const auto& [right, right_factor] : scores[other]) {
                    matrix[one][other] += left_factor * right_factor * products[left][right];
                }
            }
        }
    }
    return matrix;
}

}  // namespace mws

#include "separation/search/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "separation/likelihood/clumps/response.hpp"
#include "separation/model/parameters/values.hpp"

namespace mws::survey {
namespace {

/// A value's range is a Gaussian of so many strides. A component of the file's has been aimed, so
/// its range is also at most so many of its drifts, which are a part of its own width.
constexpr double range_in_strides = 2;
constexpr double range_in_drifts = 4;
/// What those ranges cover of the sky, in square degrees, and of the magnitudes. A track also has
/// a direction and two ends to choose.
constexpr double range_area = 800;
constexpr double range_magnitudes = 1.6;
constexpr double track_choices = 100;
constexpr double kinds_to_add = 3;
/// Fewer stars cannot show clumps.
constexpr std::size_t fewest_clumpy_stars = 100;
/// In ln(evidence). Other clumps that promise more are held to it.
constexpr double trusted_gain = 8;
/// The sigma of the prior on ln(smoothness), and the range that is tried.
constexpr double smoothness_sigma = 2;
constexpr Interval smoothness_range{1.0 / 256, 8};
/// In ln(evidence). The parabola is too rough to tell less.
constexpr double least_smoothness_gain = 0.5;

std::vector<std::size_t> free_rows_of(const Survey& model) {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; const Parameter& own : parameter_table(model)) {
        if (own.free) {
            rows.push_back(row);
        }
        ++row;
    }
    return rows;
}

Matrix prior_curvature(const Survey& model, std::span<const double> ranges) {
    Matrix made(ranges.size(), Vector(ranges.size()));
    Priors(model).add_information(vector_of(model), made);
    for (std::size_t row = 0; row < made.size(); ++row) {
        made[row][row] += ranges[row];
    }
    return made;
}

/// Those rows and columns, each moved by `first`, times a scale.
Matrix part_of(const Matrix& matrix, const std::vector<std::size_t>& rows, double scale = 1,
               std::size_t first = 0) {
    Matrix made(rows.size());
    for (std::size_t at = 0; at < rows.size(); ++at) {
        for (const std::size_t column : rows) {
            made[at].push_back(scale * matrix[first + rows[at]][first + column]);
        }
    }
    return made;
}

bool fits_clumps(const Survey& model, const Population& population) {
    return !clumps_of(model, population.sky.fields().front()).fixed &&
           population.stars.size() >= fewest_clumpy_stars;
}

/// Such a value is not at the top of its parabola, and cannot follow it.
bool rests_on_bound(const Parameter& row) {
    return !row.wraps && std::min(row.value - row.bound.min, row.bound.max - row.value) <
                             1e-6 * row.bound.width();
}

std::vector<std::size_t> movable_rows_of(const Survey& model) {
    std::vector<std::size_t> rows = free_rows_of(model);
    std::erase_if(rows, [table = parameter_table(model)](std::size_t row) {
        return rests_on_bound(table[row]);
    });
    return rows;
}

/// The height of a parabola's top, over a point with that slope.
double climb_of(const Matrix& curvature, const Vector& pull) {
    return std::inner_product(pull.begin(), pull.end(),
                              solved(curvature, {pull}).vectors[0].begin(), 0.0) /
           2;
}

/// A prior's curvature times this keeps its value from moving.
constexpr double held_fast = 1e10;

/// What the values cost in ln(evidence), when the data narrow them from `priors` to that plus
/// `information`. Both are curvatures.
double occam_cost(const Matrix& priors, Matrix information) {
    add_to(information, priors);
    return (solved(information).log_determinant - solved(priors).log_determinant) / 2;
}

}  // namespace

const Component* Evidence::given(const Component& component) const {
    const auto found =
        std::ranges::find(start_.survey().components, component.name, &Component::name);
    return found == start_.survey().components.end() ? nullptr : &*found;
}

bool Evidence::chooses(const Component& component, const Quantity& quantity) const {
    const Component* const own = given(component);
    return quantity.roughness && component.kind->centreline &&
           component.stream_frame.knots.size() > 2 &&
           (own == nullptr || (own->stream_frame.smoothness == 1 &&
                               !own->stream_frame.spline_smoothness.contains(quantity.name)));
}

bool Evidence::chooses_clumps(const Survey& model) const {
    return std::ranges::any_of(start_.catalogue().populations(),
                               [&](const Population& own) { return fits_clumps(model, own); });
}

bool Evidence::chooses_smoothness(const Survey& model) const {
    return std::ranges::any_of(model.components, [&](const Component& own) {
        return chooses(own, own.kind->quantities.front());
    });
}

bool Evidence::has_choices(const Survey& model) const {
    return chooses_clumps(model) || chooses_smoothness(model);
}

Vector Evidence::ranges(const Survey& model) const {
    const ParameterTable table = parameter_table(model);
    Vector aimed = Neighbourhood(model).drifts();
    Vector shares(table.size(), 1);
    for (std::size_t row = 0; const Component& component : model.components) {
        for_each_own_value(component, [&](const Quantity& quantity, auto, auto&) {
            if (given(component) == nullptr || !(aimed[row] > 0) || !component.kind->centreline) {
                aimed[row] = std::numeric_limits<double>::infinity();
            }
            // The roughness leaves a spline two values, however many knots it has.
            shares[row++] = quantity.roughness
                                ? 2 / static_cast<double>(component.stream_frame.knots.size())
                                : 1;
        });
    }
    for (std::size_t row = 0; row < table.size(); ++row) {
        const Parameter& own = table[row];
        const double sigma = std::min({range_in_strides * own.stride * own.warp.slope(own.value),
                                       range_in_drifts * aimed[row],
                                       own.bound.width() / std::sqrt(2 * std::numbers::pi)});
        shares[row] = own.free ? shares[row] / (sigma * sigma) : 0;
    }
    return shares;
}

double Evidence::price(const Component& component) const {
    double price = 0;
    for (const Quantity& quantity : component.kind->quantities) {
        if (chooses(component, quantity)) {
            price += std::pow(std::log(component.stream_frame.smoothness_of(quantity.name)) /
                                  smoothness_sigma,
                              2) /
                     2;
        }
    }
    if (given(component) != nullptr) {
        return price;
    }
    double places = 0;
    for (const Population& population : start_.catalogue().populations()) {
        places += std::max(1.0, degrees(degrees(population.sky.rough_area())) / range_area) *
                  std::max(1.0, population.sky.magnitudes().width() / range_magnitudes);
    }
    return price +
           std::log(kinds_to_add * places * (component.kind->has_splines() ? track_choices : 1));
}

double Evidence::of(const Survey& model, double log_likelihood, const Matrix& information) const {
    const std::vector<std::size_t> rows = free_rows_of(model);
    double evidence =
        log_likelihood / start_.catalogue().overdispersion() +
        Priors(model).log_density(vector_of(model)) -
        occam_cost(part_of(prior_curvature(model, ranges(model)), rows),
                   part_of(information, rows, 1 / start_.catalogue().overdispersion()));
    for (const Component& component : model.components) {
        evidence -= price(component);
    }
    for (const auto& [tracer, clumps] : model.clumps) {
        evidence -= price_of(clumps);
    }
    return evidence;
}

Survey Evidence::first_guess(Survey model) const {
    // Without clumps, the first climb would drag the components wherever the misfit points.
    for (const Population& population : start_.catalogue().populations()) {
        if (fits_clumps(model, population)) {
            const double angle = first_angle(start_.clump_grids().of(population, start_.cpu()));
            model.clumps.try_emplace(tracer_name(model, population.sky.fields().front()),
                                     Clumps{0.2, angle, 1});
        }
    }
    return model;
}

double Evidence::summit(const Evaluator& evaluator) const {
    const Survey& model = evaluator.survey();
    const Vector vector = vector_of(model);
    const Gradient gradient = evaluator.gradient(vector, 1);
    if (gradient.result.failed()) {
        return -std::numeric_limits<double>::infinity();
    }
    const Matrix information = evaluator.information(vector, true, gradient.plan);
    const std::vector<std::size_t> rows = movable_rows_of(model);
    Vector slopes(vector.size());
    std::ignore = Priors(model).log_density(vector, slopes);
    Vector pull;
    for (const std::size_t row : rows) {
        pull.push_back(slopes[row] + gradient.derivatives[row] * evaluator.log_scale() /
                                         start_.catalogue().overdispersion());
    }
    Matrix curvature = part_of(prior_curvature(model, ranges(model)), rows);
    add_to(curvature, part_of(information, rows, 1 / start_.catalogue().overdispersion()));
    return of(model, gradient.result.search_likelihood * evaluator.log_scale(), information) +
           climb_of(curvature, pull);
}

double Evidence::adapt_clumps(Survey& model, const Evaluator& fitted) const {
    const std::deque<Population>& populations = start_.catalogue().populations();
    double gain = 0;
    if (!chooses_clumps(model)) {
        return gain;
    }
    Matrix priors = prior_curvature(fitted.survey(), ranges(fitted.survey()));
    const ParameterTable table = parameter_table(fitted.survey());
    for (std::size_t row = 0; row < table.size(); ++row) {
        priors[row][row] *= rests_on_bound(table[row]) ? held_fast : 1;
    }
    fitted.with_clump_term([&](const ClumpTerm& term) {
        std::deque<CountResponse> responses;
        std::vector<Matrix> informations;
        for (const Population& population : populations) {
            responses.emplace_back(term, population);
            informations.push_back(
                populations.size() > 1 ? responses.back().information(true).clumpy : Matrix());
        }
        for (const Population& population : populations) {
            if (!fits_clumps(model, population)) {
                continue;
            }
            Matrix others = priors;
            for (std::size_t other = 0; other < populations.size(); ++other) {
                if (other != population.number) {
                    add_to(others, informations[other]);
                }
            }
            const auto [clumps, over_present, over_none] =
                responses[population.number].likeliest(others, true);
            const std::size_t field = population.sky.fields().front();
            gain += std::max(0.0, over_present - std::min(over_none, 0.0));
            model.clumps.erase(tracer_name(model, field));
            if (over_none > 0) {
                model.clumps[tracer_name(model, field)] = clumps;
            }
        }
    });
    // Among a few very dense lumps, the estimate would swing between two choices for ever.
    if (gain > trusted_gain && !model.clumps.empty()) {
        gain = std::max(0.0, summit(fitted.with_model(model)) - summit(fitted));
        model.clumps = gain > 0 ? model.clumps : fitted.survey().clumps;
    }
    return gain;
}

/// Each track is taken alone, with ln L as a parabola about its values.
double Evidence::adapt_smoothness(Survey& model, const Evaluator& fitted) const {
    const Gradient gradient = fitted.gradient(vector_of(model), 1);
    const Matrix information = fitted.information(vector_of(model), true, gradient.plan);
    const Vector all_ranges = ranges(model);
    double gain = 0;
    std::size_t first = 0;
    for (Component& component : model.components) {
        Survey alone{.components = {component}};
        StreamFrame& frame = alone.components[0].stream_frame;
        const Vector vector = vector_of(alone);
        const std::vector<std::size_t> rows = movable_rows_of(alone);
        const Matrix own =
            part_of(information, rows, 1 / start_.catalogue().overdispersion(), first);
        const auto evidence = [&] {
            Vector slopes(vector.size());
            const double height = Priors(alone).log_density(vector, slopes);
            Vector pull;
            for (const std::size_t row : rows) {
                pull.push_back(slopes[row] + gradient.derivatives[first + row] *
                                                 fitted.log_scale() /
                                                 start_.catalogue().overdispersion());
            }
            Matrix curvature = part_of(
                prior_curvature(alone, std::span(all_ranges).subspan(first, vector.size())), rows);
            const double cost = occam_cost(curvature, own) + price(alone.components[0]);
            add_to(curvature, own);
            return height - cost + climb_of(curvature, pull);
        };
        for (const Quantity& quantity : component.kind->quantities) {
            if (!chooses(component, quantity)) {
                continue;
            }
            start_.cpu().pulse();
            const double before = evidence();
            std::pair best{before + least_smoothness_gain, frame.smoothness_of(quantity.name)};
            for (int rung = 0; std::ldexp(smoothness_range.min, rung) <= smoothness_range.max;
                 ++rung) {
                const double tried = frame.spline_smoothness[quantity.name] =
                    std::ldexp(smoothness_range.min, rung);
                best = std::max(best, {evidence(), tried});
            }
            frame.spline_smoothness[quantity.name] = best.second;
            gain += evidence() - before;
        }
        component.stream_frame = frame;
        first += vector.size();
    }
    return gain;
}

std::optional<Survey> Evidence::adapted(const Evaluator& fitted, double least_gain) const {
    Survey model = fitted.survey();
    double gain = adapt_clumps(model, fitted);
    if (chooses_smoothness(model)) {
        gain += adapt_smoothness(model, fitted);
    }
    // A first guess at the clumps must not stand where the stars have none.
    return gain >= least_gain || model.clumps.size() < fitted.survey().clumps.size()
               ? std::optional(std::move(model))
               : std::nullopt;
}

}  // namespace mws::survey

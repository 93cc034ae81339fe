#include "separation/likelihood/rate_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mws::survey {
namespace {

/// The error to aim for in ln L. The stars' errors have either sign, so they grow as sqrt(N).
constexpr double allowed_nats = 0.3;
/// The error allowed in one star's ln rate: at most, in close_view, and for Purpose::step.
constexpr double most_allowed = 5e-4;
constexpr double close_allowed = 1e-6;
constexpr double step_allowed = 5;
// The fraction of an interpolation's worst error that reaches the stars: on the sky, in distance,
// in magnitude, and at the luminosity function's cut-off. bench/survey_cost measures the outcome.
constexpr double sky_share = 0.01;
constexpr double distance_share = 0.05;
constexpr double magnitude_share = 0.005;
constexpr double cut_off_share = 5e-6;
/// The fraction of the allowed error that a neglected component may take, and a cap on that.
constexpr double left_out_share = 0.2;
constexpr double most_left_out = 3e-3;
/// The background density at a tile's faint end, as a fraction of its mean.
constexpr double faint_share = 0.3;
/// The largest tile, in radians. Tiles of this size are dealt out to the tasks.
constexpr double widest_tile = 0.35;

struct Demand {
    /// The error allowed in one star's ln rate.
    double allowed;
    /// ln(density r^3) of the background. Without it, errors are relative to the component itself.
    std::optional<double> log_background;
};

struct Need {
    View::Part part;
    /// The widest tile, in radians, and the widest panel, in magnitudes, that resolve it.
    double widest_tile;
    double widest_magnitudes;
    bool unresolved;
};

/// The widest panel of eight nodes that follows a Gaussian well enough.
double widest_panel_for(double sigma, double share, double allowed) {
    return sigma * std::sqrt(std::sqrt(std::sqrt(allowed / (share * error_of_eight(1, 1)))));
}

/// The first level whose panels are no wider than `widest`, or else the finest.
std::size_t level_for(double widest, const Panels& coarsest, std::size_t levels) {
    std::size_t level = 0;
    while (level + 1 < levels && coarsest.width() > widest * static_cast<double>(1U << level)) {
        ++level;
    }
    return level;
}

/// The resolution that a component needs in the cone, or nothing if it is negligible there.
std::optional<Need> need_of(const RateModel& rate_model, std::size_t component,
                            const Population& population, const Cone& cone, const Demand& demand) {
    const Lattice& lattice = *population.lattice;
    const MagnitudeKernel& kernel = lattice.kernel();
    const double log_negligible =
        demand.log_background
            ? *demand.log_background +
                  std::log(std::min(most_left_out, left_out_share * demand.allowed))
            : log_nothing;
    const std::optional<FeatureScale> feature_scale =
        rate_model.densities[component]->feature_scale(
            {cone, lattice.reach(), log_negligible, kernel.spread / magnitudes_per_e_fold});
    if (!feature_scale || feature_scale->distances.max < lattice.reach().min ||
        feature_scale->distances.min > lattice.reach().max) {
        return {};
    }
    const double depth = magnitudes_per_e_fold * feature_scale->depth;
    const double blurred = std::hypot(depth, kernel.spread);
    double contrast = 1;
    double sharpness = 1;
    if (feature_scale->log_peak && demand.log_background) {
        const double log_peak =
            *feature_scale->log_peak + std::log(depth / blurred) - *demand.log_background;
        // At g sigmas from its peak, a Gaussian's derivatives are bounded by about exp(-g^2 / 4).
        contrast = std::exp(std::min(0.0, log_peak - feature_scale->gap * feature_scale->gap / 4));
        // ln(background + a strong component) bends at its edges, more sharply than the component.
        sharpness = std::sqrt(1 + std::clamp(log_peak, 0.0, 12.0));
    }
    const auto widest_for = [&](double sigma, double share) {
        return widest_panel_for(sigma / sharpness, share * contrast, demand.allowed);
    };
    const std::size_t level = level_for(widest_for(depth * std::sqrt(sharpness), distance_share),
                                        lattice.distances(0), Depths::distance_levels);
    const Panels& nodes = lattice.distances(level);
    return Need{
        {component,
         level,
         {nodes.panel_start(magnitude_at(feature_scale->distances.min)),
          nodes.panel_start(magnitude_at(feature_scale->distances.max)) + Depths::order}},
        widest_for(feature_scale->angle, sky_share),
        std::min(widest_for(blurred, magnitude_share),
                 widest_for(depth, cut_off_share * kernel.cut_off * depth / blurred)),
        contrast > 0.01 && (5 * depth < nodes.width() ||
                            degrees(feature_scale->angle) < 0.6 * population.sky.spacing())};
}

class Planner {
public:
    Planner(const RateModel& rate_model, const Population& population,
            const std::vector<SelectionWeights>& selections, Purpose purpose)
        : rate_model_(rate_model),
          population_(population),
          root_(population.lattice->root()),
          purpose_(purpose),
          allowed_(purpose == Purpose::step
                       ? step_allowed
                       : std::min(most_allowed,
                                  allowed_nats / std::sqrt(static_cast<double>(
                                                     rate_model.catalogue.kept().size())))) {
        for (const std::size_t field : population.sky.fields()) {
            const Vector& weights = selections[field].weights[0];
            selection_ += rate_model.catalogue.areas()[field] / root_.area *
                          std::accumulate(weights.begin(), weights.end(), 0.0);
        }
    }

    QuadraturePlan run() {
        std::vector<std::size_t> all(rate_model_.densities.size());
        std::iota(all.begin(), all.end(), 0);
        add(root_, all, plan_.branches);
        if (purpose_ == Purpose::likelihood) {
            share_level(plan_.branches);
        }
        return std::move(plan_);
    }

private:
    void add(const Lattice::Tile& tile, std::span<const std::size_t> components,
             std::vector<Branch>& branches) {
        const bool is_leaf = tile.halves[0] == nullptr;
        const auto add_halves = [&](std::span<const std::size_t> waiting,
                                    std::vector<Branch>& list) {
            add(*tile.halves[0], waiting, list);
            add(*tile.halves[1], waiting, list);
        };
        if (tile.count() == 0 && tile.area == 0) {
            return;
        }
        if (!is_leaf && tile.size > widest_tile) {
            add_halves(components, branches);
            return;
        }
        // A stream's own stars must not pass for the background that it stands on.
        const double background = faint_share * std::min(level_in(tile), level_in(root_));
        Branch branch{&tile, {}, 1e-6 * background};
        // The turnoff's luminosity function widens quickly at 12 kpc, which needs finer panels.
        double widest_magnitudes =
            population_.sky.tracer().turnoff && purpose_ != Purpose::step ? 1.2 : 2.2;
        std::vector<std::size_t> waiting;
        for (const std::size_t component : components) {
            const std::optional<Need> need = need_of(rate_model_, component, population_, tile.cone,
                                                     {allowed_, std::log(background)});
            if (need && (is_leaf || tile.size <= need->widest_tile)) {
                branch.view.parts.push_back(need->part);
                widest_magnitudes = std::min(widest_magnitudes, need->widest_magnitudes);
                plan_.unresolved = need->unresolved ? component : plan_.unresolved;
            } else if (need) {
                waiting.push_back(component);
            }
        }
        branch.view.magnitude_level = level_for(
            widest_magnitudes, population_.lattice->magnitudes(0), Depths::magnitude_levels);
        finest_level_ = std::max(finest_level_, branch.view.magnitude_level);
        if (!waiting.empty() && purpose_ != Purpose::likelihood) {
            add_halves(components, branches);
            return;
        }
        if (!waiting.empty()) {
            add_halves(waiting, branch.halves);
        }
        // Halves in which no component is evaluated would only cost time.
        if (std::ranges::all_of(branch.halves, [](const Branch& half) {
                return half.view.parts.empty() && half.halves.empty();
            })) {
            branch.halves.clear();
        }
        branches.push_back(std::move(branch));
    }

    /// Estimates density r^3 from the tile's star count.
    [[nodiscard]] double level_in(const Lattice::Tile& tile) const {
        return static_cast<double>(tile.count() + 1) / (tile.area * selection_);
    }

    void share_level(std::vector<Branch>& branches) const {
        for (Branch& branch : branches) {
            branch.view.magnitude_level = finest_level_;
            share_level(branch.halves);
        }
    }

    const RateModel& rate_model_;
    const Population& population_;
    const Lattice::Tile& root_;
    Purpose purpose_;
    double allowed_;
    /// The mean over the sky of ∫ selection dm.
    double selection_ = 0;
    std::size_t finest_level_ = 0;
    QuadraturePlan plan_;
};

}  // namespace

std::vector<std::unique_ptr<ComponentDensity>> component_densities(const Survey& survey) {
    std::vector<std::unique_ptr<ComponentDensity>> densities;
    for (const Component& component : survey.components) {
        Vector values;
        for (const Value& value : component.values) {
            values.push_back(value.value);
        }
        densities.push_back(
            component.kind->density(values, component.stream_frame, survey.sun_distance));
    }
    return densities;
}

RateModel::RateModel(const Catalogue& own_catalogue, const Survey& own_model)
    : catalogue(own_catalogue), model(own_model), densities(component_densities(model)) {
    for (const Component& component : model.components) {
        first_values.push_back(first_values.back() + component.values.size());
    }
}

View close_view(const RateModel& rate_model, const Population& population, const Cone& cone) {
    View view;
    for (std::size_t component = 0; component < rate_model.densities.size(); ++component) {
        if (const std::optional<Need> need =
                need_of(rate_model, component, population, cone, {close_allowed})) {
            view.parts.push_back(need->part);
        }
    }
    return view;
}

QuadraturePlan plan_of(const RateModel& rate_model, const Population& population,
                       const std::vector<SelectionWeights>& selections, Purpose purpose) {
    return Planner(rate_model, population, selections, purpose).run();
}

}  // namespace mws::survey

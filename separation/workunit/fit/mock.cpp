// A workunit's mock. Its weights share out the stars, and each component is drawn as a survey's.
#include "separation/fit/mock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/error.hpp"
#include "separation/analysis/mock.hpp"
#include "separation/model/selection/turnoff.hpp"
#include "separation/workunit/model/as_components.hpp"
#include "separation/workunit/model/densities.hpp"

namespace mws {
namespace {

/// A field's cuts take all its magnitudes, so each range between the cuts' ends becomes a survey.
std::vector<survey::Survey> magnitude_slices(const Model& model) {
    const Range whole = model.areas.front().magnitude;
    Vector edges;
    for (const Area& area : model.areas) {
        edges.push_back(std::clamp(area.magnitude.min, whole.min, whole.max));
        edges.push_back(std::clamp(area.magnitude.max, whole.min, whole.max));
    }
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    std::vector<survey::Survey> slices;
    for (std::size_t at = 1; at < edges.size(); ++at) {
        Model slice = model;
        std::erase_if(slice.areas, [&](const Area& area) {
            return area.magnitude.min > edges[at - 1] || area.magnitude.max < edges[at];
        });
        Area& area = slice.areas.front();
        area.magnitude = {edges[at - 1], edges[at]};
        // Beyond one turn the directions repeat.
        area.mu.max = std::min(area.mu.max, area.mu.min + 360);
        slices.push_back({kernels::sun_distance, {survey::field_of(slice)}});
    }
    return slices;
}

/// The quadratic term depends on the magnitude alone. The density gets its largest value, and
/// `request` deducts what is too much.
survey::Component background_for(const Model& model, survey::MockRequest& request) {
    const kernels::Background background = densities_of(model).background;
    const auto term_at = [selection = TurnoffSelection(model), background](double magnitude) {
        const double term = selection.quadratic_term(distance_at(magnitude));
        if (term == 0) {
            return term;
        }
        const TurnoffSelection::AtDistance here = selection.at(distance_at(magnitude));
        double weights = 0;
        for (const TurnoffSelection::Node& node : selection.nodes()) {
            weights += TurnoffSelection::weight(node, here);
        }
        return background.halo_fraction * term / weights;
    };
    const Range magnitudes = model.areas.front().magnitude;
    double largest = 0;
    bool has_term = false;
    for (int step = 0; step <= 256; ++step) {
        const double term = term_at(std::lerp(magnitudes.min, magnitudes.max, step / 256.0));
        largest = std::max(largest, 1.05 * term);
        has_term = has_term || term != 0;
    }
    if (has_term) {
        request.deduction = [=](double magnitude) { return largest - term_at(magnitude); };
    }
    const auto density = [=](auto, std::span<const Vec3> points, std::span<double> out) {
        std::ranges::transform(points, out.begin(),
                               [&](Vec3 point) { return density_at(background, point) + largest; });
    };
    return {"background", survey::function_kind("background", {}, density, 0.1), {}, {{0}}};
}

std::vector<std::size_t> draw_components(const Model& model, std::size_t count, Random& random) {
    Vector sums = component_weights(model);
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    if (!(sums.back() > 0 && std::isfinite(sums.back()))) {
        throw InputError(fmt::format("the components' weights come to {}", sums.back()));
    }
    std::vector<std::size_t> components(count);
    std::ranges::generate(components, [&] {
        return std::upper_bound(sums.begin(), sums.end() - 1, random.uniform(0, sums.back())) -
               sums.begin();
    });
    return components;
}

}  // namespace

MockCatalogue draw_mock(const Model& model, std::size_t count, std::uint64_t seed,
                        const std::function<void(double)>& progress) {
    for (const Fault& fault : {structure_fault(model), values_fault(model)}) {
        if (fault) {
            throw InputError(*fault);
        }
    }
    if (count < 1 || count > limits::stars) {
        throw InputError(
            fmt::format("a catalogue has from 1 to {} stars, not {}", limits::stars, count));
    }
    Random random(seed);
    MockCatalogue mock{std::vector<Star>(count), draw_components(model, count, random)};
    const kernels::CpuBackend cpu(kernels::choose_cpu_path(), 1);
    std::vector<survey::Survey> slices = magnitude_slices(model);
    double done = 0;
    for (std::size_t component = 0; component <= model.streams.size(); ++component) {
        const std::size_t own = std::ranges::count(mock.components, component);
        const double share = static_cast<double>(own) / static_cast<double>(count);
        survey::MockRequest request{slices, own};
        if (progress) {
            request.progress = [&](double part) { progress(done + part * share); };
        }
        const survey::Component shape =
            component == 0 ? background_for(model, request) : tube_of(model, component, 0);
        for (survey::Survey& slice : slices) {
            slice.components = {shape};
        }
        const std::optional<survey::Mock> drawn = draw_stars(request, random, cpu);
        if (!drawn) {
            throw InputError(fmt::format(
                "no star of {} can be drawn: next to none of it lies in the area and outside the "
                "cuts",
                component == 0 ? "the background" : fmt::format("stream {}", component)));
        }
        for (std::size_t at = 0; const survey::ObservedStar& star : drawn->stars) {
            while (mock.components[at] != component) {
                ++at;
            }
            mock.stars[at++] = {star.l, star.b, distance_at(star.magnitude)};
        }
        done += share;
    }
    return mock;
}

}  // namespace mws

#include "separation/likelihood/convolver.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/vectorised.hpp"

namespace mws::survey {
namespace {

void add_rows(const kernels::CpuPath& path, LineValues* sums, const LineValues* more,
              std::size_t count) {
    kernels::vectorised(path, [=] {
        for (std::size_t row = 0; row < count; ++row) {
            add_scaled(sums[row], 1, more[row]);
        }
    });
}

}  // namespace

LineValues* Rows::at_least(std::size_t count) {
    if (count > count_) {
        rows_ = std::make_unique_for_overwrite<LineValues[]>(count);
        count_ = count;
    }
    return data();
}

void Convolver::take_image(const View::Part& part, const kernels::TileLines& lines,
                           bool derivatives, Image& image) const {
    const ComponentDensity& density = *rate_model_.densities[part.component];
    const std::size_t rows = size_of(part.distances);
    const Sightlines points{
        path_, lines, std::span(population_.r[part.level]).subspan(part.distances.first, rows),
        std::span(population_.ln_r[part.level]).subspan(part.distances.first, rows)};
    if (!derivatives) {
        density.at_points(points, image.channels.at_least(rows));
        return;
    }
    const std::size_t values = rate_model_.value_count(part.component);
    LineValues* const factors = image.factors.at_least(values);
    kernels::vectorised(path_, [&] {
        std::fill_n(factors, values, kernels::on_each_line([](auto) { return 1.0; }));
    });
    density.with_derivatives(
        points, image.channels.at_least(rows * (density.channel_of(values - 1) + 1)), factors);
}

void Convolver::look(const View& view, const kernels::TileLines& lines, bool derivatives) {
    total_.resize(population_.lattice->magnitudes(view.magnitude_level).size());
    std::memset(total_.data(), 0, total_.size() * sizeof(LineValues));
    add_seen(view, lines, derivatives, total_.data());
}

void Convolver::add_seen(const View& view, const kernels::TileLines& lines, bool derivatives,
                         LineValues* seen) {
    view_ = &view;
    images_.resize(std::max(images_.size(), view.parts.size()));
    for (std::size_t part = 0; part < view.parts.size(); ++part) {
        take_image(view.parts[part], lines, derivatives, images_[part]);
    }
    const std::size_t nodes = population_.lattice->magnitudes(view.magnitude_level).size();
    for (std::size_t level = 0; level < layers_.size(); ++level) {
        kernels::IndexRange& span = layers_[level].distances = {population_.r[level].size(), 0};
        for (const View::Part& part : view.parts) {
            if (part.level == level) {
                span = {std::min(span.first, part.distances.first),
                        std::max(span.end, part.distances.end)};
            }
        }
        if (span.end == 0) {
            continue;
        }
        LineValues* const sum = layers_[level].rows.at_least(population_.r[level].size());
        std::memset(sum + span.first, 0, size_of(span) * sizeof(LineValues));
        for (std::size_t at = 0; at < view.parts.size(); ++at) {
            if (const View::Part& part = view.parts[at]; part.level == level) {
                add_rows(path_, sum + part.distances.first, images_[at].channels.data(),
                         size_of(part.distances));
            }
        }
        const kernels::IndexRange rows =
            convolve(level, span, sum + span.first, seen_.at_least(nodes));
        add_rows(path_, seen + rows.first, seen_.data() + rows.first, size_of(rows));
    }
}

kernels::IndexRange Convolver::convolve(std::size_t level, kernels::IndexRange distances,
                                        const LineValues* values, LineValues* seen) const {
    const auto& [places, forward, backward] = convolution(level);
    const std::size_t end = (backward.bands[distances.end / 2 - 1].end + 1) / 2 * 2;
    const kernels::IndexRange rows{std::min(end, backward.bands[distances.first / 2].first / 2 * 2),
                                   end};
    path_.kernels->multiply_band(forward, rows, distances, values, seen);
    return rows;
}

void Convolver::apply_adjoint(std::span<const LineValues> weights) {
    for (std::size_t level = 0; level < layers_.size(); ++level) {
        if (const auto& [distances, rows] = layers_[level]; distances.end > 0) {
            path_.kernels->multiply_band(convolution(level).backward, distances,
                                         {0, weights.size()}, weights.data(), rows.data());
        }
    }
}

void Convolver::apply_adjoint(const Vector& weights, const LineValues& areas) {
    std::vector<LineValues> by_node(weights.size());
    for (std::size_t node = 0; node < weights.size(); ++node) {
        add_scaled(by_node[node], weights[node], areas);
    }
    apply_adjoint(by_node);
}

LineValues Convolver::weighted_sum(std::size_t part, std::size_t channel) const {
    const auto& [component, level, distances] = view_->parts[part];
    LineValues sums;
    path_.kernels->sum_products(images_[part].channels.data() + channel * size_of(distances),
                                layers_[level].rows.data() + distances.first, size_of(distances),
                                sums);
    return sums;
}

}  // namespace mws::survey

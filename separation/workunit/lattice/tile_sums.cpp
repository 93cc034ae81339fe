#include "separation/workunit/lattice/tile_sums.hpp"

#include <algorithm>
#include <variant>

#include "kernels/cpu_kernels.hpp"

namespace mws {
namespace {

const auto& kernels_for(const kernels::CpuKernels& path, const kernels::Background&) {
    return path.background_in_tile;
}
const auto& kernels_for(const kernels::CpuKernels& path, const kernels::Stream&) {
    return path.stream_in_tile;
}

void see(const kernels::CpuKernels& path, const kernels::Density& density,
         const kernels::TileLines& lines, const kernels::Sight& sight, kernels::LineValues* seen) {
    std::visit([&](const auto& kind) { kernels_for(path, kind).see(kind, lines, sight, seen); },
               density);
}

void add_to(std::span<kernels::LineValues> sums, double factor, const kernels::LineValues* values) {
    for (std::size_t row = 0; row < sums.size(); ++row) {
        for (std::size_t line = 0; line < kernels::LineValues::size; ++line) {
            sums[row].at[line] += factor * values[row].at[line];
        }
    }
}

}  // namespace

double sum_over_tiles(const Lattice& lattice, const TilePlan& plan, const kernels::Mixture& mixture,
                      const kernels::CpuBackend& cpu, std::span<kernels::Moments> moments) {
    const kernels::CpuKernels& path = *cpu.path().kernels;
    double total = 0;
    Lattice::NodeValues seen;
    for (const auto& [tile, level, parts] : plan.visits) {
        cpu.pulse();
        const kernels::TileLines& lines = lattice.lines(*tile).front();
        const Lattice::NodeValues& weights = lattice.weights(*tile, level);
        seen.assign(weights.size(), {});
        for (const auto& [component, sight] : parts) {
            see(path, mixture.densities[component], lines, sight, seen.data());
        }
        total += path.weigh_tile(seen.data(), weights.data(), seen.size(), !moments.empty());
        for (const TilePlan::Part& part :
             moments.empty() ? std::span<const TilePlan::Part>() : parts) {
            const auto trace = [&](const auto& kind) {
                return kernels_for(path, kind).trace(kind, lines, part.sight, seen.data());
            };
            moments[part.component].add(1, std::visit(trace, mixture.densities[part.component]));
        }
    }
    return total;
}

std::vector<Vector> products_over_tiles(const Lattice& lattice, const TilePlan& plan,
                                        const kernels::Mixture& mixture,
                                        std::span<const Variation> variations,
                                        const kernels::CpuBackend& cpu) {
    const kernels::CpuKernels& path = *cpu.path().kernels;
    const std::size_t components = mixture.scales.size();
    const std::size_t size = components + variations.size();
    const std::size_t rows = lattice.magnitudes(0).size();
    std::vector<Vector> products(size, Vector(size));
    Lattice::NodeValues fields(size * rows);
    Lattice::NodeValues total;
    // The fields that are not 0 in the tile, in the order in which `fields` holds them.
    std::vector<std::size_t> present;
    Vector sums;
    for (const TilePlan::Visit& visit : plan.visits) {
        cpu.pulse();
        const kernels::TileLines& lines = lattice.lines(*visit.tile).front();
        total.assign(rows, {});
        present.clear();
        const auto add_field = [&](std::size_t index, const kernels::Density& density,
                                   const kernels::Sight& sight) {
            const std::span field(&fields[present.size() * rows], rows);
            std::ranges::fill(field, kernels::LineValues{});
            see(path, density, lines, sight, field.data());
            present.push_back(index);
            return field;
        };
        for (const auto& [component, sight] : visit.parts) {
            const auto own = add_field(component, mixture.densities[component], sight);
            add_to(total, 1, own.data());
            for (std::size_t at = 0; at < variations.size(); ++at) {
                if (variations[at].component == component) {
                    add_to(add_field(components + at, variations[at].density, sight), -1,
                           own.data());
                }
            }
        }
        sums.assign(present.size() * present.size(), 0);
        path.add_tile_products(fields.data(), present.size(), rows, total.data(),
                               lattice.counts(*visit.tile).data(), sums.data());
        for (std::size_t one = 0; one < present.size(); ++one) {
            for (std::size_t other = 0; other <= one; ++other) {
                double& sum = products[present[one]][present[other]];
                sum += sums[one * present.size() + other];
                products[present[other]][present[one]] = sum;
            }
        }
    }
    return products;
}

}  // namespace mws

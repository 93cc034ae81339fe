#include "il/integrator.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "common/compensated_sum.hpp"
#include "il/target.hpp"

namespace mws::il {
namespace {

/// Longer rays are cut up, which keeps launches short and the kernel's plain sums accurate.
constexpr std::size_t max_ray_nodes = 1024;
/// A batch is run when it holds this many rays, or this many doubles in its tables.
constexpr std::size_t batch_rays = 1 << 15;
constexpr std::size_t batch_doubles = 1 << 18;

constexpr double least_scale = 1e-6;
constexpr double greatest_scale = 1e6;

/// Lays records out as the kernel reads them.
template <class Record>
void append(std::vector<double>& table, const Record& record) {
    const auto doubles = std::bit_cast<std::array<double, sizeof(Record) / sizeof(double)>>(record);
    table.insert(table.end(), doubles.begin(), doubles.end());
}

void append_constants(std::vector<double>& table, const kernels::Density& density) {
    if (const auto* halo = std::get_if<kernels::Background>(&density)) {
        append(table,
               HaloConstants{1 / halo->q, halo->r0, halo->halo_fraction, 1 - halo->halo_fraction});
        return;
    }
    const auto& stream = std::get<kernels::Stream>(density);
    const double scale = std::sqrt(std::numbers::log2e / 2) / stream.sigma;
    for (const Vec3 across : {stream.across_x, stream.across_y}) {
        append(table,
               StreamCoordinate{scale * across, scale * dot(across, kernels::sun - stream.centre)});
    }
}

/// Gathers rays into batches, and adds each ray's sums to its total. The order of those additions
/// does not depend on where batches end.
class RaySummer {
public:
    RaySummer(const Runner& runner, const Shape& shape, const kernels::StripeFrame& frame,
              std::size_t totals)
        : runner_(runner), frame_(frame), batch_{shape}, totals_(totals * shape.components()) {}

    /// Adds the patch's directions from `first` up to `end`, each to the total `total_of` names.
    template <class TotalOf>
    void add(const std::vector<double>& constants, const kernels::Patch& patch, std::uint64_t first,
             std::uint64_t end, const TotalOf& total_of) {
        for (std::size_t start = 0; start < patch.radial.size(); start += max_ray_nodes) {
            const auto nodes =
                patch.radial.subspan(start, std::min(max_ray_nodes, patch.radial.size() - start));
            std::uint32_t table = 0;
            for (std::uint64_t k = first; k < end; ++k) {
                if (batch_.rays.size() == batch_rays || batch_.tables.size() >= batch_doubles) {
                    run_batch();
                }
                if (k == first || batch_.rays.empty()) {
                    table = add_table(constants, nodes);
                }
                const kernels::AngleNode& mu = patch.mu[k / patch.nu.size()];
                const kernels::AngleNode& nu = patch.nu[k % patch.nu.size()];
                batch_.rays.push_back(
                    {direction(mu, nu), table, static_cast<std::uint32_t>(nodes.size())});
                shares_.push_back({total_of(k), mu.weight * nu.weight});
            }
        }
    }

    std::vector<double> finish() {
        if (!shares_.empty()) {
            run_batch();
        }
        std::vector<double> values(totals_.size());
        std::ranges::transform(totals_, values.begin(), &CompensatedSum::value);
        return values;
    }

private:
    struct Share {
        std::size_t total;
        double weight;
    };

    [[nodiscard]] Vec3 direction(const kernels::AngleNode& mu, const kernels::AngleNode& nu) const {
        return normalised(nu.cos * (mu.cos * frame_.mu_0 + mu.sin * frame_.mu_90) +
                          nu.sin * frame_.pole);
    }

    std::uint32_t add_table(const std::vector<double>& constants,
                            std::span<const kernels::RadialNode> nodes) {
        const auto address = static_cast<std::uint32_t>(batch_.tables.size() * sizeof(double));
        batch_.tables.insert(batch_.tables.end(), constants.begin(), constants.end());
        for (const kernels::RadialNode& node : nodes) {
            append(batch_.tables, node);
        }
        return address;
    }

    void run_batch() {
        // Rays with no nodes fill the last group.
        batch_.rays.resize((shares_.size() + group_size - 1) / group_size * group_size);
        const std::vector<double> sums = runner_(batch_);
        const std::size_t components = batch_.shape.components();
        for (std::size_t ray = 0; ray < shares_.size(); ++ray) {
            const auto [total, weight] = shares_[ray];
            for (std::size_t k = 0; k < components; ++k) {
                totals_[total * components + k].add(weight * sums[ray * components + k]);
            }
        }
        batch_.rays.clear();
        batch_.tables.clear();
        shares_.clear();
    }

    const Runner& runner_;
    const kernels::StripeFrame& frame_;
    Batch batch_;
    std::vector<Share> shares_;
    std::vector<CompensatedSum> totals_;
};

}  // namespace

std::optional<Shape> shape_of(const kernels::Densities& densities) {
    const kernels::Background& background = densities.background;
    const auto moderate = [](double scale) {
        return scale >= least_scale && scale <= greatest_scale;
    };
    if (model_fault(densities) || !moderate(std::abs(background.q)) || !moderate(background.r0)) {
        return {};
    }
    return Shape::of(densities);
}

std::optional<Shape> shape_of(const kernels::Density& density) {
    const auto* background = std::get_if<kernels::Background>(&density);
    return background != nullptr ? shape_of(kernels::Densities{*background}) : Shape{.streams = 1};
}

std::vector<double> sum_strips(const Runner& runner, const kernels::StripeFrame& frame,
                               const kernels::Patch& grid, const kernels::Densities& densities,
                               std::uint64_t first, std::size_t count) {
    std::vector<double> constants;
    for (std::size_t component = 0; component < densities.size(); ++component) {
        append_constants(constants, densities[component]);
    }
    RaySummer summer(runner, Shape::of(densities), frame, count);
    summer.add(
        constants, grid, first * kernels::strip_size,
        std::min(grid.directions(), (first + count) * kernels::strip_size),
        [&](std::uint64_t k) { return static_cast<std::size_t>(k / kernels::strip_size - first); });
    return summer.finish();
}

std::vector<double> sum_plans(const Runner& runner, const Shape& shape,
                              const kernels::StripeFrame& frame,
                              std::span<const kernels::Density> densities,
                              const kernels::Planner& planner) {
    RaySummer summer(runner, shape, frame, densities.size());
    for (std::size_t plan = 0; plan < densities.size(); ++plan) {
        std::vector<double> constants;
        append_constants(constants, densities[plan]);
        planner(plan, [&](const kernels::Patch& patch) {
            summer.add(constants, patch, 0, patch.directions(),
                       [&](std::uint64_t) { return plan; });
        });
    }
    return summer.finish();
}

}  // namespace mws::il

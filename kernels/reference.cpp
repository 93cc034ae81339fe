// The scalar path: the formulas as they are written, with libm, against which the others are
// checked. It visits every node of every star, whatever the tolerance.

#include <cmath>
#include <vector>

#include "common/compensated_sum.hpp"
#include "kernels/cpu_kernels.hpp"

namespace mws::kernels::reference {
namespace {

Moments moments_at(const Background& background, Vec3 point) {
    const auto& [profile, has_disk, h, q, r0, inner, outer] = background;
    const double axial = std::sqrt(point.x * point.x + point.y * point.y);
    const double s = std::sqrt(axial * axial + point.z * point.z / (q * q));

    double cusp_power = inner;
    double core_power = 3 - inner + outer;
    double halo = 0;
    switch (profile) {
        case Profile::hernquist:
            halo = 1 / (s * (s + r0) * (s + r0) * (s + r0));
            break;
        case Profile::general_hernquist:
            halo = 1 / (std::pow(s, cusp_power) * std::pow(s + r0, core_power));
            break;
        case Profile::broken_power_law:
            cusp_power = s >= r0 ? outer : inner;
            core_power = 0;
            halo = std::pow(sun_distance / s, cusp_power);
            break;
    }
    const double disk =
        has_disk ? std::exp(-disk_radial_decay * axial - disk_vertical_decay * std::abs(point.z))
                 : 0;

    const double by_s = -halo * (cusp_power / s + core_power / (s + r0));
    const double s_by_q = -point.z * point.z / (q * q * q * s);
    return {{h * halo + (1 - h) * disk, halo - disk, h * by_s * s_by_q,
             -h * halo * core_power / (s + r0)}};
}

Moments moments_at(const Stream& stream, Vec3 point) {
    const Vec3 offset = point - stream.centre;
    const double x = dot(offset, stream.across_x);
    const double y = dot(offset, stream.across_y);
    const double z = dot(offset, stream.axis);
    const double distance_squared = x * x + y * y;
    const double density = std::exp(-distance_squared / (2 * stream.sigma * stream.sigma));
    return {{density, density * x, density * y, density * x * z, density * y * z,
             density * distance_squared}};
}

template <class Component>
Moments sum_rays(const Component& density, const Rays& rays, bool gradient) {
    const auto& [mus, nus, radial] = rays.patch;
    const auto& [mu_0, mu_90, pole] = *rays.frame;
    Moments total;
    CompensatedSum value;
    for (std::uint64_t ray = rays.first; ray < rays.first + rays.count; ++ray) {
        const AngleNode& mu = mus[ray / nus.size()];
        const AngleNode& nu = nus[ray % nus.size()];
        const Vec3 u = normalised(nu.cos * (mu.cos * mu_0 + mu.sin * mu_90) + nu.sin * pole);
        for (const RadialNode& node : radial) {
            const double weight = mu.weight * nu.weight * node.weight;
            const Moments moments = moments_at(density, sun + node.distance * u);
            value.add(weight * moments.sums[Moments::value]);
            if (gradient) {
                total.add(weight, moments);
            }
        }
    }
    total.sums[Moments::value] = value.value();
    return total;
}

/// The moments of each component's share of one star.
std::vector<Moments> share_moments(const StarField& stars, const StarBlock& block, std::size_t star,
                                   const Mixture& mixture) {
    const auto& [background, streams] = mixture.densities;
    const Vec3 u{block.x[star], block.y[star], block.z[star]};
    std::vector<Moments> shares(mixture.scales.size());
    for (const SpreadSide& side : stars.sides) {
        for (const SpreadNode& node : side.nodes) {
            const double weight =
                block.norm[star] * node.weight * std::exp2(block.tilt[star] * node.t_squared);
            const Vec3 point = sun + node.ratio * block.distance[star] * u;
            shares[0].add(weight * mixture.scales[0], moments_at(background, point));
            for (std::size_t at = 1; at < shares.size(); ++at) {
                shares[at].add(weight * mixture.scales[at], moments_at(streams[at - 1], point));
            }
        }
    }
    shares[0].add(block.offset[star] * mixture.scales[0], {{background.halo_fraction, 1}});
    return shares;
}

void score_star(const StarField& stars, std::size_t block, std::size_t star, const Mixture& mixture,
                const StarOutput& output) {
    const std::vector<Moments> shares = share_moments(stars, stars.blocks[block], star, mixture);
    double total = 0;
    for (const Moments& share : shares) {
        total += share.sums[Moments::value];
    }
    if (output.total != nullptr) {
        *output.total += std::log10(total);
    }
    for (std::size_t component = 0; component < shares.size(); ++component) {
        const double share = shares[component].sums[Moments::value];
        if (output.components != nullptr) {
            output.components[component] +=
                std::abs(share) < mixture.vanishing_share ? vanished_log10 : std::log10(share);
        }
        if (output.moments != nullptr) {
            output.moments[component].add(1 / total, shares[component]);
        }
        if (output.shares != nullptr) {
            output.shares[(block * shares.size() + component) * StarBlock::size + star] = share;
        }
    }
}

void score_stars(const StarField& stars, std::size_t first_block, std::size_t block_count,
                 const Mixture& mixture, double /*tolerance*/, const StarOutput& output) {
    for (std::size_t block = first_block; block < first_block + block_count; ++block) {
        for (std::size_t star = 0; star < StarBlock::size; ++star) {
            if (stars.blocks[block].present[star] != 0) {
                score_star(stars, block, star, mixture, output);
            }
        }
    }
}

template <double (*function)(double)>
void apply(double* values, std::size_t count) {
    for (double& value : std::span(values, count)) {
        value = function(value);
    }
}

}  // namespace

extern const StepKernels float_steps;
extern const StepKernels double_steps;
extern const CpuKernels entry_points{sum_rays<Background>, sum_rays<Stream>, score_stars,
                                     apply<::exp2>,        apply<::log2>,    &float_steps,
                                     &double_steps};

}  // namespace mws::kernels::reference

double mws::kernels::density_at(const Background& background, Vec3 point) {
    return reference::moments_at(background, point).sums[Moments::value];
}

double mws::kernels::density_at(const Stream& stream, Vec3 point) {
    return reference::moments_at(stream, point).sums[Moments::value];
}

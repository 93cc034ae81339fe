// A density's sum over a patch's rays.
#pragma once

#include <cstddef>

#include "kernels/cpu_kernels.hpp"
#include "kernels/simd/lines.hpp"

namespace mws::kernels::MWS_ISA {

struct WeightedLines {
    Lines lines;
    Pack weight;
};

/// A pack of the rays from `done` on. Past the last ray come copies of it without weight.
MWS_INLINE WeightedLines lines_of(const Rays& rays, std::size_t done) {
    const std::size_t nu_count = rays.patch.nu.size();
    const AngleNode* const first_nu = rays.patch.nu.data();
    const AngleNode* mu = rays.patch.mu.data() + (rays.first + done) / nu_count;
    const AngleNode* nu = first_nu + (rays.first + done) % nu_count;
    double x[Pack::size];
    double y[Pack::size];
    double z[Pack::size];
    double weight[Pack::size];
    for (std::size_t lane = 0; lane < Pack::size; ++lane) {
        x[lane] = nu->cos * mu->cos;
        y[lane] = nu->cos * mu->sin;
        z[lane] = nu->sin;
        weight[lane] = done + lane < rays.count ? nu->weight * mu->weight : 0;
        if (done + lane + 1 < rays.count && ++nu == first_nu + nu_count) {
            nu = first_nu;
            ++mu;
        }
    }
    const Lines in_stripe{Pack::load(x), Pack::load(y), Pack::load(z)};
    const auto& [mu_0, mu_90, pole] = *rays.frame;
    const Lines u{in_stripe.along({mu_0.x, mu_90.x, pole.x}),
                  in_stripe.along({mu_0.y, mu_90.y, pole.y}),
                  in_stripe.along({mu_0.z, mu_90.z, pole.z})};
    // The length is within 1e-11 of 1, so one Newton step normalises it.
    const Pack scale = mul_add(mul_add(u.x, u.x, mul_add(u.y, u.y, u.z * u.z)), -0.5, 1.5);
    return {{u.x * scale, u.y * scale, u.z * scale}, Pack::load(weight)};
}

template <template <bool> class DensityLines, bool gradient, class Component>
[[gnu::noinline]] Moments sum_rays(const Component& density, const Rays& rays) {
    // Adding in runs keeps the rounding of a long sum near that of a short one.
    constexpr std::size_t run = 512;
    const std::size_t node_count = rays.patch.radial.size();
    Moments total;
    for (std::size_t done = 0; done < rays.count; done += Pack::size) {
        const WeightedLines weighted = lines_of(rays, done);
        DensityLines<gradient> lines(density, weighted.lines);
        for (std::size_t first = 0; first < node_count; first += run) {
            const std::size_t left = node_count - first;
            lines.add(
                PlainNodes<RadialNode>{rays.patch.radial.data() + first, left < run ? left : run});
        }
        add_weighted<gradient>(total, lines.moments(), weighted.weight);
    }
    return total;
}

}  // namespace mws::kernels::MWS_ISA

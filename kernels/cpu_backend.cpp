#include "kernels/cpu_backend.hpp"

#include <algorithm>
#include <array>

#include "common/compensated_sum.hpp"
#include "kernels/cpu_kernels.hpp"

namespace mws::kernels {
namespace {

/// Threads take the stars in chunks of this many blocks.
constexpr std::size_t chunk_blocks = 16;

std::size_t chunk_count(const StarField& stars) {
    return (stars.blocks.size() + chunk_blocks - 1) / chunk_blocks;
}

void score_chunk(const CpuKernels& kernels, const StarField& stars, std::size_t chunk,
                 const Mixture& mixture, double tolerance, const StarOutput& output) {
    const std::size_t first = chunk * chunk_blocks;
    kernels.score_stars(stars, first, std::min(chunk_blocks, stars.blocks.size() - first), mixture,
                        tolerance, output);
}

Moments sum_density(const CpuKernels& kernels, const Density& density, const Rays& rays,
                    bool gradient) {
    if (const auto* background = std::get_if<Background>(&density)) {
        return kernels.sum_background(*background, rays, gradient);
    }
    return kernels.sum_stream(std::get<Stream>(density), rays, gradient);
}

class MomentSum {
public:
    void add(const Moments& moments) {
        for (std::size_t at = 0; at < Moments::size; ++at) {
            sums_[at].add(moments.sums[at]);
        }
    }

    [[nodiscard]] Moments value() const {
        Moments moments;
        std::ranges::transform(sums_, moments.sums, &CompensatedSum::value);
        return moments;
    }

private:
    std::array<CompensatedSum, Moments::size> sums_;
};

/// The sum of `count` values that lie `stride` apart.
double strided_sum(const double* first, std::size_t count, std::size_t stride) {
    CompensatedSum sum;
    for (std::size_t at = 0; at < count; ++at) {
        sum.add(first[at * stride]);
    }
    return sum.value();
}

}  // namespace

CpuBackend::CpuBackend(const CpuPath& path, unsigned threads)
    : path_(path), pool_(std::make_shared<ThreadPool>(threads)) {}

std::shared_ptr<CpuBackend> CpuBackend::watched(Pulse pulse) const {
    auto view = std::make_shared<CpuBackend>(*this);
    view->pulse_ = std::move(pulse);
    return view;
}

void CpuBackend::pulse() const {
    if (pulse_) {
        pulse_();
    }
}

void CpuBackend::for_each(std::size_t count, const std::function<void(std::size_t)>& body) {
    pool_->for_each(count, body, pulse_);
}

std::size_t CpuBackend::batch_size() const { return std::size_t{4} * pool_->size(); }

std::vector<double> CpuBackend::sum_strips(const StripeFrame& frame, const Patch& grid,
                                           const Densities& densities, std::uint64_t first,
                                           std::size_t count) {
    const std::size_t components = densities.size();
    std::vector<double> sums(count * components);
    for_each(sums.size(), [&](std::size_t at) {
        const std::uint64_t start = (first + at / components) * strip_size;
        const auto directions = static_cast<std::size_t>(
            std::min<std::uint64_t>(strip_size, grid.directions() - start));
        const Rays rays{&frame, grid, start, directions};
        sums[at] = sum_density(*path_.kernels, densities[at % components], rays, false)
                       .sums[Moments::value];
    });
    return sums;
}

std::vector<Moments> CpuBackend::run_plans(const StripeFrame& frame,
                                           std::span<const Density> densities,
                                           const Planner& planner, bool gradient) {
    std::vector<Moments> results(densities.size());
    for_each(densities.size(), [&](std::size_t plan) {
        MomentSum sum;
        planner(plan, [&](const Patch& patch) {
            // A patch may be the whole grid. Short runs limit the rounding of the kernels' plain
            // sums, and the time between two pulses.
            const std::uint64_t run =
                patch.directions() > 1024 && patch.radial.size() > 4096 ? strip_size : 1024;
            for (std::uint64_t first = 0; first < patch.directions(); first += run) {
                pulse();
                const auto count =
                    static_cast<std::size_t>(std::min(run, patch.directions() - first));
                sum.add(sum_density(*path_.kernels, densities[plan], {&frame, patch, first, count},
                                    gradient));
            }
        });
        results[plan] = sum.value();
    });
    return results;
}

std::vector<double> CpuBackend::sum_plans(const StripeFrame& frame,
                                          std::span<const Density> densities,
                                          const Planner& planner) {
    std::vector<double> sums;
    sums.reserve(densities.size());
    for (const Moments& moments : run_plans(frame, densities, planner, false)) {
        sums.push_back(moments.sums[Moments::value]);
    }
    return sums;
}

std::vector<Moments> CpuBackend::plan_moments(const StripeFrame& frame,
                                              std::span<const Density> densities,
                                              const Planner& planner) {
    return run_plans(frame, densities, planner, true);
}

std::vector<StarSums> CpuBackend::score_stars(const std::shared_ptr<const StarField>& stars,
                                              std::span<const Mixture> mixtures,
                                              const StarRequest& request) {
    if (mixtures.empty()) {
        return {};
    }
    const std::size_t chunks = chunk_count(*stars);
    const std::size_t components = request.components ? mixtures[0].scales.size() : 0;
    const std::size_t stride = 1 + components;
    std::vector<double> parts(mixtures.size() * chunks * stride);
    for_each(mixtures.size() * chunks, [&](std::size_t at) {
        // Every mixture sees a chunk while it is in the cache.
        const std::size_t chunk = at / mixtures.size();
        const std::size_t mixture = at % mixtures.size();
        // Summed on this thread's stack, since neighbouring parts share a cache line.
        std::array<double, max_streams + 2> sums{};
        score_chunk(*path_.kernels, *stars, chunk, mixtures[mixture], request.tolerance,
                    {.total = sums.data(), .components = components > 0 ? &sums[1] : nullptr});
        std::copy_n(sums.begin(), stride, &parts[(mixture * chunks + chunk) * stride]);
    });
    std::vector<StarSums> results(mixtures.size());
    for (std::size_t mixture = 0; mixture < mixtures.size(); ++mixture) {
        const double* const first = &parts[mixture * chunks * stride];
        results[mixture].total = strided_sum(first, chunks, stride);
        for (std::size_t at = 1; at < stride; ++at) {
            results[mixture].components.push_back(strided_sum(first + at, chunks, stride));
        }
    }
    return results;
}

CpuBackend::StarMoments CpuBackend::star_moments(const StarField& stars, const Mixture& mixture,
                                                 double tolerance) {
    const std::size_t chunks = chunk_count(stars);
    const std::size_t components = mixture.scales.size();
    std::vector<double> totals(chunks);
    std::vector<Moments> parts(chunks * components);
    for_each(chunks, [&](std::size_t chunk) {
        double total = 0;
        std::array<Moments, max_streams + 1> moments;
        score_chunk(*path_.kernels, stars, chunk, mixture, tolerance,
                    {.total = &total, .moments = moments.data()});
        totals[chunk] = total;
        std::copy_n(moments.begin(), components, &parts[chunk * components]);
    });
    StarMoments result{strided_sum(totals.data(), chunks, 1), {}};
    for (std::size_t component = 0; component < components; ++component) {
        MomentSum sum;
        for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
            sum.add(parts[chunk * components + component]);
        }
        result.components.push_back(sum.value());
    }
    return result;
}

std::vector<double> CpuBackend::star_shares(const StarField& stars, const Mixture& mixture) {
    std::vector<double> shares(stars.blocks.size() * mixture.scales.size() * StarBlock::size);
    for_each(chunk_count(stars), [&](std::size_t chunk) {
        score_chunk(*path_.kernels, stars, chunk, mixture, 0, {.shares = shares.data()});
    });
    return shares;
}

}  // namespace mws::kernels

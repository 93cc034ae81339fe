#pragma once

#include <vector>

#include "common/thread_pool.hpp"
#include "kernels/backend.hpp"
#include "kernels/cpu_paths.hpp"

namespace mws::kernels {

/// Spreads one path's kernels over threads. Work is cut, and its parts are added, in a way that
/// does not depend on their number. Gradients and each star's shares are computed only here.
class CpuBackend final : public Backend {
public:
    explicit CpuBackend(const CpuPath& path = choose_cpu_path(),
                        unsigned threads = available_cores());

    [[nodiscard]] const CpuPath& path() const { return path_; }
    [[nodiscard]] ThreadPool& pool() { return *pool_; }

    /// A back end with the same path and threads, which calls `pulse` as it works.
    [[nodiscard]] std::shared_ptr<CpuBackend> watched(Pulse pulse) const;
    void pulse() const;
    /// Runs `body` for each index on the thread pool, and calls the pulse meanwhile.
    void for_each(std::size_t count, const std::function<void(std::size_t)>& body);

    [[nodiscard]] std::size_t batch_size() const override;
    std::vector<double> sum_strips(const StripeFrame& frame, const Patch& grid,
                                   const Densities& densities, std::uint64_t first,
                                   std::size_t count) override;
    std::vector<double> sum_plans(const StripeFrame& frame, std::span<const Density> densities,
                                  const Planner& planner) override;
    std::vector<StarSums> score_stars(const std::shared_ptr<const StarField>& stars,
                                      std::span<const Mixture> mixtures,
                                      const StarRequest& request) override;
    std::vector<Outcome> run(const Workload& workload, std::span<const Arguments> batch) override;

    /// Like sum_plans, but with every moment, for a gradient.
    std::vector<Moments> plan_moments(const StripeFrame& frame, std::span<const Density> densities,
                                      const Planner& planner);

    struct StarMoments {
        /// Σ log10 of each star's total share.
        double total = 0;
        /// For each component, Σ over the stars of its share's moments / the star's total share.
        std::vector<Moments> components;
    };
    StarMoments star_moments(const StarField& stars, const Mixture& mixture, double tolerance);

    /// Each star's share of each component, from every node, at
    /// [(block * components + component) * StarBlock::size + star].
    std::vector<double> star_shares(const StarField& stars, const Mixture& mixture);

private:
    std::vector<Moments> run_plans(const StripeFrame& frame, std::span<const Density> densities,
                                   const Planner& planner, bool gradient);

    CpuPath path_;
    std::shared_ptr<ThreadPool> pool_;
    Pulse pulse_;
};

}  // namespace mws::kernels

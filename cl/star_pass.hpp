#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cl/paced_kernel.hpp"
#include "kernels/stars.hpp"

namespace mws::cl {

/// Scores the stars on the device, which keeps the last catalogue that it was given.
class DeviceStarPass {
public:
    DeviceStarPass(DeviceContext& context, const Program& program);

    /// Implements kernels::Backend::score_stars.
    std::vector<kernels::StarSums> run(const std::shared_ptr<const kernels::StarField>& stars,
                                       std::span<const kernels::Mixture> mixtures,
                                       const kernels::StarRequest& request);

private:
    void keep(const std::shared_ptr<const kernels::StarField>& stars);
    /// For each mixture, `outputs` sums: the total's, then the components'.
    std::vector<double> score(std::span<const kernels::Mixture> mixtures, double tolerance,
                              std::size_t outputs);

    DeviceContext& context_;
    PacedKernel kernel_;
    RunSums sums_;
    std::shared_ptr<const kernels::StarField> stars_;
    Scratch densities_, blocks_, sides_, nodes_;
};

}  // namespace mws::cl

#include "cl/plan_pass.hpp"

namespace mws::cl {

std::vector<double> PlanPass::run(const kernels::StripeFrame& frame, const PlanBatch& batch) {
    const std::size_t groups = batch.groups();
    cl_mem parts = parts_.reserve(context_, groups * sizeof(double));
    kernel_.run(groups, static_cast<double>(batch.points) / static_cast<double>(groups),
                frame_.fill(context_, std::span(&frame, 1)),
                densities_.fill(context_, batch.densities), parcels_.fill(context_, batch.parcels),
                cl_uint(batch.parcels.size()), pieces_.fill(context_, batch.pieces),
                angles_.fill(context_, batch.angles.nodes()),
                radial_.fill(context_, batch.radial.nodes()), parts);
    return context_.read(parts, groups);
}

}  // namespace mws::cl

#include "cl/plan_pass.hpp"

namespace mws::cl {

std::vector<double> PlanPass::run(const kernels::StripeFrame& frame, const PlanBatch& batch) {
    const std::size_t groups = batch.groups();
    cl_mem parts = parts_.reserve(session_, groups * sizeof(double));
    kernel_.run(groups, static_cast<double>(batch.points) / static_cast<double>(groups),
                frame_.fill(session_, std::span(&frame, 1)),
                densities_.fill(session_, batch.densities), parcels_.fill(session_, batch.parcels),
                cl_uint(batch.parcels.size()), pieces_.fill(session_, batch.pieces),
                angles_.fill(session_, batch.angles.nodes()),
                radial_.fill(session_, batch.radial.nodes()), parts);
    return session_.read(parts, groups);
}

}  // namespace mws::cl

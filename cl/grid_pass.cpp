#include "cl/grid_pass.hpp"

#include <algorithm>

#include "cl/records.hpp"

namespace mws::cl {

GridPass::GridPass(DeviceContext& context, const Program& program)
    : context_(context), kernel_(context, program, "sum_grid"), sums_(context, program) {}

std::vector<double> GridPass::run(const kernels::StripeFrame& frame, const kernels::Patch& grid,
                                  const kernels::Densities& densities, std::uint64_t first,
                                  std::size_t count) {
    const std::size_t components = densities.size();
    std::vector<records::DensityRecord> density_records;
    density_records.reserve(components);
    for (std::size_t component = 0; component < components; ++component) {
        density_records.push_back(record_of(densities[component]));
    }
    cl_mem on_frame = frame_.fill(context_, std::span(&frame, 1));
    cl_mem on_densities = densities_.fill(context_, density_records);
    cl_mem mu = mu_.fill(context_, grid.mu);
    cl_mem nu = nu_.fill(context_, grid.nu);
    cl_mem radial = radial_.fill(context_, grid.radial);

    constexpr std::size_t group_nodes = group_size / kernels::strip_size * records::segment_nodes;
    const std::size_t length = std::max<std::size_t>(1, parts_for(grid.radial.size(), group_nodes));
    const auto group_work =
        static_cast<double>(std::min<std::size_t>(grid.radial.size() + 1, records::segment_nodes));
    const std::size_t strips_at_once = RunSums::bundles_at_once(components * length);
    std::vector<double> result;
    for (std::size_t done = 0; done < count; done += strips_at_once) {
        const std::size_t runs = std::min(strips_at_once, count - done) * components;
        const std::vector<double> sums = sums_.sum(runs, length, [&](cl_mem parts) {
            kernel_.run(runs * length, group_work, on_frame, on_densities, cl_uint(components), mu,
                        cl_uint(grid.mu.size()), nu, cl_uint(grid.nu.size()), radial,
                        cl_uint(grid.radial.size()), cl_uint(first + done), cl_uint(length), parts);
        });
        result.insert(result.end(), sums.begin(), sums.end());
    }
    return result;
}

}  // namespace mws::cl

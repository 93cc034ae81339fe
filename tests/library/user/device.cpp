// Opens the best OpenCL device, as a program written against release 2.1 does.
#include <iostream>
#include <memory>
#include <vector>

#include "cl/backend.hpp"
#include "cl/choice.hpp"

int main() {
    try {
        const std::vector<mws::cl::Platform> platforms = mws::cl::list_platforms();
        const auto [platform, device] = mws::cl::choose_device(platforms, {});
        const auto cpu = std::make_shared<mws::kernels::CpuBackend>();
        std::cout << mws::cl::open_backend(platforms[platform].devices[device], cpu)->batch_size();
    } catch (const mws::kernels::BackendError& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}

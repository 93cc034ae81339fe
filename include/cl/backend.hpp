// The OpenCL back end.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "cl/devices.hpp"
#include "cl/pacing.hpp"
#include "kernels/backend.hpp"
#include "kernels/cpu_backend.hpp"

namespace mws::cl {

struct BackendSettings {
    Pacing pacing;
    /// Where compiled kernels are kept. If it is empty, they are not cached.
    std::filesystem::path cache_folder;
    /// If set, is told how the kernels were built and, on destruction, what the device did.
    std::function<void(const std::string& line)> detail;
    /// It also takes the gradients that are too small to gain from it.
    bool takes_all_work = false;
};

/// The user's own, or empty if there is none.
std::filesystem::path usual_cache_folder();

/// Throws BackendError, as does the first call that needs kernels if they cannot be built.
/// Plans are made on `host`'s threads.
std::shared_ptr<kernels::Backend> open_backend(const Device& device,
                                               std::shared_ptr<kernels::CpuBackend> host,
                                               BackendSettings settings = {});

}  // namespace mws::cl

#pragma once

#include <map>
#include <vector>

#include "cl/device_context.hpp"
#include "cl/il_backend.hpp"
#include "il/layout.hpp"
#include "il/target.hpp"

namespace mws::cl {

/// Runs batches on a device, for one thread at a time. A shape's kernel is built, patched, rebuilt
/// and checked on first use. Throws BackendError or il::Declined; use it no more after that.
class IlRunner {
public:
    IlRunner(const Device& device, const il::Target& target, IlSettings settings);
    ~IlRunner();

    std::vector<double> run(const il::Batch& batch);

private:
    struct Built {
        Program program;
        Kernel kernel;
        Pacer pacer;
    };

    [[nodiscard]] Built build(const il::Shape& shape) const;
    void check_against_cpu(Built& built, const il::Shape& shape);
    /// The last `apart` groups do not share a launch with the others.
    std::vector<double> launch(Built& built, const il::Batch& batch, std::size_t apart = 0);

    il::Target target_;
    IlSettings settings_;
    DeviceContext context_;
    std::map<il::Shape, Built> kernels_;
    Scratch sums_;
    Scratch rays_;
    Scratch tables_;
};

}  // namespace mws::cl

// From the options that name a workunit to an evaluator for it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "common/bytes.hpp"
#include "separation/commands/gpu.hpp"
#include "separation/commands/options.hpp"
#include "separation/commands/session.hpp"
#include "separation/input/parameter_file.hpp"
#include "separation/likelihood/evaluator.hpp"

namespace mws {

struct WorkunitOptions {
    std::string parameter_file = "astronomy_parameters.txt";
    std::string star_file = "stars.txt";
    /// Whether -a and -s were given.
    bool names_parameters = false;
    bool names_stars = false;
    /// Set its script_arguments to what Session::start returns: those are the vectors' values.
    ModelOptions model;
    /// The N of -np.
    std::optional<std::size_t> value_count;
};

/// -a, -f, -y, --model, -np and -p.
void add_model_options(OptionTable& table, WorkunitOptions& options);
/// Those and -s.
void add_workunit_options(OptionTable& table, WorkunitOptions& options);

struct ComputeOptions {
    std::optional<unsigned> threads;
    /// The names of the forced CPU paths.
    std::vector<std::string> paths;
    Quadrature quadrature = Quadrature::fast;
    GpuOptions gpu;
};

/// --nthreads, --quadrature and the --force flags. The GPU's are add_gpu_options.
void add_compute_options(OptionTable& table, ComputeOptions& options);

struct Parameters {
    /// With the file's own values.
    ParameterFile file;
    /// The command line's vectors, or else the file's one.
    std::vector<Vector> vectors;
};

Parameters load_parameters(Session& session, const WorkunitOptions& options);

struct Workunit {
    Parameters parameters;
    std::vector<Star> stars;
    Evaluator evaluator;
    /// The name of the OpenCL device in use, or empty.
    std::string device;
    /// False while a device is in use and the user wants no checkpoints with one.
    bool may_checkpoint = true;
};

/// Reads both files, opens a device if one is wanted, and says which path or device will run.
/// With --list-devices or --emit-il, prints that instead and throws Answered.
Workunit load_workunit(Session& session, const WorkunitOptions& options,
                       const ComputeOptions& compute);

/// For SavedWork::describe_inputs: the model, the stars, the vectors and the quadrature.
void describe_workunit(const Workunit& workunit, ByteWriter& out);

/// Under BOINC, says that the device failed and moves the workunit to the CPU. Standalone, throws.
void fall_back_to_cpu(Session& session, Workunit& workunit, const kernels::BackendError& error);

/// Calls `step`, which uses workunit.evaluator; and again on the CPU if that is the fallback.
template <class Step>
auto with_cpu_fallback(Session& session, Workunit& workunit, const Step& step) {
    try {
        return step();
    } catch (const kernels::BackendError& error) {
        fall_back_to_cpu(session, workunit, error);
    }
    return step();
}

}  // namespace mws

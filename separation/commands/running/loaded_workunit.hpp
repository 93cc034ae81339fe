// From the options that name a workunit, or a survey, to an evaluator for it.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "common/bytes.hpp"
#include "separation/commands/devices/gpu.hpp"
#include "separation/commands/options/workunit_options.hpp"
#include "separation/commands/running/loaded_survey.hpp"
#include "separation/commands/running/vector_source.hpp"
#include "separation/input/parameter_file.hpp"
#include "separation/likelihood/evaluator.hpp"

namespace mws {

struct Parameters {
    /// With the file's own values.
    ParameterFile file;
    /// The command line's vectors, or else the file's one.
    std::vector<Vector> vectors;
};

using AnyParameters = std::variant<Parameters, SurveyParameters>;
AnyParameters load_model(Invocation& invocation, const WorkunitOptions& options);
/// Throws InputError for a survey.
Parameters load_parameters(Invocation& invocation, const WorkunitOptions& options);

/// Throws InputError if the command line gave a bundle.
const Vector& only_vector(const std::vector<Vector>& vectors);

struct LoadedWorkunit {
    Parameters parameters;
    std::vector<Star> stars;
    Evaluator evaluator;
    /// The name of the OpenCL device in use, or empty.
    std::string device;
    /// False while a device is in use and the user wants no checkpoints with one.
    bool may_checkpoint = true;
    /// Empty unless the options ask for them.
    OtherColumns others;
};

using Loaded = std::variant<LoadedWorkunit, LoadedSurvey>;

const std::vector<Vector>& vectors_of(const Loaded& loaded);
VectorLayout layout_of(const Loaded& loaded);

std::shared_ptr<kernels::CpuBackend> cpu_for(const Invocation& invocation,
                                             const ComputeOptions& compute);

/// Reads the files, opens a device if one is wanted, and says which path or device will run.
/// With --list-devices or --emit-il, prints that instead and throws Answered.
Loaded load(Invocation& invocation, const WorkunitOptions& options, const ComputeOptions& compute);
/// The same, which throws InputError for a survey.
LoadedWorkunit load_workunit(Invocation& invocation, const WorkunitOptions& options,
                             const ComputeOptions& compute);

/// For SavedWork::describe_inputs: the model, the stars, the vectors and the quadrature.
void describe_workunit(const LoadedWorkunit& workunit, ByteWriter& out);

/// Under BOINC, says that the device failed and moves the workunit to the CPU. Standalone, throws.
void fall_back_to_cpu(Invocation& invocation, LoadedWorkunit& workunit,
                      const kernels::BackendError& error);

/// Calls `step`, which uses workunit.evaluator; and again on the CPU if that is the fallback.
template <class Step>
auto with_cpu_fallback(Invocation& invocation, LoadedWorkunit& workunit, const Step& step) {
    try {
        return step();
    } catch (const kernels::BackendError& error) {
        fall_back_to_cpu(invocation, workunit, error);
    }
    return step();
}

}  // namespace mws

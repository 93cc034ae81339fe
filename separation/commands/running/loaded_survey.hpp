// From the options that name a survey to an evaluator for it.
#pragma once

#include <vector>

#include "common/bytes.hpp"
#include "separation/commands/options/workunit_options.hpp"
#include "separation/commands/running/invocation.hpp"
#include "separation/input/survey/survey_file.hpp"
#include "separation/likelihood/survey/evaluator.hpp"

namespace mws {

struct SurveyParameters {
    /// With the file's own values.
    survey::Survey survey;
    /// The command line's vectors, or else the file's one.
    std::vector<Vector> vectors;
};

struct LoadedSurvey {
    std::vector<Vector> vectors;
    /// All the rows of its tables, also those that do not count.
    std::vector<survey::ObservedStar> stars;
    survey::Evaluator evaluator;
    Quadrature quadrature;
    /// Empty unless the options ask for them.
    OtherColumns others;
};

/// Names are resolved as the client says, and guarded as inputs.
survey::Sources sources_of(Invocation& invocation);

LoadedSurvey load_survey(Invocation& invocation, SurveyParameters parameters,
                         const WorkunitOptions& options, const ComputeOptions& compute,
                         const std::shared_ptr<kernels::CpuBackend>& cpu);

/// For SavedWork::describe_inputs: the fields, the components, the stars, the vectors and the
/// quadrature.
void describe_survey(const LoadedSurvey& loaded, ByteWriter& out);

}  // namespace mws

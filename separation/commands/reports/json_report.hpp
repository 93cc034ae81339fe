#pragma once

#include <optional>
#include <string>

#include "separation/commands/running/evaluation.hpp"
#include "separation/likelihood/separation.hpp"

namespace mws {

/// The text of --json. A batch is summed up, since its results are in the results file.
std::string format_json_report(const LoadedWorkunit& workunit, const Scores& scores, bool batch,
                               const std::optional<Separation>& separation);
std::string format_json_report(const LoadedSurvey& loaded, const Scores& scores, bool batch);

}  // namespace mws

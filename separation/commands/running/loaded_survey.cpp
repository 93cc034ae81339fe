#include "separation/commands/running/loaded_survey.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/platform/platform.hpp"
#include "separation/commands/running/checkpoints.hpp"
#include "separation/fit/survey/fit.hpp"
#include "separation/likelihood/catalogue.hpp"

namespace mws {
survey::Sources sources_of(Invocation& invocation) {
    return {.resolve = [&](const std::string& name) { return invocation.input(name); }};
}

LoadedSurvey load_survey(Invocation& invocation, SurveyParameters parameters,
                         const WorkunitOptions& options, const ComputeOptions& compute,
                         const std::shared_ptr<kernels::CpuBackend>& cpu) {
    const Pulse pulse = progress_pulse(invocation);
    const survey::Survey& model = parameters.survey;
    if (!options.names_stars && !options.star_columns.empty()) {
        throw InputError(
            "--columns is for the table of -s; a field of a survey has `columns` of its own");
    }
    auto columns = survey::keyed_columns(options.star_columns);
    if (columns.empty() &&
        platform::same_name(real_path(options.star_file), real_path(model.fields[0].stars))) {
        columns = model.fields[0].columns;
    }
    OtherColumns others;
    OtherColumns* const kept = options.keep_other_columns ? &others : nullptr;
    std::vector<survey::ObservedStar> stars =
        options.names_stars
            ? survey::read_one_table(model, invocation.input(options.star_file),
                                     invocation.warner(), columns, pulse, kept)
            : survey::read_stars(model, invocation.warner(), sources_of(invocation), pulse, kept);
    survey::Evaluator evaluator =
        survey::Evaluator(model, stars, cpu->watched(pulse)).with_cpu(cpu);
    evaluator.warn_of_misfit(invocation.warner());
    for (std::size_t field = 0; field < model.fields.size(); ++field) {
        invocation.detail(fmt::format("Field {}: {} stars in {:.2f} square degrees",
                                      model.fields[field].name,
                                      evaluator.catalogue().detections()[field].star_count(),
                                      degrees(degrees(evaluator.catalogue().areas()[field]))));
    }
    invocation.detail(fmt::format("Survey: {} components; {} of {} stars count",
                                  model.components.size(), evaluator.star_count(), stars.size()));
    return {std::move(parameters.vectors), std::move(stars), std::move(evaluator),
            compute.quadrature, std::move(others)};
}

void describe_survey(const LoadedSurvey& loaded, ByteWriter& out) {
    out.text("survey " + survey::digest_of(loaded.evaluator));
    out.text(name_of(loaded.quadrature));
    out.reals(vector_of(loaded.evaluator.survey()));
    for (const Vector& vector : loaded.vectors) {
        out.reals(vector);
    }
}

}  // namespace mws

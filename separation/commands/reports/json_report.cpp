#include "separation/commands/reports/json_report.hpp"

#include <nlohmann/json.hpp>

#include "separation/likelihood/catalogue.hpp"
#include "separation/workunit/model/schema.hpp"

namespace mws {

namespace {

using ReportJson = nlohmann::ordered_json;

constexpr int report_format = 1;

template <class Value>
std::vector<Value> of_streams(const std::vector<Value>& components) {
    return {components.begin() + 1, components.end()};
}

ReportJson model_report(const Model& model) {
    ReportJson areas = ReportJson::array();
    for (const Area& area : model.areas) {
        ReportJson& sides = areas.emplace_back();
        for (const AreaSide& side : area_sides) {
            const auto [min, max, steps] = area.*side.member;
            sides[std::string(side.key)] = {{"min", min}, {"max", max}, {"steps", steps}};
        }
    }
    const Background& background = model.background;
    return {{"generation", name_of(model.generation)},
            {"modfit", model.modfit},
            {"newbg", model.newbg},
            {"wedge", model.wedge},
            {"convolve", model.convolve},
            {"inner", background.inner},
            {"outer", background.outer},
            {"quadratic", {background.a, background.b, background.c}},
            {"streams", model.streams.size()},
            {"areas", areas},
            {"parameter_names", parameter_names(model)}};
}

ReportJson result_report(const Vector& vector, const Result& result) {
    return {{"vector", vector},
            {"search_likelihood", result.search_likelihood},
            {"background_integral", result.integrals.at(0)},
            {"stream_integral", of_streams(result.integrals)},
            {"background_likelihood", result.likelihoods.at(0)},
            {"stream_only_likelihood", of_streams(result.likelihoods)},
            {"points", result.points},
            {"warning", result.failed() ? ReportJson(result.warning) : ReportJson()}};
}

}  // namespace

std::string format_json_report(const LoadedWorkunit& workunit, const Scores& scores, bool batch,
                               const std::optional<Separation>& separation) {
    const EvaluatorSettings& settings = workunit.evaluator.settings();
    ReportJson report = {{"format", report_format},
                         {"version", application_version()},
                         {"model", model_report(workunit.evaluator.model())},
                         {"stars", workunit.stars.size()},
                         {"path", settings.device ? "opencl" : settings.cpu->path().name},
                         {"device", settings.device ? ReportJson(workunit.device) : ReportJson()},
                         {"threads", settings.cpu->pool().size()},
                         {"quadrature", name_of(settings.quadrature)},
                         {"vectors", scores.count},
                         {"failed", scores.failed}};
    for (std::size_t i = 0; !batch && i < scores.tagged.size(); ++i) {
        report["results"].push_back(
            result_report(workunit.parameters.vectors[i], scores.tagged[i]));
    }
    if (separation) {
        report["separation"] = {{"expected", separation->expected}, {"drawn", separation->drawn}};
    }
    // A driver may name its device in any encoding.
    return report.dump(2, ' ', false, ReportJson::error_handler_t::replace) + "\n";
}

std::string format_json_report(const LoadedSurvey& loaded, const Scores& scores, bool batch) {
    const survey::Evaluator& evaluator = loaded.evaluator;
    ReportJson model = {{"sun_distance", evaluator.survey().sun_distance}};
    for (std::size_t at = 0; const survey::Field& field : evaluator.survey().fields) {
        model["fields"].push_back(
            {{"name", field.name},
             {"stars",
              static_cast<std::size_t>(evaluator.catalogue().detections()[at].star_count())},
             {"square_degrees", degrees(degrees(evaluator.catalogue().areas()[at]))}});
        ++at;
    }
    for (const survey::Component& component : evaluator.survey().components) {
        model["components"].push_back({{"name", component.name}, {"kind", component.kind->name}});
    }
    model["parameter_names"] = column(parameter_table(evaluator.survey()), &Parameter::name);
    ReportJson report = {{"format", report_format},
                         {"version", application_version()},
                         {"model", model},
                         {"stars", evaluator.star_count()},
                         {"path", evaluator.cpu().path().name},
                         {"threads", evaluator.cpu().pool().size()},
                         {"quadrature", name_of(loaded.quadrature)},
                         {"vectors", scores.count},
                         {"failed", scores.failed}};
    for (std::size_t at = 0; !batch && at < scores.tagged.size(); ++at) {
        const Result& result = scores.tagged[at];
        report["results"].push_back(
            {{"vector", loaded.vectors[at]},
             {"search_likelihood", result.search_likelihood},
             {"log_likelihood", result.failed()
                                    ? ReportJson()
                                    : ReportJson(result.search_likelihood * evaluator.log_scale())},
             {"expected", result.integrals},
             {"shares", result.likelihoods},
             {"warning", result.failed() ? ReportJson(result.warning) : ReportJson()}});
    }
    return report.dump(2) + "\n";
}

}  // namespace mws

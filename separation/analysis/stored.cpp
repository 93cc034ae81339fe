// The JSON forms of a search's state and of a report.
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "common/error.hpp"
#include "separation/fit/report.hpp"
#include "separation/fit/search_state.hpp"

namespace mws {
namespace {

using Json = nlohmann::ordered_json;

struct StoredFormat {
    std::string_view name;
    int version;
};

constexpr StoredFormat state_format{"milkyway_separation search state", 1};
constexpr StoredFormat report_format{"milkyway_separation fit", 1};

/// Throws InputError with `what` before the cause, whatever is wrong with the text.
template <class Read>
auto read_stored(std::string_view text, const StoredFormat& format, const std::string& what,
                 const Read& read) {
    try {
        const Json json = Json::parse(text, [](int depth, Json::parse_event_t, const Json&) {
            // Copying a value recurses, so a very deep one would overflow the stack.
            constexpr int deepest = 16;
            if (depth > deepest) {
                throw InputError("its lists are nested too deeply");
            }
            return true;
        });
        if (!json.is_object() || json.value("format", "") != format.name) {
            throw InputError(fmt::format("its \"format\" is not \"{}\"", format.name));
        }
        if (const int version = json.at("version"); version != format.version) {
            throw InputError(fmt::format("it has format version {}, and this program reads {}",
                                         version, format.version));
        }
        return read(json);
    } catch (const Json::exception& error) {
        throw InputError(fmt::format("{}: {}", what, error.what()));
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", what, error.what()));
    }
}

template <class List, class Convert>
Json json_list(const List& list, const Convert& convert) {
    Json json = Json::array();
    for (const auto& item : list) {
        json.push_back(convert(item));
    }
    return json;
}

template <class Convert>
auto list_from(const Json& json, const Convert& convert) {
    std::vector<decltype(convert(json))> list;
    for (const Json& item : json.get_ref<const Json::array_t&>()) {
        list.push_back(convert(item));
    }
    return list;
}

Json json_history(const std::vector<Milestone>& history) {
    return json_list(history, [](const Milestone& milestone) {
        return Json{{"seconds", milestone.seconds},
                    {"evaluations", milestone.evaluations},
                    {"search_likelihood", milestone.search_likelihood}};
    });
}

std::vector<Milestone> history_from(const Json& json) {
    return list_from(json, [](const Json& item) {
        return Milestone{item.at("seconds"), item.at("evaluations"), item.at("search_likelihood")};
    });
}

double number_from(const Json& json) {
    return json.is_null() ? std::numeric_limits<double>::quiet_NaN() : json.get<double>();
}

Vector numbers_from(const Json& json) { return list_from(json, number_from); }

std::string text_from(const Json& json) { return json; }

/// For an enumeration whose values run from 0 to `last`.
template <class Enum>
Enum named_value(const Json& json, Enum last) {
    for (int value = 0; value <= static_cast<int>(last); ++value) {
        if (text_from(json) == name_of(static_cast<Enum>(value))) {
            return static_cast<Enum>(value);
        }
    }
    throw InputError(fmt::format("the name '{}' is unknown", text_from(json)));
}

std::optional<double> number_in(const Json& json, const char* key) {
    return json.value(key, Json()).is_null() ? std::nullopt
                                             : std::optional(json.at(key).get<double>());
}

void add_number(Json& json, const char* key, const std::optional<double>& number) {
    if (number) {
        json[key] = *number;
    }
}

Json json_clumps(const Clumps& clumps) {
    return {{"amplitude", clumps.amplitude},
            {"angle", clumps.angle},
            {"depth", clumps.depth},
            {"fine", clumps.fine},
            {"fixed", clumps.fixed}};
}

Clumps clumps_from(const Json& json) {
    return {json.at("amplitude"), json.at("angle"), json.at("depth"), json.at("fine"),
            json.at("fixed")};
}

Json json_outline(const SurveyOutline& outline) {
    const auto json_component = [](const ComponentOutline& one) {
        Json json{{"name", one.name}, {"kind", one.kind}};
        if (!one.knots.empty()) {
            json.update({{"pole", one.pole},
                         {"origin", one.origin},
                         {"knots", one.knots},
                         {"smoothness", one.smoothness}});
        }
        if (!one.bounds.empty()) {
            json["bounds"] = json_list(
                one.bounds, [](const Interval& ends) { return Json{ends.min, ends.max}; });
        }
        if (!one.ratios.empty()) {
            json["ratios"] = one.ratios;
        }
        if (!one.spline_smoothness.empty()) {
            json["spline_smoothness"] = one.spline_smoothness;
        }
        return json;
    };
    Json json{{"sun_distance", outline.sun_distance},
              {"components", json_list(outline.components, json_component)},
              {"units", outline.units}};
    for (const auto& [tracer, clumps] : outline.clumps) {
        json["clumps"][tracer] = json_clumps(clumps);
    }
    return json;
}

SurveyOutline outline_from(const Json& json) {
    const auto component_from = [](const Json& item) {
        ComponentOutline one{item.at("name"), item.at("kind")};
        if (item.contains("knots")) {
            one = {one.name,
                   one.kind,
                   item.at("pole"),
                   item.at("origin"),
                   numbers_from(item.at("knots")),
                   item.at("smoothness")};
        }
        one.bounds = list_from(item.value("bounds", Json::array()),
                               [](const Json& ends) { return Interval{ends.at(0), ends.at(1)}; });
        one.ratios = list_from(item.value("ratios", Json::array()), text_from);
        one.spline_smoothness = item.value("spline_smoothness", one.spline_smoothness);
        return one;
    };
    SurveyOutline outline{json.at("sun_distance"), list_from(json.at("components"), component_from),
                          list_from(json.at("units"), text_from)};
    const Json clumps = json.value("clumps", Json::object());
    for (const auto& [tracer, own] : clumps.get_ref<const Json::object_t&>()) {
        outline.clumps[tracer] = clumps_from(own);
    }
    return outline;
}

std::optional<SurveyOutline> survey_in(const Json& json) {
    return json.contains("survey") ? std::optional(outline_from(json.at("survey"))) : std::nullopt;
}

Json json_goodness(const std::optional<Goodness>& goodness) {
    return goodness ? Json{{"chi_square", goodness->chi_square},
                           {"cells", goodness->cells},
                           {"degrees_of_freedom", goodness->degrees_of_freedom},
                           {"p_value", goodness->p_value}}
                    : Json();
}

std::optional<Goodness> goodness_in(const Json& json) {
    const Json own = json.value("goodness", Json());
    return own.is_null() ? std::nullopt
                         : std::optional(Goodness{own.at("chi_square"), own.at("cells"),
                                                  own.at("degrees_of_freedom"),
                                                  number_from(own.at("p_value"))});
}

void add_judgement(const FitReport& report, Json& json) {
    if (report.goodness) {
        json["goodness"] = json_goodness(report.goodness);
    }
    for (const auto& [behind, names, vector] : report.rivals) {
        json["rivals"].push_back({{"behind", behind}, {"names", names}, {"vector", vector}});
    }
    for (const auto& [streams, log_likelihood, bic, goodness, ending, log_evidence] :
         report.comparison) {
        json["comparison"].push_back({{"streams", streams},
                                      {"log_likelihood", log_likelihood},
                                      {"bic", bic},
                                      {"goodness", json_goodness(goodness)},
                                      {"ending", name_of(ending)}});
        add_number(json["comparison"].back(), "log_evidence", log_evidence);
    }
    add_number(json, "log_evidence", report.log_evidence);
    for (const auto& [key, list] :
         {std::pair{"significance", &report.significance}, {"limits", &report.limits}}) {
        if (!list->empty()) {
            json[key] = *list;
        }
    }
    if (report.clumps) {
        json["clumps"] = json_clumps(*report.clumps);
    }
    if (!report.catalogue.empty()) {
        json["catalogue"] = report.catalogue;
    }
}

void read_judgement(const Json& json, FitReport& report) {
    report.goodness = goodness_in(json);
    report.rivals = list_from(json.value("rivals", Json::array()), [](const Json& item) {
        return Rival{item.at("behind"), list_from(item.at("names"), text_from),
                     numbers_from(item.at("vector"))};
    });
    report.comparison = list_from(json.value("comparison", Json::array()), [](const Json& item) {
        return ComparedFit{item.at("streams"),
                           item.at("log_likelihood"),
                           item.at("bic"),
                           goodness_in(item),
                           named_value(item.at("ending"), Ending::stopped),
                           number_in(item, "log_evidence")};
    });
    report.log_evidence = number_in(json, "log_evidence");
    report.significance = numbers_from(json.value("significance", Json::array()));
    report.limits = numbers_from(json.value("limits", Json::array()));
    if (json.contains("clumps")) {
        report.clumps = clumps_from(json.at("clumps"));
    }
    report.catalogue = json.value("catalogue", "");
}

void check_lengths(const FitReport& report) {
    const std::size_t size = report.vector.size();
    const auto fits = [&](const auto& list) { return list.size() == size; };
    std::set<std::string> components;
    for (const std::string& name : report.names) {
        components.insert(name.substr(0, name.find('.') + 1));
    }
    if (!fits(report.names) || !fits(report.errors) || !fits(report.status) ||
        !fits(report.covariance) || !std::ranges::all_of(report.covariance, fits) ||
        (report.survey && !fits(report.survey->units)) ||
        (!report.limits.empty() && !fits(report.limits)) ||
        (!report.significance.empty() && report.significance.size() != report.star_counts.size()) ||
        std::ranges::any_of(
            report.rivals,
            [](const Rival& one) { return one.names.size() != one.vector.size(); }) ||
        (report.survey ? report.survey->components.size() : components.size()) !=
            report.star_counts.size()) {
        throw InputError("its lists differ in length");
    }
}

FitReport report_from(const Json& json) {
    FitReport report;
    report.workunit = json.at("workunit");
    report.star_count = json.at("stars");
    report.search_likelihood = json.at("search_likelihood");
    report.log_likelihood = json.at("log_likelihood");
    report.bic = json.at("bic");
    report.names = list_from(json.at("names"), text_from);
    report.vector = numbers_from(json.at("vector"));
    report.errors = numbers_from(json.at("errors"));
    report.status = list_from(json.at("status"), [](const Json& item) {
        return named_value(item, ParameterStatus::unmeasured);
    });
    report.covariance = list_from(json.at("covariance"), numbers_from);
    report.star_counts = numbers_from(json.at("star_counts"));
    report.warnings = list_from(json.at("warnings"), text_from);
    report.strategy = json.at("strategy");
    report.seed = json.at("seed");
    report.ending = named_value(json.at("ending"), Ending::stopped);
    report.evaluations = json.at("evaluations");
    report.seconds = json.at("seconds");
    report.history = history_from(json.at("history"));
    report.merged = list_from(json.at("merged"), [](const Json& item) {
        return MergedFit{item.at("source"), item.at("seed"), item.at("search_likelihood"),
                         number_in(item, "bic"), number_in(item, "log_evidence")};
    });
    if (json.contains("wedge")) {
        report.wedge = json.at("wedge").get<int>();
    }
    if (json.contains("modfit")) {
        report.flags = {json.at("modfit"), json.at("newbg")};
    }
    report.survey = survey_in(json);
    if (report.survey) {
        report.lattice_error = number_from(json.at("lattice_error"));
    }
    report.engine = json.value("engine", 1);
    read_judgement(json, report);
    check_lengths(report);
    return report;
}

}  // namespace

std::string format_search_state(const SearchState& state) {
    const Json population = json_list(state.population, [](const Candidate& candidate) {
        return Json{{"vector", candidate.vector},
                    {"search_likelihood", candidate.search_likelihood}};
    });
    Json json{{"format", state_format.name},
              {"version", state_format.version},
              {"rounds", state.rounds},
              {"rounds_without_gain", state.rounds_without_gain},
              {"evaluations", state.evaluations},
              {"seconds", state.seconds},
              {"fraction", state.fraction},
              {"population", population},
              {"history", json_history(state.history)}};
    if (state.survey) {
        json["survey"] = json_outline(*state.survey);
    }
    if (!state.finished.empty()) {
        json["finished"] = state.finished;
    }
    if (!state.tried.empty()) {
        json["tried"] = state.tried;
    }
    return json.dump();
}

SearchState parse_search_state(std::string_view text) {
    return read_stored(text, state_format, "the saved search is unusable", [](const Json& json) {
        const auto candidate_from = [](const Json& item) {
            return Candidate{numbers_from(item.at("vector")), item.at("search_likelihood")};
        };
        return SearchState{.rounds = json.at("rounds"),
                           .rounds_without_gain = json.at("rounds_without_gain"),
                           .evaluations = json.at("evaluations"),
                           .seconds = json.at("seconds"),
                           .fraction = json.at("fraction"),
                           .population = list_from(json.at("population"), candidate_from),
                           .history = history_from(json.at("history")),
                           .survey = survey_in(json),
                           .finished = list_from(json.value("finished", Json::array()), text_from),
                           .tried = list_from(json.value("tried", Json::array()), numbers_from)};
    });
}

std::string format_report_json(const FitReport& report) {
    const Json merged = json_list(report.merged, [](const MergedFit& fit) {
        Json json{{"source", fit.source},
                  {"seed", fit.seed},
                  {"search_likelihood", fit.search_likelihood}};
        add_number(json, "bic", fit.bic);
        add_number(json, "log_evidence", fit.log_evidence);
        return json;
    });
    Json json{{"format", report_format.name},
              {"version", report_format.version},
              {"workunit", report.workunit},
              {"stars", report.star_count},
              {"search_likelihood", report.search_likelihood},
              {"log_likelihood", report.log_likelihood},
              {"bic", report.bic},
              {"names", report.names},
              {"vector", report.vector},
              {"errors", report.errors},
              {"status",
               json_list(report.status, [](ParameterStatus status) { return name_of(status); })},
              {"star_counts", report.star_counts},
              {"warnings", report.warnings},
              {"strategy", report.strategy},
              {"seed", report.seed},
              {"ending", name_of(report.ending)},
              {"evaluations", report.evaluations},
              {"seconds", report.seconds},
              {"history", json_history(report.history)},
              {"merged", merged},
              {"covariance", report.covariance}};
    if (report.wedge) {
        json["wedge"] = *report.wedge;
    }
    if (report.flags) {
        json["modfit"] = report.flags->modfit;
        json["newbg"] = report.flags->newbg;
    }
    if (report.survey) {
        json["survey"] = json_outline(*report.survey);
        json["lattice_error"] = report.lattice_error;
    }
    if (report.engine > 1) {
        json["engine"] = report.engine;
    }
    add_judgement(report, json);
    // A source is a file's name, which need not be UTF-8.
    return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

FitReport parse_report_json(std::string_view text, const std::string& source) {
    return read_stored(text, report_format, fmt::format("{}: not a fit's JSON report", source),
                       report_from);
}

}  // namespace mws

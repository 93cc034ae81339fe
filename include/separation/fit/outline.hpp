// What a report or a checkpoint must say of a survey, whose search changes the model itself.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "separation/model/clumps.hpp"
#include "separation/model/parameter_table.hpp"

namespace mws {

struct ComponentOutline {
    std::string name;
    std::string kind;
    // These four are the fields of survey::StreamFrame.
    std::array<double, 2> pole{};
    std::array<double, 2> origin{};
    Vector knots;
    double smoothness = 1;
    /// Each parameter's bounds, if the search added the component. Otherwise the file has them.
    std::vector<Interval> bounds;
    /// If the search added it, the tracers that it has a ratio for.
    std::vector<std::string> ratios;
    /// As StreamFrame has it, with what the fit chose.
    std::map<std::string, double> spline_smoothness;
    bool operator==(const ComponentOutline&) const = default;
};

struct SurveyOutline {
    double sun_distance = 0;
    std::vector<ComponentOutline> components;
    /// Each parameter's unit.
    std::vector<std::string> units;
    TracerClumps clumps;
    bool operator==(const SurveyOutline&) const = default;
};

}  // namespace mws

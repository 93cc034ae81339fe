#include "separation/analysis/rivals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>

#include "separation/model/coordinates.hpp"

namespace mws {
namespace {

/// Axes within this many degrees count as the same.
constexpr double same_axis = 12;

/// A component's values by key, such as "mu". A workunit's background has the name "".
using Values = std::map<std::string, double>;
using Components = std::map<std::string, Values>;

std::string full_name(const std::string& component, const std::string& key) {
    return component.empty() ? key : component + '.' + key;
}

Components components_in(const std::vector<std::string>& names, const Vector& vector) {
    Components all;
    for (std::size_t row = 0; const std::string& name : names) {
        const std::size_t dot = name.find('.');
        all[dot == std::string::npos ? "" : name.substr(0, dot)][name.substr(dot + 1)] =
            vector[row++];
    }
    return all;
}

bool is_stream(const Values& values) {
    return values.contains("mu") || values.contains("distance") || values.contains("distance1");
}
bool is_straight(const Values& values) { return values.contains("sigma"); }

/// Compares other optima with a report's, in units of that report's errors.
class RivalMatcher {
public:
    explicit RivalMatcher(const FitReport& report)
        : best_(components_in(report.names, report.vector)),
          half_turn_(report.survey ? 180 : std::numbers::pi) {
        Vector scales = report.errors;
        for (std::size_t row = 0; row < scales.size(); ++row) {
            if (report.status[row] == ParameterStatus::unconstrained) {
                scales[row] = std::numeric_limits<double>::infinity();
            } else if (!(scales[row] > 0)) {
                scales[row] = 0.05 * (std::abs(report.vector[row]) + 1);
            }
        }
        scales_ = components_in(report.names, scales);
    }

    [[nodiscard]] const Components& best() const { return best_; }

    /// Renames each stream to the fit's most similar one. An unmatched name gets a prime (').
    [[nodiscard]] Components matched(const Components& other) const {
        std::multimap<double, std::pair<std::string, std::string>> pairs;
        for (const auto& [name, own] : best_) {
            for (const auto& [other_name, values] : other) {
                if ((is_stream(own) || name == other_name) &&
                    std::ranges::equal(own, values, {}, &Values::value_type::first,
                                       &Values::value_type::first)) {
                    pairs.insert({unlikeness(name, turned_near(own, values)), {name, other_name}});
                }
            }
        }
        Components made;
        Components left = other;
        for (const auto& [cost, names] : pairs) {
            if (!made.contains(names.first) && left.erase(names.second) > 0) {
                made[names.first] = turned_near(best_.at(names.first), other.at(names.second));
            }
        }
        for (const auto& [name, values] : left) {
            made[name + '\''] = values;
        }
        return made;
    }

    /// The parameters that differ by more than the sqrt(2 behind) errors that one peak allows.
    [[nodiscard]] std::vector<std::string> differing(const std::string& name, const Values& one,
                                                     const Values& other, double behind) const {
        // A halo's many stars make its peak nearly a parabola.
        const double margin = name.empty() || is_stream(one) ? 2 : 1;
        std::vector<std::string> keys;
        for (const auto& [key, value] : one) {
            if (errors_apart(name, key, value, other) >
                std::sqrt(2 * std::max(behind, 0.0)) + margin) {
                keys.push_back(key);
            }
        }
        return keys;
    }

    [[nodiscard]] bool distinct(const Components& one, const Components& other,
                                double behind) const {
        return one.size() != other.size() || std::ranges::any_of(one, [&](const auto& entry) {
                   const auto& [name, values] = entry;
                   return !other.contains(name) ||
                          (best_.contains(name) &&
                           !differing(name, values, other.at(name), behind).empty());
               });
    }

    [[nodiscard]] Vec3 axis_of(const Values& stream) const {
        return galactic_direction(stream.at("phi") * 180 / half_turn_,
                                  90 - stream.at("theta") * 180 / half_turn_);
    }

private:
    [[nodiscard]] double errors_apart(const std::string& name, const std::string& key, double value,
                                      const Values& other) const {
        // Many sets of sigmas and angles describe the same cloud, so they are not compared.
        const bool labelled =
            other.contains("roll") &&
            (key.starts_with("sigma") || key == "theta" || key == "phi" || key == "roll");
        return labelled ? 0 : std::abs(value - other.at(key)) / scales_.at(name).at(key);
    }

    [[nodiscard]] double unlikeness(const std::string& name, const Values& other) const {
        double sum = 0;
        for (const auto& [key, value] : best_.at(name)) {
            sum += std::log1p(std::pow(errors_apart(name, key, value, other), 2));
        }
        return sum;
    }

    /// Rewrites a component with the equivalent angles that are nearest to `own`'s.
    [[nodiscard]] Values turned_near(const Values& own, Values values) const {
        const auto turn = [&](Values& some, const char* key, double period) {
            if (some.contains(key)) {
                some[key] = own.at(key) + std::remainder(some[key] - own.at(key), period);
            }
        };
        turn(values, "mu", 360);
        turn(values, "l", 360);
        turn(values, "turn", 180);
        if (is_straight(values)) {
            Values flipped = values;
            flipped["theta"] *= -1;
            flipped["phi"] += half_turn_;
            const auto gap = [&](Values& some) {
                turn(some, "theta", half_turn_);
                turn(some, "phi", 2 * half_turn_);
                return std::hypot(some["theta"] - own.at("theta"), some["phi"] - own.at("phi"));
            };
            return gap(flipped) < gap(values) ? flipped : values;
        }
        return values;
    }

    Components best_;
    Components scales_;
    double half_turn_;
};

/// Lists the parameters in the report's order, followed by those that the report lacks.
Rival rival_from(const Components& components, double behind, const FitReport& report) {
    std::multimap<std::ptrdiff_t, std::pair<std::string, double>> ordered;
    for (const auto& [component, values] : components) {
        for (const auto& [key, value] : values) {
            const std::string name = full_name(component, key);
            ordered.insert(
                {std::ranges::find(report.names, name) - report.names.begin(), {name, value}});
        }
    }
    Rival rival{behind};
    for (const auto& [row, entry] : ordered) {
        rival.names.push_back(entry.first);
        rival.vector.push_back(entry.second);
    }
    return rival;
}

void warn_of_mirrors(const RivalMatcher& matcher, const Components& rival, double behind, Vec3 pole,
                     std::vector<std::string>& warnings) {
    for (const auto& [name, own] : matcher.best()) {
        if (!is_straight(own) || !rival.contains(name)) {
            continue;
        }
        const Vec3 axis = matcher.axis_of(own);
        const auto is_near = [&](Vec3 other) {
            return std::abs(dot(matcher.axis_of(rival.at(name)), other)) >
                   std::cos(radians(same_axis));
        };
        const std::string warning = fmt::format(
            "{} has a mirror solution among the rivals: the stripe is too thin to tell the stream "
            "from its reflection in the stripe's plane",
            name);
        if (is_near(reflected(axis, pole)) && !is_near(axis) &&
            !matcher.differing(name, own, rival.at(name), behind).empty() &&
            std::ranges::count(warnings, warning) == 0) {
            warnings.push_back(warning);
        }
    }
}

}  // namespace

void set_rivals(FitReport& report, std::vector<Rival> candidates, std::optional<Vec3> pole) {
    const RivalMatcher matcher(report);
    std::ranges::stable_sort(candidates, {}, &Rival::behind);
    std::vector<Components> kept{matcher.best()};
    const double reach =
        report.survey && has_clumps(report.survey->clumps) ? clumpy_rival_reach : rival_reach;
    report.rivals.clear();
    for (const auto& [behind, names, vector] : candidates) {
        if (!(behind < reach) || report.rivals.size() == most_rivals) {
            break;
        }
        const Components rival = matcher.matched(components_in(names, vector));
        if (std::ranges::all_of(kept, [&, gap = behind](const Components& other) {
                return matcher.distinct(other, rival, gap);
            })) {
            report.rivals.push_back(rival_from(rival, behind, report));
            kept.push_back(rival);
            if (pole) {
                warn_of_mirrors(matcher, rival, behind, *pole, report.warnings);
            }
        }
    }
}

std::string format_rivals(const FitReport& report) {
    const RivalMatcher matcher(report);
    std::string text;
    for (std::size_t number = 1; const Rival& rival : report.rivals) {
        text += fmt::format("rival {} is {:.2f} {}{}\n", number++, std::abs(rival.behind),
                            rival.behind < 0 ? "ahead" : "behind",
                            report.survey && !report.merged.empty() ? "" : " in ln L");
        Components other = matcher.matched(components_in(rival.names, rival.vector));
        for (const auto& [name, own] : matcher.best()) {
            const auto match = other.extract(name);
            if (!match) {
                text += fmt::format("  it has no {}\n", name);
                continue;
            }
            for (const std::string& key :
                 matcher.differing(name, own, match.mapped(), rival.behind)) {
                text += fmt::format("  {:<20}{:>10.3f} in place of {:.3f}\n", full_name(name, key),
                                    match.mapped().at(key), own.at(key));
            }
        }
        for (const auto& [name, values] : other) {
            text += fmt::format("  it has a {} of its own\n", name.substr(0, name.find('\'')));
        }
    }
    return text;
}

}  // namespace mws

// What a workunit's model is made of, listed once.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "separation/model/model.hpp"
#include "separation/model/survey/kind.hpp"

namespace mws {

/// A quantity of the general schema, and the member of a workunit's component that holds it.
template <class Part>
struct ValueSlot : survey::Quantity {
    double Part::* member;
    /// As Parameter::scale, where noise = 1 / sqrt(the component's stars).
    double (*error_scale)(const Part& component, double noise);
};

std::span<const ValueSlot<Background>> background_fields(Generation generation);
std::span<const ValueSlot<Stream>> stream_fields();

/// Calls `visit(field, component, number)` in a vector's order. The background's number is 0.
template <class AnyModel, class Visit>
void for_each_field(AnyModel& model, Visit visit) {
    for (const auto& field : background_fields(model.generation)) {
        visit(field, model.background, std::size_t{0});
    }
    for (std::size_t stream = 0; stream < model.streams.size(); ++stream) {
        for (const auto& field : stream_fields()) {
            visit(field, model.streams[stream], stream + 1);
        }
    }
}

/// A number of the background, whether or not a vector holds it.
struct BackgroundMember {
    std::string_view name;
    double Background::* member;
    /// What a script of each generation calls it.
    std::string_view disk_key = name;
    std::string_view classic_key = disk_key;

    [[nodiscard]] std::string_view script_key(Generation generation) const {
        return generation == Generation::disk ? disk_key : classic_key;
    }
};

/// Checkpoints hold them in this order.
inline constexpr std::array<BackgroundMember, 8> background_members{
    {{"weight", &Background::weight, "epsilon"},
     {"q", &Background::q},
     {"r0", &Background::r0},
     {"inner", &Background::inner, "innerPower", "alpha"},
     {"outer", &Background::outer, "outerPower", "delta"},
     {"a", &Background::a},
     {"b", &Background::b},
     {"c", &Background::c}}};

struct AreaSide {
    std::string_view name;
    /// What the files call it.
    std::string_view key;
    Range Area::* member;
    Fault (*fault)(const Range& range);
};

inline constexpr std::array<AreaSide, 3> area_sides{
    {{"magnitude", "r", &Area::magnitude, magnitude_range_fault},
     {"mu", "mu", &Area::mu, mu_range_fault},
     {"nu", "nu", &Area::nu, nu_range_fault}}};

}  // namespace mws

// The factors of a selection that a survey file may give. Each is a file in this folder, with a row
// in factors.cpp. It reads its key, and returns its function and what to write for it.
#pragma once

#include "separation/input/named_files.hpp"
#include "separation/model/selection/selection_function.hpp"

namespace mws::survey {

struct FactorKind {
    std::string_view key;
    /// Returns nothing if the key has a form that is not this factor's.
    std::optional<SelectionFactor> (*read)(const NamedValue& given, const Tracer& tracer,
                                           const NamedFiles& files);
};

std::span<const FactorKind> factor_kinds();

/// `setting` is what a survey file is to have for the factor's key.
SelectionFactor written_as(ScriptValue setting, SelectionFactor factor);
/// The setting of a map.
ScriptValue map_setting(const Shared<SkyMap>& map, const Frame& frame);
/// Throws InputError unless the tracer has magnitudes for that value to refer to.
void require_magnitudes(const NamedValue& given, const Tracer& tracer);

}  // namespace mws::survey

// The small values that many parts of a survey file have.
#pragma once

#include "separation/input/mask_file.hpp"
#include "separation/input/script_tables.hpp"

namespace mws::survey {

Interval pair_from(const NamedValue& table, std::string_view first, std::string_view second);
GalacticAngles angles_from(const NamedValue& table);
Frame frame_from(const NamedValue& given);
/// That of its key `frame`, if it has one.
std::optional<Frame> frame_in(const NamedValue& table);
/// Empty if it has no `knots`.
Vector knots_in(const NamedValue& table);
PixelGrid grid_in(const NamedValue& table);
Value value_from(const NamedValue& given, Value value = {});
/// Takes the keys beside a value, or beside a list of them.
void read_keys(const NamedValue& table, std::size_t unkeyed, Value& value);

}  // namespace mws::survey

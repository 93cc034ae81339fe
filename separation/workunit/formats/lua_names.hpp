// The keys under which a script holds a vector's values, in the vector's order.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "separation/workunit/model/schema.hpp"

namespace mws {

inline std::vector<std::string_view> lua_stream_keys() {
    std::vector<std::string_view> keys;
    for (const auto& field : stream_fields()) {
        keys.push_back(field.name);
    }
    return keys;
}

inline std::vector<std::string_view> lua_background_keys(Generation generation) {
    std::vector<std::string_view> keys;
    for (const auto& field : background_fields(generation)) {
        keys.push_back(
            std::ranges::find(background_members, field.member, &BackgroundMember::member)
                ->script_key(generation));
    }
    return keys;
}

}  // namespace mws

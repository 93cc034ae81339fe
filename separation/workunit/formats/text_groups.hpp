// Where the text format puts a component's values.
#pragma once

#include <string_view>
#include <vector>

#include "separation/model/model.hpp"

namespace mws {

/// A line of values under `key`, and those of `prefix`_step, _min and _max and of the flags.
template <class Kind>
struct TextGroup {
    std::string_view key;
    std::string_view prefix;
    std::string_view flag;
    std::vector<double Kind::*> members;
};

inline std::vector<TextGroup<Background>> background_groups() {
    return {{"background_weight",
             "background_weight",
             "optimize_background_weight",
             {&Background::weight}},
            {"background_parameters",
             "background",
             "optimize_parameter",
             {&Background::inner, &Background::q, &Background::r0, &Background::outer}}};
}

inline std::vector<TextGroup<Stream>> stream_groups() {
    return {{"stream_weight", "stream_weight", "optimize_weight", {&Stream::epsilon}},
            {"stream_parameters",
             "stream",
             "optimize_parameter",
             {&Stream::mu, &Stream::r, &Stream::theta, &Stream::phi, &Stream::sigma}}};
}

}  // namespace mws

#pragma once

#include <optional>
#include <vector>

namespace mws {

/// What a parameter file says about searching one value of the vector.
struct SearchRange {
    std::optional<double> min;
    std::optional<double> max;
    std::optional<double> step;
    bool free = true;
    bool operator==(const SearchRange&) const = default;
};

/// One range for each value of the vector.
using SearchSpace = std::vector<SearchRange>;

}  // namespace mws

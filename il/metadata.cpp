#include "il/metadata.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/number.hpp"
#include "il/declined.hpp"

namespace mws::il {
namespace {

using Fields = std::vector<std::string_view>;

constexpr unsigned slot_bytes = 16;
constexpr unsigned buffer_slots = 4096;

Fields split(std::string_view text, char separator) {
    Fields fields;
    for (std::size_t start = 0; start <= text.size();) {
        fields.push_back(text.substr(start, text.find(separator, start) - start));
        start += fields.back().size() + 1;
    }
    return fields;
}

unsigned number_at(const Fields& fields, std::size_t index) {
    const auto value = number_in<unsigned>(index < fields.size() ? fields[index] : "");
    if (!value) {
        throw Declined(fmt::format("a {} line of the metadata is malformed", fields[0]));
    }
    return *value;
}

unsigned uav_at(const Fields& fields, std::size_t index) {
    const unsigned uav = number_at(fields, index);
    if (uav > max_uav) {
        throw Declined(fmt::format("the UAV id {} is above {}", uav, max_uav));
    }
    return uav;
}

/// From ";value:NAME:TYPE:COUNT:BUFFER:OFFSET"; a pointer's line goes on with ":KIND:ID".
Argument argument_from(const Fields& fields) {
    const unsigned offset = number_at(fields, 5);
    if (number_at(fields, 3) != 1 || number_at(fields, 4) != 1 || offset % slot_bytes != 0 ||
        offset / slot_bytes >= buffer_slots) {
        throw Declined("an argument does not have one slot of constant buffer 1");
    }
    Argument argument{.name = std::string(fields[1]), .slot = offset / slot_bytes};
    if (fields[0] == ";pointer") {
        argument.uav = uav_at(fields, 7);
        if (fields[6] != "uav") {
            throw Declined("a pointer is not to global memory");
        }
    }
    return argument;
}

}  // namespace

Metadata parse_metadata(std::string_view text, std::string_view kernel) {
    const Fields lines = split(text, '\n');
    const auto marker = [&](std::string_view word) {
        return std::ranges::find(lines, fmt::format(";{}:__OpenCL_{}_kernel", word, kernel));
    };
    const auto start = marker("ARGSTART");
    const auto end = marker("ARGEND");
    if (start >= end || end == lines.end()) {
        throw Declined("the metadata has no whole block for the kernel");
    }
    Metadata metadata;
    for (auto line = start; line != end; ++line) {
        const Fields fields = split(*line, ':');
        if (fields[0] == ";pointer" || fields[0] == ";value") {
            metadata.arguments.push_back(argument_from(fields));
        } else if (fields[0] == ";uavid" && !metadata.default_uav) {
            metadata.default_uav = uav_at(fields, 1);
        } else if (line->starts_with(";memory:64bitABI")) {
            throw Declined("the kernel has 64-bit pointers");
        }
    }
    return metadata;
}

}  // namespace mws::il

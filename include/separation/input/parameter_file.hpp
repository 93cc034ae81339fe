// Parameter files: the text format, Lua scripts and mwtao search files, told apart by content.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "separation/model/model.hpp"
#include "separation/model/search_space.hpp"

namespace mws {

namespace limits {
inline constexpr std::size_t parameter_bytes = std::size_t{1} << 20;
}

/// In a comment of either format, before the name of the flags that the file was written with.
inline constexpr std::string_view flags_remark = " milkyway_separation wrote this for use with ";

/// What the command line adds to a parameter file.
struct ModelOptions {
    /// Overrides what the file implies.
    std::optional<Generation> generation;
    bool modfit = false;
    bool newbg = false;
    /// The values after -p, as typed. A script receives them as `...`.
    std::vector<std::string> script_arguments;
};

struct ParameterFile {
    /// With the file's own values: the caller applies the command line's vectors.
    Model model;
    SearchSpace search;
};

/// Throws InputError, with the file, the line and the cause.
ParameterFile read_parameter_file(const std::filesystem::path& path, const ModelOptions& options,
                                  const Warn& warn);

/// The file as text that this program and the original both read: in the text format, or in Lua
/// where the model has what that cannot hold. Values keep every digit. A last comment records the
/// model's flags, unless those are not known.
std::string format_parameter_file(const ParameterFile& file, bool flags_known = true);

}  // namespace mws

// Survey files and their star tables. docs/surveys.md has the format.
#pragma once

#include <any>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "common/pulse.hpp"
#include "separation/input/other_columns.hpp"
#include "separation/input/parameter_file.hpp"
#include "separation/model/survey/kind.hpp"

namespace mws::survey {

struct Sources {
    /// From a file's name, as a path from the working folder, to where it is.
    std::function<std::filesystem::path(const std::string& name)> resolve =
        [](const std::string& name) { return name; };
    Kinds kinds = known_kinds();
    /// Pixels that are in memory, by the name that stands for their file.
    std::map<std::string, decltype(Footprint::pixels)> masks;
    /// If set, it keeps the maps and tables that are read, and gives them again.
    std::shared_ptr<std::map<std::string, std::any>> known;
};

// All throw InputError, with the file, the line and the cause.

Survey read_survey_file(const std::filesystem::path& path, const Warn& warn,
                        const Sources& sources = {});

/// For a file in `folder`, from which it names the tables. Values keep every digit. Throws
/// InputError for a map that has no file, and for a SelectionFactor that no file gave.
std::string format_survey_file(const Survey& survey, const std::filesystem::path& folder = ".");

/// From --columns, as in `ra=1,dec=2,magnitude=g`. Without keys they are l, b and the distance,
/// unless their titles say otherwise.
std::map<std::string, std::string> keyed_columns(const std::vector<std::string>& words);

/// The rows of every field's table, one field after another. Rows that lack a value are left out,
/// and `note` hears once a table how many and why; without it, `warn` does.
std::vector<ObservedStar> read_stars(const Survey& survey, const Warn& warn,
                                     const Sources& sources = {}, const Pulse& pulse = {},
                                     OtherColumns* others = nullptr, const Warn& note = {});

/// One table for all the fields, such as a mock. If they have several tracers, its column `field`
/// gives each star's by name. `columns` are as a Field's.
std::vector<ObservedStar> read_one_table(const Survey& survey, const std::filesystem::path& path,
                                         const Warn& warn,
                                         const std::map<std::string, std::string>& columns = {},
                                         const Pulse& pulse = {}, OtherColumns* others = nullptr,
                                         const Warn& note = {});

}  // namespace mws::survey

namespace mws {

using ModelFile = std::variant<ParameterFile, survey::Survey>;

/// Either kind of file, told apart by content.
ModelFile read_model_file(const std::filesystem::path& path, const ModelOptions& options,
                          const Warn& warn, const survey::Sources& sources = {});

}  // namespace mws

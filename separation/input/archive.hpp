// Many inputs in one file, since a BOINC workunit can name only a few.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace mws {

/// Writes the files of a tar archive, plain or gzipped, into the folder, and returns their names.
/// Throws InputError unless it is whole, and holds only plain files with plain names.
std::set<std::string> unpack_archive(const std::filesystem::path& archive,
                                     const std::filesystem::path& folder);

}  // namespace mws

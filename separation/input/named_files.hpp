// The tables and maps that a survey file names. Each may also stand there as data.
#pragma once

#include "separation/input/script_values.hpp"
#include "separation/input/tables/table.hpp"

namespace mws::survey {

/// Data that is a table in memory.
using OpenTable = std::function<std::unique_ptr<Table>()>;

/// The fault, after the name of the file that has it, if there is one.
inline Fault in_file(const std::string& file, const Fault& fault) {
    return fault && !file.empty() ? file + ": " + *fault : fault;
}

/// Its arguments must outlive it. What is wrong with a file also gets the line that names it.
class NamedFiles {
public:
    NamedFiles(const std::filesystem::path& folder, const Sources& sources)
        : folder_(folder), sources_(sources) {}

    [[nodiscard]] const Sources& sources() const { return sources_; }
    [[nodiscard]] std::string path_of(const NamedValue& name) const;

    /// `read(path)`.
    auto from_file(const NamedValue& name, const auto& read) const {
        const std::string path = path_of(name);
        return at_line_of(name, [&] { return read(sources_.resolve(path)); });
    }

    struct RowsForm {
        /// Those of a row that stands in the survey file itself. If there are none, no row may.
        std::vector<std::string> keys;
        std::size_t most;
        /// Some of the titles that a table may have.
        TableRequest request;
        std::function<Rows(Table&)> read;
    };
    [[nodiscard]] Shared<Rows> rows(const NamedValue& given, const RowsForm& form) const;

    /// From the table's keys `map`, `frame`, `nside` and `nested`. Its values are 0 or in the
    /// range.
    [[nodiscard]] std::pair<Shared<SkyMap>, Frame> map(const NamedValue& table,
                                                       Interval values) const;

private:
    static auto at_line_of(const NamedValue& name, const auto& read) {
        try {
            return read();
        } catch (const InputError& error) {
            name.check(error.what());
            throw;
        }
    }
    /// `make()`, unless the sources know what that gives.
    auto remembered(const std::string& key, const auto& make) const;

    const std::filesystem::path& folder_;
    const Sources& sources_;
};

}  // namespace mws::survey

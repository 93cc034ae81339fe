// Trials of one fit, as a table and in a checkpoint.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/bytes.hpp"
#include "separation/analysis/trials/trial.hpp"

namespace mws {

struct TrialRows {
    TrialRows(const FitReport& report, const std::optional<Injection>& given);

    /// Takes in a file of other seeds. Throws InputError unless they are of the same fit, and of
    /// the same injection as any so far.
    void add_file(const std::filesystem::path& path);
    [[nodiscard]] std::string csv() const;

    void save(ByteWriter& out) const;
    void restore(ByteReader& in);

    /// Digests of the fit and of what was injected, short enough for a spreadsheet. 0 is nothing.
    double fit;
    double injection = 0;
    std::vector<Trial> trials;
};

}  // namespace mws

// A model to start from, made from a table of stars alone.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "separation/input/star_rows.hpp"

namespace mws {

struct Starter {
    /// The text of a workunit's parameter file, or of a survey file.
    std::string model;
    /// The text of the table that a survey with a mask names, as pixel_file_beside does.
    std::string pixels;
    /// For people: what was found.
    std::string summary;
};

/// A tracer without an absolute magnitude. The error is that of ln(distance).
survey::Tracer plain_distances(double distance_error);

std::filesystem::path pixel_file_beside(const std::filesystem::path& model);

/// Throws InputError if writing the starter would replace a file that has other content.
void require_no_loss(const Starter& starter, const std::filesystem::path& model);

/// How `starter_for` reads its table. `columns` are the program's --columns. Without a tracer,
/// magnitudes are those of turnoff stars.
StarRequest starter_request(const std::vector<std::string>& columns,
                            const std::optional<survey::Tracer>& tracer);

/// For a file at `model`. It is a workunit's if the table has the distances of turnoff stars that
/// fill one stripe. Throws InputError.
Starter starter_for(Table& stars, const std::filesystem::path& model, const StarRequest& request,
                    const std::optional<survey::Tracer>& tracer, const StarListeners& listeners);

}  // namespace mws

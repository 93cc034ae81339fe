// A workunit's model. Distances are in kpc; mu, nu, l and b in degrees; theta and phi in radians.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "separation/model/parameter_table.hpp"

namespace mws {

enum class Generation {
    disk,     ///< version 1.46: halo and thick disk
    classic,  ///< version 1.02: halo only
};

std::string_view name_of(Generation generation);
/// Throws InputError for a name other than "disk" and "classic".
Generation generation_named(std::string_view name);

struct Background {
    /// The halo fraction h in `disk`, the log weight e0 in `classic`.
    double weight = 1;
    double q = 1;
    /// `disk` ignores it and uses 12.
    double r0 = 12;
    double inner = 1;
    double outer = 1;
    /// Coefficients of the term that is quadratic in magnitude.
    double a = 0;
    double b = 0;
    double c = 0;
    bool operator==(const Background&) const = default;
};

struct Stream {
    double epsilon = 0;
    double mu = 0;
    double r = 0;
    double theta = 0;
    double phi = 0;
    double sigma = 1;
    bool operator==(const Stream&) const = default;
};

struct Range {
    double min = 0;
    double max = 0;
    int steps = 0;
    bool operator==(const Range&) const = default;
};

struct Area {
    /// The files call it r.
    Range magnitude;
    Range mu;
    Range nu;
    bool operator==(const Area&) const = default;
};

struct Model {
    Generation generation = Generation::disk;
    /// The two-sided turnoff distribution and the fitted detection efficiency.
    bool modfit = false;
    /// The broken power law in place of halo and disk.
    bool newbg = false;
    int wedge = 0;
    int convolve = 120;
    Background background;
    std::vector<Stream> streams;
    /// The first is the survey's area; the others are cut out of it.
    std::vector<Area> areas;
    bool operator==(const Model&) const = default;
};

/// The part of a model that the command line gives, and that a file therefore has to record.
struct ModelFlags {
    bool modfit = false;
    bool newbg = false;
    bool operator==(const ModelFlags&) const = default;
};

inline ModelFlags flags_of(const Model& model) { return {model.modfit, model.newbg}; }
/// "--modfit", "--newbg", "--modfit --newbg" or "no flags".
std::string_view name_of(ModelFlags flags);

struct Star {
    double l = 0;
    double b = 0;
    double r = 0;
    bool operator==(const Star&) const = default;
};

/// Input past these is refused.
namespace limits {
inline constexpr std::size_t stars = 20'000'000;
inline constexpr std::size_t streams = 64;
inline constexpr std::size_t cuts = 64;
inline constexpr int steps = 20'000;
inline constexpr int convolve = 1024;
/// Magnitude steps times convolve, summed over the areas. The nodes are held in memory.
inline constexpr std::size_t radial_nodes = 16'000'000;
inline constexpr int wedge = 1000;
inline constexpr double magnitude = 50;
inline constexpr double mu = 3600;
/// A star's greatest distance, in kpc.
inline constexpr double distance = 1e6;
}  // namespace limits

/// A workunit's vector is h, q (`disk`) or q, r0 (`classic`), then each stream's values in Stream's
/// order. parameters.hpp has the table that says so, which code should walk in place of counting.
inline constexpr std::size_t background_values = 2;
inline constexpr std::size_t stream_values = 6;

std::size_t vector_size(const Model& model);
Vector vector_of(const Model& model);
/// Throws InputError if the vector has the wrong length.
Model with_vector(Model model, std::span<const double> vector);
/// "h", "q", "stream1.epsilon", "stream1.mu" and so on.
std::vector<std::string> parameter_names(const Model& model);

// Each says why its argument cannot be used, or nothing. Readers add the file and the line.
using Fault = std::optional<std::string>;
Fault magnitude_range_fault(const Range& range);
Fault mu_range_fault(const Range& range);
Fault nu_range_fault(const Range& range);
Fault background_fault(const Background& background, Generation generation);
Fault stream_fault(const Stream& stream);
Fault star_fault(const Star& star);
/// Checks the background and the streams, which a vector sets.
Fault values_fault(const Model& model);
/// Checks everything that a vector does not set.
Fault structure_fault(const Model& model);

}  // namespace mws

// The files of HEALPix masks and maps: a list of pixels, a map, or a multi-order coverage map
// (MOC).
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "separation/model/survey/survey.hpp"

namespace mws::survey {

/// What a survey file, or a mask's own header, says that the pixels' numbers mean.
struct PixelGrid {
    std::optional<int> nside;
    std::optional<bool> nested;
    std::optional<Frame> frame;
};

/// The header completes `given`. Throws InputError if they disagree, or if neither says.
Footprint read_mask_file(const std::filesystem::path& path, PixelGrid given);

/// The same for a map, whose `values` are 0 or in that range. A text file has every pixel's value,
/// or rows of a pixel and its value, or rows of an nside, a nested pixel and its value.
std::pair<Shared<SkyMap>, Frame> read_map_file(const std::filesystem::path& path, PixelGrid given,
                                               Interval values);

// These are as text, which every build reads.
std::string format_mask_file(std::span<const std::uint32_t> pixels);
std::string format_map_file(const SkyMap& map);

}  // namespace mws::survey

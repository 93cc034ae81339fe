#include "cl/binary_cache.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <fstream>
#include <sstream>

#include "common/output_file.hpp"

namespace mws::cl {
namespace {

/// A file holds this line, the identity, the binary's checksum and the binary.
constexpr std::string_view cache_format = "milkyway_separation kernels 1\n";
constexpr std::size_t checksum_digits = 8;

std::string checksum_of(std::string_view bytes) {
    return fmt::format("{:0{}x}",
                       crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()),
                       checksum_digits);
}

}  // namespace

CachedBinary::CachedBinary(const std::filesystem::path& folder, std::string_view identity)
    : header_(fmt::format("{}{}", cache_format, identity)),
      path_(folder / fmt::format("opencl-kernels-{}.bin", checksum_of(header_))) {}

std::optional<std::string> CachedBinary::load() const {
    std::ostringstream text;
    text << std::ifstream(path_, std::ios::binary).rdbuf();
    const std::string_view file = text.view();
    if (!file.starts_with(header_) || file.size() <= header_.size() + checksum_digits) {
        return {};
    }
    const std::string_view binary = file.substr(header_.size() + checksum_digits);
    if (file.substr(header_.size(), checksum_digits) != checksum_of(binary)) {
        return {};
    }
    return std::string(binary);
}

bool CachedBinary::store(std::string_view binary) const {
    try {
        std::filesystem::create_directories(path_.parent_path());
        OutputFile::at(path_).write(fmt::format("{}{}{}", header_, checksum_of(binary), binary));
        return true;
    } catch (const std::system_error&) {
        return false;
    }
}

}  // namespace mws::cl

#include "cl/binary_cache.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <fstream>
#include <sstream>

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
    std::error_code error;
    std::filesystem::create_directories(path_.parent_path(), error);
    const std::filesystem::path partial = fmt::format("{}.{}", path_.string(), getpid());
    std::ofstream file(partial, std::ios::binary);
    file << header_ << checksum_of(binary) << binary;
    file.close();
    if (file) {
        std::filesystem::rename(partial, path_, error);
    }
    const bool stored = file && !error;
    std::filesystem::remove(partial, error);
    return stored;
}

}  // namespace mws::cl

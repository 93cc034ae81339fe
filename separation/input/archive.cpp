#include "separation/input/archive.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <memory>
#include <system_error>

#include "separation/input/tables/row_reader.hpp"

namespace mws {
namespace {

/// A file's header is one block, and its content is padded to whole ones.
using TarBlock = std::array<char, 512>;

struct TarHeader {
    explicit TarHeader(const TarBlock& block)
        : name(block.data(), std::find(block.data(), block.data() + 100, '\0')),
          is_tar(std::string_view(&block[257], 5) == "ustar" &&
                 std::from_chars(&block[124], &block[136], size, 8).ec == std::errc{}),
          is_file(block[156] == '0' && block[345] == '\0') {}

    std::string name;
    std::uint64_t size = 0;
    bool is_tar;
    bool is_file;
};

/// It names a file in the folder itself, on any system.
bool is_plain_name(std::string_view name) {
    return !name.starts_with('.') && name.find_first_of("/\\:") == std::string_view::npos;
}

}  // namespace

std::set<std::string> unpack_archive(const std::filesystem::path& archive,
                                     const std::filesystem::path& folder) {
    const std::string source = archive.string();
    const std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> in(gzopen(source.c_str(), "rbe"), gzclose);
    if (!in) {
        refuse_input(source, 0, fmt::format("cannot open the file: {}", std::strerror(errno)));
    }
    TarBlock block{};
    const auto next_block = [&] {
        const int got = gzread(in.get(), block.data(), sizeof(block));
        int status = Z_OK;
        gzerror(in.get(), &status);
        if (status != Z_OK) {
            refuse_input(source, 0, "it cannot be read, or its gzip data are damaged or cut short");
        }
        return got == sizeof(block);
    };
    const auto require_block = [&] {
        if (!next_block()) {
            refuse_input(source, 0, "it is no tar archive, or is cut short");
        }
    };
    std::set<std::string> names;
    for (require_block(); block[0] != '\0'; require_block()) {
        const TarHeader header(block);
        if (!header.is_tar) {
            refuse_input(source, 0, "it is no tar archive");
        }
        if (!header.is_file || !is_plain_name(header.name)) {
            refuse_input(source, 0,
                         fmt::format("{} is no plain file at its top; `tar --format=ustar -czf "
                                     "FILE *` in their folder makes such an archive",
                                     excerpt(header.name)));
        }
        std::filesystem::create_directory(folder);
        const std::filesystem::path path = folder / header.name;
        std::ofstream out(path, std::ios::binary);
        for (std::uint64_t done = 0; out && done < header.size; done += sizeof(block)) {
            require_block();
            out.write(block.data(), static_cast<std::streamsize>(std::min<std::uint64_t>(
                                        sizeof(block), header.size - done)));
        }
        if (!out.flush()) {
            throw std::system_error(errno, std::generic_category(),
                                    "cannot write " + path.string());
        }
        names.insert(header.name);
    }
    // The gzip data's checksum comes last.
    while (next_block()) {
    }
    return names;
}

}  // namespace mws

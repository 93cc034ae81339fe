#include "boinc/checkpoint_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include "common/bytes.hpp"

namespace mws {

namespace {
constexpr std::string_view signature = "milkyway_separation checkpoint\n";
constexpr std::uint64_t container_version = 1;
constexpr std::size_t trailer_bytes = 8;
}  // namespace

std::uint32_t checksum(std::string_view bytes, std::uint32_t before) {
    // zlib takes a null pointer as a request to start again.
    return bytes.empty()
               ? before
               : crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::uint32_t checksum_of_reals(std::span<const double> values, std::uint32_t before) {
    ByteWriter list;
    list.reals(values);
    return checksum(list.bytes(), before);
}

std::string encode_checkpoint(const Checkpoint& checkpoint) {
    ByteWriter fields;
    fields.integer(container_version);
    fields.text(checkpoint.kind);
    fields.integer(checkpoint.version);
    fields.text(checkpoint.inputs);
    fields.text(checkpoint.state);
    fields.integer(checksum(fields.bytes(), checksum(signature)));
    return std::string(signature) + fields.bytes();
}

Checkpoint decode_checkpoint(std::string_view bytes) {
    if (bytes.size() < signature.size() + trailer_bytes || !bytes.starts_with(signature)) {
        throw FormatError("it is damaged, or was written by another program or by version 1");
    }
    const std::string_view body = bytes.substr(0, bytes.size() - trailer_bytes);
    if (ByteReader(bytes.substr(body.size())).integer() != checksum(body)) {
        throw FormatError("it is damaged (its checksum is wrong)");
    }
    ByteReader fields(body.substr(signature.size()));
    if (const std::uint64_t version = fields.integer(); version != container_version) {
        throw FormatError(fmt::format("its format, {}, is that of a later release", version));
    }
    return {.kind = fields.text(),
            .version = fields.integer(),
            .inputs = fields.text(),
            .state = fields.text()};
}

}  // namespace mws

#include "boinc/checkpoint_file.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <iterator>

#include "common/bytes.hpp"

namespace mws {
namespace {

std::string stored_checkpoint() {
    std::ifstream file(MWS_SOURCE_DIR "/tests/boinc/samples/grid-1/separation_checkpoint",
                       std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

TEST(Bytes, AreTheSameOnEveryMachine) {
    ByteWriter out;
    out.integer(0x0102);
    out.real(-2);
    EXPECT_EQ(out.bytes(), std::string("\2\1\0\0\0\0\0\0\0\0\0\0\0\0\0\xc0", 16));
    EXPECT_EQ(checksum("6789", checksum("", checksum("12345"))), 0xcbf43926);
}

TEST(Bytes, AWrongLengthIsRefused) {
    ByteWriter out;
    out.integer(std::uint64_t{1} << 60);
    EXPECT_THROW(ByteReader(out.bytes()).reals(), FormatError);
    EXPECT_THROW(ByteReader(out.bytes()).text(), FormatError);
}

TEST(CheckpointFile, FormatOneIsReadAndWrittenAsStored) {
    const Checkpoint checkpoint = decode_checkpoint(stored_checkpoint());
    EXPECT_EQ(checkpoint.kind, "evaluate");
    EXPECT_EQ(encode_checkpoint(checkpoint), stored_checkpoint());
}

TEST(CheckpointFile, EveryTruncationIsDetected) {
    const std::string whole = stored_checkpoint();
    ASSERT_GT(whole.size(), 500);
    for (std::size_t size = 0; size < whole.size(); ++size) {
        EXPECT_THROW(decode_checkpoint(whole.substr(0, size)), FormatError) << size;
    }
    EXPECT_THROW(decode_checkpoint(whole + '\0'), FormatError);
}

TEST(CheckpointFile, EveryFlippedByteAndBitIsDetected) {
    const std::string whole = stored_checkpoint();
    ASSERT_GT(whole.size(), 500);
    for (std::size_t at = 0; at < whole.size(); ++at) {
        for (const int mask : {1, 2, 4, 8, 16, 32, 64, 128, 255}) {
            std::string damaged = whole;
            damaged[at] = static_cast<char>(damaged[at] ^ mask);
            EXPECT_THROW(decode_checkpoint(damaged), FormatError) << at << " " << mask;
        }
    }
}

TEST(CheckpointFile, ALaterContainerIsToldFromADamagedOne) {
    std::string body = stored_checkpoint();
    body.resize(body.size() - 8);
    body[body.find('\n') + 1] = 2;
    ByteWriter trailer;
    trailer.integer(checksum(body));
    EXPECT_THAT([&] { decode_checkpoint(body + trailer.bytes()); },
                testing::ThrowsMessage<FormatError>(testing::HasSubstr("later release")));
}

}  // namespace
}  // namespace mws

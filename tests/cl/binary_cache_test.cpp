#include "cl/binary_cache.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

namespace mws::cl {
namespace {

class BinaryCache : public ::testing::Test {
protected:
    void TearDown() override { std::filesystem::remove_all(folder); }

    const std::filesystem::path folder = ::testing::TempDir() + "cache" + std::to_string(getpid());
    const CachedBinary cached{folder, "device\nsource\n"};
};

TEST_F(BinaryCache, KeepsABinaryForItsIdentityAlone) {
    const std::string binary("a\0b\n", 4);
    EXPECT_EQ(cached.load(), std::nullopt);
    ASSERT_TRUE(cached.store(binary));
    EXPECT_EQ(cached.load(), binary);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);

    const CachedBinary other(folder, "device\nSource\n");
    std::filesystem::copy_file(cached.path(), other.path());
    EXPECT_EQ(other.load(), std::nullopt);
}

TEST_F(BinaryCache, ReadsFormat1AndNoDamagedCopyOfIt) {
    const std::string sample = "milkyway_separation kernels 1\ndevice\nsource\ncbf43926123456789";
    const auto load = [&](const std::string& bytes) {
        std::ofstream(cached.path()) << bytes;
        return cached.load();
    };
    std::filesystem::create_directories(folder);
    EXPECT_EQ(load(sample), "123456789");
    for (std::size_t place = 0; place < sample.size(); ++place) {
        std::string flipped = sample;
        flipped[place] ^= 1;
        EXPECT_EQ(load(flipped), std::nullopt) << place;
        EXPECT_EQ(load(sample.substr(0, place)), std::nullopt) << place;
    }
}

TEST_F(BinaryCache, SaysWhenItCannotStore) {
    std::ofstream(folder) << "not a folder";
    EXPECT_FALSE(cached.store("binary"));
}

}  // namespace
}  // namespace mws::cl

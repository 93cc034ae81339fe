// The entry points for libFuzzer.

#include <cstdint>
#include <filesystem>
#include <fstream>

#include "tests/il/fuzz_target.hpp"

/// Puts the seeds into the corpus, which is the last argument.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
    const std::filesystem::path corpus = (*arguments)[*count - 1];
    if (std::filesystem::is_directory(corpus)) {
        int number = 0;
        for (const std::string& seed : mws::il::fuzz_seeds()) {
            std::ofstream(corpus / ("seed-" + std::to_string(++number)), std::ios::binary) << seed;
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    mws::il::fuzz_one({data, data + size});
    return 0;
}

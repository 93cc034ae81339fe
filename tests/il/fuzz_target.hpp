#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace mws::il {

/// Valid binaries and metadata, for a fuzzer to start from.
std::vector<std::string> fuzz_seeds();

/// Gives the bytes to the metadata parser and to the patcher, and returns how many of their steps
/// accepted them. Throws only for a defect: an error other than Declined, or a patched binary that
/// does not hold what it should.
std::size_t fuzz_one(const std::string& bytes);

}  // namespace mws::il

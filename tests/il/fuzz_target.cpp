#include "tests/il/fuzz_target.hpp"

#include <optional>

#include "il/container.hpp"
#include "il/declined.hpp"
#include "il/kernel.hpp"
#include "tests/il/amd_binary.hpp"

namespace mws::il {
namespace {

constexpr const Target& fuzzed_target = targets[1];

bool binds(std::string_view metadata) {
    try {
        binding_of(parse_metadata(metadata, kernel_name), fuzzed_target);
        return true;
    } catch (const Declined&) {
        return false;
    }
}

std::optional<Container> container_in(const std::string& bytes) {
    try {
        return Container(bytes, fuzzed_target, kernel_name);
    } catch (const Declined&) {
        return {};
    }
}

void check_patch(const Container& container, const std::string& text) {
    const std::string patched = container.with_il(text);
    const Container reopened(patched, fuzzed_target, kernel_name);
    if (reopened.metadata() != container.metadata() || reopened.il() != text) {
        throw std::logic_error("the patched binary has the wrong contents");
    }
}

}  // namespace

std::vector<std::string> fuzz_seeds() {
    const std::string source = "void sum_rays(int* sums, int* rays, int* tables, uint first_ray)";
    std::vector<std::string> seeds;
    for (const stand_in::Habits& habits : {stand_in::Habits{}, {.uav = 7, .first_slot = 2}}) {
        std::vector<stand_in::Symbol> symbols = compile(source, stand_in::cards[1], habits);
        seeds.push_back(symbols[2].contents);
        seeds.push_back(link(symbols, stand_in::cards[1]));
        symbols.push_back({"__OpenCL_other_amdil", ".amdil", "il_cs_2_0\nend\n"});
        seeds.push_back(link(symbols, stand_in::cards[1]));
    }
    return seeds;
}

std::size_t fuzz_one(const std::string& bytes) {
    std::size_t accepted = binds(bytes) ? 1 : 0;
    if (const std::optional<Container> container = container_in(bytes)) {
        accepted += binds(container->metadata()) ? 2 : 1;
        check_patch(*container, "end\n");
        check_patch(*container, std::string(bytes.size(), 'x'));
    }
    return accepted;
}

}  // namespace mws::il

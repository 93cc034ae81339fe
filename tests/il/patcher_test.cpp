#include <elf.h>
#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "il/container.hpp"
#include "il/declined.hpp"
#include "il/kernel.hpp"
#include "tests/il/amd_binary.hpp"
#include "tests/il/fuzz_target.hpp"

namespace mws::il {
namespace {

using testing::HasSubstr;

constexpr const Target& cypress = targets[1];
constexpr const stand_in::Card& cypress_card = stand_in::cards[1];
constexpr Shape production{.halo = true, .disk = true, .streams = 4};
constexpr const char* il_symbol = "__OpenCL_sum_rays_amdil";

std::vector<stand_in::Symbol> compiled(const stand_in::Habits& habits = {}) {
    return compile(placeholder_source(cypress, production), cypress_card, habits);
}

std::string refusal_of(const std::string& binary) {
    try {
        patch_binary(binary, cypress, production);
    } catch (const Declined& error) {
        return error.what();
    }
    return "patched";
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
    return text.replace(text.find(from), from.size(), to);
}

std::string with_word(std::string binary, std::size_t offset, std::uint32_t word) {
    std::memcpy(&binary.at(offset), &word, sizeof word);
    return binary;
}

TEST(Patcher, ReplacesTheKernelsTextAndNothingElse) {
    for (const double expansion : {2.0, 0.1}) {
        std::vector<stand_in::Symbol> symbols = compiled({.expansion = expansion});
        symbols.insert(symbols.begin(), {"__OpenCL_before_amdil", ".amdil", "first"});
        symbols.push_back({"__OpenCL_after_amdil", ".amdil", "last"});
        const std::string binary = link(symbols, cypress_card);
        const std::string patched = patch_binary(binary, cypress, production);

        auto expected = stand_in::load(binary);
        expected.at(il_symbol) = default_il(cypress, production);
        EXPECT_EQ(stand_in::load(patched), expected);
        EXPECT_EQ(patched.size() == binary.size(), expansion > 1);
        EXPECT_EQ(patched.find("####"), std::string::npos);
    }
}

TEST(Patcher, MovesTheSectionOnlyIfTheTextIsLonger) {
    const std::string binary = link(compiled(), cypress_card);
    const Container container(binary, cypress, kernel_name);
    const std::string fitting(container.il().size(), 'x');
    EXPECT_EQ(container.with_il(fitting).size(), binary.size());
    EXPECT_EQ(stand_in::load(container.with_il(fitting + 'x')).at(il_symbol), fitting + 'x');
}

TEST(Patcher, DeclinesAContainerThatItDoesNotUnderstand) {
    const std::string good = link(compiled(), cypress_card);
    const auto with_symbol = [](const stand_in::Symbol& symbol) {
        std::vector<stand_in::Symbol> symbols = compiled();
        symbols.push_back(symbol);
        return link(symbols, cypress_card);
    };
    // The table of eight sections ends the file; .symtab is section 3 and .amdil section 4.
    const std::size_t amdil = good.size() - 4 * sizeof(Elf32_Shdr);
    Elf32_Shdr symbol_table;
    std::memcpy(&symbol_table, &good[amdil - sizeof symbol_table], sizeof symbol_table);
    const std::size_t symbol = symbol_table.sh_offset + symbol_table.sh_size - sizeof(Elf32_Sym);
    const std::pair<std::string, std::string> cases[] = {
        {good, "patched"},
        {"", "ELF32"},
        {replaced(good, "ELF\1", "ELF\2"), "ELF32"},
        {replaced(good, "ELF\1\1", "ELF\1\2"), "ELF32"},
        {link(compiled(), stand_in::cards[2]), "machine 1016, not 1009"},
        {good.substr(0, good.size() - 1), "cut short"},
        {replaced(good, ".amdil", ".other"), "exactly one .amdil"},
        {replaced(good, "_amdil", "_other"), "exactly one __OpenCL_sum_rays_amdil"},
        {replaced(good, "s_metadata", "s_elsewise"), "exactly one __OpenCL_sum_rays_metadata"},
        {with_symbol({il_symbol, ".amdil", "again"}), "exactly one"},
        {with_symbol({"__OpenCL_sum_rays_kernel", ".text", "code"}), "machine code"},
        {with_word(good, amdil + offsetof(Elf32_Shdr, sh_offset), 0xFFFFFFF0), "cut short"},
        {with_word(good, amdil + offsetof(Elf32_Shdr, sh_offset), 8), "overlap"},
        {with_word(good, symbol + offsetof(Elf32_Sym, st_value), 1), "outside its section"},
        {with_word(good, symbol + offsetof(Elf32_Sym, st_size), ~0U), "outside its section"},
    };
    for (const auto& [binary, cause] : cases) {
        EXPECT_THAT(refusal_of(binary), HasSubstr(cause));
    }
}

TEST(Metadata, GivesTheUavAndTheSlots) {
    const auto binding = [](const stand_in::Habits& habits) {
        return binding_of(parse_metadata(compiled(habits)[2].contents, kernel_name), cypress);
    };
    EXPECT_EQ(binding({}), (Binding{11, 0, 1, 2, 3}));
    EXPECT_EQ(binding({.uav = 99, .first_slot = 5}), (Binding{99, 5, 6, 7, 8}));
}

TEST(Metadata, IsDeclinedUnlessItFitsTheKernel) {
    const std::array<std::string, 3> cases[] = {
        {";uniqueid", ";something:new\n\n;uniqueid", "patched"},
        {";uavid:11", ";uavid:100", "above 99"},
        {":uav:11", ":uav:100", "above 99"},
        {";uavid:11", ";uavid:8", "arena"},
        {":16:uav:11", ":16:uav:8", "rays is not in UAV 11"},
        {";uavid:11", ";uavid:-1", "malformed"},
        {";uavid:11", ";uavid:99999999999999999999", "malformed"},
        {":uav:11:16:RW:0:0", "", "malformed"},
        {":uav:", ":hc:", "not to global memory"},
        {":1:1:16:", ":1:1:20:", "one slot"},
        {":1:1:16:", ":1:2:16:", "one slot"},
        {":1:1:16:", ":1:1:65536:", "one slot"},
        {":1:1:16:", ":1:1:32:", "no slot of its own"},
        {":tables:", ":chairs:", "tables has no slot"},
        {";value:first_ray:u32:1:1:48", ";pointer:first_ray:u32:1:1:48:uav:11", "not a scalar"},
        {";memory:hwlocal:0", ";memory:64bitABI", "64-bit"},
        {";ARGEND", ";ARG", "no whole block"},
        {"sum_rays", "another", "no whole block"},
    };
    for (const auto& [from, to, cause] : cases) {
        std::vector<stand_in::Symbol> symbols = compiled({.uav = 11});
        symbols[2].contents = replaced(symbols[2].contents, from, to);
        EXPECT_THAT(refusal_of(link(symbols, cypress_card)), HasSubstr(cause)) << to;
    }
}

TEST(Fuzz, SeededMutationsAreDeclinedOrPatchedSoundly) {
    constexpr int runs = 20'000;
    const std::vector<std::string> seeds = fuzz_seeds();
    std::mt19937 random(6);
    int accepted = 0;
    for (int run = 0; run < runs; ++run) {
        std::string bytes = seeds[run % seeds.size()];
        for (unsigned edits = 1 + random() % 4; edits > 0; --edits) {
            const std::size_t place = random() % bytes.size();
            bytes[place] = static_cast<char>(random() % 2 == 0 ? random() : bytes[place] + 1);
        }
        bytes.resize(run % 10 == 9 ? random() % bytes.size() : bytes.size());
        ASSERT_NO_THROW(accepted += fuzz_one(bytes) > 0 ? 1 : 0) << "run " << run;
    }
    EXPECT_GT(accepted, runs / 10);
    EXPECT_LT(accepted, runs - runs / 10);
}

}  // namespace
}  // namespace mws::il

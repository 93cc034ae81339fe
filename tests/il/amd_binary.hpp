// What AMD's compiler and runtime do with a binary, done without libelf and without il/.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tests/il/interpreter/program.hpp"

namespace mws::stand_in {

struct Card {
    std::string_view name;
    std::string_view device_name;
    interpreter::Chip chip;
    std::uint16_t machine;
    unsigned default_uav;
};

inline constexpr Card cards[] = {
    {"rv770", "ATI RV770", interpreter::Chip::rv770, 1006, 1},
    {"cypress", "Cypress", interpreter::Chip::cypress, 1009, 11},
    {"cayman", "Cayman", interpreter::Chip::cayman, 1016, 11},
};

/// The choices that differ between versions of the compiler.
struct Habits {
    /// If set, the metadata names it; otherwise the card's default is used and not named.
    std::optional<unsigned> uav;
    unsigned first_slot = 0;
    /// The bytes of IL for each byte of source.
    double expansion = 2;
};

struct Symbol {
    std::string name;
    std::string section;
    std::string contents;
};

/// What the compiler makes of a source with one kernel, under -fbin-amdil -fno-bin-exe. The IL is
/// filler that does not run.
std::vector<Symbol> compile(const std::string& source, const Card& card, const Habits& habits);

/// An ELF32 file whose sections hold the symbols' contents in order.
std::string link(std::span<const Symbol> symbols, const Card& card);

/// Each symbol's contents, by name. Throws std::exception if they are not in the file.
std::map<std::string, std::string> load(const std::string& binary);

/// A scalar, or the contents of a buffer.
struct KernelArgument {
    std::uint32_t scalar = 0;
    std::vector<std::byte> buffer;
};

/// A kernel of a binary, bound as its metadata says.
class LoadedKernel {
public:
    /// Throws std::exception where a driver's build would fail.
    LoadedKernel(const std::string& binary, const Card& card);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] bool takes_pointer(std::size_t k) const { return places_.at(k).uav.has_value(); }
    /// Updates the buffers. Throws interpreter::Rejected.
    void run(std::span<KernelArgument> arguments, const interpreter::Arithmetic& arithmetic,
             std::size_t items, std::size_t group_size, std::size_t offset = 0) const;

private:
    struct Place {
        std::size_t slot;
        std::optional<unsigned> uav;
    };

    std::string name_;
    std::vector<Place> places_;
    interpreter::Program program_;
};

}  // namespace mws::stand_in

// The ELF file in which AMD's runtime hands out a program's IL.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "il/target.hpp"

namespace mws::il {

/// A binary with one kernel's IL and metadata, and no machine code for it.
class Container {
public:
    /// Throws Declined for anything else, and for a binary that is not for the target.
    Container(std::string binary, const Target& target, std::string_view kernel);

    [[nodiscard]] std::string_view metadata() const { return text_at(metadata_); }
    [[nodiscard]] std::string_view il() const { return text_at(il_); }

    /// The binary with `text` as the kernel's IL. Moving sections has crashed drivers, so the text
    /// goes where the old one was if it fits. If not, .amdil alone moves, to the end of the file.
    [[nodiscard]] std::string with_il(std::string_view text) const;

    /// A range of bytes in the file.
    struct Extent {
        std::size_t offset = 0;
        std::size_t size = 0;
    };

private:
    [[nodiscard]] std::string_view text_at(Extent extent) const;

    std::string binary_;
    Extent metadata_;
    Extent il_;
    Extent il_section_;
    /// The offsets of the Elf32_Sym of `il_` and the Elf32_Shdr of `il_section_`.
    std::size_t symbol_entry_ = 0;
    std::size_t section_entry_ = 0;
};

}  // namespace mws::il

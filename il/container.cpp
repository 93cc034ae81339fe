#include "il/container.hpp"

#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "il/declined.hpp"

namespace mws::il {
namespace {

using Extent = Container::Extent;

struct Section {
    std::size_t index;
    GElf_Shdr header;
};

struct Symbol {
    std::size_t index;
    GElf_Sym entry;
};

/// Sections or symbols, by name.
template <class Entry>
using Table = std::multimap<std::string, Entry, std::less<>>;

void expect(bool holds, std::string_view otherwise) {
    if (!holds) {
        throw Declined(fmt::format("the binary {}", otherwise));
    }
}

template <class Entry>
const Entry& sole(const Table<Entry>& table, std::string_view name) {
    expect(table.count(name) == 1, fmt::format("does not have exactly one {}", name));
    return table.find(name)->second;
}

bool overlap(Extent a, Extent b) {
    return std::max(a.offset, b.offset) < std::min(a.offset + a.size, b.offset + b.size);
}

GElf_Ehdr checked_header(Elf* elf, const Target& target) {
    GElf_Ehdr header;
    expect(gelf_getehdr(elf, &header) != nullptr && header.e_ident[EI_CLASS] == ELFCLASS32 &&
               header.e_ident[EI_DATA] == ELFDATA2LSB,
           "is not little-endian ELF32");
    expect(header.e_machine == target.elf_machine(),
           fmt::format("is for machine {}, not {}", header.e_machine, target.elf_machine()));
    expect(header.e_type == ET_EXEC && header.e_phnum == 0 && header.e_shnum > 0 &&
               header.e_shentsize == sizeof(Elf32_Shdr),
           "has an unfamiliar header");
    return header;
}

/// No two parts of the file may share bytes, or patching one would change the other.
void expect_apart(std::vector<std::pair<std::uint64_t, std::uint64_t>> parts, std::size_t size) {
    std::ranges::sort(parts);
    std::uint64_t end = 0;
    for (const auto& [offset, length] : parts) {
        expect(offset + length <= size, "is cut short");
        expect(offset >= end || length == 0, "has parts that overlap");
        end = std::max(end, offset + length);
    }
}

Table<Section> read_sections(Elf* elf, const GElf_Ehdr& header, std::size_t file_size) {
    Table<Section> sections;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> parts{
        {0, sizeof(Elf32_Ehdr)}, {header.e_shoff, header.e_shnum * sizeof(Elf32_Shdr)}};
    for (std::size_t index = 1; index < header.e_shnum; ++index) {
        Section section{.index = index};
        expect(gelf_getshdr(elf_getscn(elf, index), &section.header) != nullptr, "is cut short");
        expect((section.header.sh_flags & SHF_COMPRESSED) == 0, "is compressed");
        const char* name = elf_strptr(elf, header.e_shstrndx, section.header.sh_name);
        expect(name != nullptr, "has a section with no name");
        sections.emplace(name, section);
        parts.emplace_back(section.header.sh_offset, section.header.sh_size);
    }
    expect_apart(std::move(parts), file_size);
    return sections;
}

Table<Symbol> read_symbols(Elf* elf, const Section& table) {
    expect(table.header.sh_type == SHT_SYMTAB && table.header.sh_entsize == sizeof(Elf32_Sym),
           "has an unfamiliar symbol table");
    Elf_Data* data = elf_getdata(elf_getscn(elf, table.index), nullptr);
    Table<Symbol> symbols;
    for (std::size_t index = 1; index < table.header.sh_size / sizeof(Elf32_Sym); ++index) {
        Symbol symbol{.index = index};
        expect(gelf_getsym(data, static_cast<int>(index), &symbol.entry) != nullptr,
               "has a damaged symbol table");
        const char* name = elf_strptr(elf, table.header.sh_link, symbol.entry.st_name);
        expect(name != nullptr, "has a symbol with no name");
        symbols.emplace(name, symbol);
    }
    return symbols;
}

Extent extent_of(const Symbol& symbol, const Section& section) {
    const GElf_Sym& entry = symbol.entry;
    expect(section.header.sh_type == SHT_PROGBITS && entry.st_shndx == section.index &&
               entry.st_value + entry.st_size <= section.header.sh_size,
           "has a symbol outside its section");
    return {static_cast<std::size_t>(section.header.sh_offset + entry.st_value),
            static_cast<std::size_t>(entry.st_size)};
}

/// Sets one word of a header or a symbol. libelf's own writer needs a file, and lays it out anew.
void put_word(std::string& binary, std::size_t offset, std::size_t value) {
    auto word = static_cast<Elf32_Word>(value);
    const Elf_Data from{
        .d_buf = &word, .d_type = ELF_T_WORD, .d_version = EV_CURRENT, .d_size = sizeof word};
    Elf_Data to = from;
    to.d_buf = &binary[offset];
    expect(word == value && elf32_xlatetof(&to, &from, ELFDATA2LSB) != nullptr,
           "cannot hold the new text");
}

}  // namespace

Container::Container(std::string binary, const Target& target, std::string_view kernel)
    : binary_(std::move(binary)) {
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(binary_.data(), binary_.size()),
                                                  elf_end);
    const GElf_Ehdr header = checked_header(elf.get(), target);
    const Table<Section> sections = read_sections(elf.get(), header, binary_.size());
    const Section& symbol_table = sole(sections, ".symtab");
    const Section& amdil = sole(sections, ".amdil");
    const Table<Symbol> symbols = read_symbols(elf.get(), symbol_table);

    const std::string prefix = fmt::format("__OpenCL_{}_", kernel);
    expect(!symbols.contains(prefix + "kernel"), "has machine code, so its IL would be ignored");
    const Symbol& symbol = sole(symbols, prefix + "amdil");
    il_ = extent_of(symbol, amdil);
    for (const auto& [name, other] : symbols) {
        if (other.index != symbol.index && other.entry.st_shndx == amdil.index) {
            expect(!overlap(il_, extent_of(other, amdil)), "has symbols that overlap");
        }
    }
    metadata_ = extent_of(sole(symbols, prefix + "metadata"), sole(sections, ".rodata"));
    il_section_ = {static_cast<std::size_t>(amdil.header.sh_offset),
                   static_cast<std::size_t>(amdil.header.sh_size)};
    symbol_entry_ = symbol_table.header.sh_offset + symbol.index * sizeof(Elf32_Sym);
    section_entry_ = header.e_shoff + amdil.index * sizeof(Elf32_Shdr);
}

std::string_view Container::text_at(Extent extent) const {
    return std::string_view(binary_).substr(extent.offset, extent.size);
}

std::string Container::with_il(std::string_view text) const {
    std::string patched = binary_;
    patched.replace(il_.offset, il_.size, il_.size, '\0');
    put_word(patched, symbol_entry_ + offsetof(Elf32_Sym, st_size), text.size());
    if (text.size() <= il_.size) {
        return patched.replace(il_.offset, text.size(), text);
    }
    // The old contents are copied too, so that other kernels' symbols stay valid.
    patched.append(patched, il_section_.offset, il_section_.size).append(text);
    put_word(patched, symbol_entry_ + offsetof(Elf32_Sym, st_value), il_section_.size);
    put_word(patched, section_entry_ + offsetof(Elf32_Shdr, sh_offset), binary_.size());
    put_word(patched, section_entry_ + offsetof(Elf32_Shdr, sh_size),
             il_section_.size + text.size());
    return patched;
}

}  // namespace mws::il

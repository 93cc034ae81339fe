#include "tests/il/amd_binary.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <sstream>

namespace mws::stand_in {
namespace {

constexpr std::string_view symbol_prefix = "__OpenCL_";

std::vector<std::string> pieces_of(const std::string& text, char separator) {
    std::vector<std::string> pieces;
    std::istringstream stream(text);
    for (std::string piece; std::getline(stream, piece, separator);) {
        pieces.push_back(piece);
    }
    return pieces;
}

std::string between(const std::string& text, const std::string& opener, char closer) {
    const std::size_t start = text.find(opener) + opener.size();
    return text.substr(start, text.find(closer, start) - start);
}

template <class Record>
std::string bytes_of(const Record& record) {
    return {reinterpret_cast<const char*>(&record), sizeof record};
}

std::string bytes_at(const std::string& binary, std::size_t offset, std::size_t size) {
    if (offset + size > binary.size()) {
        throw std::runtime_error("the binary is cut short");
    }
    return binary.substr(offset, size);
}

template <class Record>
Record record_at(const std::string& binary, std::size_t table, std::size_t index = 0) {
    Record record;
    const std::string bytes = bytes_at(binary, table + index * sizeof record, sizeof record);
    std::memcpy(&record, bytes.data(), sizeof record);
    return record;
}

/// Returns where the text starts.
Elf32_Word add_to(std::string& section, const std::string& text) {
    section += text;
    return static_cast<Elf32_Word>(section.size() - text.size());
}

}  // namespace

std::vector<Symbol> compile(const std::string& source, const Card& card, const Habits& habits) {
    const std::string kernel = between(source, "void ", '(');
    const std::string stem = fmt::format("{}{}_", symbol_prefix, kernel);
    std::string metadata = fmt::format(
        ";ARGSTART:{}kernel\n;version:3:1:104\n;device:{}\n;uniqueid:1024\n;memory:hwlocal:0\n",
        stem, card.name);
    unsigned slot = habits.first_slot;
    for (const std::string& declared : pieces_of(between(source, kernel + "(", ')'), ',')) {
        const std::string name = declared.substr(declared.find_last_of(" *") + 1);
        metadata += declared.find('*') == std::string::npos
                        ? fmt::format(";value:{}:u32:1:1:{}\n", name, 16 * slot)
                        : fmt::format(";pointer:{}:u32:1:1:{}:uav:{}:16:RW:0:0\n", name, 16 * slot,
                                      habits.uav.value_or(card.default_uav));
        ++slot;
    }
    metadata += habits.uav ? fmt::format(";uavid:{}\n", *habits.uav) : "";
    metadata += fmt::format(";ARGEND:{}kernel\n", stem);
    const auto il_size = static_cast<std::size_t>(habits.expansion * source.size());
    return {{"__OpenCL_compile_options", ".comment", "-fbin-amdil"},
            {"__OpenCL_1030_fmetadata", ".rodata", ";function:1:1030\n"},
            {stem + "metadata", ".rodata", metadata},
            {stem + "amdil", ".amdil", std::string(il_size, '#')}};
}

std::string link(std::span<const Symbol> symbols, const Card& card) {
    enum : Elf32_Word { section_names = 1, symbol_names, symbol_table };
    const std::vector<std::string> names{"",       ".shstrtab", ".strtab", ".symtab",
                                         ".amdil", ".rodata",   ".text",   ".comment"};
    std::vector<std::string> bodies(names.size());
    bodies[symbol_names] = std::string(1, '\0');
    bodies[symbol_table] = bytes_of(Elf32_Sym{});
    for (const Symbol& symbol : symbols) {
        const auto section = std::ranges::find(names, symbol.section) - names.begin();
        bodies[symbol_table] +=
            bytes_of(Elf32_Sym{.st_name = add_to(bodies[symbol_names], symbol.name + '\0'),
                               .st_value = add_to(bodies.at(section), symbol.contents),
                               .st_size = static_cast<Elf32_Word>(symbol.contents.size()),
                               .st_info = ELF32_ST_INFO(STB_LOCAL, STT_OBJECT),
                               .st_shndx = static_cast<Elf32_Section>(section)});
    }

    std::vector<Elf32_Shdr> headers(names.size());
    for (std::size_t k = 0; k < names.size(); ++k) {
        headers[k].sh_name = add_to(bodies[section_names], names[k] + '\0');
    }
    std::string file(sizeof(Elf32_Ehdr), '\0');
    const auto align = [&](std::size_t to) { file.resize((file.size() + to - 1) / to * to); };
    for (std::size_t k = 1; k < names.size(); ++k) {
        Elf32_Shdr& header = headers[k];
        header.sh_type = k < symbol_table ? SHT_STRTAB : SHT_PROGBITS;
        header.sh_addralign = k == symbol_table ? 8 : 1;
        align(header.sh_addralign);
        header.sh_offset = add_to(file, bodies[k]);
        header.sh_size = bodies[k].size();
    }
    // As in AMD's files, sh_info stays 0 although every symbol is local.
    headers[symbol_table].sh_type = SHT_SYMTAB;
    headers[symbol_table].sh_link = symbol_names;
    headers[symbol_table].sh_entsize = sizeof(Elf32_Sym);
    align(4);
    const Elf32_Ehdr header{
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = card.machine,
        .e_version = EV_CURRENT,
        .e_shoff = static_cast<Elf32_Off>(file.size()),
        .e_ehsize = sizeof(Elf32_Ehdr),
        .e_shentsize = sizeof(Elf32_Shdr),
        .e_shnum = static_cast<Elf32_Half>(names.size()),
        .e_shstrndx = section_names};
    for (const Elf32_Shdr& section : headers) {
        file += bytes_of(section);
    }
    return file.replace(0, sizeof header, bytes_of(header));
}

std::map<std::string, std::string> load(const std::string& binary) {
    const auto header = record_at<Elf32_Ehdr>(binary, 0);
    const auto section = [&](std::size_t index) {
        return record_at<Elf32_Shdr>(binary, header.e_shoff, index);
    };
    const auto body = [&](std::size_t index) {
        return bytes_at(binary, section(index).sh_offset, section(index).sh_size);
    };
    std::map<std::string, std::string> contents;
    for (std::size_t index = 1; index < header.e_shnum; ++index) {
        const Elf32_Shdr table = section(index);
        const std::size_t count =
            table.sh_type == SHT_SYMTAB ? table.sh_size / sizeof(Elf32_Sym) : 0;
        for (std::size_t k = 1; k < count; ++k) {
            const auto symbol = record_at<Elf32_Sym>(binary, table.sh_offset, k);
            const std::string rest = body(table.sh_link).substr(symbol.st_name);
            contents[rest.substr(0, rest.find('\0'))] =
                bytes_at(body(symbol.st_shndx), symbol.st_value, symbol.st_size);
        }
    }
    return contents;
}

LoadedKernel::LoadedKernel(const std::string& binary, const Card& card) {
    if (record_at<Elf32_Ehdr>(binary, 0).e_machine != card.machine) {
        throw std::runtime_error("the binary is for another device");
    }
    const std::map<std::string, std::string> symbols = load(binary);
    std::string stem;
    for (const auto& [name, contents] : symbols) {
        stem = name.ends_with("_amdil") ? name.substr(0, name.rfind('_')) : stem;
    }
    name_ = stem.substr(symbol_prefix.size());
    for (const std::string& line : pieces_of(symbols.at(stem + "_metadata"), '\n')) {
        const std::vector<std::string> fields = pieces_of(line, ':');
        if (fields.at(0) == ";value" || fields[0] == ";pointer") {
            places_.push_back({std::stoul(fields.at(5)) / 16});
        }
        if (fields[0] == ";pointer") {
            places_.back().uav = std::stoul(fields.at(7));
        }
    }
    program_ = interpreter::parse(symbols.at(stem + "_amdil"), card.chip);
}

void LoadedKernel::run(std::span<KernelArgument> arguments,
                       const interpreter::Arithmetic& arithmetic, std::size_t items,
                       std::size_t group_size, std::size_t offset) const {
    if (arguments.size() != places_.size()) {
        throw interpreter::Rejected("wrong number of arguments");
    }
    interpreter::Machine machine{.arithmetic = arithmetic};
    std::vector<interpreter::Words>& slots = machine.constant_buffers[1];
    slots.resize(places_.back().slot + 1);
    for (std::size_t k = 0; k < places_.size(); ++k) {
        const auto& [slot, uav] = places_[k];
        const auto& [scalar, buffer] = arguments[k];
        slots[slot][0] = uav ? machine.uavs[*uav].add_buffer(buffer.size(), buffer.data()) : scalar;
    }
    interpreter::run(program_, machine, items, group_size, offset);
    for (std::size_t k = 0; k < places_.size(); ++k) {
        if (const auto& [slot, uav] = places_[k]; uav) {
            std::memcpy(arguments[k].buffer.data(), &machine.uavs[*uav].words[slots[slot][0] / 4],
                        arguments[k].buffer.size());
        }
    }
}

}  // namespace mws::stand_in

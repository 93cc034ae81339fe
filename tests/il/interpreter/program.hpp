// An interpreter for the part of AMD IL that a double-precision compute kernel needs. It follows
// AMD's IL Reference Guide v2.4 and shares no code with il/. Where the guide leaves something
// undefined, it refuses.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace mws::interpreter {

/// The program is malformed, or did something undefined.
class Rejected : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

enum class Chip { rv770, cypress, cayman };

/// The lanes x, y, z and w.
using Words = std::array<std::uint32_t, 4>;

/// What the guide leaves to the hardware.
struct Arithmetic {
    bool fused_dmad = true;
    /// `rcp` and `rsq` are wrong by this many float ULPs, up or down by turns.
    int estimate_ulps = 0;
};

/// How an opcode takes its sources and writes its result.
enum class Form {
    move,          ///< per lane; modifiers act on a float's sign
    integer,       ///< per lane; negation is two's complement
    bitwise,       ///< per lane; no modifiers
    shift,         ///< bitwise, with the same count in every lane
    float_lanes,   ///< per lane
    float_w,       ///< from lane w, to every written lane
    to_double,     ///< from a float in lane x, to a pair
    double_pair,   ///< from doubles in xy, to a pair
    double_scale,  ///< from a double in xy and an integer in x, to a pair
    double_split,  ///< from a double in xy, to all four lanes
    double_word,   ///< from doubles in xy, to every written lane
    load,
    store,
    begin_if,
    otherwise,
    end_if,
    begin_loop,
    end_loop,
    leave_loop,
    stop,
};

/// Sources, each one lane or one double's bits, and the hardware's habits.
struct Inputs {
    std::array<std::uint64_t, 3> bits;
    Arithmetic arithmetic;
};

struct Opcode {
    std::string_view name;
    Form form;
    std::size_t sources;
    /// The result's bits; for a branch, whether its condition holds.
    std::uint64_t (*compute)(const Inputs&) = nullptr;
    bool on_rv770 = true;
};

/// Throws Rejected if there is none of that name.
const Opcode& opcode_named(std::string_view name);

struct Source {
    /// In the register file, which also holds literals, constants and ids.
    std::size_t cell = 0;
    /// Of x, y, z, w, 0 and 1; '?' where the guide does not say what the lane holds.
    std::array<char, 4> swizzle{'x', 'y', 'z', 'w'};
    bool absolute = false;
    /// A bit for each lane.
    unsigned negated = 0;
};

struct Instruction {
    const Opcode* opcode = nullptr;
    int line = 0;
    std::size_t destination = 0;
    /// By lane: its letter, '_', '0' or '1'.
    std::array<char, 4> mask{'x', 'y', 'z', 'w'};
    std::vector<Source> sources;
    unsigned uav = 0;
    /// The instruction that a taken branch continues after.
    std::size_t jump = 0;
};

struct Program {
    /// The cells of vAbsTid, vThreadGrpId and vTidInGrp.
    static constexpr std::size_t absolute_id = 0, group_id = 1, id_in_group = 2;

    std::size_t group_size = 0;
    std::size_t cells = 3;
    std::map<std::size_t, Words> literals;
    /// By cell, the buffer's number and the slot.
    std::map<std::size_t, std::pair<unsigned, std::size_t>> constants;
    std::set<unsigned> uavs;
    std::vector<Instruction> instructions;
};

/// Throws Rejected, naming the line.
Program parse(std::string_view text, Chip chip);

/// By word. Words in no buffer are out of range, so that straying between buffers is caught too.
struct Memory {
    enum class State : std::uint8_t { outside, unwritten, written };
    std::vector<std::uint32_t> words;
    std::vector<State> states;

    /// Adds a buffer after a gap and returns its byte address. Without `data` it is unwritten.
    std::uint32_t add_buffer(std::size_t bytes, const void* data = nullptr);
};

struct Machine {
    Arithmetic arithmetic;
    std::map<unsigned, std::vector<Words>> constant_buffers;
    std::map<unsigned, Memory> uavs;
    /// For each work-item, so that an endless loop ends.
    std::uint64_t step_limit = 10'000'000;
};

/// Runs a one-dimensional launch, and fills cb0 as the runtime does. Throws Rejected.
void run(const Program& program, Machine& machine, std::uint32_t items, std::uint32_t group_size,
         std::uint32_t offset = 0);

}  // namespace mws::interpreter

#include <bit>
#include <cmath>
#include <cstring>
#include <string>

#include "tests/il/interpreter/program.hpp"

namespace mws::interpreter {
namespace {

constexpr std::uint32_t sign_bit = 0x80000000;
constexpr std::uint32_t float_one = 0x3F800000;

struct Cell {
    Words words{};
    /// A bit for each lane.
    unsigned written = 0;
};

/// What the modifiers take a lane to be.
enum class Lane { signed_float, signed_integer, low_word };

class WorkItem {
public:
    WorkItem(const Program& program, Machine& machine, std::vector<Cell> cells)
        : code_(program.instructions), machine_(machine), cells_(std::move(cells)) {}

    void run() {
        std::uint64_t steps = 0;
        for (std::size_t at = 0; at < code_.size(); ++at) {
            try {
                if (++steps > machine_.step_limit) {
                    throw Rejected("the step limit is passed");
                }
                at = step(at);
            } catch (const Rejected& error) {
                throw Rejected("line " + std::to_string(code_[at].line) + ": " + error.what());
            }
        }
    }

private:
    /// Returns the instruction to continue after.
    std::size_t step(std::size_t at) {
        const Instruction& now = code_[at];
        switch (now.opcode->form) {
            case Form::begin_if:
                return on_lane(now, 0) != 0 ? at : now.jump;
            case Form::leave_loop:
                return on_lane(now, 0) != 0 ? code_[now.jump].jump : at;
            case Form::otherwise:
            case Form::end_loop:
                return now.jump;
            case Form::begin_loop:
            case Form::end_if:
                return at;
            case Form::stop:
                return code_.size();
            case Form::store:
                store(now);
                return at;
            default:
                write(now, result_of(now));
                return at;
        }
    }

    Words result_of(const Instruction& now) {
        switch (now.opcode->form) {
            case Form::float_w:
                return repeated(on_lane(now, 3));
            case Form::double_word:
                return repeated(on_doubles(now));
            case Form::to_double:
                return paired(on_lane(now, 0));
            case Form::double_pair:
            case Form::double_scale:
                return paired(on_doubles(now));
            case Form::double_split:
                return split(std::bit_cast<double>(read_double(now.sources[0])));
            case Form::shift:
                require_one_count(now.sources[1]);
                [[fallthrough]];
            default:
                return on_written_lanes(now);
        }
    }

    static Words paired(std::uint64_t bits) {
        const auto low = static_cast<std::uint32_t>(bits);
        const auto high = static_cast<std::uint32_t>(bits >> 32);
        return {low, high, low, high};
    }

    static Words repeated(std::uint64_t word) { return paired(word << 32 | word); }

    static Words split(double value) {
        int exponent = std::isfinite(value) ? 0 : -1;
        double mantissa = std::isfinite(value) ? 0 : NAN;
        if (std::isnormal(value)) {
            mantissa = std::frexp(value, &exponent);
        }
        const Words pair = paired(std::bit_cast<std::uint64_t>(mantissa));
        return {0, static_cast<std::uint32_t>(exponent), pair[0], pair[1]};
    }

    Words on_written_lanes(const Instruction& now) {
        Words result{};
        for (unsigned lane = 0; lane < 4; ++lane) {
            if (now.mask[lane] >= 'w') {
                result[lane] =
                    now.opcode->form == Form::load ? load(now, lane) : on_lane(now, lane);
            }
        }
        return result;
    }

    [[nodiscard]] std::uint64_t on_lane(const Instruction& now, unsigned lane) const {
        const Lane kind =
            now.opcode->form == Form::integer ? Lane::signed_integer : Lane::signed_float;
        Inputs inputs{.arithmetic = machine_.arithmetic};
        for (std::size_t k = 0; k < now.sources.size(); ++k) {
            inputs.bits[k] = read(now.sources[k], lane, kind);
        }
        return now.opcode->compute(inputs);
    }

    [[nodiscard]] std::uint64_t on_doubles(const Instruction& now) const {
        Inputs inputs{.arithmetic = machine_.arithmetic};
        for (std::size_t k = 0; k < now.sources.size(); ++k) {
            inputs.bits[k] = now.opcode->form == Form::double_scale && k == 1
                                 ? read(now.sources[k], 0, Lane::signed_integer)
                                 : read_double(now.sources[k]);
        }
        return now.opcode->compute(inputs);
    }

    void require_one_count(const Source& count) const {
        for (unsigned lane = 1; lane < 4; ++lane) {
            if (read(count, lane) != read(count, 0)) {
                throw Rejected("the shift differs between lanes");
            }
        }
    }

    [[nodiscard]] std::uint32_t read(const Source& source, unsigned lane,
                                     Lane kind = Lane::signed_float) const {
        const char selector = source.swizzle[lane];
        std::uint32_t word = selector == '1' ? float_one : 0;
        if (selector != '0' && selector != '1') {
            const Cell& cell = cells_[source.cell];
            const unsigned from = selector == 'w' ? 3 : selector - 'x';
            if (selector == '?' || (cell.written >> from & 1) == 0) {
                throw Rejected("an unwritten lane is read");
            }
            word = cell.words[from];
        }
        const bool negated = (source.negated >> lane & 1) != 0;
        if (kind == Lane::signed_float) {
            return (source.absolute ? word & ~sign_bit : word) ^ (negated ? sign_bit : 0);
        }
        return kind == Lane::signed_integer && negated ? 0 - word : word;
    }

    [[nodiscard]] std::uint64_t read_double(const Source& source) const {
        return std::uint64_t{read(source, 1)} << 32 | read(source, 0, Lane::low_word);
    }

    void write(const Instruction& now, const Words& result) {
        Cell& cell = cells_[now.destination];
        for (unsigned lane = 0; lane < 4; ++lane) {
            if (const char symbol = now.mask[lane]; symbol != '_') {
                cell.words[lane] = symbol == '0' ? 0 : symbol == '1' ? float_one : result[lane];
                cell.written |= 1U << lane;
            }
        }
    }

    std::size_t word_index(const Instruction& now, const Memory& memory, unsigned lane) const {
        const std::uint32_t address = read(now.sources[0], 0);
        if (address % 4 != 0) {
            throw Rejected("the address is not a multiple of 4");
        }
        const std::size_t index = address / 4 + lane;
        if (index >= memory.states.size() || memory.states[index] == Memory::State::outside) {
            throw Rejected("the address is out of range");
        }
        return index;
    }

    std::uint32_t load(const Instruction& now, unsigned lane) {
        const Memory& memory = machine_.uavs[now.uav];
        const std::size_t index = word_index(now, memory, lane);
        if (memory.states[index] != Memory::State::written) {
            throw Rejected("unwritten memory is read");
        }
        return memory.words[index];
    }

    void store(const Instruction& now) {
        Memory& memory = machine_.uavs[now.uav];
        for (unsigned lane = 0; lane < 4 && now.mask[lane] != '_'; ++lane) {
            const std::size_t index = word_index(now, memory, lane);
            memory.words[index] = read(now.sources[1], lane);
            memory.states[index] = Memory::State::written;
        }
    }

    const std::vector<Instruction>& code_;
    Machine& machine_;
    std::vector<Cell> cells_;
};

std::vector<Cell> initial_cells(const Program& program, Machine& machine) {
    std::vector<Cell> cells(program.cells);
    for (const auto& [cell, words] : program.literals) {
        cells[cell] = {words, 0xF};
    }
    for (const auto& [cell, place] : program.constants) {
        const std::vector<Words>& buffer = machine.constant_buffers[place.first];
        if (place.second < buffer.size()) {
            cells[cell] = {buffer[place.second], 0xF};
        }
    }
    return cells;
}

}  // namespace

std::uint32_t Memory::add_buffer(std::size_t bytes, const void* data) {
    constexpr std::size_t gap = 64;
    const std::size_t first = (words.size() / gap + 2) * gap;
    words.resize(first + bytes / 4);
    states.resize(first, State::outside);
    states.resize(words.size(), data != nullptr ? State::written : State::unwritten);
    if (data != nullptr) {
        std::memcpy(words.data() + first, data, bytes / 4 * 4);
    }
    return static_cast<std::uint32_t>(4 * first);
}

void run(const Program& program, Machine& machine, std::uint32_t items, std::uint32_t group_size,
         std::uint32_t offset) {
    if (group_size != program.group_size || items % group_size != 0) {
        throw Rejected("the launch does not fit the declared group size");
    }
    machine.constant_buffers[0] = {{items, 1, 1, 1},
                                   {group_size, 1, 1, 0},
                                   {items / group_size, 1, 1, 0},
                                   {},
                                   {},
                                   {0, 0x3F000000, float_one, 0x40000000},
                                   {offset, 0, 0, 0},
                                   {offset / group_size, 0, 0, 0},
                                   {},
                                   {offset, 0, 0, 0}};
    std::vector<Cell> cells = initial_cells(program, machine);
    for (std::uint32_t item = 0; item < items; ++item) {
        cells[Program::absolute_id] = {{item}, 0x7};
        cells[Program::group_id] = {{item / group_size}, 0x7};
        cells[Program::id_in_group] = {{item % group_size}, 0x7};
        WorkItem(program, machine, cells).run();
    }
}

}  // namespace mws::interpreter

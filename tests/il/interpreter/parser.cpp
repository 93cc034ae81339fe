#include <algorithm>
#include <charconv>
#include <sstream>
#include <string>

#include "tests/il/interpreter/program.hpp"

namespace mws::interpreter {
namespace {

constexpr std::string_view lane_letters = "xyzw";
constexpr unsigned arena_uav = 8;

void require(bool holds, const std::string& otherwise) {
    if (!holds) {
        throw Rejected(otherwise);
    }
}

/// A word of a statement, read from left to right.
struct Token {
    std::string_view rest;

    bool take(std::string_view prefix) {
        const bool present = rest.starts_with(prefix);
        rest.remove_prefix(present ? prefix.size() : 0);
        return present;
    }
    std::string_view take_run(std::string_view characters) {
        const std::string_view run = rest.substr(0, rest.find_first_not_of(characters));
        rest.remove_prefix(run.size());
        return run;
    }
    /// A 32-bit word in hexadecimal or signed decimal, followed by `closer`.
    std::uint32_t number(std::string_view closer = "") {
        const int base = take("0x") ? 16 : 10;
        std::int64_t value = 0;
        const auto [end, error] = std::from_chars(rest.begin(), rest.end(), value, base);
        rest.remove_prefix(end - rest.begin());
        require(error == std::errc() && value >= INT32_MIN && value <= UINT32_MAX && take(closer),
                "bad number");
        return static_cast<std::uint32_t>(value);
    }
    void finish() const { require(rest.empty(), "unexpected " + std::string(rest)); }
};

std::vector<Token> tokens_of(std::string_view line) {
    Token text{line.substr(0, line.find(';'))};
    std::vector<Token> tokens;
    while (text.take_run(" \t\r"), !text.rest.empty()) {
        require(tokens.size() < 2 || text.take(","), "a comma is missing");
        text.take_run(" \t");
        tokens.push_back({text.rest.substr(0, text.rest.find_first_of(" \t\r,"))});
        text.take(tokens.back().rest);
    }
    return tokens;
}

std::array<char, 4> mask_of(Token& token) {
    if (!token.take(".")) {
        return {'x', 'y', 'z', 'w'};
    }
    const std::string_view text = token.take_run("xyzw_01");
    require(!text.empty() && text.size() <= 4, "bad mask");
    std::array<char, 4> mask{'_', '_', '_', '_'};
    std::size_t next = 0;
    for (const char symbol : text) {
        const std::size_t letter = lane_letters.find(symbol);
        const std::size_t lane = letter == std::string_view::npos ? next : letter;
        require(lane >= next && lane < 4, "bad mask");
        mask[lane] = symbol;
        next = lane + 1;
    }
    return mask;
}

class Parser {
public:
    explicit Parser(Chip chip) : evergreen_(chip != Chip::rv770) {}

    void statement(std::vector<Token> tokens, int line) {
        const std::string_view head = tokens[0].rest;
        require(!ended_, "a statement follows end");
        require(started_ != (head == "il_cs_2_0"), "il_cs_2_0 must come first, and once");
        if (head == "il_cs_2_0" || head == "end") {
            require(tokens.size() == 1, "too many operands");
            require(blocks_.empty(), "a block is still open");
            (started_ ? ended_ : started_) = true;
        } else if (head.starts_with("dcl_")) {
            declaration(tokens);
        } else {
            instruction(tokens, line);
        }
        std::ranges::for_each(tokens.begin() + 1, tokens.end(), &Token::finish);
    }

    Program finish() {
        require(ended_, "end is missing");
        require(program_.group_size > 0, "the group size is not declared");
        // The hardware accepts such a kernel, and then does nothing.
        require(arena_ || !evergreen_, "the arena UAV is not declared");
        return program_;
    }

private:
    void declaration(std::vector<Token>& tokens) {
        Token& head = tokens[0];
        const std::size_t operands = tokens.size() - 1;
        if (head.take("dcl_num_thread_per_group") && operands == 1) {
            require(program_.group_size == 0, "the group size is declared twice");
            program_.group_size = tokens[1].number();
        } else if (head.take("dcl_cb") && operands == 1 && tokens[1].take("cb")) {
            const unsigned buffer = tokens[1].number("[");
            const std::size_t slots = tokens[1].number("]");
            require(buffer <= 14 && slots <= 4096, "the constant buffer is past the limits");
            require(buffer_slots_.emplace(buffer, slots).second, "the buffer is declared twice");
        } else if (head.take("dcl_raw_uav_id(") && operands == 0) {
            require(evergreen_ || program_.uavs.empty(), "RV770 lacks a second UAV");
            require(program_.uavs.insert(head.number(")")).second, "the UAV is declared twice");
        } else if (head.take("dcl_arena_uav_id(") && operands == 0) {
            require(evergreen_, "RV770 lacks the arena UAV");
            require(head.number(")") == arena_uav, "the arena is UAV 8");
            arena_ = true;
        } else if (head.take("dcl_literal") && operands == 5 && tokens[1].take("l")) {
            const std::string name = "l" + std::to_string(tokens[1].number());
            require(!cells_.contains(name), name + " is declared twice");
            program_.literals[cell_named(name)] = {tokens[2].number(), tokens[3].number(),
                                                   tokens[4].number(), tokens[5].number()};
        } else {
            throw Rejected("unknown declaration");
        }
        head.finish();
    }

    void instruction(std::vector<Token>& tokens, int line) {
        Token& head = tokens[0];
        const Opcode& opcode = opcode_named(head.rest.substr(0, head.rest.find("_id(")));
        require(evergreen_ || opcode.on_rv770, "RV770 lacks " + std::string(opcode.name));
        Instruction made{.opcode = &opcode, .line = line};
        head.take(opcode.name);
        if (opcode.form == Form::load || opcode.form == Form::store) {
            require(head.take("_id("), "the UAV is not named");
            made.uav = head.number(")");
            require(program_.uavs.contains(made.uav), "undeclared UAV");
        }
        head.finish();

        const std::size_t first_source = opcode.form < Form::begin_if ? 2 : 1;
        require(tokens.size() == first_source + opcode.sources, "wrong number of operands");
        if (first_source == 2) {
            destination(tokens[1], made);
        }
        for (std::size_t k = first_source; k < tokens.size(); ++k) {
            made.sources.push_back(source(tokens[k], opcode.form));
        }
        program_.instructions.push_back(made);
        link_blocks();
    }

    void destination(Token& token, Instruction& made) {
        const Form form = made.opcode->form;
        if (form == Form::store) {
            require(token.take("mem0") || token.take("mem"), "a store's destination is mem");
        } else {
            require(token.take("r"), "the destination is read-only");
            made.destination = cell_named("r" + std::to_string(token.number()));
        }
        made.mask = mask_of(token);
        const std::string_view mask(made.mask.data(), 4);
        if (form == Form::load || form == Form::store) {
            require(mask == "x___" || mask == "xy__" || mask == "xyzw", "bad mask for memory");
        } else if (form >= Form::to_double && form <= Form::double_scale) {
            require(mask == "xy__" || mask == "__zw", "bad mask for a double");
        }
    }

    Source source(Token& token, Form form) {
        Source made{.cell = source_cell(token)};
        if (token.take(".")) {
            const std::string_view swizzle = token.take_run("xyzw01");
            require(!swizzle.empty() && swizzle.size() <= 4, "bad swizzle");
            made.swizzle.fill(swizzle.size() == 1 ? swizzle[0] : '?');
            std::ranges::copy(swizzle, made.swizzle.begin());
        }
        made.absolute = token.take("_abs");
        if (token.take("_neg(")) {
            for (const char letter : token.take_run(lane_letters)) {
                made.negated |= 1U << lane_letters.find(letter);
            }
            require(token.take(")"), "bad modifier");
        }
        const bool signless = form == Form::bitwise || form == Form::shift || form >= Form::load;
        require(!(made.absolute && (signless || form == Form::integer)) &&
                    !(made.negated != 0 && signless),
                "the opcode does not take this modifier");
        require(form < Form::begin_if || std::ranges::count(made.swizzle, made.swizzle[0]) == 4,
                "a condition is one lane");
        return made;
    }

    std::size_t source_cell(Token& token) {
        for (const auto& [name, cell] : {std::pair{"vAbsTid", Program::absolute_id},
                                         {"vThreadGrpId", Program::group_id},
                                         {"vTidInGrp", Program::id_in_group}}) {
            if (token.take(name)) {
                return cell;
            }
        }
        if (token.take("cb")) {
            const unsigned buffer = token.number("[");
            const std::size_t slot = token.number("]");
            require(buffer_slots_.contains(buffer), "undeclared constant buffer");
            require(slot < buffer_slots_[buffer], "the slot is out of range");
            program_.constants[program_.cells] = {buffer, slot};
            return program_.cells++;
        }
        if (token.take("l")) {
            const std::string name = "l" + std::to_string(token.number());
            require(cells_.contains(name), "undeclared literal " + name);
            return cells_[name];
        }
        require(token.take("r"), "undeclared name " + std::string(token.rest));
        return cell_named("r" + std::to_string(token.number()));
    }

    std::size_t cell_named(const std::string& name) {
        const auto [entry, is_new] = cells_.emplace(name, program_.cells);
        program_.cells += is_new ? 1 : 0;
        return entry->second;
    }

    /// Sets the jumps that the latest instruction settles. A break points at its whileloop, which
    /// points at its endloop.
    void link_blocks() {
        std::vector<Instruction>& all = program_.instructions;
        const std::size_t here = all.size() - 1;
        const auto form_at = [&](std::size_t index) { return all[index].opcode->form; };
        const Form form = form_at(here);
        if (form == Form::leave_loop) {
            const auto loop =
                std::ranges::find(blocks_.rbegin(), blocks_.rend(), Form::begin_loop, form_at);
            require(loop != blocks_.rend(), "a break is outside any loop");
            all[here].jump = *loop;
        }
        if (form == Form::otherwise || form == Form::end_if || form == Form::end_loop) {
            const Form open = blocks_.empty() ? Form::stop : form_at(blocks_.back());
            require(open == (form == Form::end_loop ? Form::begin_loop : Form::begin_if) ||
                        (open == Form::otherwise && form == Form::end_if),
                    "blocks do not nest");
            all[blocks_.back()].jump = here;
            all[here].jump = blocks_.back();
            blocks_.pop_back();
        }
        if (form == Form::begin_if || form == Form::otherwise || form == Form::begin_loop) {
            blocks_.push_back(here);
        }
    }

    bool evergreen_;
    bool started_ = false;
    bool ended_ = false;
    bool arena_ = false;
    Program program_;
    std::map<std::string, std::size_t> cells_;
    std::map<unsigned, std::size_t> buffer_slots_;
    /// The instructions that opened the blocks now open.
    std::vector<std::size_t> blocks_;
};

}  // namespace

Program parse(std::string_view text, Chip chip) {
    Parser parser(chip);
    std::istringstream lines{std::string(text)};
    int number = 1;
    for (std::string line; std::getline(lines, line); ++number) {
        try {
            // AMD's runtime looks for these even in comments.
            require(
                line.find("func ") == std::string::npos && line.find("mdef(") == std::string::npos,
                "subroutines and macros are not supported");
            if (std::vector<Token> tokens = tokens_of(line); !tokens.empty()) {
                parser.statement(std::move(tokens), number);
            }
        } catch (const Rejected& error) {
            throw Rejected("line " + std::to_string(number) + ": " + error.what());
        }
    }
    return parser.finish();
}

}  // namespace mws::interpreter

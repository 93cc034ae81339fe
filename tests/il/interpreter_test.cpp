#include <gmock/gmock.h>

#include <bit>
#include <string>

#include "tests/il/interpreter/program.hpp"

namespace mws::interpreter {
namespace {

using testing::HasSubstr;

/// l0 is 1, 2, 3, 4; l1 is the doubles 1.5 and -0.25; cb1[0].x points at 16 unwritten bytes.
std::string program_around(const std::string& body, Chip chip) {
    return std::string("il_cs_2_0\ndcl_num_thread_per_group 1\ndcl_cb cb0[10]\ndcl_cb cb1[1]\n") +
           "dcl_raw_uav_id(1)\n" + (chip == Chip::rv770 ? "" : "dcl_arena_uav_id(8)\n") +
           "dcl_literal l0, 1, 2, 3, 4\ndcl_literal l1, 0, 0x3FF80000, 0, 0xBFD00000\n" + body +
           "\nuav_raw_store_id(1) mem.xyzw, cb1[0].x, r0\nend\n";
}

Words run_text(const std::string& text, Chip chip, Arithmetic arithmetic = {}) {
    Machine machine{.arithmetic = arithmetic, .step_limit = 1000};
    const std::uint32_t address = machine.uavs[1].add_buffer(sizeof(Words));
    machine.uavs[1].add_buffer(sizeof(Words));
    machine.constant_buffers[1] = {{address}};
    run(parse(text, chip), machine, 1, 1, 7);
    const std::uint32_t* words = &machine.uavs[1].words[address / 4];
    return {words[0], words[1], words[2], words[3]};
}

Words r0_after(const std::string& body, Arithmetic arithmetic = {}) {
    return run_text(program_around(body, Chip::cypress), Chip::cypress, arithmetic);
}

Words doubles(double first, double second) {
    return std::bit_cast<Words>(std::array{first, second});
}

std::string rejection_of(const std::string& text, Chip chip) {
    try {
        run_text(text, chip);
    } catch (const Rejected& error) {
        return error.what();
    }
    return "accepted";
}

TEST(Interpreter, MasksAndSwizzlesKeepLanesInPlace) {
    EXPECT_EQ(r0_after("mov r0, l0.wzyx"), (Words{4, 3, 2, 1}));
    EXPECT_EQ(r0_after("mov r0, l0.x\nmov r0.zw, l0 ; short mask"), (Words{1, 1, 3, 4}));
    EXPECT_EQ(r0_after("mov r0.x0z1, l0.1y0w"), (Words{0x3F800000, 0, 0, 0x3F800000}));
    EXPECT_EQ(r0_after("mov r0, l0\nmov r0, r0.yxwz"), (Words{2, 1, 4, 3}));
}

TEST(Interpreter, IntegersWrapAndCompare) {
    EXPECT_EQ(r0_after("iadd r0, l0.y, l0_neg(xyzw)"), (Words{1, 0, ~0U, ~1U}));
    EXPECT_EQ(r0_after("imad r0, l0, l0, l0.x"), (Words{2, 5, 10, 17}));
    EXPECT_EQ(r0_after("ishl r0, l0, l0.w"), (Words{16, 32, 48, 64}));
    EXPECT_EQ(r0_after("ult r1, l0, l0.z\ncmov_logical r0, r1, l0, r1"), (Words{1, 2, 0, 0}));
    EXPECT_EQ(r0_after("iadd r0, vAbsTid.x, cb0[6].x"), (Words{7, 7, 7, 7}));
}

TEST(Interpreter, DoublesFillLanePairs) {
    EXPECT_EQ(r0_after("dadd r0.xy__, l1.xyxy, l1.zwzw_neg(y)\ndmul r0.__zw, l1.zwzw_abs, l1"),
              doubles(1.75, 0.375));
    EXPECT_EQ(r0_after("dfrac r0.xy__, l1.zwzw\ndldexp r0.__zw, l1.zwzw, l0.z"), doubles(0.75, -2));
    EXPECT_EQ(r0_after("dfrexp r0, l1"), (Words{0, 1, 0, 0x3FE80000}));
    EXPECT_EQ(r0_after("dge r0.xy__, l1, l1.zwzw\nd2f r0.__zw, l1"),
              (Words{~0U, ~0U, 0x3FC00000, 0x3FC00000}));
}

TEST(Interpreter, FusesOnlyOnRequest) {
    const std::string square_less_one =
        "dcl_literal l2, 0x00400000, 0x3FF00000, 0, 0xBFF00000\n"
        "dmad r0.xy__, l2, l2, l2.zwzw\nmov r0.__zw, r0.0";
    EXPECT_EQ(r0_after(square_less_one), doubles(0x1p-29 + 0x1p-60, 0));
    EXPECT_EQ(r0_after(square_less_one, {.fused_dmad = false}), doubles(0x1p-29, 0));
}

TEST(Interpreter, EstimatesReadLaneWAndCanBeDisturbed) {
    const std::string estimates = "itof r1, l0\nrsq r0.xy__, r1\nrcp r0.__zw, r1.x";
    EXPECT_EQ(r0_after(estimates), (Words{0x3F000000, 0x3F000000, 0x3F800000, 0x3F800000}));
    EXPECT_EQ(r0_after(estimates, {.estimate_ulps = 3}),
              (Words{0x3F000003, 0x3F000003, 0x3F7FFFFD, 0x3F7FFFFD}));
}

TEST(Interpreter, BranchesAndLoops) {
    EXPECT_EQ(r0_after("mov r0, l0.0\nwhileloop\nuge r1, r0.x, l0.w\nbreak_logicalnz r1.x\n"
                       "iand r1, r0.x, l0.x\nif_logicalz r1.x\niadd r0._y__, r0, l0.x\nelse\n"
                       "iadd r0.__z_, r0, l0.z\nendif\niadd r0.x___, r0, l0\nendloop"),
              (Words{4, 2, 6, 0}));
}

TEST(Interpreter, RejectsWhatIsUndefined) {
    const std::pair<std::string, std::string> cases[] = {
        {"mov r0, l9", "line 9: undeclared literal"},
        {"mov r0, cb2[0]", "undeclared constant buffer"},
        {"mov r0, vNothing", "undeclared name"},
        {"uav_raw_load_id(2) r0, cb1[0].x", "undeclared UAV"},
        {"dcl_literal l0, 0, 0, 0, 0", "declared twice"},
        {"mov r0, cb1[1]", "out of range"},
        {"mov r0, r1", "line 9: an unwritten lane"},
        {"mov r0.xyz_, l0", "line 10: an unwritten lane"},
        {"mov r0, l0.xy", "unwritten lane"},
        {"mov r0, vAbsTid", "unwritten lane"},
        {"mov r1.x___, l0\ndadd r0.xy__, r1, l1", "line 10: an unwritten lane"},
        {"uav_raw_load_id(1) r0, cb1[0].x", "unwritten memory"},
        {"uav_raw_load_id(1) r0, l0.w", "out of range"},
        {"uav_raw_load_id(1) r0, l1.y", "out of range"},
        {"iadd r1, cb1[0], l0.w\nuav_raw_store_id(1) mem, r1.x, l0", "out of range"},
        {"uav_raw_load_id(1) r0, l0.y", "multiple of 4"},
        {"uav_raw_store_id(1) mem.__zw, cb1[0].x, l0", "bad mask for memory"},
        {"dadd r0, l1, l1", "bad mask for a double"},
        {"mov r0.yx, l0", "bad mask"},
        {"mov l0, l1", "read-only"},
        {"iand r0, l0, l0_neg(x)", "modifier"},
        {"ishl r0, l0, l0", "differs between lanes"},
        {"udiv r0, l0, l1", "division by zero"},
        {"rsq r0, l1", "negative"},
        {"dldexp r0.xy__, l1, l0.x", "documented range"},
        {"dexp r0.xy__, l1", "unknown opcode"},
        {"iadd r0, l0", "number of operands"},
        {"iadd r0, l0 l0", "comma"},
        {"if_logicalz l0\nendif", "one lane"},
        {"whileloop\nendif", "do not nest"},
        {"whileloop", "still open"},
        {"break_logicalz l0.x", "outside any loop"},
        {"whileloop\nendloop", "step limit"},
        {"; a func in a comment", "subroutines"},
        {"end", "follows end"},
    };
    for (const auto& [body, cause] : cases) {
        EXPECT_THAT(rejection_of(program_around(body, Chip::cayman), Chip::cayman),
                    HasSubstr(cause))
            << body;
    }
}

TEST(Interpreter, RejectsWhatRv770Lacks) {
    for (const std::string line :
         {"ddiv r1.xy__, l1, l1", "drcp r1.xy__, l1", "drsq r1.xy__, l1", "dsqrt r1.xy__, l1",
          "dmin r1.xy__, l1, l1", "dmax r1.xy__, l1, l1", "dmov r1.xy__, l1",
          "dcl_raw_uav_id(2)"}) {
        const std::string body = line + "\nmov r0, l0";
        EXPECT_EQ(rejection_of(program_around(body, Chip::cypress), Chip::cypress), "accepted");
        EXPECT_THAT(rejection_of(program_around(body, Chip::rv770), Chip::rv770),
                    HasSubstr("RV770 lacks"));
    }
}

TEST(Interpreter, WantsTheArenaFromCypressOnAndNotBefore) {
    const std::string without = program_around("mov r0, l0", Chip::rv770);
    EXPECT_EQ(rejection_of(without, Chip::rv770), "accepted");
    EXPECT_THAT(rejection_of(without, Chip::cypress), HasSubstr("arena"));
    EXPECT_THAT(rejection_of(program_around("mov r0, l0", Chip::cypress), Chip::rv770),
                HasSubstr("arena"));
}

TEST(Interpreter, RejectsALaunchOfAnotherGroupSize) {
    Machine machine;
    EXPECT_THROW(run(parse(program_around("", Chip::rv770), Chip::rv770), machine, 2, 2), Rejected);
}

}  // namespace
}  // namespace mws::interpreter

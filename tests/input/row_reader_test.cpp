#include "separation/input/tables/row_reader.hpp"

#include "tests/input/scratch_file.hpp"

namespace mws::testing_input {
namespace {

class Lines : public ReaderTest {
protected:
    /// With a $ for each line end.
    std::string read(const std::string& content) {
        std::string text;
        for (RowReader reader(saved(content)); reader.next_line();) {
            text.append(reader.text()).append(reader.line_ended() ? "$" : "");
        }
        return text;
    }
};

TEST_F(Lines, SayWhetherTheyEnded) {
    EXPECT_EQ(read("a\r\nb\rc\n"), "a$b$c$");
    EXPECT_EQ(read("a\nb"), "a$b");
}

TEST_F(Lines, MayBeGzippedButNotCutShort) {
    using namespace std::string_literals;
    const std::string packed =
        "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x33\x54\x30\x52\x30\xe6"
        "\x32\x51\x30\x55\x30\xe3\x02\x00\x02\xb4\x5b\xfb\x0c\x00\x00\x00"s;
    EXPECT_EQ(read(packed), "1 2 3$4 5 6$");
    EXPECT_THAT(refusal([&] { read(packed.substr(0, 20)); }), HasSubstr("cut short"));
}

TEST_F(Lines, ASoftLinkIsNamed) {
    const std::string target = "../../projects/milkyway.example.org_milkyway/stars-82.txt";
    EXPECT_THAT(refusal([&] { read("<soft_link>" + target + "</soft_link>\n"); }),
                ::testing::AllOf(HasSubstr("BOINC soft link"), HasSubstr("'" + target + "'")));
}

}  // namespace
}  // namespace mws::testing_input

#include "separation/input/star_file.hpp"

#include <fmt/format.h>

#include "separation/input/tables/row_reader.hpp"
#include "separation/model/coordinates.hpp"
#include "tests/input/scratch_file.hpp"

namespace mws::testing_input {
namespace {

class StarFile : public ReaderTest {
protected:
    std::vector<Star> read(const std::string& text) { return read_star_file(saved(text), warn); }
};

TEST_F(StarFile, ReadsFilesAsPeopleSaveThem) {
    const std::vector<Star> stars{{10.5, -20.25, 3}, {200, 45.5, 12.75}};
    for (const char* const text : {
             "2\n10.5 -20.25 3\n200 45.5 12.75\n",
             "\xEF\xBB\xBF# 2 stars, l,b,r,flag\r\n10.5,-20.25,3,0\r\n\r\n200,45.5,12.75,1",
             "Stripe 15 stars\n2,,\n10.5, -20.25, 3,\n,,\n200, 45.5, 12.75 # last\n",
             "\"R\",\"L\",\"B\"\n\"3\",\"10,5\",\"-20,25\"\n12.75,200,45.5\n",
             "# r l b\n3 10.5 -20.25\n12.75 200 45.5\n",
             "# columns: l b r flag\n10.5 -20.25 3 0\n200 45.5 12.75 0\n",
             "r [kpc] l [deg] b [deg]\n3 10.5 -20.25\n12.75 200 45.5\n",
             ",l,b,r\n0,10.5,-20.25,3\n1,200,45.5,12.75\n",
             "name,l (deg),b (deg),r,distance_kpc\nstar A,10.5,-20.25,21,3\nB,200,45.5,20,12.75\n",
             "id name flag l b r\nA x y 10.5 -20.25 3\nB x y 200 45.5 12.75\n",
             "l b r\n-- -- --\n10.5 -20.25 3\n200 45.5 12.75\n",
             "10,5;-20,25;3\r200;45,5;12,75\r",
             "10,5\t-20,25\t3\n200\t45,5\t12,75\n",
             "  +1.05E+01\t\t-2.025D+01  +3.\n200 45.5 12.75\n",
         }) {
        EXPECT_EQ(read(text), stars) << text;
    }
    EXPECT_THAT(warnings, ElementsAre());
}

TEST_F(StarFile, NamesTheLineAndTheCause) {
    const std::pair<std::string, std::string> cases[] = {
        {"", ": there are no stars"},
        {"0\n", ": there are no stars"},
        {"3\n1 2 3\n", ":2: the file ends after 1 stars, but the count on line 1 is 3"},
        {"4000000000\n1 2 3\n", ":1: the count is 4000000000"},
        {"1 fifty 3\n1 2 3\n", ":1: the latitude b is 'fifty'"},
        {"1.5 x y\n1 2 3\n", ":1: the latitude b is 'x'"},
        {"1O 2 3\n1 2 3\n", ":1: the longitude l is '1O'"},
        {"1 2 3\r\n\r\n1 2\r\n", ":3: the row has 2 cells, but the table has 3"},
        {"1,2,3,4\n1,,3,4\n", ":2: the latitude b is missing"},
        {"1\t2\t3\t4\n1\t\t3\t4\n", ":2: the latitude b is missing"},
        {"1 2 3\nl b r\n", ":2: the longitude l is 'l'"},
        {"1,2,3\n#DIV/0!,2,3\n", ":2: the longitude l is '#DIV/0!'"},
        {"1 2 nan\n", ":1: the distance r is nan"},
        {"1 2 1e999\n", ":1: the distance r is '1e999'"},
        {"1 91 3\n", ":1: the latitude b is 91"},
        {std::string("1\0 \0", 4), ":1: this is not plain text"},
        {std::string(limits::line_bytes + 1, '1'), ":1: the line is longer than the limit"},
    };
    for (const auto& entry : cases) {
        EXPECT_THAT(refusal([&] { read(entry.first); }), HasSubstr(entry.second));
    }
    EXPECT_THROW(read_star_file(MWS_SOURCE_DIR, warn), InputError);
    EXPECT_THROW(read_star_file(MWS_SOURCE_DIR "/absent", warn), InputError);
}

TEST_F(StarFile, WarnsWhenACountDisagrees) {
    EXPECT_EQ(read("1\n1 2 3\n4 5 6\n").size(), 1U);
    EXPECT_EQ(read("#1\n1 2 3\n4 5 6\n").size(), 2U);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr(":3: the count is 1"),
                                      HasSubstr(":1: this line says 1 stars, but there are 2")));
}

TEST_F(StarFile, CountsALineEndThatStraddlesTheBuffer) {
    for (std::size_t padding = 0; padding < 7; ++padding) {
        std::string text(padding, ' ');
        for (int row = 0; row < 10'000; ++row) {
            text += "1 2 3\r\n";
        }
        EXPECT_THAT(refusal([&] { read(text + "x"); }), HasSubstr(":10001:"));
    }
}

TEST_F(StarFile, RandomCataloguesSurviveEveryDialect) {
    const char* const separators[] = {" ", "\t", ",", ", ", " , ", ";", "   "};
    const char* const line_ends[] = {"\n", "\r\n", "\r", " \n\n", " # note\n"};
    for (int trial = 0; trial < 200; ++trial) {
        std::vector<Star> stars(1 + random() % 50);
        for (Star& star : stars) {
            star = {uniform(-360, 360), uniform(-90, 90), std::exp(uniform(-20, 13))};
        }
        const std::string separator = separators[random() % std::size(separators)];
        std::string text = replaced(format_star_file(stars), " ", separator);
        if (separator.find(',') == std::string::npos && random() % 2 == 0) {
            text = replaced(text, ".", ",");
        }
        text.erase(0, random() % 2 == 0 ? text.find('\n') : 0);
        text = replaced(text, "\n", line_ends[random() % std::size(line_ends)]);
        ASSERT_EQ(read(text), stars) << text;
    }
}

TEST_F(StarFile, ShortNumbersAreRoundedAsTheLibraryDoes) {
    std::string text = "1 2 3\n-0.0 5. 1.5e1\n";
    std::vector<Star> stars{{1, 2, 3}, {0, 5, 15}};
    const auto written = [&](double value, const char* end) {
        const std::string word = fmt::format("{:.{}f}", value, random() % 12);
        text += word + end;
        return std::stod(word);
    };
    for (int row = 0; row < 5000; ++row) {
        stars.push_back({written(uniform(-2e6, 2e6), " "), written(uniform(-90, 90), " "),
                         written(uniform(1, 99), "\n")});
    }
    EXPECT_EQ(read("5002\n" + text), stars);
}

TEST_F(StarFile, ADamagedFileIsRefusedOrGivesValidStars) {
    const std::string text = "l,b,r\n3\n10.5, -20.25, 3.5\n200.1, 45.5, 12.75\n15.2, 7.7, 8.1\n";
    for (int trial = 0; trial < 2000; ++trial) {
        refusal([&] {
            for (const Star& star : read(damaged(text + text))) {
                EXPECT_EQ(star_fault(star), Fault());
            }
        });
    }
}

TEST_F(StarFile, WarnsOfTheWrongStripeAndOfMagnitudes) {
    std::vector<Star> stars = read(synthetic("stars-north.txt"));
    Model model{.wedge = 15, .areas = {{{16, 22.5, 1}, {135, 240, 1}, {-1.25, 1.25, 1}}}};
    warn_if_outside_area("s", stars, model, warn);
    model.wedge = 17;
    warn_if_outside_area("s", stars, model, warn);
    model.wedge = 15;
    for (Star& star : stars) {
        star.r = magnitude_at(star.r);
    }
    warn_if_outside_area("s", stars, model, warn);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("stripe 17"), HasSubstr("magnitudes")));
}

}  // namespace
}  // namespace mws::testing_input

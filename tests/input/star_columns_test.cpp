#include "separation/input/star_file.hpp"
#include "tests/input/scratch_file.hpp"

namespace mws::testing_input {
namespace {

class StarColumns : public ReaderTest {
protected:
    struct Case {
        std::string text;
        std::string message;
        std::vector<std::string> columns;
    };

    std::vector<Star> read(const Case& given) {
        warnings.clear();
        return read_star_file(saved(given.text), warn, given.columns);
    }

    const std::vector<Star> stars{{10, 20, 3}, {40, 50, 6}};
};

TEST_F(StarColumns, TitlesOrTheUserDecide) {
    for (const Case& given : std::vector<Case>{
             {"l,b,R_gc,d_helio\n10,20,9,3\n40,50,9,6\n"},
             {"l\tb\tfeh\tdist\tg\n10\t20\t\t3\t9\n40\t50\t1\t6\t\n"},
             {"\tl\tb\tfeh\tdist\n0\t10\t20\t\t3\n1\t40\t50\t1\t6\n"},
             {"r\t\tl\t\tb\n3\t10\t20\n6\t\t40\t50\n"},
             {"l,b,[Fe/H],3.6,4.5,dist\n10,20,1,1,1,3\n40,50,1,1,1,6\n"},
             {"l [deg] b [deg] [Fe/H] dist [kpc]\n10 20 1 3\n40 50 1 6\n"},
             {"2MASS name,l,b,r\n47 Tuc,10,20,3\n\"a \"\"b\"\", c\",40,50,6\n"},
             {"star name\tl\tb\tr\nHD 12\t10\t20\t3\na; b, c\t40\t50\t6\n"},
             {"name,l,b,r\nA&nbsp;,10,20,3\nB,40,50,6\n"},
             {"_r,B,_Glon,_Glat,r,Dist\n1,1,10,20,1,3\n1,1,40,50,1,6\n"},
             {"# l and b in degrees\nr,l,b\nkpc,deg,deg\n3,10,20\n6,40,50\n"},
             {"# 2 stars, r,l,b\n3 10 20\n6 40 50\n"},
             {"# id kind note l b dist\nA x y 10 20 3\nB x y 40 50 6\n"},
             {"l,b,DM,far away\n10,20,9,3\n40,50,9,6\n", "", {"L", "2", "far away"}},
             {"l,b,r,R,i\n10,20,9,3,9\n40,50,9,6,9\n", "", {"l", "b", "R"}},
             {",0,1,2\n0,10,20,3.0\n1,40,50,6\n", "", {"2-4"}},
             {"l,b,r,r_helio\n10,20,9,3\n40,50,9,6\n"},
             {"ra,dec,objid,L,B,R\n1,1,1,10,20,3\n1,1,2,40,50,6\n"},
             {"r,l,b,g\nkpc,deg,deg,mag\n3,10,20,9\n6,40,50,9\n"},
             {"Star #,l,b,r\nS#1,10,20,3\nS#2,40,50,6\n"},
             {"l b r\nSDSS DR 7\n10 20 3\n40 50 6\n"},
             {"l b r\nData release 7 of 2009\n10 20 3\n40 50 6\n"},
             {"Converted from ra dec and r\n10 20 3\n40 50 6\n"},
             {"# Stripe fifteen stars\n10 20 3\n40 50 6\n"},
             {"# (b, l, r)\n20 10 3\n50 40 6\n"},
             {"# l b r\n10 20 3\n# l b r\n#1 2 3\n40 50 6#last\n"},
             {"HD 12\t10\t20\t3\nHD 13\t40\t50\t6\n", "", {"2-4"}},
         }) {
        EXPECT_EQ(read(given), stars) << given.text;
        EXPECT_THAT(warnings, ElementsAre()) << given.text;
    }
}

TEST_F(StarColumns, AGuessIsNamed) {
    for (const Case& given : std::vector<Case>{
             {"0,1,2\n10,20,3.0\n40,50,6\n", ":1: the titles '0, 1, 2' do not name l, b, r"},
             {"2,3,4\n10,20,3.0\n40,50,6\n", "took '2' as l, '3' as b, '4' as r"},
             {",0,1,3\n0,10,20,3.0\n1,40,50,6\n", "took '0' as l, '1' as b, '3' as r"},
             {"l,b,DM,far\n10,20,3,9\n40,50,6,9\n", "'DM' as r. Settle it with --columns"},
             {"x y z\n10 20 3\n40 50 6\n", "'z' as r"},
             {"# w x y z\n10 20 3 9\n40 50 6 9\n", "'y' as r"},
             {"# l b g\n10 20 3\n40 50 6\n", "'g' as r"},
             {"# b r cut\n10 20 3\n40 50 6\n", "took 'b' as l"},
             {"dist (pc),l,b\n3,10,20\n6,40,50\n", "unit of r; took 'l' as l"},
             {"l,b,dist\ndeg,deg,mag\n10,20,3\n40,50,6\n", "'dist mag' as r"},
             {"l,b,R,r\n10,20,9,3\n40,50,9,6\n", "'r' as r"},
             {"l,b,r,d (kpc)\n10,20,9,3\n40,50,9,6\n", "'d (kpc)' as r"},
             {"l,b,dist (pc),r\n10,20,9,3\n40,50,9,6\n", "'r' as r"},
             {"l,b,dist,d_sun\n10,20,3,9\n40,50,6,9\n", "'dist' as r"},
             {"l,b,g,r,i\n10,20,9,3,9\n40,50,9,6,9\n", "'l, b, g, r, i' leave in doubt"},
             {"l b R\n10 20 3\n40 50 6\n", "'R' as r"},
             {"# name l b r\n10 20 3\n40 50 6\n", "do not fit 3 columns; took column 1 as l"},
             {"l b r far\n10 20 3 9\n40 50 6 9\n", "'r' as r"},
             {"r l b\n3 10 20 9\n6 40 50 9\n", "do not fit 4 columns; took column 2 as l"},
             {"10 20 3 9\n40 50 6\n", ":2: the row has 3 cells, but the table has 4"},
             {"# l b r\n10 20 3\n40 50 6 bad\n", ":3: the row has 4 cells"},
             {"# 1 l\n# 2 b\n# 3 Rgc\n10 20 3\n40 50 6\n", ":4: the text above this row"},
             {"# Column 3: Rgc\n10 20 3 9\n40 50 6 9\n", "column 3 as r"},
             {"id,l,b,r\n#1,1,2,3\nA,10,20,3\nB,40,50,6\n", ":2: '1,1,2,3' looks like a row"},
             {"id,l,b,r\nA,10,20,3\n#B,1,2,3\nC,40,50,6\n", ":3: 'B,1,2,3' looks like a row"},
             {"# l b r\n10 20 3\n# l b g\n40 50 6\n", ":3: 'l b g' looks like other titles"},
         }) {
        EXPECT_EQ(read(given), stars) << given.text;
        EXPECT_THAT(warnings, ElementsAre(HasSubstr(given.message))) << given.text;
    }
}

TEST_F(StarColumns, WhatWouldShiftIsRefused) {
    for (const Case& given : std::vector<Case>{
             {"ra,dec,g\n1,2,3\n", ":1: the titles 'ra, dec, g' do not name l, b, r"},
             {"# ra dec g\n1 2 3\n", "do not name l, b, r"},
             {"id,l,b,far\n1,2,3,4\n", "give the columns with --columns"},
             {"x l b r\n1 2 3 4\n1 2 4\n", ":3: the row has 3 cells, but the table has 4"},
             {"id\tl\tb\tr\nA\t1\t2\t3\nHD 12\t2\t3\n", ":3: the row has 3 cells"},
             {"id,l,b,r\nA,1,2,3\nB,7,1,2,3\n", ":3: the row has 5 cells"},
             {"id,l,b,r\nA,1.5,,\nB,1,2,3\n", ":2: the latitude b is missing"},
             {"id,l,b,r\nA #1,1,2,3\nB,1,2,3\n", ":1: the titles 'id, l, b, r' do not fit 1 col"},
             {"id,l,b,r\nA,1,2,3\nTotal,1,2,3\n", ":3: this is a spreadsheet's row of totals"},
             {"a b c 1 2 3\nd e f 1.5 2.5 3.5\n", "'a, b, c, 1, 2, 3' could be titles", {"4-6"}},
             {"x,y,z\n1,2,3\n", "titles that are once in 'x, y, z'", {"x", "y", "w"}},
             {"1,2,3\n", "--columns has '0', but needs numbers from 1 to 3", {"0", "1", "2"}},
             {"1,2,3\n", "--columns has '2-4', but", {"2-4"}},
             {"1,2,3\n", "must give 3 different columns", {"1", "2"}},
             {"1,2,3\n", "must give 3 different columns", {"1", "2", "2"}},
         }) {
        EXPECT_THAT(refusal([&] { read(given); }), HasSubstr(given.message)) << given.text;
    }
}

}  // namespace
}  // namespace mws::testing_input

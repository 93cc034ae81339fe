#include <fmt/format.h>

#include "separation/input/star_file.hpp"
#include "separation/input/survey/survey_file.hpp"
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

    /// As the table of a survey whose stars have an absolute magnitude of 0.5.
    std::vector<survey::ObservedStar> observed(const Case& given) {
        const survey::Survey candles{
            .fields = {{.name = "sky", .tracer = {std::nullopt, 0.5, 0.1}}}};
        warnings.clear();
        return read_one_table(candles, saved(given.text), warn,
                              survey::keyed_columns(given.columns));
    }

    /// The titles, and 40 rows whose third values go from `first` to `last`.
    static std::string spread(std::string titles, double first, double last) {
        for (int row = 0; row < 40; ++row) {
            titles += fmt::format("10.5,20.5,{}\n", std::lerp(first, last, row / 39.0));
        }
        return titles;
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
             {"# 2 stars, l,b,r\n10 20 3 1\n40 50 6 1\n"},
             {"# id kind note l b dist\nA x y 10 20 3\nB x y 40 50 6\n"},
             {"l,b,DM,far away\n10,20,9,3\n40,50,9,6\n", "", {"L", "2", "far away"}},
             {"l,b,r,R,i\n10,20,9,3,9\n40,50,9,6,9\n", "", {"l", "b", "R"}},
             {",0,1,2\n0,10,20,3.0\n1,40,50,6\n", "", {"2-4"}},
             {"l,b,r,r_helio\n10,20,9,3\n40,50,9,6\n"},
             {"ra,dec,objid,L,B,R\n1,1,1,10,20,3\n1,1,2,40,50,6\n"},
             {"B,l,b,R,r\n1,10,20,9,3\n1,40,50,9,6\n"},
             {"l,b,r,d (kpc)\n10,20,9,3\n40,50,9,6\n"},
             {"l,b,DM,Dsun\n10,20,9,3\n40,50,9,6\n"},
             {"l,b,dist (arcsec),distance\n10,20,9,3\n40,50,9,6\n"},
             {"r,l,b,g\nkpc,deg,deg,mag\n3,10,20,9\n6,40,50,9\n"},
             {"Star #,l,b,r\nS#1,10,20,3\nS #2,40,50,6\n"},
             {"l b r\nSDSS DR 7\n10 20 3\n40 50 6\n"},
             {"l b r\nData release 7 of 2009\n10 20 3\n40 50 6\n"},
             {"Stripe 15 stars\n10 20 3\n40 50 6\n"},
             {"# Converted from ra dec and r\n10 20 3\n40 50 6\n"},
             {"# Stripe fifteen stars\n10 20 3\n40 50 6\n"},
             {"# (b, l, r)\n20 10 3\n50 40 6\n"},
             {"# l b r\n10 20 3\n# l b r\n#1 2 3\n40 50 6#last\n"},
             {"l,b,r\n10,20,3\nl,b,r\n40,50,6\n"},
             {"HD 12\t10\t20\t3\nHD 13\t40\t50\t6\n", "", {"2-4"}},
             // As R, SExtractor, VizieR and astropy's fixed_width write them.
             {"\"r\" \"l\" \"b\"\n\"1\" 3 10 20\n\"2\" 6 40 50\n"},
             {"# 1 DIST  From the Sun [pc]\n# 2 GLON\n# 3 GLAT\n3000 10 20\n6000 40 50\n"},
             {"#Table\tx:\n\nName|GLON|GLAT|Dist\n |deg|deg|pc\n--|--|--|--\na|10|20|3000\n"
              "b, c| 40| 50|6000\n"},
             {"|  l |  b | r |\n| 10 | 20 | 3 |\n| 40 | 50 | 6 |\n"},
             {"l\tb\tdist_helio\nN\tN\tN\n10\t20\t3\n40\t50\t6\n"},
             {"sky.l,sky.b,sky.distance\n10,20,3\n40,50,6\n"},
         }) {
        std::vector<Star> found;
        EXPECT_EQ(refusal([&] { found = read(given); }), "accepted") << given.text;
        EXPECT_EQ(found, stars) << given.text;
        EXPECT_THAT(warnings, ElementsAre()) << given.text;
    }
}

TEST_F(StarColumns, StatedUnitsAreConverted) {
    // RA 187.5 and Dec -0.51 at 10 kpc, which astropy puts at these Galactic angles.
    constexpr double l = 291.500176;
    constexpr double b = 61.884990;
    for (const Case& given : std::vector<Case>{
             {"ra,dec,magnitude\n187.5,-0.51,15.5\n"},
             {"RAdeg,DEdeg,umag,gmag,rmag\n187.5,-0.51,1,15.5,1\n"},
             {"ALPHA_J2000,DELTA_J2000,dered_g,gmag\n187.5,-0.51,15.5,1\n"},
             {"RA_ICRS,DE_ICRS,Gmag,B\n187.5,-0.51,15.5,1\n"},
             {"RA (J2000),Dec (J2000),dist_pc\n187.5,-0.51,1e4\n"},
             {"RA (h),Dec/arcmin,D [Mpc]\n12.5,-30.6,0.01\n"},
             {"ra,dec,dist\nrad,rad,pc\n3.272492347,-0.00890117919,10000\n"},
             {"ra dec dist\n# [deg] [deg] [mag]\n187.5 -0.51 15\n"},
             {"ra,dec,DM\n187.5,-0.51,15\n"},
             {"ra,dec,(m-M)0\n187.5,-0.51,15\n"},
             {"ra dec mag\n12:30:00 -00:30:36 15.5\n"},
             {"ra,dec,mag\n12h30m00s,-0d30m36s,15.5\n"},
             {"ra,dec,mag\n187d30m,-0\xC2\xB0"
              "30'36\",15.5\n"},
             {"ra [deg],dec,mag\n187:30:00,-0:30.6,15.5\n"},
             {"RAJ2000;DEJ2000;gmag\n\"h:m:s\";\"d:m:s\";mag\n--;--;--\n12 30 00;-00 30 36;15.5\n"},
             {"RAh,RAm,RAs,DE-,DEd,DEm,DEs,gmag\n12,30,0.0,-,0,30,36,15.5\n"},
             {"ra,dec,r_geo\n187.5,-0.51,1e4\n", "", {"ra", "dec", "r_geo [pc]"}},
             {"ra,dec,d_phot_pc\n187.5,-0.51,1e4\n", "", {"ra", "dec", "d_phot_pc"}},
             {"ra,dec,Vmag\n187.5,-0.51,15.5\n", "", {"ra", "dec", "Vmag"}},
             {"12.5 -0.51 15\n", "", {"ra=1 [h]", "dec=2", "distance=3 [mag]"}},
         }) {
        std::vector<survey::ObservedStar> found;
        ASSERT_EQ(refusal([&] { found = observed(given); }), "accepted") << given.text;
        ASSERT_EQ(found.size(), 1U) << given.text;
        EXPECT_NEAR(found[0].l, l, 1e-4) << given.text;
        EXPECT_NEAR(found[0].b, b, 1e-4) << given.text;
        EXPECT_NEAR(found[0].magnitude, 15.5, 1e-9) << given.text;
    }
}

TEST_F(StarColumns, ADoubtIsRefusedWithItsCause) {
    for (const Case& given : std::vector<Case>{
             {"0,1,2\n10,20,3.0\n40,50,6\n", ":1: the titles '0, 1, 2' name neither l and b"},
             {"x y z\n10 20 3\n", "'x, y, z' name neither"},
             {"# w x y z\n10 20 3 9\n", "give the columns with --columns"},
             {"# RAB1950 DEB1950 Vmag\n10 20 3\n", "name neither"},
             {"l,B,r\n10,20,3\n", "name neither"},
             {"l,b,l,r\n10,20,1,3\n", "two columns have the title 'l'"},
             {"# l b g\n10 20 3\n", "name no distance"},
             {"id,l,b,far\n1,2,3,4\n", "name no distance"},
             {"l,b,magnitude\n10,20,3\n", "name no distance"},
             {"l b R\n10 20 3\n", "name no distance"},
             {"l,b,dist,d_sun\n10,20,3,9\n", "both 'dist' and 'd_sun'"},
             {"l,b,g,r\n10,20,9,3\n", "'r' may be a band's magnitude"},
             {"l,b,r,i,z\n10,20,9,3,9\n", "'r' may be a band's magnitude"},
             {"ra,dec,r\n10,20,3\n", "'r' may be a band's magnitude"},
             {"RA (B1950),Dec (B1950),dist\n10,20,3\n", "'RA (B1950)' is not for J2000"},
             {"RAB1950,DEB1950,dist\n10,20,3\n",
              "is not for J2000",
              {"ra=1", "dec=2", "distance=3"}},
             {"l,b,dist (log kpc)\n10,20,3\n", "is in 'logkpc', which is no unit"},
             {"l,b,Dist\ndeg,deg,[kpc]\n10,20,1.2\n", "VizieR's sign for a logarithm"},
             {"l,b,dist_pc\ndeg,deg,kpc\n10,20,3\n", "but its title has another unit"},
             {"id l b dist\ndeg deg pc\nA 10.5 20.5 3.5\n", ":2: these units do not fit"},
             {"# name l b r\n10 20 3\n", "do not fit this row's 3 cells"},
             {"r l b\n3 10 20 9\n", "do not fit this row's 4 cells"},
             {"# Column 3: Rgc\n10 20 3 9\n", "the text above this row has no title"},
             {"ra,dec,dist\n187:30:00,1:00,3\n", ":2: the right ascension is '187:30:00', which"},
             {"ra,dec,dist\n12:61:00,1:00,3\n", "is '12:61:00', which is not a number"},
             {"ra,dec,dist\n12,180,3\n", ":2: the declination is 180"},
             {"ra,dec,mag\n1,2,3\n", "is given as b, but its title says otherwise", {"1-3"}},
             {"l,b,V\n1,2,3\n", "'V' is given as distance", {"l", "b", "V"}},
             {"l,b,x (mas)\n1,2,3\n", "has a unit that no distance has", {"1-3"}},
             {"x,y,w\n1,2,3\n", "titles that are once in 'x, y, w'", {"x", "y", "far"}},
             {"1,2,3\n", "--columns has '0', but needs numbers from 1 to 3", {"0", "1", "2"}},
             {"1,2,3\n", "must give 3 different columns", {"1", "2", "2"}},
             {"a b c 1 2 3\nd e f 1.5 2.5 3.5\n", "'a, b, c, 1, 2, 3' could be titles", {"4-6"}},
         }) {
        EXPECT_THAT(refusal([&] { read(given); }), HasSubstr(given.message)) << given.text;
    }
    for (const Case& given : std::vector<Case>{
             {"ra,dec,Gmag,gmag\n1,2,15,16\n", "both 'Gmag' and 'gmag'"},
             {"ra,dec,Gmag,distance\n1,2,15,16\n", "both 'distance' and 'Gmag'"},
             {"ra,dec,Vmag\n1,2,15\n", "'ra, dec, Vmag' name no distance, and no magnitude"},
         }) {
        EXPECT_THAT(refusal([&] { observed(given); }), HasSubstr(given.message)) << given.text;
    }
    const survey::Survey turnoff{.fields = {{"sky"}}};
    EXPECT_THAT(refusal([&] { read_one_table(turnoff, saved("l,b,Gmag\n1,2,19\n"), warn); }),
                HasSubstr("no magnitude that is plainly the tracer's"));
}

TEST_F(StarColumns, WhatWouldShiftIsRefused) {
    for (const Case& given : std::vector<Case>{
             {"x l b r\n1 2 3 4\n1 2 4\n", ":3: the row has 3 cells, but the table has 4"},
             {"10 20 3 9\n40 50 6\n", ":2: the row has 3 cells, but the table has 4"},
             {"id\tl\tb\tr\nA\t1\t2\t3\nHD 12\t2\t3\n", ":3: the row has 3 cells"},
             {"id,l,b,r\nA,1,2,3\nB,7,1,2,3\n", ":3: the row has 5 cells"},
             {"id,l,b,r\nA,1,2,3\nTotal,1,2,3\n", ":3: this is a spreadsheet's row of totals"},
             {"id,l,b,r\n#1,1,2,3\nA,10,20,3\n", ":2: '#1,1,2,3' may be a row or a comment"},
             {"id,l,b,r\nA,10,20,3\n#B,1,2,3\n", ":3: '#B,1,2,3' may be a row or a comment"},
             {"# l b r\n10 20 3\n# l b g\n40 50 6\n", ":3: '# l b g' looks like the titles"},
             {"l,b,r,note\n1,2,3,a\n1,2,3,\"b\n1,2,3,c\n", ":3: a quote is not closed"},
             {"l,b,r,note\n1,2,3,\"a\n1,2,3,b\n1,2,3,c\"\n", ":2: a quoted cell runs on"},
             {"l,b,dist_pc\n1.5,2.5,\"3,500\"\n", ":2: the comma in '3,500' may mark thousands"},
         }) {
        EXPECT_THAT(refusal([&] { read(given); }), HasSubstr(given.message)) << given.text;
    }
}

TEST_F(StarColumns, MagnitudesAndParsecsAreNotTakenForKpc) {
    for (const char* titles : {"", "l,b,r\n"}) {
        EXPECT_THAT(refusal([&] { observed({spread(titles, 16, 22)}); }),
                    HasSubstr("look like magnitudes"));
        EXPECT_EQ(observed({spread(titles, 3, 40)}).size(), 40U);
        EXPECT_EQ(observed({spread(titles, 16, 22), "", {"1-3"}}).size(), 40U);
    }
    EXPECT_EQ(observed({spread("l,b,distance\n", 16, 22)}).size(), 40U);
    EXPECT_THAT(refusal([&] { read({spread("l,b,dist\n", 3e3, 4e4)}); }), HasSubstr("parsecs"));
    EXPECT_EQ(read({spread("l,b,dist_kpc\n", 3e3, 4e4)}).back().r, 4e4);
}

TEST_F(StarColumns, RadiansAndHoursAreNotTakenForDegrees) {
    const auto sky = [](std::string text, double longitude, double latitude) {
        for (int row = 1; row <= 40; ++row) {
            text += fmt::format("{},{},9.5\n", longitude * row / 40, latitude * row / 40);
        }
        return Case{text};
    };
    EXPECT_THAT(refusal([&] { read(sky("l,b,dist\n", 6, 1.5)); }), HasSubstr("as radians would"));
    EXPECT_THAT(refusal([&] { read(sky("ra,dec,dist\n", 16, 60)); }), HasSubstr("as hours would"));
    EXPECT_EQ(read(sky("l (deg),b,dist\n", 6, 1.5)).back().l, 6);
    EXPECT_EQ(read(sky("l,b,dist\n", 16, 60)).back().l, 16);
    EXPECT_EQ(read(sky("ra,dec,dist\n", 20, 20)).size(), 40U);
}

TEST_F(StarColumns, RowsThatLackAValueAreLeftOutAndCounted) {
    for (const std::string gap : {"", "\"\"", "null", "NULL", "NA", "nan", "--", "#N/A", "<NA>",
                                  "#DIV/0!", "-9999", "9999"}) {
        const std::string text = fmt::format(
            "id,l,b,dist\nA,{0},{0},{0}\nB,10,20,3\nC,1,2,{0}\nD,40,50,6\nE,1,2,-1\n", gap);
        std::vector<std::string> notes;
        OtherColumns others;
        EXPECT_EQ(read_star_table(saved(text), warn, {}, {}, &others,
                                  [&](const std::string& note) { notes.push_back(note); }),
                  stars)
            << gap;
        EXPECT_THAT(notes,
                    ElementsAre(HasSubstr(
                        "left out 3 of 5 rows: 1 without a position, and 2 without a distance")));
        EXPECT_EQ(others.cell(1, 0), "D");
    }
    EXPECT_THAT(warnings, ElementsAre());
    EXPECT_EQ(observed({"l,b,mag,mag.mask\n1,2,99.99,False\n1,2,15,True\n1,2,16,False\n"}).size(),
              1U);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("2 without a magnitude")));
    EXPECT_THAT(refusal([&] { read({"l,b,r\n1.5,2,\n"}); }), HasSubstr("left out 1 of 1 rows"));
}

TEST_F(StarColumns, OtherCellsKeepTheirText) {
    const std::vector<std::string> notes{"NGC 5272 #12", "#7", "a \"b\"", "two\r\nlines", " 007 ",
                                         "-01:20:20.4",  "--", "a, b;c",  "5\"",          ""};
    std::string text = "l,b,r,\"my \"\"note\"\"\"\n";
    for (const std::string& note : notes) {
        text += "1.5,2.5,3.5," + csv_cell(note) + '\n';
    }
    OtherColumns others;
    read_star_table(saved(replaced(text, "\"NGC 5272 #12\"", "NGC 5272 #12")), warn, {}, {},
                    &others);
    EXPECT_THAT(others.titles(), ElementsAre("my \"note\""));
    for (std::size_t row = 0; row < notes.size(); ++row) {
        EXPECT_EQ(others.cell(row, 0), notes[row]);
    }
    for (const char* formula : {"=1+2", " =A1", "-1+2", "+cmd|x", "@SUM(1)", "-SUM(1)", "\t=1"}) {
        EXPECT_THAT(csv_cell(formula), ::testing::StartsWith("\"'")) << formula;
    }
}

TEST_F(StarColumns, OtherFormatsAreNamedWithTheLineThatConvertsThem) {
    using namespace std::string_literals;
    for (const Case& given : std::vector<Case>{
             {"<?xml version=\"1.0\"?>\n<VOTABLE>\n", "format='votable'"},
             {"\\fixlen = T\n|  l|  b|  r|\n 1.5 2.5 3.5\n", "format='ascii.ipac'"},
             {"|  l|  b|  r|\n|deg|deg| pc|\n 1.5 2.5 3.5\n", "format='ascii.ipac'"},
             {"Title: Stars\n===\nByte-by-byte Description of file: a\n", "format='ascii.cds'"},
             {"<HEADER>\n", "format='ascii.tdat'"},
             {"PAR1\x15\0"s, "format='parquet'"},
         }) {
        EXPECT_THAT(refusal([&] { read(given); }), HasSubstr(given.message)) << given.text;
    }
}

}  // namespace
}  // namespace mws::testing_input

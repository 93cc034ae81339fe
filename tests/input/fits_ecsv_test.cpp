#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>

#include "separation/input/mask_file.hpp"
#include "separation/input/star_file.hpp"
#include "tests/input/scratch_file.hpp"

namespace mws::testing_input {
namespace {

using survey::Frame;
using Cards = std::vector<std::pair<std::string, std::string>>;

template <class... Values>
std::string big_endian(Values... values) {
    std::string bytes;
    const auto add = [&]<class Value>(Value value) {
        const auto own = std::bit_cast<std::array<char, sizeof(Value)>>(value);
        bytes.append(own.rbegin(), own.rend());
    };
    (add(values), ...);
    return bytes;
}

std::string fits_header(const Cards& cards) {
    std::string text;
    for (const auto& [key, value] : cards) {
        text += value.starts_with('\'') ? fmt::format("{:8}= {:70}", key, value)
                                        : fmt::format("{:8}= {:>20}{:50}", key, value, "");
    }
    text += "END";
    return text.append(2880 - text.size() % 2880, ' ');
}

/// A binary table, written from the FITS standard and not by the library that reads it.
std::string fits_file(std::size_t rows, int columns, const Cards& more, std::string data) {
    Cards cards{{"XTENSION", "'BINTABLE'"},
                {"BITPIX", "8"},
                {"NAXIS", "2"},
                {"NAXIS1", std::to_string(data.size() / rows)},
                {"NAXIS2", std::to_string(rows)},
                {"PCOUNT", "0"},
                {"GCOUNT", "1"},
                {"TFIELDS", std::to_string(columns)}};
    cards.insert(cards.end(), more.begin(), more.end());
    return fits_header({{"SIMPLE", "T"}, {"BITPIX", "8"}, {"NAXIS", "0"}, {"EXTEND", "T"}}) +
           fits_header(cards) + data.append(2880 - data.size() % 2880, '\0');
}

class FitsAndEcsv : public ReaderTest {
protected:
    survey::Footprint mask(const std::string& content, survey::PixelGrid given = {}) {
        return survey::read_mask_file(saved(content), given);
    }

    /// Of nside 1, in three rows of four values.
    static std::string whole_map(Cards cards, float last = 1) {
        cards.insert(cards.end(), {{"TTYPE1", "'T'"}, {"TFORM1", "'4E'"}, {"NSIDE", "1"}});
        return fits_file(
            3, 1, cards,
            big_endian(0.F, 1.F, 0.F, 0.F, -1.6375e30F, NAN, 1.F, 0.F, 0.F, 0.F, 0.F, last));
    }
};

TEST_F(FitsAndEcsv, AFitsTableHasUnitsNullsAndIds) {
    std::string data;
    constexpr int rows = 600;
    for (int row = 0; row < rows; ++row) {
        data += big_endian(std::int64_t{4200000000000000001} + row, 0.5, 20.25F,
                           row % 100 == 1 ? 77 : 1000 + row) +
                "a b ";
    }
    const std::string file = fits_file(rows, 5,
                                       {{"TTYPE1", "'id'"},
                                        {"TFORM1", "'K'"},
                                        {"TTYPE2", "'GLON'"},
                                        {"TFORM2", "'D'"},
                                        {"TUNIT2", "'rad'"},
                                        {"TTYPE3", "'GLAT'"},
                                        {"TFORM3", "'E'"},
                                        {"TTYPE4", "'DIST'"},
                                        {"TFORM4", "'J'"},
                                        {"TUNIT4", "'pc'"},
                                        {"TNULL4", "77"},
                                        {"TTYPE5", "'note'"},
                                        {"TFORM5", "'4A'"}},
                                       data);
    OtherColumns others;
    const std::vector<Star> stars = read_star_table(saved(file), warn, {}, {}, &others);
    ASSERT_EQ(stars.size(), 594U);
    EXPECT_NEAR(stars.back().l, 28.64788976, 1e-8);
    EXPECT_EQ(stars.back().b, 20.25);
    EXPECT_DOUBLE_EQ(stars.back().r, 1.599);
    EXPECT_EQ(others.cell(1, 0), "4200000000000000003");
    EXPECT_EQ(others.cell(1, 1), "a b");
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("6 without a distance")));
    EXPECT_THAT(refusal([&] { read_star_file(saved(file.substr(0, 9000)), warn); }),
                HasSubstr("cut short"));
}

TEST_F(FitsAndEcsv, AnEcsvHeaderGivesTheUnits) {
    const std::string text =
        "# %ECSV 1.0\n# ---\n# datatype:\n# - {name: a note, datatype: string}\n"
        "# - {name: l, unit: hourangle, datatype: float64}\n# -\n#   name: b\n#   unit: arcmin\n"
        "# - {name: dist, unit: pc, datatype: float64}\n# schema: astropy-2.0\n"
        "\"a note\" l b dist\n\"x, y\" 1 120 3000\nz 1 1 \"\"\n";
    const auto read = [&](const std::string& content) {
        return read_star_file(saved(content), warn);
    };
    EXPECT_THAT(read(text), ElementsAre(Star{15, 2, 3}));
    for (const auto& [from, to, cause] : std::vector<std::array<std::string, 3>>{
             {"unit: pc", "unit: dex(kpc)", "no unit known here"},
             {"l b dist", "b l dist", ":11: these titles are not those"},
             {"float64}\n# -\n", "float64\n# -\n", "no YAML"},
             {"schema: astropy-2.0", "meta: {__serialized_columns__: {c: {frame: fk4}}}",
              "'fk4'"}}) {
        const std::string changed = replaced(text, from, to);
        EXPECT_THAT(refusal([&] { read(changed); }), HasSubstr(cause));
    }
    for (int trial = 0; trial < 300; ++trial) {
        refusal([&] { read(damaged(text)); });
    }
}

TEST_F(FitsAndEcsv, AMapsHeaderIsHonoured) {
    const std::string map = whole_map({{"ORDERING", "'NESTED'"}, {"COORDSYS", "'C'"}});
    const survey::Footprint sky = mask(map);
    EXPECT_THAT(*sky.pixels, ElementsAre(1, 6, 11));
    EXPECT_TRUE(sky.nested);
    EXPECT_EQ(sky.nside, 1);
    EXPECT_EQ(sky.frame.type, Frame::Type::equatorial);
    EXPECT_THAT(refusal([&] { mask(map, {.nested = false}); }), HasSubstr("says nested = true"));
    EXPECT_THAT(refusal([&] { mask(map, {.nside = 2}); }), HasSubstr("says nside = 1"));
    EXPECT_THAT(refusal([&] { mask(map, {.frame = Frame{}}); }), HasSubstr("\"equatorial\""));

    const std::string frameless = whole_map({{"ORDERING", "'RING'"}});
    EXPECT_THAT(refusal([&] { mask(frameless); }), HasSubstr("needs a `frame`"));
    EXPECT_FALSE(mask(frameless, {.frame = Frame{}}).nested);
    EXPECT_THAT(refusal([&] { mask(whole_map({{"COORDSYS", "'G'"}})); }), HasSubstr("`nested`"));
    EXPECT_THAT(refusal([&] { mask(whole_map({{"COORDSYS", "'G'"}}, 0.5), {.nested = true}); }),
                HasSubstr("pixel 11 has the value 0.5"));
    const auto ecliptic = mask(whole_map({{"COORDSYS", "'E'"}}), {.nested = true}).frame;
    EXPECT_NEAR(ecliptic.pole.l, 96.384, 1e-3);
    EXPECT_NEAR(ecliptic.pole.b, 29.811, 1e-3);
}

TEST_F(FitsAndEcsv, APartialMapAndAMocListTheirPixels) {
    const std::string partial = fits_file(3, 2,
                                          {{"TTYPE1", "'PIXEL'"},
                                           {"TFORM1", "'J'"},
                                           {"TTYPE2", "'T'"},
                                           {"TFORM2", "'E'"},
                                           {"NSIDE", "2"},
                                           {"ORDERING", "'RING'"},
                                           {"COORDSYS", "'G'"},
                                           {"INDXSCHM", "'EXPLICIT'"}},
                                          big_endian(40, 1.F, 41, 0.F, 7, 1.F));
    EXPECT_THAT(*mask(partial).pixels, ElementsAre(40, 7));

    // Cell 2 of order 0, and cell 1 of order 1.
    constexpr std::int64_t cell = std::int64_t{1} << 56;
    for (const std::string& moc :
         {fits_file(2, 1, {{"TFORM1", "'J'"}, {"ORDERING", "'NUNIQ'"}}, big_endian(4 + 2, 16 + 1)),
          fits_file(4, 1, {{"TFORM1", "'K'"}, {"ORDERING", "'RANGE'"}},
                    big_endian(8 * cell, 12 * cell, cell, 2 * cell))}) {
        const survey::Footprint sky = mask(moc);
        EXPECT_THAT(*sky.pixels, ElementsAre(8, 9, 10, 11, 1));
        EXPECT_EQ(sky.nside, 2);
        EXPECT_EQ(sky.frame.type, Frame::Type::equatorial);
        EXPECT_EQ(mask(moc, {.nside = 4}).pixels->size(), 20U);
        EXPECT_THAT(refusal([&] { mask(moc, {.nside = 1}); }), HasSubstr("finer than"));
    }
}

}  // namespace
}  // namespace mws::testing_input

#include "separation/input/parameter_file.hpp"

#include "tests/input/scratch_file.hpp"

namespace mws::testing_input {
namespace {

class TextFile : public ReaderTest {
protected:
    ParameterFile read(const std::string& text, const ModelOptions& options = {}) {
        return read_parameter_file(saved(text), options, warn);
    }

    ParameterFile random_file() {
        ParameterFile file;
        Model& model = file.model;
        model.generation = random() % 2 == 0 ? Generation::disk : Generation::classic;
        model.wedge = static_cast<int>(random() % 90);
        model.convolve = static_cast<int>(1 + random() % 256);
        model.background = {uniform(0, 1),  uniform(0.1, 2),
                            uniform(1, 30), uniform(0, 3),
                            uniform(0, 3),  random() % 2 == 0 ? 0 : uniform(-1e-8, 1e-8)};
        model.streams.resize(random() % 5);
        for (Stream& stream : model.streams) {
            stream = {uniform(-20, 20), uniform(0, 400), uniform(-9, 60),
                      uniform(-7, 7),   uniform(-7, 7),  uniform(0.1, 25)};
        }
        model.areas.resize(1 + random() % 3);
        for (Area& area : model.areas) {
            area = {{uniform(14, 17), uniform(20, 24), 7},
                    {uniform(-50, 100), uniform(150, 420), 80},
                    {uniform(-2, 0), uniform(0.1, 2), 16}};
        }
        for (const double value : vector_of(model)) {
            file.search.push_back(random() % 4 == 0
                                      ? SearchRange{value, value, 0.5, false}
                                      : SearchRange{value - 1, value + 2, uniform(0, 1), true});
        }
        return file;
    }

    std::string cuts = synthetic("disk-cuts.txt");
};

TEST_F(TextFile, ReadsEveryValueOfADiskFile) {
    const auto [model, search] = read(cuts, {.modfit = true});
    EXPECT_EQ(model.generation, Generation::disk);
    EXPECT_TRUE(model.modfit && !model.newbg);
    EXPECT_EQ(model.wedge, 15);
    EXPECT_EQ(model.background, (Background{0.998, 0.56, 12, 1, 1}));
    ASSERT_EQ(model.streams.size(), 3U);
    EXPECT_EQ(model.streams[1], (Stream{-1.88, 189.7, 15.08, 1.828, -2.149, 2.6}));
    ASSERT_EQ(model.areas.size(), 3U);
    EXPECT_EQ(model.areas[2], (Area{{16, 22.5, 70}, {197, 199, 12}, {0.4, 1.25, 8}}));
    ASSERT_EQ(search.size(), 20U);
    EXPECT_EQ(search[0], (SearchRange{0.8, 1, 0.0001, true}));
    EXPECT_EQ(search[19], (SearchRange{0.1, 25, 4e-6, true}));
}

TEST_F(TextFile, TheFileImpliesTheGenerationUnlessItIsGiven) {
    const auto [model, search] = read(synthetic("classic-vector.txt"));
    EXPECT_EQ(model.generation, Generation::classic);
    EXPECT_EQ(search[1], (SearchRange{1, 30, 8e-5, true}));
    const ParameterFile forced = read(cuts, {Generation::classic});
    EXPECT_EQ(forced.model.generation, Generation::classic);
    EXPECT_FALSE(forced.search[1].free);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("read as the log weight e0")));
}

TEST_F(TextFile, ReadsFilesAsPeopleSaveThem) {
    const Model clean = read(cuts).model;
    for (const std::string& text : {
             "\xEF\xBB\xBF" + replaced(cuts, "\n", "\r\n"),
             replaced(cuts, "\n", " # note\r\r"),
             "Stripe 15: first try\n\n" + replaced(cuts, ": ", " :\t"),
             replaced(cuts, ", ", " "),
             replaced(replaced(cuts, ", ", "\t"), ".", ","),
             replaced(replaced(cuts, ", ", ";"), ".", ","),
             replaced(replaced(cuts, ": ", ":,"), "\n", ",,\n,,\n"),
         }) {
        EXPECT_EQ(read(text).model, clean) << text;
    }
    EXPECT_THAT(warnings, ElementsAre());
}

TEST_F(TextFile, NamesTheLineAndTheCause) {
    const std::array<const char*, 3> cases[] = {
        {"weight: 0.998", "weight: 1.5", ":2: background_weight: the halo fraction"},
        {"1.0, 0.56", "1.0, 0", ":7: background_parameters: q is 0"},
        {"1.0, 0.56", "1.0, nan", ":7: background_parameters: 'nan' is not a finite number"},
        {"streams: 3", "streams: 4", ":12: number_streams: says 4"},
        {"streams: 3", "streams: 2000000000", ":12: number_streams is 2000000000"},
        {"-0.14, 3.34", "-0.14", ":18: stream_parameters: has 4 values; it needs 5"},
        {"-0.14, 3.34", "-0.14, 0", ":18: stream_parameters: sigma is 0"},
        {"convolve", "convolv", ":43: unknown key 'convolv'"},
        {"sgr_coordinates: 0", "sgr_coordinates: 1", ":44: sgr_coordinates: only 0"},
        {"wedge: 15", "wedge: 15\nwedge: 16", ":46: wedge: already given on line 45"},
        {"wedge: 15", "", "the file ends with no wedge"},
        {"240.0, 80", "240.0, 80.5", ":47: the number of steps in mu is 80.5"},
        {"182.4, 183.0", "183.4, 183.0", ":51: mu runs from 183.4 to 183"},
        {"cuts: 2", "cuts: 1", ":49: number_cuts: says 1"},
    };
    for (const auto& edit : cases) {
        EXPECT_THAT(refusal([&] { read(replaced(cuts, edit[0], edit[1])); }), HasSubstr(edit[2]));
    }
    EXPECT_THAT(refusal([&] { read("\n"); }), HasSubstr("empty"));
    EXPECT_THAT(refusal([&] { read("2\n1 2 3\n"); }), HasSubstr(":1: not a parameter file"));
    EXPECT_THAT(refusal([&] { read(cuts + std::string(limits::parameter_bytes, '\n')); }),
                HasSubstr("limit"));
}

TEST_F(TextFile, LosingAnyNumberOfLastLinesIsRefused) {
    for (std::size_t end = cuts.find('\n'); end + 1 < cuts.size(); end = cuts.find('\n', end + 1)) {
        EXPECT_NE(refusal([&] { read(cuts.substr(0, end)); }), "accepted");
    }
}

TEST_F(TextFile, RandomModelsSurviveWritingAndReading) {
    for (int trial = 0; trial < 100; ++trial) {
        const ParameterFile file = random_file();
        const std::string text = format_parameter_file(file);
        const ParameterFile again = read(text);
        ASSERT_EQ(again.model, file.model) << text;
        ASSERT_EQ(again.search, file.search) << text;
        ASSERT_EQ(read(format_parameter_file({file.model, {}})).model, file.model);
    }
}

TEST_F(TextFile, ADamagedFileOfEitherFormatIsRefusedOrGivesAValidModel) {
    for (int trial = 0; trial < 500; ++trial) {
        refusal([&] {
            const auto [model, search] = read(damaged(format_parameter_file(random_file())));
            EXPECT_EQ(values_fault(model), Fault());
            EXPECT_EQ(search.size(), vector_size(model));
        });
    }
}

}  // namespace
}  // namespace mws::testing_input

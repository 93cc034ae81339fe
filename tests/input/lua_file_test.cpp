#include "separation/input/parameter_file.hpp"
#include "tests/input/scratch_file.hpp"

namespace mws::testing_input {
namespace {

class LuaFile : public ReaderTest {
protected:
    ParameterFile read(const std::string& text, const ModelOptions& options = {}) {
        return read_parameter_file(saved(text), options, warn);
    }

    /// The refusal of a good file with `code` as its first line.
    std::string outcome(const std::string& code) {
        return refusal([&] { read(code + "\n" + disk); });
    }

    Model mapped(const Vector& vector, int copies, std::optional<Generation> generation = {}) {
        ModelOptions options{generation};
        for (int copy = 0; copy < copies; ++copy) {
            for (const double value : vector) {
                options.script_arguments.push_back(std::to_string(value));
            }
        }
        return read(synthetic("classic-lua-arguments.lua"), options).model;
    }

    std::string disk = synthetic("disk-lua.lua");
};

TEST_F(LuaFile, TheBackgroundImpliesTheGeneration) {
    const Model model = read("--[[\nwedge: 3\n]]\n" + disk).model;
    EXPECT_EQ(model.generation, Generation::disk);
    EXPECT_EQ(model.convolve, 60);
    EXPECT_EQ(model.background, (Background{0.998, 0.56}));
    EXPECT_EQ(model.streams.at(0), (Stream{-1.8, 180.1, 27.56, -1.905, -0.14, 3.34}));
    EXPECT_EQ(model.areas.at(1), (Area{{16, 22.5, 70}, {182.4, 183, 8}, {0.9, 1.25, 8}}));
    const Model weighted = read(synthetic("classic-lua-weight.lua")).model;
    EXPECT_EQ(weighted.generation, Generation::classic);
    EXPECT_EQ(weighted.background, (Background{0.5, 0.63, 16.7, 1, 1, 1e-9, -2e-8, 3e-7}));
    EXPECT_EQ(read(synthetic("classic-lua.lua")).model.background, (Background{0, 0.63, 16.7}));
}

TEST_F(LuaFile, NamesTheLineAndTheCause) {
    const std::array<const char*, 3> cases[] = {
        {"sigma = 2.6", "sigmaa = 2.6", ":6: streams[2]: unknown key 'sigmaa'"},
        {", sigma = 2.6", "", ":6: streams[2].sigma is not set"},
        {"2.6", "0", ":6: streams[2]: sigma is 0"},
        {"2.6", "0/0", ":6: streams[2]: sigma is"},
        {"0.998", "true", ":3: background.epsilon is a boolean"},
        {"0.998", "2", ":3: background: the halo fraction"},
        {"mu_steps = 80", "mu_steps = 0", ":9: area[1].mu_steps is 0"},
        {"wedge = 15", "wedge = 15 +", ":3: not a parameter file"},
        {"wedge = 15", "wedge = sqrt()", ":2: bad argument #1 to 'sqrt'"},
        {"wedge = 15", "", "wedge is not set"},
        {"streams = {", "streams = { nil,", "streams: has the key '[2]'"},
    };
    for (const auto& edit : cases) {
        EXPECT_THAT(refusal([&] { read(replaced(disk, edit[0], edit[1])); }), HasSubstr(edit[2]));
    }
}

TEST_F(LuaFile, HasLua51AndTheOriginalsGlobals) {
    for (const std::string truth : {
             "select('#', unpack({1, 2})) == 2 and table.getn({1}) == 1",
             "table.maxn({[7] = 1}) == 7 and loadstring('return 4')() == 4",
             "table.foreachi({5, 6}, function(i, v) return v end) == 5",
             "'r' .. floor(2.5) == 'r2' and pow(2, 3) == cube(2) and r2d(pi) == 180",
             "setmetatable({}, {__index = {a = 1}}).a == 1",
             "select(2, xpcall(error, function(e) return e + 1 end, 1)) == 2",
             "select(3, string.match(('12.5  '):rep(30), '(%S+)%s+(%S+)%s+(%S+)')) == '12.5'",
             "('a,b'):gsub(',', ';') == 'a;b' and ('a.b'):find('.', 1, true) == 2",
             "not (io or os or require or dofile or loadfile or debug or package or string.dump)",
             "select(2, load('\\27Lua')):find('binary chunk')",
         }) {
        EXPECT_EQ(outcome("assert(" + truth + ")"), "accepted") << truth;
    }
    EXPECT_EQ(outcome("t = {3, 1} table.insert(t, 2) table.sort(t) assert(t[2] == 2)"), "accepted");
}

TEST_F(LuaFile, PrintingAndAnotherSunAreWarnings) {
    read("print('<search_likelihood>', 1) sun_r0 = 8\n" + disk);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("[search_likelihood] 1"), HasSubstr("sun_r0")));
}

TEST_F(LuaFile, MapsAVectorOrTheFirstOfABundle) {
    Vector vector{0.5, 0.75};
    for (int streams = 1; streams <= 5; ++streams) {
        vector.insert(vector.end(), {-2, 180, 27, 1.5, -0.25, 3});
        for (int copies = 1; copies <= 8; ++copies) {
            EXPECT_EQ(vector_of(mapped(vector, copies)), vector) << copies;
        }
    }
    EXPECT_EQ(mapped(vector, 1).background, (Background{0, 0.5, 0.75}));
    EXPECT_EQ(mapped(vector, 1, Generation::disk).background, (Background{0.5, 0.75}));
    EXPECT_THAT(refusal([&] { mapped({1, 2, 3}, 1); }), HasSubstr(":2: defaultArgMapping needs"));
    vector[0] = 0;
    EXPECT_THAT(refusal([&] { mapped(vector, 1); }), HasSubstr("q is 0"));
    EXPECT_NO_THROW(mapped(vector, 2));
}

TEST_F(LuaFile, ReadsASearchFile) {
    const auto [model, search] = read(disk + R"(
        background, streams = nil
        local function all(x)
          return { background = { q = x, r0 = 9 },
                   streams = { { epsilon = x, mu = x, r = x, theta = x, phi = x, sigma = x } } }
        end
        min, start, max, step = all(1), all(2), all(3), all(0.5))");
    EXPECT_EQ(vector_of(model), (Vector{2, 9, 2, 2, 2, 2, 2, 2}));
    EXPECT_EQ(search.at(7), (SearchRange{1, 3, 0.5, true}));
    EXPECT_FALSE(search.at(1).free);
}

TEST_F(LuaFile, CatchingTheTimeLimitDoesNotLiftIt) {
    EXPECT_THAT(outcome("function f() while true do end end while true do xpcall(f, f) end"),
                HasSubstr(":1: the script ran past the limit"));
}

TEST_F(LuaFile, NoLibraryCallOutlastsTheLimits) {
    for (const char* const code : {
             "s = 'x' for i = 1, 40 do s = s .. s end",
             "s = ('x'):rep(4e7)",
             "s = (''):rep(1e18)",
             "s = ('a'):rep(200):find(('a*'):rep(20) .. 'b')",
             "s = ('a'):rep(40):match(('a?'):rep(40) .. ('a'):rep(40))",
             "s = ('('):rep(1e6):gmatch('%b()')()",
             "s = ('a'):rep(2e6):find(('a'):rep(1e6) .. 'b', 1, true)",
             "s = ('a'):rep(1e6):gsub('', ('%0'):rep(1e5))",
             "unpack(setmetatable({}, {__index = {}}), 1, 9e5)",
             "t = {} for i = 1, 1e3 do t[i] = t end start = t",
         }) {
        EXPECT_THAT(outcome(code), HasSubstr("limit")) << code;
    }
    EXPECT_EQ(outcome("setmetatable({}, {__gc = function() while true do end end})"), "accepted");
    EXPECT_EQ(outcome("table.insert(setmetatable({}, {__len = function() return 1e18 end}), 1, 0)"),
              "accepted");
}

}  // namespace
}  // namespace mws::testing_input

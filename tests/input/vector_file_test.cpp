#include "separation/input/vector_file.hpp"

#include "tests/input/scratch_file.hpp"

namespace mws::testing_input {
namespace {

class VectorFile : public ReaderTest {
protected:
    std::vector<Vector> read(const std::string& text, std::uint64_t skipped = 0) {
        VectorReader reader(saved(text), Model{});
        reader.skip(skipped);
        std::vector<Vector> vectors;
        for (Vector vector; reader.next(vector);) {
            vectors.push_back(vector);
        }
        return vectors;
    }
};

TEST_F(VectorFile, ReadsCountsAndSkips) {
    const std::string text = "Batch 7\n# note\n0.9, 0.5\r\n\n1 0 # q is left for later\n0,8;0,25";
    EXPECT_THAT(read(text), ElementsAre(Vector{0.9, 0.5}, Vector{1, 0}, Vector{0.8, 0.25}));
    EXPECT_THAT(read(text, 2), ElementsAre(Vector{0.8, 0.25}));
    EXPECT_EQ(count_vectors(saved(text), Model{}), 3U);
    EXPECT_EQ(count_vectors(saved("h q\n"), Model{}), 0U);
    EXPECT_THAT(refusal([&] { read(text, 4); }), HasSubstr("ends after 3 of 4"));
}

TEST_F(VectorFile, TitlesChooseTheColumns) {
    EXPECT_THAT(read("id,Q,h\n7,0.5,0.9\n"), ElementsAre(Vector{0.9, 0.5}));
}

TEST_F(VectorFile, NamesTheLineAndTheCause) {
    EXPECT_THAT(refusal([&] { read("1 2\n1 2 3\n"); }), HasSubstr(":2: the row has 3 values"));
    EXPECT_THAT(refusal([&] { read("1 2\n1 x\n"); }), HasSubstr(":2: q is 'x'"));
    EXPECT_THAT(refusal([&] { read("inf 2\n"); }), HasSubstr(":1: h is inf"));
    EXPECT_THAT(refusal([&] { read("1\n1 2\n"); }), HasSubstr(":1: a vector has 2 values"));
}

}  // namespace
}  // namespace mws::testing_input

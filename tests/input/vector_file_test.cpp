#include "separation/input/vector_file.hpp"

#include "tests/input/scratch_file.hpp"

namespace mws::testing_input {
namespace {

class VectorFile : public ReaderTest {
protected:
    std::vector<Vector> read(const std::string& text, std::uint64_t skipped = 0,
                             const std::vector<std::string>& columns = {}) {
        VectorReader reader(saved(text), Model{}, warn, columns);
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
    EXPECT_THAT(read("\tq\tnote\th\n7\t0.5\t\t0.9\n"), ElementsAre(Vector{0.9, 0.5}));
    const std::string text =
        "q,h,stream1_mu,Stream 1 epsilon,stream1.r,stream1_theta,stream1_phi,stream1_sigma\n"
        "2,1,4,3,5,6,7,8\n";
    Vector vector;
    VectorReader(saved(text), Model{.streams = {{}}}, warn).next(vector);
    EXPECT_THAT(vector, ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
    EXPECT_THAT(warnings, ElementsAre());
}

TEST_F(VectorFile, TitlesThatCannotChooseAreRefused) {
    EXPECT_THAT(refusal([&] { read("0,1\n0.9,0.5\n"); }), HasSubstr("'0, 1' do not name h"));
    EXPECT_THAT(refusal([&] { read("q,weight\n0.5,0.9\n"); }),
                HasSubstr(":1: the titles 'q, weight' do not name h once; correct them, or give "
                          "the columns with --vector-columns"));
    EXPECT_THAT(refusal([&] { read("h,q,stream1.mu\n0.9,0.5,180\n"); }),
                HasSubstr("have stream1, which this model lacks"));
    EXPECT_THAT(read("1,2\n3,4\n"), ElementsAre(Vector{1, 2}, Vector{3, 4}));
}

TEST_F(VectorFile, GivenColumnsSettleIt) {
    EXPECT_THAT(read("q,weight\n0.5,0.9\n", 0, {"weight", "q"}), ElementsAre(Vector{0.9, 0.5}));
    EXPECT_THAT(read("7 0.9 0.5 -3\n", 0, {"2-3"}), ElementsAre(Vector{0.9, 0.5}));
    EXPECT_THAT(warnings, ElementsAre());
}

TEST_F(VectorFile, NamesTheLineAndTheCause) {
    EXPECT_THAT(refusal([&] { read("1 2\n1 2 3\n"); }), HasSubstr(":2: the row has 3 cells"));
    EXPECT_THAT(refusal([&] { read("1,2,\n1,2,3\n"); }), HasSubstr(":2: the row has 3 values"));
    EXPECT_THAT(refusal([&] { read("1 2 3\n"); }), HasSubstr(":1: the row has 3 values"));
    EXPECT_THAT(refusal([&] { read("h q x\n1 2 3\n2 3\n"); }),
                HasSubstr(":3: the row has 2 cells"));
    EXPECT_THAT(refusal([&] { read("1 2\n1 x\n"); }), HasSubstr(":2: q is 'x'"));
    EXPECT_THAT(refusal([&] { read("inf 2\n"); }), HasSubstr(":1: h is inf"));
    EXPECT_THAT(refusal([&] { read("1\n1 2\n"); }), HasSubstr(":1: a vector has 2 values"));
}

}  // namespace
}  // namespace mws::testing_input

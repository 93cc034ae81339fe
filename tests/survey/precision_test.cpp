// Single precision, the CPU's paths, batches and a sampler's plan, against plain doubles.
#include "tests/survey/single_precision.hpp"

namespace mws::survey {
namespace {

class Floats : public SurveyTest {
protected:
    Evaluator with_halo(const std::string& component, const std::string& field = candle_field) {
        return on_a_mock(parsed(field, std::string(plain_halo) + ", " + component));
    }
};

TEST_F(Floats, HoldForThinComponents) {
    for (const std::string& thin :
         {stream_text(0.5, 0.05), stream_text(0.05, 0.005), stream_text(0.005, 0.05),
          cloud_text(300, 0.05), cloud_text(300, 0.002)}) {
        SCOPED_TRACE(thin);
        const Evaluator evaluator = with_halo(thin);
        expect_close_to_doubles(evaluator, evaluator);
    }
}

TEST_F(Floats, HoldForFaintAndDistantComponents) {
    const std::string deep = R"({ tracer = { 0.6, 0.1 }, magnitudes = { 14, 25 },
                                  footprint = { boxes = { { 60, 90, 50, 65 } } } })";
    for (const std::string& far : {cloud_text(1e-20, 1), cloud_text(3, 1, 100),
                                   cloud_text(200, 0.3, 500), cloud_text(200, 0.05, 5)}) {
        SCOPED_TRACE(far);
        const Evaluator evaluator = with_halo(far, deep);
        expect_close_to_doubles(evaluator, evaluator);
    }
}

TEST_F(Floats, HoldWithClumps) {
    Survey model = parsed(candle_field, std::string(plain_halo) + ", " + stream_text(1, 0.1));
    model.clumps["cap"] = {.amplitude = 0.5, .angle = 15, .depth = 0.8, .fine = 0.1};
    const Evaluator evaluator = on_a_mock(model);
    expect_close_to_doubles(evaluator, evaluator);
}

TEST_F(Floats, LeaveARoundCloudsFisherMatrixPositive) {
    const Evaluator evaluator = with_halo(cloud_text(300, 0.05));
    const Vector vector = vector_of(evaluator.survey());
    for (const Evaluator& own : {evaluator, evaluator.for_search(evaluator.survey())}) {
        const std::vector<Vector> information = own.information(vector, true);
        for (std::size_t row = 0; row < vector.size(); ++row) {
            EXPECT_GE(information[row][row], 0) << evaluator.parameters()[row].name;
        }
    }
}

TEST_F(Floats, HoldWhereTheModelLiesFarFromItsStars) {
    const Evaluator truth = on_a_mock(parsed(candle_field, cloud_text(300, 1)));
    // At the stars, its density is below the least float.
    const Evaluator far = truth.with_model(parsed(candle_field, cloud_text(300, 0.5, 35)));
    const Vector vector = vector_of(far.survey());
    EXPECT_NEAR(far.gradient(vector, loose_tolerance).result.search_likelihood * far.log_scale(),
                ln_l(far, vector), 0.1);
}

TEST_F(Floats, EveryPathGivesTheSameSurvey) {
    const Survey model = read_survey_file(MWS_SOURCE_DIR "/data/survey/truth.lua", warn);
    const Evaluator evaluator = on_a_mock(model, 3000);
    const Vector vector = vector_of(model);
    const double expected = ln_l(evaluator, vector);
    for (const kernels::CpuPath& path : kernels::cpu_paths()) {
        if (path.usable) {
            SCOPED_TRACE(path.name);
            const Evaluator own =
                evaluator.with_cpu(std::make_shared<kernels::CpuBackend>(path, 2));
            EXPECT_NEAR(ln_l(own, vector), expected, 1e-7);
            expect_close_to_doubles(own, evaluator, 2);
        }
    }
}

TEST_F(Floats, ABatchDependsNeitherOnItsCompanyNorOnThreads) {
    const Evaluator evaluator = with_halo(stream_text(1, 0.1));
    std::vector<Vector> vectors = vectors_near(evaluator, 5);
    // One lies beyond the shared plan, and one has no score.
    vectors[1][row_named(evaluator.parameters(), "track.distance2")] = 25;
    vectors[3][row_named(evaluator.parameters(), "halo.q")] = -1;
    const auto together = evaluator.with_cpu(cpu(3)).gradient_many(vectors, loose_tolerance);
    for (std::size_t at = 0; at < vectors.size(); ++at) {
        const Gradient alone = evaluator.gradient(vectors[at], loose_tolerance);
        EXPECT_EQ(together[at].result.failed(), at == 3);
        EXPECT_EQ(together[at].result.search_likelihood, alone.result.search_likelihood);
        EXPECT_EQ(together[at].derivatives, alone.derivatives);
    }
}

TEST_F(Floats, ASamplersPlanServesAllItsRanges) {
    const Evaluator evaluator = with_halo(cloud_text(40, 0.3));
    const std::size_t l = row_named(evaluator.parameters(), "cloud.l");
    std::vector<Vector> likely(3, vector_of(evaluator.survey()));
    likely[1][l] -= 6;
    likely[2][l] += 6;
    std::vector<Interval> ranges;
    for (const double value : likely[0]) {
        ranges.push_back({value, value});
    }
    ranges[l] = {69, 81};
    const auto sampling = evaluator.for_sampling(likely, ranges);
    const auto shared = sampling->gradient(likely[0]).plan.sums;
    for (const double place : {69.0, 72.5, 81.0, 95.0}) {
        Vector vector = likely[0];
        vector[l] = place;
        const Gradient found = sampling->gradient(vector);
        EXPECT_EQ(found.plan.sums == shared, ranges[l].holds(place));
        EXPECT_NEAR(found.result.search_likelihood * evaluator.log_scale(),
                    ln_l(evaluator, vector, Quadrature::full), 0.1);
    }
}

}  // namespace
}  // namespace mws::survey

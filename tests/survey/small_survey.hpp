#pragma once

#include <gmock/gmock.h>

#include <numeric>

#include "separation/fit/survey/mock.hpp"
#include "separation/input/survey/survey_file.hpp"
#include "separation/likelihood/survey/evaluator.hpp"
#include "tests/input/scratch_file.hpp"

namespace mws::survey {

inline constexpr const char* candle_field = R"({
  name = "cap", tracer = { 0.6, 0.15 }, magnitudes = { 14, 19 },
  footprint = { boxes = { { 40, 110, 40, 75 } } } })";
inline constexpr const char* plain_halo = R"({
  name = "halo", kind = "double_power_law", ln_density = 3, radius = { 20, fixed = true }, q = 0.7,
  inner = { 2, fixed = true }, sharpness = { 1, fixed = true }, p = { 0.8, fixed = true },
  turn = { 0, fixed = true } })";

class SurveyTest : public testing_input::ReaderTest {
protected:
    Survey parsed(const std::string& fields, const std::string& components,
                  const Sources& sources = {}) {
        return read_survey_file(
            saved("fields = {" + fields + "}\ncomponents = {" + components + "}"), warn, sources);
    }

    static std::shared_ptr<kernels::CpuBackend> cpu(unsigned threads = 1) {
        return std::make_shared<kernels::CpuBackend>(kernels::choose_cpu_path(), threads);
    }

    static Evaluator on_a_mock(const Survey& model, std::optional<std::size_t> count = {}) {
        return {model, draw_mock(model, count, 1, *cpu()).stars, cpu()};
    }

    static double ln_l(const Evaluator& evaluator, const Vector& vector,
                       Quadrature quadrature = Quadrature::fast) {
        return evaluator.evaluate(vector, quadrature).search_likelihood * evaluator.log_scale();
    }

    static double expected_stars(const Evaluator& evaluator) {
        const Vector integrals = evaluator.evaluate(vector_of(evaluator.survey())).expected_stars;
        return std::accumulate(integrals.begin(), integrals.end(), 0.0);
    }
};

}  // namespace mws::survey

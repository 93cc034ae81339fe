// A survey's mock: the smooth model's stars, thinned by one draw of its clumps.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/error.hpp"
#include "separation/analysis/mock.hpp"
#include "separation/likelihood/clumps/realisation.hpp"

namespace mws::survey {
namespace {

/// So many stars show how high the clumps get. The few that are higher than that times the margin
/// are cut off there.
constexpr std::size_t pilot_stars = 10'000;
constexpr double height_margin = 1.3;
constexpr std::size_t stars_in_a_task = 1024;

Mock smooth_mock(const MockRequest& request, Random& random, const kernels::CpuBackend& cpu) {
    std::optional<Mock> mock = draw_stars(request, random, cpu);
    if (!mock) {
        throw InputError(
            "no star can be drawn: the model has next to none in the fields, or is not finite");
    }
    return std::move(*mock);
}

class Clumping {
public:
    Clumping(const Survey& survey, Random& random, const kernels::CpuBackend& cpu) : cpu_(cpu) {
        for (std::size_t field = 0; field < survey.fields.size(); ++field) {
            const std::size_t first = first_of_tracer(survey, field);
            by_field_.push_back(first < field ? by_field_[first]
                                              : std::make_shared<const ClumpRealisation>(
                                                    clumps_of(survey, field), random));
        }
    }

    [[nodiscard]] Vector factors_of(const Mock& mock, const Pulse& pulse) const {
        Vector factors(mock.stars.size());
        cpu_.watched(pulse)->for_each(
            (factors.size() + stars_in_a_task - 1) / stars_in_a_task, [&](std::size_t task) {
                for (std::size_t at = task * stars_in_a_task;
                     at < std::min(factors.size(), (task + 1) * stars_in_a_task); ++at) {
                    const ObservedStar& star = mock.stars[at];
                    factors[at] = by_field_[star.field]->factor_at(
                        galactic_direction(star.l, star.b), star.magnitude, cpu_.path());
                }
            });
        return factors;
    }

private:
    const kernels::CpuBackend& cpu_;
    std::vector<std::shared_ptr<const ClumpRealisation>> by_field_;
};

Mock clumpy_mock(const MockRequest& request, Random& random, const kernels::CpuBackend& cpu) {
    const Clumping clumping(request.surveys.front(), random, cpu);
    double done = 0;
    const Pulse pulse = supervised([&] {
        if (request.progress) {
            request.progress(done);
        }
    });
    MockRequest own{request.surveys, pilot_stars, {}, [&](double) { pulse(); }};
    const double passes = std::ceil(height_margin * std::ranges::max(clumping.factors_of(
                                                        smooth_mock(own, random, cpu), pulse)));
    own.count = request.count ? std::optional(std::max(*request.count, pilot_stars)) : std::nullopt;
    Mock mock;
    for (int pass = 1; request.count ? mock.stars.size() < *request.count : pass <= passes;
         ++pass) {
        const Mock smooth = smooth_mock(own, random, cpu);
        for (std::size_t at = 0; const double factor : clumping.factors_of(smooth, pulse)) {
            if (random.chance(factor / passes) && mock.stars.size() != request.count) {
                mock.stars.push_back(smooth.stars[at]);
                mock.components.push_back(smooth.components[at]);
            }
            ++at;
        }
        done = request.count
                   ? static_cast<double>(mock.stars.size()) / static_cast<double>(*request.count)
                   : pass / passes;
    }
    return mock;
}

}  // namespace

Mock draw_mock(const Survey& survey, std::optional<std::size_t> count, std::uint64_t seed,
               const kernels::CpuBackend& cpu, const std::function<void(double)>& progress) {
    if (const Fault fault = survey_fault(survey)) {
        throw InputError(*fault);
    }
    if (count > limits::stars) {
        throw InputError(fmt::format("a mock has at most {} stars", limits::stars));
    }
    Random random(seed);
    const MockRequest request{{&survey, 1}, count, {}, progress};
    return has_clumps(survey.clumps) ? clumpy_mock(request, random, cpu)
                                     : smooth_mock(request, random, cpu);
}

}  // namespace mws::survey

// What the reports of workunits and of surveys share, in their making and in their checking.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/vec3.hpp"
#include "separation/fit/report.hpp"
#include "separation/search/fitter.hpp"

namespace mws {

inline constexpr std::string_view unsettled_warning =
    "the fit ended before it reached an optimum, so its errors are unreliable";

/// What hosts may differ by in search_likelihood, as in the comparison of two results.
inline constexpr double likelihood_leeway = 1e-7;
/// Relative. The errors come from differences of gradients, which magnify rounding.
inline constexpr double error_leeway = 0.02;

/// FNV-1a over single-precision values, so that hosts whose libm differ in a default bound's last
/// digit agree.
class Digest {
public:
    void operator()(auto... values) {
        for (const float value : {static_cast<float>(values)...}) {
            state_ = (state_ ^ std::bit_cast<std::uint32_t>(value)) * 0x100000001b3;
        }
    }
    [[nodiscard]] std::string text() const;

private:
    std::uint64_t state_ = 0xcbf29ce484222325;
};

/// With all that follows from the optimum and the table. `warnings` are those of the input.
FitReport report_on(Optimum optimum, const Problem& problem, std::size_t star_count,
                    double search_likelihood, std::vector<std::string> warnings);

/// Scores other vectors of the report's problem, and keeps the rivals among them.
void add_rivals(FitReport& report, std::span<const Vector> others,
                const std::function<double(const Vector&)>& log_likelihood,
                std::optional<Vec3> pole);
/// Of a report from elsewhere: the rivals' vectors that are worth scoring again.
std::vector<Vector> claimed_rivals(const FitReport& claimed);

// Each throws InputError with the first thing that is wrong.
void expect_near(std::string_view what, double claimed, double found, double leeway);
void check_figures(const FitReport& claimed, const FitReport& found, double log_scale);
void check_history(const FitReport& claimed);

}  // namespace mws

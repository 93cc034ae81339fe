#include "separation/likelihood/clumps/realisation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/vectorised.hpp"
#include "separation/model/coordinates.hpp"
#include "separation/model/parameter_table.hpp"

namespace mws::survey {
namespace {

using kernels::LineValues;

constexpr std::size_t blocks_of_waves = 32;
/// The wave numbers, times the clumps' angle, run from the first to at least the second. They also
/// reach down to waves of that many degrees.
constexpr Interval wave_numbers{0.1, 50};
constexpr double shortest_wave = 2;

/// cos(2 pi turns), to 1e-5, from the series of the sine.
double cosine_of(double turns) {
    const double part = std::abs(turns - static_cast<double>(static_cast<int>(turns)));
    const double x = 2 * std::numbers::pi * (std::abs(part - 0.5) - 0.25);
    const double y = x * x;
    return x * (1 + y * (-1.0 / 6 + y * (1.0 / 120 + y * (-1.0 / 5040 + y / 362880))));
}

}  // namespace

ClumpRealisation::ClumpRealisation(const Clumps& clumps, Random& random)
    : waves_(clumps.amplitude > 0 ? blocks_of_waves : 0),
      offset_(-clumps.amplitude * clumps.amplitude / 2) {
    constexpr double turn = 2 * std::numbers::pi;
    const double highest = std::max(wave_numbers.max, turn * clumps.angle / shortest_wave);
    const std::size_t count = waves_.size() * LineValues::size;
    double total = 0;
    for (std::size_t at = 0; at < count; ++at) {
        // Every octave has as many waves, or the small clumps would be a few straight ripples.
        const double number =
            wave_numbers.min *
            std::pow(highest / wave_numbers.min,
                     (static_cast<double>(at) + random.uniform()) / static_cast<double>(count));
        const bool fine = clumps.fine > 0 && at % 2 == 1;
        const double power = std::pow(number, 3) / std::pow(1 + number * number, 2) *
                             (fine ? clumps.fine : 1 - clumps.fine);
        total += power;
        Waves& own = waves_[at / LineValues::size];
        const std::size_t wave = at % LineValues::size;
        own.on_sky.set(wave, number / radians(clumps.angle) / turn *
                                 normalised({random.normal(), random.normal(), random.normal()}));
        own.in_magnitude.at[wave] =
            random.normal() / (clumps.depth * (fine ? Clumps::fine_depth : 1)) / turn;
        own.phases.at[wave] = random.uniform();
        own.heights.at[wave] = std::sqrt(-2 * power * std::log(1 - random.uniform()));
    }
    for (Waves& own : waves_) {
        own.heights = own.heights * kernels::on_all_lines(clumps.amplitude / std::sqrt(total));
    }
}

double ClumpRealisation::factor_at(Vec3 direction, double magnitude,
                                   const kernels::CpuPath& path) const {
    LineValues sum{};
    kernels::vectorised(path, [&] {
        for (const Waves& own : waves_) {
            kernels::for_each_line([&](auto wave) {
                sum.at[wave] +=
                    own.heights.at[wave] *
                    cosine_of(dot(own.on_sky[wave], direction) +
                              own.in_magnitude.at[wave] * magnitude + own.phases.at[wave]);
            });
        }
    });
    return std::exp(offset_ + sum_of(sum));
}

}  // namespace mws::survey

#include "separation/likelihood/clumps/realisation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/cpu_routines.hpp"
#include "separation/model/coordinates.hpp"
#include "separation/model/parameter_table.hpp"

namespace mws::survey {
namespace {

using kernels::LineValues;
using kernels::Symbol;

constexpr std::size_t blocks_of_waves = 32;
/// The wave numbers, times the clumps' angle, run from the first to at least the second. They also
/// reach down to waves of that many degrees.
constexpr Interval wave_numbers{0.1, 50};
constexpr double shortest_wave = 2;

/// cos(2 pi turns), to 1e-5, from the series of the sine.
Symbol cosine_of(Symbol turns) {
    // Adding this rounds to a whole number.
    constexpr double shift = 0x1.8p52;
    const Symbol x = 0.25 - abs(turns - (turns + shift - shift));
    const Symbol y = square(x);
    Symbol sum = 0;
    for (int power = 9; power > 0; power -= 2) {
        sum = sum * y + (power % 4 == 1 ? 1 : -1) * std::pow(2 * std::numbers::pi, power) /
                            std::tgamma(power + 1);
    }
    return sum * x;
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
    static const kernels::Formula formula =
        kernels::formula_of([](kernels::Tape& tape) -> kernels::Tape::Results {
            // The layers are the rows of Waves.
            Symbol turns = tape.point(0, 4);
            for (std::size_t axis = 0; axis < 4; ++axis) {
                turns = turns + tape.point(0, axis) * tape.line(1, axis);
            }
            return {{{sum(tape.point(0, 5) * cosine_of(turns)), 2}}};
        });
    using kernels::on_all_lines;
    using kernels::rows_at;
    const std::array place{on_all_lines(direction.x), on_all_lines(direction.y),
                           on_all_lines(direction.z), on_all_lines(magnitude)};
    LineValues sum;
    apply(path, formula, waves_.size(),
          {rows_at(waves_.data(), sizeof(Waves) / sizeof(LineValues)), rows_at(place.data()),
           rows_at(&sum)});
    return std::exp(offset_ + sum_of(sum));
}

}  // namespace mws::survey

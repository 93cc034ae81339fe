// Candidates are drawn from a bound on the rate in each small cell, and thinned by the rate itself.
#include "separation/fit/survey/mock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "common/random.hpp"
#include "separation/likelihood/cells.hpp"
#include "separation/likelihood/lattice_sums.hpp"
#include "separation/likelihood/star_rates.hpp"

namespace mws::survey {
namespace {

/// In spacings of the samples.
constexpr double mock_cell = 6;
constexpr double mock_bin = 0.15;
/// Over the highest sample. Where the rate is higher still, a star is drawn twice.
constexpr double headroom = 1.2;
constexpr std::size_t most_candidates = 1 << 19;
constexpr std::size_t run_of_candidates = 2048;

struct Slot {
    const Cells* cells;
    const Cells::Cell* cell;
    Interval magnitudes;
    double bound;
    /// Of the candidates of this slot and all before it.
    double cumulative;
};

class Drawer {
public:
    Drawer(const Survey& survey, kernels::CpuBackend& cpu)
        : cpu_(cpu), catalogue_(survey, {}, cpu), rate_model_(catalogue_, survey) {
        for (const Population& population : catalogue_.populations()) {
            add_slots(cells_.emplace_back(population, mock_cell * population.sky.spacing(), cpu));
        }
        if (!(expected_ > 0 && std::isfinite(expected_))) {
            throw InputError(fmt::format("the model expects {} stars in the survey", expected_));
        }
    }

    [[nodiscard]] double expected() const { return expected_; }

    /// About so many, in random order.
    [[nodiscard]] Mock draw(std::size_t wanted, std::uint64_t seed, std::uint64_t batch) const {
        const double total = slots_.back().cumulative;
        Random random(seed, batch);
        Vector places(static_cast<std::size_t>(std::min<double>(
            most_candidates, (1.02 * static_cast<double>(wanted) + 50) * total / expected_)));
        std::ranges::generate(places, [&] { return random.uniform() * total; });
        std::ranges::sort(places);
        std::vector<Mock> runs((places.size() + run_of_candidates - 1) / run_of_candidates);
        cpu_.for_each(runs.size(), [&](std::size_t run) {
            Random own(seed, batch, run + 1);
            auto rest = std::span(places).subspan(run * run_of_candidates);
            for (rest = rest.first(std::min(run_of_candidates, rest.size())); !rest.empty();) {
                rest = rest.subspan(thin(rest, own, runs[run]));
            }
        });
        Mock all;
        for (const Mock& run : runs) {
            for (std::size_t at = 0; at < run.stars.size(); ++at) {
                all.stars.push_back(run.stars[at]);
                all.components.push_back(run.components[at]);
                const std::size_t other = random.below(all.stars.size());
                std::swap(all.stars[other], all.stars.back());
                std::swap(all.components[other], all.components.back());
            }
        }
        return all;
    }

private:
    void add_slots(const Cells& cells) {
        const std::vector<SelectionWeights> selections = selection_weights_of(rate_model_);
        const Panels& nodes = cells.nodes();
        std::vector peaks(cells.all().size(), Vector(nodes.size()));
        Vector expected(peaks.size());
        cells.look(rate_model_, cpu_,
                   [&](std::size_t cell, const View& view, const Convolver& convolver,
                       const LineValues& areas) {
                       const Vector& weights =
                           selections[cells.all()[cell].field].weights[view.magnitude_level];
                       for (std::size_t node = 0; node < nodes.size(); ++node) {
                           peaks[cell][node] = std::max(
                               peaks[cell][node], std::ranges::max(convolver.total()[node].at));
                           expected[cell] +=
                               weights[node] * sum_of(areas * convolver.total()[node]);
                       }
                   });
        expected_ = std::accumulate(expected.begin(), expected.end(), expected_);

        for (const std::size_t field : cells.population().sky.fields()) {
            const Vector edges = bin_edges(rate_model_.model.fields[field].magnitudes, mock_bin);
            std::vector<std::pair<double, kernels::IndexRange>> bins;
            for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
                kernels::IndexRange around{0, 1};
                for (std::size_t node = 0;
                     node + 1 < nodes.size() && nodes.node(node) < edges[bin + 1]; ++node) {
                    around = {nodes.node(node) <= edges[bin] ? node : around.first, node + 2};
                }
                bins.emplace_back(std::max(detected(cells, field, edges[bin]),
                                           detected(cells, field, edges[bin + 1])),
                                  around);
            }
            for (std::size_t at = 0; at < peaks.size(); ++at) {
                const Cells::Cell& cell = cells.all()[at];
                for (std::size_t bin = 0; cell.field == field && bin < bins.size(); ++bin) {
                    const auto [most_detected, around] = bins[bin];
                    const double bound = headroom * most_detected *
                                         std::ranges::max(std::span(peaks[at]).subspan(
                                             around.first, size_of(around)));
                    const Interval range{edges[bin], edges[bin + 1]};
                    slots_.push_back({&cells, &cell, range, bound,
                                      (slots_.empty() ? 0 : slots_.back().cumulative) +
                                          bound * range.width() * pieces_area(cells, cell)});
                }
            }
        }
    }

    [[nodiscard]] double detected(const Cells& cells, std::size_t field, double magnitude) const {
        return detected_at(rate_model_.model.fields[field], cells.population().luminosity_function,
                           magnitude);
    }

    /// With the parts that other fields own.
    static double pieces_area(const Cells& cells, const Cells::Cell& cell) {
        double area = 0;
        for (std::size_t piece = cell.pieces.first; piece < cell.pieces.end; ++piece) {
            area += cells.sampling().pieces[piece].area;
        }
        return area;
    }

    /// Takes the first places, while they have one tracer, and returns their number.
    std::size_t thin(std::span<const double> places, Random& random, Mock& mock) const {
        const auto slot_at = [&](double place) {
            return &*std::ranges::upper_bound(slots_.begin(), slots_.end() - 1, place, {},
                                              &Slot::cumulative);
        };
        const Cells& cells = *slot_at(places[0])->cells;
        const TracerSky& sky = cells.population().sky;
        std::vector<CountedStar> candidates;
        Vector bounds;
        std::size_t taken = 0;
        for (; taken < places.size() && slot_at(places[taken])->cells == &cells; ++taken) {
            const Slot& slot = *slot_at(places[taken]);
            const Sampling::FieldPiece* piece = &cells.sampling().pieces[slot.cell->pieces.first];
            const Sampling::FieldPiece* const last = piece + size_of(slot.cell->pieces) - 1;
            for (double rest = random.uniform() * pieces_area(cells, *slot.cell);
                 piece != last && rest >= piece->area; ++piece) {
                rest -= piece->area;
            }
            const double s = random.uniform();
            const Vec3 direction =
                sky.region(piece->field).direction_in(*piece, s, random.uniform());
            if (sky.owner(direction) == piece->field) {
                candidates.push_back({direction,
                                      random.uniform(slot.magnitudes.min, slot.magnitudes.max),
                                      static_cast<std::uint32_t>(piece->field)});
                bounds.push_back(slot.bound);
            }
        }
        std::vector<double> seen =
            seen_at(rate_model_, cells.population(), candidates, cpu_.path());
        for (std::size_t at = 0; at < candidates.size(); ++at) {
            const auto& [direction, magnitude, field, place] = candidates[at];
            const auto sums = std::span(seen).subspan(at * rate_model_.densities.size(),
                                                      rate_model_.densities.size());
            std::partial_sum(sums.begin(), sums.end(), sums.begin());
            const double copies =
                std::min(sums.back() * detected(cells, field, magnitude) / bounds[at], 100.0) +
                random.uniform();
            for (int copy = 1; copy <= copies; ++copy) {
                const auto [l, b] = galactic_angles(direction);
                mock.stars.push_back({l, b, magnitude, field});
                mock.components.push_back(
                    std::upper_bound(sums.begin(), sums.end() - 1, random.uniform() * sums.back()) -
                    sums.begin());
            }
        }
        return taken;
    }

    kernels::CpuBackend& cpu_;
    Catalogue catalogue_;
    RateModel rate_model_;
    std::deque<Cells> cells_;
    std::vector<Slot> slots_;
    double expected_ = 0;
};

std::size_t poisson_count(double mean, Random random) {
    if (mean > static_cast<double>(limits::stars)) {
        throw InputError(
            fmt::format("the model expects {:.3g} stars, over the limit of {}; give a count", mean,
                        limits::stars));
    }
    std::size_t count = 0;
    while ((mean += std::log(1 - random.uniform())) > 0) {
        ++count;
    }
    return count;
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
    Mock mock;
    const auto watched = cpu.watched(supervised([&] {
        if (progress) {
            progress(static_cast<double>(mock.stars.size()) /
                     static_cast<double>(count.value_or(0) + 1));
        }
    }));
    const Drawer drawer(survey, *watched);
    count = count ? count : poisson_count(drawer.expected(), Random(seed));
    for (std::uint64_t batch = 1; mock.stars.size() < count; ++batch) {
        const Mock more = drawer.draw(*count - mock.stars.size(), seed, batch);
        const auto taken =
            static_cast<std::ptrdiff_t>(std::min(more.stars.size(), *count - mock.stars.size()));
        mock.stars.insert(mock.stars.end(), more.stars.begin(), more.stars.begin() + taken);
        mock.components.insert(mock.components.end(), more.components.begin(),
                               more.components.begin() + taken);
    }
    return mock;
}

}  // namespace mws::survey

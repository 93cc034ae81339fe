#include "separation/likelihood/lattice_sums.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <utility>

#include "common/branch_free.hpp"
#include "kernels/vectorised.hpp"
#include "separation/likelihood/convolver.hpp"
#include "separation/likelihood/refinement.hpp"

namespace mws::survey {
namespace {

/// The number of tasks is fixed, so that the order of the sums does not depend on the threads.
constexpr std::size_t sum_tasks = 16;
constexpr std::size_t blocks = 2;

class TileSummer {
public:
    TileSummer(const RateModel& rate_model, const Population& population,
               const std::vector<SelectionWeights>& selections, const kernels::CpuBackend& cpu,
               Sums& sums)
        : rate_model_(rate_model),
          population_(population),
          selections_(selections),
          field_rows_(field_rows(rate_model)),
          cpu_(cpu),
          refinement_(cpu.path()),
          sums_(sums),
          gradient_(!sums.derivatives.empty()) {}

    /// Adds the branch's terms to the sums, and leaves their derivatives by the convolved density
    /// in levels_[depth], from where the parent gathers them.
    void add(const Branch& branch, const Lattice::Tile* parent = nullptr, std::size_t depth = 0) {
        cpu_.pulse();
        const Lattice& lattice = *population_.lattice;
        const std::size_t nodes = lattice.magnitudes(branch.view.magnitude_level).size();
        LevelBuffers& own = level_buffers(depth, nodes);
        if (parent != nullptr) {
            refinement_.interpolate(*parent, *branch.tile, levels_[depth - 1].seen, own.seen);
        } else {
            clear(own.seen);
        }
        for (std::size_t block = 0; block < blocks; ++block) {
            own.convolvers[block].add_seen(branch.view, lattice.lines(*branch.tile)[block],
                                           gradient_, &own.seen[block * nodes]);
        }
        clear(own.by_integral);
        if (branch.halves.empty()) {
            add_integral(branch, own);
            add_stars(branch, own);
        } else {
            clear(own.by_stars);
        }
        for (const Branch& half : branch.halves) {
            add(half, branch.tile, depth + 1);
            refinement_.gather(*branch.tile, *half.tile, levels_[depth + 1].by_stars, own.by_stars);
            if (!gradient_) {
                refinement_.gather(*branch.tile, *half.tile, levels_[depth + 1].by_integral,
                                   own.by_integral);
            }
        }
        for (std::size_t block = 0; block < blocks; ++block) {
            Convolver& convolver = own.convolvers[block];
            convolver.apply_adjoint(own.by_stars.subspan(block * nodes, nodes));
            gradient_ ? add_derivatives(branch.view, convolver)
                      : add_weighted_sums(branch.view, convolver, sums_.members);
            if (!gradient_) {
                convolver.apply_adjoint(own.by_integral.subspan(block * nodes, nodes));
                add_weighted_sums(branch.view, convolver, sums_.expected);
            }
        }
    }

private:
    /// The buffers of one depth of the tree, indexed by block and magnitude node.
    struct LevelBuffers {
        std::array<Convolver, blocks> convolvers;
        Rows rows;
        std::span<LineValues> seen;
        /// by_stars = d Σ ln rate / d seen = the stars' weight / seen, and by_integral = d ∫ rate /
        /// d seen. For a gradient, by_stars holds d ln L / d seen, which is their difference.
        std::span<LineValues> by_stars;
        std::span<LineValues> by_integral;
    };

    static void clear(std::span<LineValues> rows) {
        std::memset(rows.data(), 0, rows.size_bytes());
    }

    LevelBuffers& level_buffers(std::size_t depth, std::size_t nodes) {
        if (depth == levels_.size()) {
            const auto convolver = [&] { return Convolver(rate_model_, population_, cpu_.path()); };
            LevelBuffers& made = levels_.emplace_back(LevelBuffers{{convolver(), convolver()}});
            LineValues* rows = made.rows.at_least(3 * blocks * nodes);
            for (auto* const list : {&made.seen, &made.by_stars, &made.by_integral}) {
                *list = {std::exchange(rows, rows + blocks * nodes), blocks * nodes};
            }
        }
        return levels_[depth];
    }

    void add_integral(const Branch& branch, const LevelBuffers& own) {
        const std::size_t nodes = own.seen.size() / blocks;
        for (const Lattice::Coverage& coverage : population_.lattice->coverage(*branch.tile)) {
            const Vector& weights =
                selections_[coverage.footprint].weights[branch.view.magnitude_level];
            const Vector& derivatives =
                selections_[coverage.footprint].derivatives[branch.view.magnitude_level];
            double expected = 0;
            double by_limit = 0;
            kernels::vectorised(cpu_.path(), [&] {
                for (std::size_t block = 0; block < blocks; ++block) {
                    const LineValues area = coverage.weights[block];
                    LineValues sum{};
                    LineValues sloped{};
                    for (std::size_t node = 0; node < nodes; ++node) {
                        add_scaled(sum, weights[node], own.seen[block * nodes + node]);
                        add_scaled(sloped, derivatives[node], own.seen[block * nodes + node]);
                        add_scaled(own.by_integral[block * nodes + node], weights[node], area);
                    }
                    expected += sum_of(sum * area);
                    by_limit += sum_of(sloped * area);
                }
            });
            sums_.log_likelihood -= expected;
            const auto [calibration, faint_limit] = field_rows_[coverage.footprint];
            if (gradient_ && calibration) {
                sums_.derivatives[*calibration] -=
                    expected / rate_model_.model.fields[coverage.footprint].calibration->value;
            }
            if (gradient_ && faint_limit) {
                sums_.derivatives[*faint_limit] -= by_limit;
            }
        }
    }

    void add_stars(const Branch& branch, const LevelBuffers& own) {
        const Lattice::NodeValues& weights =
            population_.lattice->weights(*branch.tile, branch.view.magnitude_level);
        kernels::vectorised(cpu_.path(), [&, floor = branch.floor, less = gradient_ ? 1.0 : 0.0] {
            LineValues sum{};
            for (std::size_t row = 0; row < weights.size(); ++row) {
                LineValues influence;
                for (std::size_t line = 0; line < LineValues::size; ++line) {
                    const double seen = own.seen[row].at[line];
                    const double counted = seen < floor ? floor : seen;
                    const double slope = weights[row].at[line] / counted;
                    sum.at[line] += weights[row].at[line] * branch_free::log(counted);
                    influence.at[line] =
                        (seen < floor ? 0 : slope) - less * own.by_integral[row].at[line];
                }
                own.by_stars[row] = influence;
            }
            sums_.log_likelihood += sum_of(sum);
        });
    }

    static void add_weighted_sums(const View& view, const Convolver& convolver,
                                  Vector& by_component) {
        for (std::size_t part = 0; part < view.parts.size(); ++part) {
            by_component[view.parts[part].component] += sum_of(convolver.weighted_sum(part));
        }
    }

    void add_derivatives(const View& view, const Convolver& convolver) {
        for (std::size_t part = 0; part < view.parts.size(); ++part) {
            const std::size_t component = view.parts[part].component;
            const ComponentDensity& density = *rate_model_.densities[component];
            const std::size_t values = rate_model_.value_count(component);
            by_channel_.resize(density.channel_of(values - 1) + 1);
            for (std::size_t channel = 0; channel < by_channel_.size(); ++channel) {
                by_channel_[channel] = convolver.weighted_sum(part, channel);
            }
            kernels::vectorised(cpu_.path(), [&] {
                for (std::size_t value = 0; value < values; ++value) {
                    sums_.derivatives[rate_model_.first_values[component] + value] +=
                        sum_of(convolver.image(part).factors.data()[value] *
                               by_channel_[density.channel_of(value)]);
                }
            });
        }
    }

    const RateModel& rate_model_;
    const Population& population_;
    const std::vector<SelectionWeights>& selections_;
    std::vector<FieldRows> field_rows_;
    const kernels::CpuBackend& cpu_;
    Refinement refinement_;
    Sums& sums_;
    bool gradient_;
    std::deque<LevelBuffers> levels_;
    std::vector<LineValues> by_channel_;
};

}  // namespace

void Sums::add(const Sums& more) {
    log_likelihood += more.log_likelihood;
    for (const auto list : {&Sums::expected, &Sums::members, &Sums::derivatives}) {
        std::ranges::transform(this->*list, more.*list, (this->*list).begin(), std::plus{});
    }
}

std::vector<FieldRows> field_rows(const RateModel& rate_model) {
    std::vector<FieldRows> rows;
    rows.reserve(rate_model.model.fields.size());
    std::size_t next = rate_model.first_values.back();
    for (const Field& field : rate_model.model.fields) {
        rows.push_back({field.calibration ? std::optional(next++) : std::nullopt,
                        field.faint_limit ? std::optional(next++) : std::nullopt});
    }
    return rows;
}

std::vector<SelectionWeights> selection_weights_of(const RateModel& rate_model, bool rough) {
    std::vector<SelectionWeights> selections;
    selections.reserve(rate_model.model.fields.size());
    for (const Field& field : rate_model.model.fields) {
        selections.push_back(
            rate_model.catalogue.detections()[selections.size()].selection_weights(field, rough));
    }
    return selections;
}

Sums lattice_sums(const RateModel& rate_model, bool gradient, kernels::CpuBackend& cpu) {
    const Vector by_component(gradient ? 0 : rate_model.densities.size());
    const Sums none{0, by_component, by_component,
                    Vector(gradient ? vector_of(rate_model.model).size() : 0)};
    const std::vector<SelectionWeights> selections = selection_weights_of(rate_model);
    Sums total = none;
    for (std::size_t field = 0; const auto [calibration, faint_limit] : field_rows(rate_model)) {
        total.log_likelihood += selections[field].log_sum;
        if (gradient && calibration) {
            total.derivatives[*calibration] =
                rate_model.catalogue.detections()[field].star_count() /
                rate_model.model.fields[field].calibration->value;
        }
        if (gradient && faint_limit) {
            total.derivatives[*faint_limit] = selections[field].log_sum_by_limit;
        }
        ++field;
    }
    for (const Population& population : rate_model.catalogue.populations()) {
        const QuadraturePlan plan = plan_of(rate_model, population, selections);
        total.unresolved = plan.unresolved ? plan.unresolved : total.unresolved;
        std::vector<Sums> parts(std::min(sum_tasks, plan.branches.size()), none);
        cpu.for_each(parts.size(), [&](std::size_t task) {
            TileSummer summer(rate_model, population, selections, cpu, parts[task]);
            for (std::size_t at = task; at < plan.branches.size(); at += parts.size()) {
                summer.add(plan.branches[at]);
            }
        });
        for (const Sums& part : parts) {
            total.add(part);
        }
    }
    return total;
}

}  // namespace mws::survey

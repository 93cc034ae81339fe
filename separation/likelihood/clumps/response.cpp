#include "separation/likelihood/clumps/response.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "separation/model/parameters/values.hpp"

namespace mws::survey {
namespace {

/// The step of a finite difference, as a share of the way that a plan holds for.
constexpr double response_step = 1e-3;
constexpr double float_response_step = 1e-2;
/// A value's information is worked out to within this share, or roughly.
constexpr double information_error = 0.003;
constexpr double rough_information_error = 0.1;

/// The model with one value moved by a step.
struct Nudged {
    Nudged(const RateModel& before, Vector vector, std::size_t own_row, double own_step)
        : row(own_row),
          step(own_step),
          model(with_vector(before.model, (vector[row] += step, vector))),
          rate_model(before.catalogue, model) {}

    std::size_t row;
    double step;
    Survey model;
    RateModel rate_model;
};

/// For each of those, the change of the component's counts. All are worked out alike, with the
/// counts that they start from, so that most of their rounding cancels.
std::vector<PatchSums> count_changes(const ClumpTerm& term, const Population& population,
                                     std::size_t component, std::span<const Nudged* const> nudged) {
    const Counts& counts = term.fields[population.number].modes.grid.counts;
    std::vector models{&term.rate_model};
    std::vector<Counts::Selections> selections{term.selections[population.number]};
    for (const Nudged* const own : nudged) {
        models.push_back(&own->rate_model);
        selections.push_back(own->row < term.rate_model.first_values.back()
                                 ? selections.front()
                                 : counts.selections(own->model));
    }
    std::vector<PatchSums> changes =
        counts_of(models, population, component,
                  term.state->tracers[population.number].parts[component].lines->counts, selections,
                  term.hardware);
    for (PatchSums& change : std::span(changes).subspan(1)) {
        for (std::size_t place = 0; place < change.size(); ++place) {
            for (std::size_t sum = 0; sum < change[place].size(); ++sum) {
                add_scaled(change[place][sum], -1, changes[0][place][sum]);
            }
        }
    }
    changes.erase(changes.begin());
    return changes;
}

/// The column has a change for every patch.
void keep_changed_patches(CountResponse::Column& column) {
    for (std::size_t patch = 0; const BinSums& change : std::exchange(column.scores, {})) {
        if (sum_of(change[0] * change[0]) > 0) {
            column.patches.push_back(patch);
            column.scores.push_back(change);
        }
        ++patch;
    }
}

/// Turns a change of the counts into that of ln rate for each unit of the step.
void take_scores(CountResponse::Column& column, double step, const PatchSums& smooth) {
    for (std::size_t place = 0; place < column.patches.size(); ++place) {
        const BinSums& own = smooth[column.patches[place]];
        BinSums& score = column.scores[place];
        const LineValues change = score[0];
        const LineValues inverse = kernels::on_each_line(
            [&](auto bin) { return own[0].at[bin] > 1e-9 ? 1 / (step * own[0].at[bin]) : 0; });
        score[0] = change * inverse;
        for (std::size_t axis = 1; axis < own.size(); ++axis) {
            add_scaled(score[axis], -1, own[axis] * change);
            score[axis] = score[axis] * inverse;
            add_scaled(score[0], -1, score[axis] * own[axis]);
        }
    }
}

/// The nearest matrix that has no negative eigenvalue, in units of `scales`.
Matrix positive_part(Matrix matrix, const Vector& scales) {
    for (std::size_t row = 0; row < matrix.size(); ++row) {
        for (std::size_t column = 0; column < matrix.size(); ++column) {
            matrix[row][column] /= scales[row] * scales[column];
        }
    }
    const auto [values, vectors] = eigensystem_of(matrix);
    for (std::size_t row = 0; row < matrix.size(); ++row) {
        for (std::size_t column = 0; column < matrix.size(); ++column) {
            double sum = 0;
            for (std::size_t at = 0; at < values.size() && values[at] > 0; ++at) {
                sum += values[at] * vectors[at][row] * vectors[at][column];
            }
            matrix[row][column] = sum * scales[row] * scales[column];
        }
    }
    return matrix;
}

}  // namespace

CountResponse::CountResponse(const ClumpTerm& term, const Population& population)
    : term_(term), field_(term.fields[population.number]) {
    const ParameterTable table = parameter_table(term.rate_model.model);
    const Vector drifts = Neighbourhood(term.rate_model.model).drifts();
    const Vector vector = vector_of(term.rate_model.model);
    const double share =
        term.hardware.precision == Precision::floats ? float_response_step : response_step;
    std::deque<Nudged> nudged;
    for (std::size_t row = 0; row < table.size(); ++row) {
        if (table[row].free) {
            const double size =
                share * (std::isfinite(drifts[row]) && drifts[row] > 0 ? drifts[row] : 0.1);
            nudged.emplace_back(term.rate_model, vector, row,
                                table[row].value + size > table[row].limit.max ? -size : size);
            columns_.push_back({row});
        }
    }
    const std::vector<std::size_t>& firsts = term.rate_model.first_values;
    for (std::size_t component = 0; component < term.rate_model.components(); ++component) {
        // A field's values move every component.
        std::vector<const Nudged*> own;
        std::vector<Column*> columns;
        for (std::size_t at = 0; at < nudged.size(); ++at) {
            const std::size_t row = nudged[at].row;
            if (row >= firsts.back() || (row >= firsts[component] && row < firsts[component + 1])) {
                own.push_back(&nudged[at]);
                columns.push_back(&columns_[at]);
            }
        }
        const CountPlan& plan =
            term.state->tracers[population.number].parts[component].lines->counts;
        std::vector<PatchSums> changes;
        if (!own.empty()) {
            changes = count_changes(term, population, component, own);
        }
        for (std::size_t at = 0; at < own.size(); ++at) {
            if (own[at]->row < firsts.back()) {
                *columns[at] = {own[at]->row, plan.patches, std::move(changes[at])};
            } else {
                columns[at]->scores.resize(field_.modes.grid.size());
                add_counts(plan, changes[at], columns[at]->scores);
            }
        }
    }
    term.cpu.for_each(columns_.size(), [&](std::size_t at) {
        Column& column = columns_[at];
        if (column.row >= firsts.back()) {
            keep_changed_patches(column);
        }
        take_scores(column, nudged[at].step, field_.smooth());
    });
    std::erase_if(columns_, [](const Column& column) { return column.patches.empty(); });
}

Levels CountResponse::levels_of(const Column& column) const {
    Levels levels(field_.modes.grid.size());
    for (std::size_t place = 0; place < column.patches.size(); ++place) {
        levels[column.patches[place]] = column.scores[place][0];
    }
    return levels;
}

ModeValues CountResponse::pull_of(const Column& column, const ClumpModes& modes) const {
    return field_.pull_of(column.patches, column.scores, modes);
}

CountResponse::Information CountResponse::information(bool rough) const {
    const kernels::CpuPath& path = term_.cpu.path();
    const double error = rough ? rough_information_error : information_error;
    Matrix smooth(term_.rate_model.size, Vector(term_.rate_model.size));
    std::vector<std::vector<std::pair<std::size_t, const BinSums*>>> by_patch(
        field_.modes.grid.size());
    for (const Column& column : columns_) {
        for (std::size_t place = 0; place < column.patches.size(); ++place) {
            by_patch[column.patches[place]].emplace_back(column.row, &column.scores[place]);
        }
    }
    PatchSums roots;
    std::vector<LineValues> products;
    for (std::size_t patch = 0; patch < by_patch.size(); ++patch) {
        term_.cpu.pulse();
        const BinSums& own = field_.clumpy()[patch];
        roots.resize(by_patch[patch].size());
        const LineValues root =
            kernels::on_each_line([&](auto bin) { return std::sqrt(own[0].at[bin]); });
        products.resize(blocks_for(roots.size()));
        for (std::size_t one = 0; one < roots.size(); ++one) {
            const BinSums& score = *by_patch[patch][one].second;
            roots[one][0] = root * score[0];
            std::array<kernels::PlacedTerm, sums_in_a_patch> terms{};
            for (std::size_t axis = 0; axis < own.size(); ++axis) {
                terms[axis] = {kernels::rows_at(&roots[0][axis], sums_in_a_patch),
                               kernels::rows_at(&roots[one][axis]), 0, 1};
                if (axis > 0) {
                    roots[one][axis] = root * score[axis];
                    add_scaled(roots[one][0], 1, own[axis] * roots[one][axis]);
                }
            }
            combine(path, kernels::rows_at(products.data()), one + 1, terms,
                    kernels::Step::Kind::dots, 1);
            Vector& row = smooth[by_patch[patch][one].first];
            for (std::size_t other = 0; other <= one; ++other) {
                row[by_patch[patch][other].first] +=
                    products[other / LineValues::size].at[other % LineValues::size];
            }
        }
    }

    // The clumps take over a part of each change. However rough that part is, what it leaves is a
    // sum of squares, and no less than the truth.
    std::vector<ModeValues> pulls(columns_.size());
    std::vector<ClumpField::Step> taken(columns_.size());
    term_.cpu.for_each(field_.amplitudes().empty() ? 0 : columns_.size(), [&](std::size_t at) {
        pulls[at] = pull_of(columns_[at], field_.modes);
        taken[at] = field_.solve(pulls[at], field_.modes.imitate(levels_of(columns_[at]), path),
                                 [&](const ClumpField::Step& so_far) {
                                     const double left =
                                         smooth[columns_[at].row][columns_[at].row] -
                                         dot(pulls[at], so_far.step, path) -
                                         dot(so_far.step, so_far.residual, path);
                                     return so_far.left < error * left;
                                 });
    });
    Matrix clumpy = smooth;
    for (std::size_t one = 0; one < columns_.size(); ++one) {
        for (std::size_t other = 0; other <= one; ++other) {
            const std::size_t high = columns_[one].row;
            const std::size_t low = columns_[other].row;
            smooth[low][high] = smooth[high][low];
            clumpy[low][high] = clumpy[high][low] =
                smooth[high][low] - dot(pulls[one], taken[other].step, path) -
                dot(taken[one].step, taken[other].residual, path);
        }
    }
    return {std::move(clumpy), std::move(smooth)};
}

Matrix CountResponse::scatter(const Clumps& clumps) const {
    const ClumpModes modes(field_.modes.grid, clumps, term_.cpu.path());
    Matrix made(term_.rate_model.size, Vector(term_.rate_model.size));
    std::vector<ModeValues> pulls;
    for (const Column& column : columns_) {
        pulls.push_back(pull_of(column, modes));
        for (std::size_t other = 0; other < pulls.size(); ++other) {
            made[column.row][columns_[other].row] = made[columns_[other].row][column.row] =
                dot(pulls.back(), pulls[other], term_.cpu.path());
        }
    }
    return made;
}

Matrix information_with_clumps(const ClumpTerm& term, bool rough,
                               const std::function<Matrix()>& of_stars) {
    const RateModel& rate_model = term.rate_model;
    Matrix clumpy(rate_model.size, Vector(rate_model.size));
    Matrix smooth = clumpy;
    for (const Population& population : rate_model.catalogue.populations()) {
        const CountResponse::Information own = CountResponse(term, population).information(rough);
        add_to(clumpy, own.clumpy);
        add_to(smooth, own.smooth);
    }
    // What the counts do not show of a thin component is too fine for the clumps to mimic.
    Matrix stars;
    for (std::size_t component = 0; component < rate_model.components(); ++component) {
        std::vector<std::size_t> rows;
        for (std::size_t row = rate_model.first_values[component];
             row < rate_model.first_values[component + 1]; ++row) {
            if (smooth[row][row] > 0) {
                rows.push_back(row);
            }
        }
        if (rows.empty() ||
            std::ranges::none_of(term.state->tracers, [&](const ClumpState::Tracer& tracer) {
                return tracer.parts[component].lines->counts.thin;
            })) {
            continue;
        }
        stars = stars.empty() ? of_stars() : std::move(stars);
        Matrix finer(rows.size());
        Vector scales;
        for (std::size_t one = 0; one < rows.size(); ++one) {
            scales.push_back(
                std::sqrt(std::abs(stars[rows[one]][rows[one]]) + smooth[rows[one]][rows[one]]));
            for (const std::size_t other : rows) {
                finer[one].push_back(stars[rows[one]][other] - smooth[rows[one]][other]);
            }
        }
        finer = positive_part(std::move(finer), scales);
        for (std::size_t one = 0; one < rows.size(); ++one) {
            for (std::size_t other = 0; other < rows.size(); ++other) {
                clumpy[rows[one]][rows[other]] += finer[one][other];
            }
        }
    }
    return clumpy;
}

}  // namespace mws::survey

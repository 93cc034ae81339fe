#include "separation/likelihood/clumps/response.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/vectorised.hpp"
#include "separation/model/parameters/values.hpp"

namespace mws::survey {
namespace {

/// The step of a finite difference, as a share of the way that a plan holds for.
constexpr double response_step = 1e-3;
/// A value's information is worked out to within this share, or roughly.
constexpr double information_error = 0.003;
constexpr double rough_information_error = 0.1;

/// The change of the counts when one value takes that step, in the patches that it reaches.
CountResponse::Column count_change(const ClumpTerm& term, const Population& population,
                                   std::size_t row, double step) {
    const RateModel& before = term.rate_model;
    Vector vector = vector_of(before.model);
    vector[row] += step;
    const Survey model = with_vector(before.model, vector);
    const RateModel after(before.catalogue, model);
    const ClumpGrid& grid = term.fields[population.number].modes.grid;
    const std::vector<ClumpState::Part>& parts = term.state->tracers[population.number].parts;
    const auto change_of = [&](std::size_t component, const Counts::Selections& selections) {
        const ClumpState::Part& part = parts[component];
        PatchSums change =
            counts_of(after, population, component, part.lines->counts, selections, term.cpu);
        for (std::size_t place = 0; place < change.size(); ++place) {
            for (std::size_t sum = 0; sum < change[place].size(); ++sum) {
                add_scaled(change[place][sum], -1, (*part.counts)[place][sum]);
            }
        }
        return change;
    };
    const std::size_t component =
        std::ranges::upper_bound(before.first_values, row) - before.first_values.begin() - 1;
    if (component < parts.size()) {
        return {row, parts[component].lines->counts.patches,
                change_of(component, term.selections[population.number])};
    }
    const Counts::Selections selections = grid.counts.selections(model);
    PatchSums all(grid.size());
    for (std::size_t each = 0; each < parts.size(); ++each) {
        add_counts(parts[each].lines->counts, change_of(each, selections), all, term.cpu.path());
    }
    CountResponse::Column column{row};
    for (std::size_t patch = 0; patch < all.size(); ++patch) {
        if (sum_of(all[patch][0] * all[patch][0]) > 0) {
            column.patches.push_back(patch);
            column.scores.push_back(all[patch]);
        }
    }
    return column;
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
    for (std::size_t row = 0; row < table.size(); ++row) {
        if (table[row].free) {
            columns_.push_back({row});
        }
    }
    term.cpu.for_each(columns_.size(), [&](std::size_t at) {
        const std::size_t row = columns_[at].row;
        const double size =
            response_step * (std::isfinite(drifts[row]) && drifts[row] > 0 ? drifts[row] : 0.1);
        const double step = table[row].value + size > table[row].limit.max ? -size : size;
        columns_[at] = count_change(term, population, row, step);
        kernels::vectorised(term.cpu.path(),
                            [&] { take_scores(columns_[at], step, field_.smooth()); });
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
    PatchSums change(modes.grid.size());
    for (std::size_t place = 0; place < column.patches.size(); ++place) {
        change[column.patches[place]] = column.scores[place];
    }
    field_.weigh(change);
    return modes.project(change, term_.cpu.path());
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
    for (std::size_t patch = 0; patch < by_patch.size(); ++patch) {
        term_.cpu.pulse();
        const BinSums& own = field_.clumpy()[patch];
        roots.resize(by_patch[patch].size());
        kernels::vectorised(path, [&] {
            const LineValues root =
                kernels::on_each_line([&](auto bin) { return std::sqrt(own[0].at[bin]); });
            for (std::size_t one = 0; one < roots.size(); ++one) {
                const BinSums& score = *by_patch[patch][one].second;
                roots[one][0] = root * score[0];
                for (std::size_t axis = 1; axis < own.size(); ++axis) {
                    roots[one][axis] = root * score[axis];
                    add_scaled(roots[one][0], 1, own[axis] * roots[one][axis]);
                }
                for (std::size_t other = 0; other <= one; ++other) {
                    const LineValues sum =
                        kernels::on_each_line([&a = roots[one], &b = roots[other]](auto bin) {
                            return a[0].at[bin] * b[0].at[bin] + a[1].at[bin] * b[1].at[bin] +
                                   a[2].at[bin] * b[2].at[bin] + a[3].at[bin] * b[3].at[bin];
                        });
                    smooth[by_patch[patch][one].first][by_patch[patch][other].first] += sum_of(sum);
                }
            }
        });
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
            scales.push_back(std::sqrt(stars[rows[one]][rows[one]] + smooth[rows[one]][rows[one]]));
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

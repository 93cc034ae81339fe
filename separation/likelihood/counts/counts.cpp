#include "separation/likelihood/counts/counts.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "separation/likelihood/plan/own_lines.hpp"

namespace mws::survey {
namespace {

constexpr std::size_t patches_in_a_task = 64;
/// In the side of a patch or a bin. The counts show a Gaussian of this sigma nearly in full.
constexpr double counted_sigma = 0.6;

/// The lines are tagged with their patches, which it appends to those of the plan.
CountPlan::Block block_from(OwnLines::Block lines, const Cells& cells, CountPlan& plan) {
    CountPlan::Block block{.directions = lines.directions,
                           .runs = std::move(lines.runs),
                           .coverage = std::move(lines.coverage),
                           .fine = lines.fine};
    for (std::size_t at = 0; at < lines.lines.size(); ++at) {
        const OwnLines::Line& line = lines.lines[at];
        block.areas.at[at] = line.spot.area;
        for (std::size_t axis = 0; axis < block.along.size(); ++axis) {
            block.along[axis].at[at] = cells.patches()[line.tag].along(axis, line.spot.direction);
        }
        if (at == 0 || line.tag != lines.lines[at - 1].tag ||
            line.field != lines.lines[at - 1].field) {
            const auto found = std::find(plan.patches.rbegin(), plan.patches.rend(), line.tag);
            const bool known = found != plan.patches.rend();
            block.groups.push_back({{at},
                                    line.field,
                                    known
                                        ? static_cast<std::size_t>(plan.patches.rend() - found - 1)
                                        : plan.patches.size()});
            if (!known) {
                plan.patches.push_back(line.tag);
            }
        }
        block.groups.back().lines.end = at + 1;
    }
    return block;
}

}  // namespace

Counts::Counts(const Cells& cells, const Survey& survey, const Bins& bins, double error,
               kernels::CpuBackend& cpu)
    : cells_(cells),
      bins_(bins),
      error_(error),
      stars_(cells.patches().size()),
      nodes_(survey.fields.size()) {
    const Population& population = cells.population();
    for (const std::size_t field : population.sky.fields()) {
        nodes_[field] = selection_in(bins, survey.fields[field], survey.sun(), population, nodes_);
    }
    usual_ = selections(survey);
    profiles_ = profiles_of(population.sky, nodes_, cells.sampling(), cpu);
    // A star on the edge between two ranges of bins belongs to the fainter.
    const bool last = bins.magnitudes.max >= population.sky.magnitudes().max;
    for (std::size_t done = 0; const CountedStar& star : population.stars) {
        if (++done % 8192 == 0) {
            cpu.pulse();
        }
        if (star.magnitude < bins.magnitudes.min ||
            (!last && star.magnitude >= bins.magnitudes.max)) {
            continue;
        }
        if (const auto cell = cells.cell_of(star)) {
            const Cells::Patch& patch = cells.patches()[cells.patch_of(*cell)];
            const std::array own{1.0, patch.along(0, star.direction),
                                 patch.along(1, star.direction), bins.offset(star.magnitude)};
            const std::size_t bin = bins.of(star.magnitude);
            for (std::size_t sum = 0; sum < own.size(); ++sum) {
                stars_[cells.patch_of(*cell)][sum].at[bin] += population.weight_of(star) * own[sum];
            }
        }
    }
}

Counts::Selections Counts::selections(const Survey& model) const {
    Selections made(nodes_.size());
    for (std::size_t field = 0; field < made.size(); ++field) {
        if (!nodes_[field]) {
            continue;
        }
        const std::shared_ptr<const Selection> own = nodes_[field]->at(model.fields[field]);
        const Selections& known = usual_.empty() ? made : usual_;
        const auto alike = std::ranges::find_if(
            known, [&](const auto& other) { return other && other->selection == own; });
        made[field] = alike != known.end() ? *alike
                                           : std::make_shared<const BinnedSelection>(
                                                 bins_, nodes_[field]->nodes(), own,
                                                 cells_.population().depths.distances());
    }
    return made;
}

CountPlan Counts::plan(const RateModel& rate_model, std::size_t component,
                       kernels::CpuBackend& cpu) const {
    const Population& population = cells_.population();
    const Sampling& sampling = cells_.sampling();
    const Resolution resolution(rate_model, population, {.stars = false, .integral_error = error_},
                                cpu.path());
    const double blur = population.luminosity_function.width();
    CountPlan plan;
    for (std::size_t first = 0; first < stars_.size(); first += patches_in_a_task) {
        cpu.pulse();
        const std::size_t end = std::min(stars_.size(), first + patches_in_a_task);
        OwnLines lines(resolution, component, false);
        for (auto patch = static_cast<std::uint32_t>(first); patch < end; ++patch) {
            for (const std::uint32_t index : cells_.patches()[patch].cells) {
                const Cells::Cell& cell = cells_.all()[index];
                // The cone holds the samples, and the cell reaches a little further.
                const auto integrand = resolution.integrand(
                    component, {cell.cone.middle, cell.cone.radius + sampling.spacing}, false);
                if (!integrand || !nodes_[cell.field]) {
                    continue;
                }
                const FeatureScale& scale = integrand->scale;
                plan.thin |=
                    scale.log_peak &&
                    (scale.angle < counted_sigma * std::sqrt(cells_.patches()[patch].area) ||
                     std::hypot(blur, magnitudes_per_e_fold * scale.depth) <
                         counted_sigma * bins_.width());
                // A small cell has only two samples on a side.
                if (Resolution::samples_resolve(sampling, *integrand) &&
                    (!scale.log_peak ||
                     legendre_order(2 * sampling.spacing / scale.angle, integrand->error) <= 2)) {
                    lines.add_samples(sampling, profiles_, cell.samples, *integrand, 1, patch);
                    continue;
                }
                for (std::size_t piece = cell.pieces.first; piece < cell.pieces.end; ++piece) {
                    lines.add_piece(sampling.pieces[piece], patch);
                }
            }
        }
        if (lines.needs_rings()) {
            plan.cusp = true;
            lines.add_rings([&](Vec3 direction, std::uint32_t field) {
                const std::optional<std::size_t> cell = cells_.cell_of({direction, 0, field});
                const std::size_t patch = cell && nodes_[field] ? cells_.patch_of(*cell) : end;
                return patch >= first && patch < end ? std::optional<std::uint32_t>(patch)
                                                     : std::nullopt;
            });
        }
        std::vector<CountPlan::Block> blocks;
        for (OwnLines::Block& block : lines.blocks(nodes_)) {
            blocks.push_back(block_from(std::move(block), cells_, plan));
        }
        if (!blocks.empty()) {
            plan.tasks.push_back(std::move(blocks));
        }
    }
    return plan;
}

PatchSums Counts::expected(const RateModel& rate_model, const Hardware& hardware,
                           std::optional<std::size_t> only) const {
    const Selections own = selections(rate_model.model);
    PatchSums all(stars_.size());
    for (std::size_t component = only.value_or(0);
         component < (only ? *only + 1 : rate_model.components()); ++component) {
        const CountPlan lines = plan(rate_model, component, hardware.cpu);
        add_counts(lines,
                   counts_of(rate_model, cells_.population(), component, lines, own, hardware),
                   all);
    }
    return all;
}

void add_counts(const CountPlan& plan, const PatchSums& own, PatchSums& all) {
    for (std::size_t place = 0; place < own.size(); ++place) {
        for (std::size_t sum = 0; sum < own[place].size(); ++sum) {
            add_scaled(all[plan.patches[place]][sum], 1, own[place][sum]);
        }
    }
}

}  // namespace mws::survey

// The Fisher matrix. Each derivative is a factor per line times a channel, and many parameters
// share a channel. So the sums over magnitude are taken once for each pair of channels.
#include <algorithm>
#include <cmath>

#include "kernels/vectorised.hpp"
#include "separation/likelihood/convolver.hpp"
#include "separation/likelihood/lattice_sums.hpp"

namespace mws::survey {
namespace {

/// Each task has a matrix of its own, and all have at most about so many entries.
constexpr std::size_t most_entries = 400'000;

class InformationSummer {
public:
    InformationSummer(const RateModel& rate_model, const Population& population,
                      const std::vector<SelectionWeights>& selections, const kernels::CpuPath& path,
                      std::vector<Vector>& sums)
        : rate_model_(rate_model),
          lattice_(*population.lattice),
          selections_(selections),
          field_rows_(field_rows(rate_model)),
          path_(path),
          convolver_(rate_model, population, path),
          sums_(sums) {}

    /// Adds one tile. Each pair of parameters goes to the lower triangle only.
    void add(const Branch& visit) {
        const auto& blocks = lattice_.lines(*visit.tile);
        for (std::size_t block = 0; block < blocks.size(); ++block) {
            convolver_.look(visit.view, blocks[block], true);
            find_roots(visit, block);
            channels_.clear();
            slopes_.clear();
            add_component_channels(visit.view);
            const std::size_t of_components = channels_.size();
            add_field_channels(visit, block);
            add_products(of_components);
        }
    }

private:
    struct Channel {
        std::size_t first_row;
        kernels::IndexRange magnitudes;
    };
    struct Slope {
        std::size_t row;
        std::size_t channel;
        const LineValues* factor;
    };

    /// Sets roots_ to sqrt(selection weight × area / seen) at each node.
    void find_roots(const Branch& visit, std::size_t block) {
        const std::span<const LineValues> total = convolver_.total();
        const std::vector<Lattice::Coverage>& coverage = lattice_.coverage(*visit.tile);
        roots_.assign(total.size(), {});
        kernels::vectorised(path_, [&, floor = visit.floor] {
            for (std::size_t row = 0; row < total.size(); ++row) {
                for (const Lattice::Coverage& field : coverage) {
                    add_scaled(
                        roots_[row],
                        selections_[field.footprint].weights[visit.view.magnitude_level][row],
                        field.shares[block]);
                }
                roots_[row] = kernels::on_each_line([&](auto line) {
                    return std::sqrt(
                        roots_[row].at[line] / (std::abs(total[row].at[line]) + floor) + 1e-100);
                });
            }
        });
    }

    LineValues* new_channel() {
        channels_.push_back({channels_.size() * roots_.size(), {0, roots_.size()}});
        rows_.resize(std::max(rows_.size(), channels_.size() * roots_.size()));
        return &rows_[channels_.back().first_row];
    }

    void add_component_channels(const View& view) {
        for (std::size_t at = 0; at < view.parts.size(); ++at) {
            const View::Part& part = view.parts[at];
            const Convolver::Image& image = convolver_.image(at);
            const std::size_t first = channels_.size();
            for (std::size_t value = 0; value < rate_model_.value_count(part.component); ++value) {
                slopes_.push_back({rate_model_.first_values[part.component] + value,
                                   first + rate_model_.densities[part.component]->channel_of(value),
                                   image.factors.data() + value});
            }
            for (std::size_t channel = 0; first + channel <= slopes_.back().channel; ++channel) {
                LineValues* const rows = new_channel();
                const kernels::IndexRange seen = channels_.back().magnitudes = convolver_.convolve(
                    part.level, part.distances,
                    image.channels.data() + channel * size_of(part.distances), rows);
                kernels::vectorised(path_, [&] {
                    for (std::size_t row = seen.first; row < seen.end; ++row) {
                        rows[row] = rows[row] * roots_[row];
                    }
                });
            }
        }
    }

    /// A field's parameters act on its own sky alone, so their mutual products are summed here.
    void add_field_channels(const Branch& visit, std::size_t block) {
        const std::span<const LineValues> total = convolver_.total();
        for (const Lattice::Coverage& coverage : lattice_.coverage(*visit.tile)) {
            const std::size_t field = coverage.footprint;
            const Vector& weights = selections_[field].weights[visit.view.magnitude_level];
            const Vector& by_limit = selections_[field].derivatives[visit.view.magnitude_level];
            const LineValues& area = coverage.shares[block];
            const std::array rows{field_rows_[field].calibration, field_rows_[field].faint_limit};
            const auto log_slope = [&](std::size_t value, std::size_t row) {
                return value == 0 ? 1 / rate_model_.model.fields[field].calibration->value
                                  : by_limit[row] / (weights[row] + 1e-100);
            };
            for (std::size_t value = 0; value < rows.size(); ++value) {
                if (!rows[value]) {
                    continue;
                }
                slopes_.push_back({*rows[value], channels_.size(), &ones_});
                LineValues* const channel = new_channel();
                kernels::vectorised(path_, [&] {
                    for (std::size_t row = 0; row < total.size(); ++row) {
                        const double slope = weights[row] * log_slope(value, row);
                        channel[row] = kernels::on_each_line([&](auto line) {
                            return slope * area.at[line] / roots_[row].at[line];
                        });
                        const double expected = slope * sum_of(area * total[row]);
                        for (std::size_t other = 0; other <= value; ++other) {
                            if (rows[other]) {
                                sums_[*rows[value]][*rows[other]] +=
                                    expected * log_slope(other, row);
                            }
                        }
                    }
                });
            }
        }
    }

    void add_products(std::size_t of_components) {
        products_.resize(channels_.size() * of_components);
        for (std::size_t one = 0; one < channels_.size(); ++one) {
            for (std::size_t other = 0; other < std::min(one + 1, of_components); ++other) {
                const std::size_t first =
                    std::max(channels_[one].magnitudes.first, channels_[other].magnitudes.first);
                const std::size_t end =
                    std::min(channels_[one].magnitudes.end, channels_[other].magnitudes.end);
                LineValues& product = products_[one * of_components + other];
                path_.kernels->sum_products(rows_.data() + channels_[one].first_row + first,
                                            rows_.data() + channels_[other].first_row + first,
                                            std::max(first, end) - first, product);
                if (one < of_components) {
                    products_[other * of_components + one] = product;
                }
            }
        }
        kernels::vectorised(path_, [&] {
            for (const Slope& one : slopes_) {
                const LineValues factor = *one.factor;
                const LineValues* const products = products_.data() + one.channel * of_components;
                double* const sums = sums_[one.row].data();
                for (const Slope* other = slopes_.data();
                     other <= &one && other->channel < of_components; ++other) {
                    sums[other->row] += sum_of(factor * products[other->channel] * *other->factor);
                }
            }
        });
    }

    const RateModel& rate_model_;
    const Lattice& lattice_;
    const std::vector<SelectionWeights>& selections_;
    std::vector<FieldRows> field_rows_;
    const kernels::CpuPath& path_;
    Convolver convolver_;
    std::vector<Vector>& sums_;
    LineValues ones_ = kernels::on_each_line([](auto) { return 1.0; });
    std::vector<LineValues> roots_;
    std::vector<LineValues> rows_;
    std::vector<Channel> channels_;
    std::vector<Slope> slopes_;
    std::vector<LineValues> products_;
};

}  // namespace

std::vector<Vector> lattice_information(const RateModel& rate_model, bool rough,
                                        kernels::CpuBackend& cpu) {
    const std::size_t size = vector_of(rate_model.model).size();
    std::vector<Vector> total(size, Vector(size));
    std::vector parts(std::clamp<std::size_t>(most_entries / (size * size), 4, 16), total);
    const std::vector<SelectionWeights> selections = selection_weights_of(rate_model, true);
    for (const Population& population : rate_model.catalogue.populations()) {
        const std::vector<Branch> visits =
            plan_of(rate_model, population, selections, rough ? Purpose::step : Purpose::errors)
                .branches;
        cpu.for_each(parts.size(), [&](std::size_t task) {
            InformationSummer summer(rate_model, population, selections, cpu.path(), parts[task]);
            for (std::size_t at = task; at < visits.size(); at += parts.size()) {
                cpu.pulse();
                summer.add(visits[at]);
            }
        });
    }
    for (std::size_t one = 0; one < size; ++one) {
        for (std::size_t other = 0; other <= one; ++other) {
            for (const std::vector<Vector>& part : parts) {
                total[one][other] += part[one][other];
            }
            total[other][one] = total[one][other];
        }
    }
    return total;
}

}  // namespace mws::survey

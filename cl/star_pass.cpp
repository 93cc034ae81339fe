#include "cl/star_pass.hpp"

#include <algorithm>
#include <cmath>

#include "cl/records.hpp"

namespace mws::cl {

static_assert(records::max_order == kernels::SpreadSide::max_order);

DeviceStarPass::DeviceStarPass(DeviceContext& context, const Program& program)
    : context_(context), kernel_(context, program, "score_stars"), sums_(context, program) {}

std::vector<kernels::StarSums> DeviceStarPass::run(
    const std::shared_ptr<const kernels::StarField>& stars,
    std::span<const kernels::Mixture> mixtures, const kernels::StarRequest& request) {
    std::vector<kernels::StarSums> result;
    if (mixtures.empty()) {
        return result;
    }
    keep(stars);
    const std::size_t outputs = 1 + (request.components ? mixtures[0].densities.size() : 0);
    const std::size_t at_once = RunSums::bundles_at_once(outputs * stars->blocks.size() / 2 + 1);
    for (std::size_t done = 0; done < mixtures.size(); done += at_once) {
        const std::vector<double> sums =
            score(mixtures.subspan(done, std::min(at_once, mixtures.size() - done)),
                  request.tolerance, outputs);
        for (const double* row = sums.data(); row < sums.data() + sums.size(); row += outputs) {
            result.push_back({row[0], {row + 1, row + outputs}});
        }
    }
    return result;
}

void DeviceStarPass::keep(const std::shared_ptr<const kernels::StarField>& stars) {
    if (stars == stars_) {
        return;
    }
    stars_.reset();
    std::vector<kernels::SpreadNode> nodes;
    const auto append = [&](const std::vector<kernels::SpreadNode>& rule) {
        const records::RuleRecord record{cl_uint(nodes.size()), cl_uint(rule.size())};
        nodes.insert(nodes.end(), rule.begin(), rule.end());
        return record;
    };
    std::vector<records::SideRecord> sides;
    for (const kernels::SpreadSide& side : stars->sides) {
        records::SideRecord record{.low_ratio = side.nodes.empty() ? 1 : side.nodes.front().ratio,
                                   .high_ratio = side.nodes.empty() ? 1 : side.nodes.back().ratio,
                                   .all = append(side.nodes),
                                   .log_weight = static_cast<float>(std::log(side.total_weight)),
                                   .tilted = side.tilted ? 1U : 0U};
        for (std::size_t order = 0; order < side.rules.size(); ++order) {
            record.rules[order] =
                side.rules[order].empty() ? record.all : append(side.rules[order]);
        }
        sides.push_back(record);
    }
    blocks_.fill(context_, stars->blocks);
    sides_.fill(context_, sides);
    nodes_.fill(context_, nodes);
    stars_ = stars;
}

std::vector<double> DeviceStarPass::score(std::span<const kernels::Mixture> mixtures,
                                          double tolerance, std::size_t outputs) {
    const std::size_t components = mixtures[0].densities.size();
    std::vector<records::DensityRecord> densities;
    densities.reserve(mixtures.size() * components);
    for (const kernels::Mixture& mixture : mixtures) {
        for (std::size_t component = 0; component < components; ++component) {
            densities.push_back(record_of(mixture.densities[component]));
            densities.back().scale = mixture.scales[component];
            densities.back().vanishing_share = mixture.vanishing_share;
        }
    }
    const std::size_t blocks = stars_->blocks.size();
    const std::size_t length = parts_for(blocks * kernels::StarBlock::size, group_size);
    const std::size_t nodes = stars_->sides[0].nodes.size() + stars_->sides[1].nodes.size();
    const auto nats = static_cast<float>(-std::log(tolerance));
    return sums_.sum(mixtures.size() * outputs, length, [&](cl_mem parts) {
        kernel_.run(mixtures.size() * length, static_cast<double>(components * nodes),
                    densities_.fill(context_, densities), cl_uint(components), blocks_.get(),
                    cl_uint(blocks), sides_.get(), nodes_.get(), nats, cl_uint(outputs),
                    cl_uint(length), parts);
    });
}

}  // namespace mws::cl

#include "separation/likelihood/selection/profiles.hpp"

#include <algorithm>
#include <numeric>

namespace mws::survey {
namespace {

/// The directions that a sample's nodes take in turn, and those of a line of a thin component. They
/// are primes, so that each meets every node of a panel.
constexpr std::size_t sample_probes = 29;
constexpr std::size_t line_probes = 7;
/// The points of one call: so few that they stay in the cache, or very many if a call is dear.
constexpr std::size_t cheap_points = 1 << 14;
constexpr std::size_t dear_points = 1 << 23;

/// The places of some requests of one field.
using Batch = std::vector<std::size_t>;

std::vector<Batch> batches_of(const FieldSelections& selections,
                              std::span<const ProfileRequest> requests) {
    Batch order(requests.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](std::size_t at) { return requests[at].nodes.size() == 0; });
    std::ranges::stable_sort(order, {}, [&](std::size_t at) { return requests[at].field; });
    std::vector<Batch> batches;
    std::size_t room = 0;
    for (const std::size_t at : order) {
        const MagnitudeSelection& selection = *selections[requests[at].field];
        if (room == 0 || requests[batches.back().back()].field != requests[at].field) {
            batches.emplace_back();
            room = selection.is_dear() ? dear_points / selection.layers() : cheap_points;
        }
        batches.back().push_back(at);
        room -= std::min(room, requests[at].nodes.size());
    }
    return batches;
}

void fill(const Batch& batch, const TracerSky& sky, const FieldSelections& selections,
          std::span<const ProfileRequest> requests, std::size_t probes,
          std::vector<Profile>& profiles) {
    const MagnitudeSelection& selection = *selections[requests[batch[0]].field];
    const std::vector<Interval> cells = selection.nodes().cells();
    std::vector<Vec3> directions(probes);
    SelectionQuery query;
    for (const std::size_t at : batch) {
        const auto& [spot, field, nodes] = requests[at];
        std::ranges::fill(directions, spot->direction);
        if (spot->plot.s.width() > 0) {
            sky.patchwork(field, spot->plot).spread(directions);
        }
        Scatter scatter(spot->plot);
        for (std::size_t probe = 0; probe < probes; ++probe) {
            for (std::size_t node = nodes.first + probe; node < nodes.end; node += probes) {
                query.add_magnitude(cells[node].min + cells[node].width() * scatter.next());
            }
            // Neighbouring nodes take directions that lie far apart.
            query.end_direction(directions[probe * (probes * 5 / 8) % probes]);
        }
    }
    const Vector shares = selection.factors_at(query);
    auto share = shares.begin();
    for (std::size_t layer = 0; layer < selection.layers(); ++layer) {
        for (const std::size_t at : batch) {
            const std::size_t count = (profiles[at].nodes = requests[at].nodes).size();
            profiles[at].shares.resize(selection.layers() * count);
            for (std::size_t probe = 0; probe < probes; ++probe) {
                for (std::size_t node = probe; node < count; node += probes) {
                    profiles[at].shares[layer * count + node] = static_cast<float>(*share++);
                }
            }
        }
    }
}

}  // namespace

double Profile::mean(std::optional<kernels::IndexRange> part) const {
    const kernels::IndexRange own = part.value_or(nodes);
    const float* const first = &shares[layers() / 2 * nodes.size() + own.first - nodes.first];
    return std::reduce(first, first + own.size(), 0.0) / static_cast<double>(own.size());
}

std::vector<Profile> profiles_of(const TracerSky& sky, const FieldSelections& selections,
                                 std::span<const ProfileRequest> requests) {
    std::vector<Profile> profiles(requests.size());
    for (const Batch& batch : batches_of(selections, requests)) {
        fill(batch, sky, selections, requests, line_probes, profiles);
    }
    return profiles;
}

std::vector<Profile> profiles_of(const TracerSky& sky, const FieldSelections& selections,
                                 const Sampling& sampling, kernels::CpuBackend& cpu) {
    if (std::ranges::none_of(sky.fields(), [&](std::size_t field) {
            return selections[field] && selections[field]->is_patchy();
        })) {
        return {};
    }
    std::vector<ProfileRequest> requests;
    for (const Sampling::Sample& sample : sampling.samples) {
        const std::size_t field = sampling.pieces[sample.piece].field;
        const auto& own = selections[field];
        requests.push_back(
            {&sample, field, {0, own && own->is_patchy() ? own->nodes().size() : 0}});
    }
    const std::vector<Batch> batches = batches_of(selections, requests);
    std::vector<Profile> profiles(requests.size());
    cpu.for_each(batches.size(), [&](std::size_t at) {
        fill(batches[at], sky, selections, requests, sample_probes, profiles);
    });
    return profiles;
}

}  // namespace mws::survey

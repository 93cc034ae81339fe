// The patches of many plans, packed for one run of the kernel sum_parcels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "cl/records.hpp"
#include "common/thread_pool.hpp"
#include "kernels/backend.hpp"

namespace mws::cl {

/// Holds each span of nodes once, however many patches share it.
template <class Node>
class NodeTable {
public:
    /// The index of the copy's first node.
    unsigned place(std::span<const Node> span) {
        Copy& copy = copies_[span.data()];
        if (copy.count < span.size()) {
            copy = {nodes_.size(), span.size()};
            nodes_.insert(nodes_.end(), span.begin(), span.end());
        }
        return static_cast<unsigned>(copy.first);
    }

    [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }

private:
    struct Copy {
        std::size_t first = 0;
        std::size_t count = 0;
    };
    std::unordered_map<const Node*, Copy> copies_;
    std::vector<Node> nodes_;
};

struct PlanBatch {
    /// For each parcel: its plan, and that plan's density.
    std::vector<std::size_t> plans;
    std::vector<records::DensityRecord> densities;
    std::vector<records::Parcel> parcels;
    std::vector<records::Piece> pieces;
    NodeTable<kernels::AngleNode> angles;
    NodeTable<kernels::RadialNode> radial;
    std::uint64_t points = 0;

    [[nodiscard]] std::size_t groups() const {
        return parcels.empty() ? 0 : parcels.back().end_group;
    }
};

using BatchSink = std::function<void(const PlanBatch& batch)>;

/// Makes a plan for each density on the pool's threads, cuts the plans into parcels, and hands on
/// batches of bounded size, one at a time. A plan's parcels come in order and depend on that plan
/// alone, so its groups are the same in any batch.
void pack_plans(std::span<const kernels::Density> densities, const kernels::Planner& planner,
                ThreadPool& pool, const BatchSink& ship);

}  // namespace mws::cl

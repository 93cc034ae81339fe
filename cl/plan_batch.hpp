// The patches of many plans, packed for one run of the kernel sum_parcels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "cl/records.hpp"
#include "kernels/patch.hpp"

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
    /// By parcel: its plan, and that plan's density.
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

/// Cuts plans into parcels, and hands on batches of bounded size. Where a plan is cut depends on
/// that plan alone, so its groups are the same in any batch.
class PlanPacker {
public:
    explicit PlanPacker(std::function<void(const PlanBatch&)> ship) : ship_(std::move(ship)) {}

    void begin_plan(std::size_t plan, const kernels::Density& density);
    void add(const kernels::Patch& patch);
    /// Hands on what is left.
    void finish();

private:
    void add_piece(const kernels::Patch& piece);
    void close_parcel();
    void ship_batch();

    std::function<void(const PlanBatch&)> ship_;
    PlanBatch batch_;
    std::size_t plan_ = 0;
    records::DensityRecord density_{};
    /// The parcel that is being filled.
    struct {
        unsigned pieces = 0;
        unsigned items = 0;
        std::size_t nodes = 0;
    } open_;
};

}  // namespace mws::cl

#include "cl/plan_batch.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

namespace mws::cl {
namespace {

/// A piece has at most this many nodes of each angle.
constexpr std::size_t piece_side = 512;
/// A parcel or a batch is closed when it reaches one of these.
constexpr std::size_t parcel_items = 1 << 20, parcel_nodes = 1 << 17;
constexpr std::size_t batch_groups = 1 << 18, batch_pieces = 1 << 16, batch_nodes = 1 << 18;
/// Threads hand over about this many patches at a time, so that they seldom wait for the lock.
constexpr std::size_t handful = 512;

struct PlannedPatch {
    std::size_t plan;
    kernels::Patch patch;
};

template <class Node, class Visit>
void for_each_stretch(std::span<const Node> nodes, std::size_t length, const Visit& visit) {
    for (std::size_t first = 0; first < nodes.size(); first += length) {
        visit(nodes.subspan(first, std::min(length, nodes.size() - first)));
    }
}

class PlanPacker {
public:
    PlanPacker(std::span<const kernels::Density> densities, const BatchSink& ship)
        : densities_(densities), ship_(ship) {}

    /// Empties `patches`. Threads may call it at once.
    void take(std::vector<PlannedPatch>& patches) {
        const std::lock_guard lock(mutex_);
        for (const auto& [plan, patch] : patches) {
            if (plan != open_.plan) {
                close_parcel();
                open_.plan = plan;
            }
            add_patch(patch);
        }
        close_parcel();
        patches.clear();
    }

    void ship_batch() {
        if (!batch_.parcels.empty()) {
            ship_(std::exchange(batch_, {}));
        }
    }

private:
    void add_patch(const kernels::Patch& patch) {
        for_each_stretch(patch.radial, records::segment_nodes, [&](auto radial) {
            for_each_stretch(patch.mu, piece_side, [&](auto mu) {
                for_each_stretch(patch.nu, piece_side,
                                 [&](auto nu) { add_piece({mu, nu, radial}); });
            });
        });
    }

    void add_piece(const kernels::Patch& piece) {
        open_.pieces += 1;
        open_.items += static_cast<unsigned>(piece.directions());
        open_.nodes += piece.mu.size() + piece.nu.size() + piece.radial.size();
        batch_.points += piece.points();
        batch_.pieces.push_back({.end_item = open_.items,
                                 .mu = batch_.angles.place(piece.mu),
                                 .nu = batch_.angles.place(piece.nu),
                                 .radial = batch_.radial.place(piece.radial),
                                 .nu_count = static_cast<unsigned short>(piece.nu.size()),
                                 .radial_count = static_cast<unsigned short>(piece.radial.size())});
        if (open_.items >= parcel_items || open_.nodes >= parcel_nodes) {
            close_parcel();
        }
    }

    void close_parcel() {
        if (open_.pieces == 0) {
            return;
        }
        const std::size_t groups = batch_.groups() + parts_for(open_.items, records::lanes);
        batch_.plans.push_back(open_.plan);
        batch_.densities.push_back(record_of(densities_[open_.plan]));
        batch_.parcels.push_back(
            {.end_group = static_cast<unsigned>(groups),
             .first_piece = static_cast<unsigned>(batch_.pieces.size() - open_.pieces),
             .piece_count = open_.pieces});
        open_ = {.plan = open_.plan};
        if (groups >= batch_groups || batch_.pieces.size() >= batch_pieces ||
            batch_.angles.nodes().size() + batch_.radial.nodes().size() >= batch_nodes) {
            ship_batch();
        }
    }

    std::span<const kernels::Density> densities_;
    const BatchSink& ship_;
    std::mutex mutex_;
    PlanBatch batch_;
    /// The parcel that is being filled.
    struct {
        std::size_t plan = 0;
        unsigned pieces = 0;
        unsigned items = 0;
        std::size_t nodes = 0;
    } open_;
};

}  // namespace

void pack_plans(std::span<const kernels::Density> densities, const kernels::Planner& planner,
                ThreadPool& pool, const BatchSink& ship) {
    PlanPacker packer(densities, ship);
    std::atomic<std::size_t> next = 0;
    // Threads finish together, so they leave their last patches here and do not queue for the lock.
    std::vector<std::vector<PlannedPatch>> left(
        std::min<std::size_t>(pool.size(), densities.size()));
    pool.for_each(left.size(), [&](std::size_t thread) {
        std::vector<PlannedPatch> patches;
        for (std::size_t plan = next++; plan < densities.size(); plan = next++) {
            std::size_t listed = 0;
            planner(plan, [&](const kernels::Patch& patch) {
                patches.push_back({plan, patch});
                // A handover closes a parcel, so it must depend only on the plan's own count.
                if (++listed % handful == 0) {
                    packer.take(patches);
                }
            });
            if (patches.size() >= handful) {
                packer.take(patches);
            }
        }
        left[thread] = std::move(patches);
    });
    for (std::vector<PlannedPatch>& patches : left) {
        packer.take(patches);
    }
    packer.ship_batch();
}

}  // namespace mws::cl

#include "cl/plan_batch.hpp"

#include <algorithm>

namespace mws::cl {
namespace {

/// A piece has at most this many nodes of each angle.
constexpr std::size_t piece_side = 512;
/// A parcel or a batch is closed when it reaches one of these.
constexpr std::size_t parcel_items = 1 << 20, parcel_nodes = 1 << 17;
constexpr std::size_t batch_groups = 1 << 17, batch_pieces = 1 << 16, batch_nodes = 1 << 17;

template <class Node, class Visit>
void for_each_stretch(std::span<const Node> nodes, std::size_t length, const Visit& visit) {
    for (std::size_t first = 0; first < nodes.size(); first += length) {
        visit(nodes.subspan(first, std::min(length, nodes.size() - first)));
    }
}

}  // namespace

void PlanPacker::begin_plan(std::size_t plan, const kernels::Density& density) {
    close_parcel();
    plan_ = plan;
    density_ = record_of(density);
}

void PlanPacker::add(const kernels::Patch& patch) {
    for_each_stretch(patch.radial, records::segment_nodes, [&](auto radial) {
        for_each_stretch(patch.mu, piece_side, [&](auto mu) {
            for_each_stretch(patch.nu, piece_side, [&](auto nu) { add_piece({mu, nu, radial}); });
        });
    });
}

void PlanPacker::finish() {
    close_parcel();
    if (!batch_.parcels.empty()) {
        ship_batch();
    }
}

void PlanPacker::add_piece(const kernels::Patch& piece) {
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

void PlanPacker::close_parcel() {
    if (open_.pieces == 0) {
        return;
    }
    const std::size_t groups = batch_.groups() + parts_for(open_.items, records::lanes);
    batch_.plans.push_back(plan_);
    batch_.densities.push_back(density_);
    batch_.parcels.push_back(
        {.end_group = static_cast<unsigned>(groups),
         .first_piece = static_cast<unsigned>(batch_.pieces.size() - open_.pieces),
         .piece_count = open_.pieces});
    open_ = {};
    if (groups >= batch_groups || batch_.pieces.size() >= batch_pieces ||
        batch_.angles.nodes().size() + batch_.radial.nodes().size() >= batch_nodes) {
        ship_batch();
    }
}

void PlanPacker::ship_batch() {
    ship_(batch_);
    batch_ = {};
}

}  // namespace mws::cl

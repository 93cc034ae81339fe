// The sum over the stars that stand on the lattice, and the integral on the same nodes. The two
// share their errors of interpolation, which then cancel in ln L.
#pragma once

#include <deque>

#include "separation/likelihood/sums/integral_pass.hpp"

namespace mws::survey {

class LatticePass {
public:
    LatticePass(Workspace& workspace, IntegralPass& integral, const Demand& demand, Wanted wanted,
                const kernels::CpuBackend& cpu)
        : workspace_(workspace), integral_(integral), demand_(demand), wanted_(wanted), cpu_(cpu) {}

    /// Adds that branch, and those within it.
    void add(const TracerPlan& plan, std::size_t root, Sums& sums);

private:
    /// A scratch buffer that only grows, and is not cleared between uses.
    class Rows {
    public:
        LineValues* at_least(std::size_t count);
        [[nodiscard]] LineValues* data() const { return rows_.get(); }

    private:
        std::unique_ptr<LineValues[]> rows_;
        std::size_t count_ = 0;
    };

    /// Parts on one grid of distances, which are summed first and convolved once.
    struct Layer {
        std::span<const LatticePart> parts;
        const LinearMap& convolution;
        kernels::IndexRange rows;
    };

    [[nodiscard]] std::size_t nodes_of(const Branch& branch) const;
    [[nodiscard]] bool has_adjoint() const { return wanted_ != Wanted::value || demand_.integral; }
    void for_each_layer(const Branch& branch, const auto& visit) const;
    /// `values` come as `seen` from the branches above, and leave as d Σ ln rate / d seen.
    void visit(std::size_t at, std::size_t depth, LineValues* values);
    void visit_half(const Branch& branch, std::size_t at, std::size_t depth, const LineValues* seen,
                    LineValues* influence);
    void add_seen(const Branch& branch, std::size_t block, LineValues* seen);
    void add_stars(const Branch& branch, std::size_t block, LineValues* values);
    /// `aimed` says that nothing has used the parts' Sightlines since add_seen did.
    void add_adjoint(const Branch& branch, std::size_t block, const LineValues* influence,
                     bool aimed);

    Workspace& workspace_;
    IntegralPass& integral_;
    Demand demand_;
    Wanted wanted_;
    const kernels::CpuBackend& cpu_;
    const TracerPlan* plan_ = nullptr;
    Sums* sums_ = nullptr;
    /// Two for each depth of the tree. They are indexed by block, then by magnitude node.
    std::deque<std::array<Rows, 2>> by_depth_;
    Rows root_;
    Rows coarse_;
    /// By distance node.
    Rows layer_;
};

}  // namespace mws::survey

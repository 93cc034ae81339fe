// The records that the host hands to the OpenCL kernels. This file is both C++ and OpenCL C.

enum {
    /// Work items in a group.
    lanes = 64,
    /// Directions in a strip, and stars in a block.
    row_length = 32,
    /// The most radial nodes that one work item sums.
    segment_nodes = 512,
    /// As SpreadSide::max_order.
    max_order = 28
};

enum { kind_stream, kind_hernquist, kind_general_hernquist, kind_broken_power_law };

struct Triple {
    double x;
    double y;
    double z;
};

/// Mirrors StripeFrame.
struct FrameRecord {
    struct Triple mu_0;
    struct Triple mu_90;
    struct Triple pole;
};

/// Mirrors AngleNode.
struct AngleRecord {
    double cosine;
    double sine;
    double weight;
};

/// One component. Only the fields of its kind are set.
struct DensityRecord {
    /// A stream is 2^-(X^2 + Y^2), where an offset d from the Sun has X = sun_x + d . across_x.
    struct Triple across_x;
    struct Triple across_y;
    double sun_x;
    double sun_y;

    double halo_fraction;
    double inverse_q;
    double r0;
    double inner;
    double outer;
    /// The sign of the power of a negative s + r0. It is NaN unless the exponent is whole.
    double sign_inside_pole;

    /// For stars: as Mixture::scales and Mixture::vanishing_share.
    double scale;
    double vanishing_share;

    /// The largest exponent with which the halo falls or rises.
    float steepest_power;
    unsigned int kind;
};

/// Part of a patch, with one work item for each direction. Nodes are given by their first index.
struct Piece {
    /// Items are counted through a parcel; this piece's last is end_item - 1.
    unsigned int end_item;
    unsigned int mu;
    unsigned int nu;
    unsigned int radial;
    unsigned short nu_count;
    unsigned short radial_count;
};

/// Consecutive pieces of one plan. They fill groups of their own, which end before end_group.
struct Parcel {
    unsigned int end_group;
    unsigned int first_piece;
    unsigned int piece_count;
};

/// Mirrors StarBlock.
struct BlockRecord {
    double x[row_length];
    double y[row_length];
    double z[row_length];
    double distance[row_length];
    double norm[row_length];
    double tilt[row_length];
    double offset[row_length];
    double present[row_length];
};

/// Mirrors SpreadNode.
struct SpreadRecord {
    double ratio;
    double weight;
    double t_squared;
};

/// A run of SpreadRecords.
struct RuleRecord {
    unsigned int first;
    unsigned int count;
};

/// Mirrors SpreadSide. Where that lacks the rule of some order, this has all the nodes.
struct SideRecord {
    double low_ratio;
    double high_ratio;
    struct RuleRecord all;
    struct RuleRecord rules[max_order + 1];
    /// ln of the total weight.
    float log_weight;
    unsigned int tilted;
};

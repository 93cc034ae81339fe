// Chooses, for one star and one side of its convolution, the fewest nodes that will do. Errors are
// in nats, e-folds below a bound on the sum; kernels/gauss_order.hpp has the reasoning, and the
// host defines its `ellipses`. Bounds need only single precision. A NaN chooses all the nodes.

typedef struct SpreadRecord Spread;
typedef struct SideRecord Side;
typedef struct RuleRecord Rule;

/// A tilted weight is singular at the Sun. This many of the thinnest ellipses stay clear of it.
#define ELLIPSES_SHORT_OF_THE_SUN 5
/// The cosh of the ellipse that reaches the Sun.
#define WIDEST_COSH 2.5f

/// log |x| is at least this, and less than this plus M_LN2_F.
float rough_log(double x) { return (float)((int)(high_word(x) >> 20 & 0x7ff) - 1023) * M_LN2_F; }

Rule rule_of_order(global const Side* side, float order) {
    if (order >= 0 && order < max_order) {
        return side->rules[(uint)order + 1];
    }
    return side->all;
}

/// The lengths at the side's two ends.
float2 end_lengths(global const Side* side, Approach line) {
    return sqrt((float2)((float)length_squared(line, side->low_ratio),
                         (float)length_squared(line, side->high_ratio)));
}

/// The most by which the length can change over the side.
float travel(global const Side* side, Approach line) {
    return (float)(line.slope * (side->high_ratio - side->low_ratio));
}

/// A lower bound on the length over the side.
float least_length(global const Side* side, Approach line) {
    const float2 ends = end_lengths(side, line);
    return fmax(0.0f, (ends.x + ends.y - travel(side, line)) / 2);
}

/// The cosh of the widest ellipse inside which the length has no zero.
float cosh_within(global const Side* side, Approach line) {
    const float2 ends = end_lengths(side, line);
    const float reach = (ends.x + ends.y) / travel(side, line);
    return reach > WIDEST_COSH ? WIDEST_COSH : reach;
}

float order_within(float ellipse_cosh, float nats) {
    // A lower bound on acosh.
    const float chord = sqrt(2 * ellipse_cosh - 2);
    return nats * (1 + chord * chord / 24) / (2 * chord);
}

Rule halo_rule(global const Side* side, global const Density* background, Approach line,
               float nats) {
    const float r0 = (float)background->r0;
    const float2 ends = end_lengths(side, line);
    const float least = least_length(side, line);
    const float margin = 1e-5f * (ends.x + ends.y);
    const bool smooth = background->kind == kind_broken_power_law
                            ? r0 < least - margin || r0 > fmax(ends.x, ends.y) + margin
                            : r0 >= 0;
    if (!smooth) {
        return side->all;
    }
    // The ellipse may touch the cusp, and a steeper cusp delays the convergence.
    const float power = background->steepest_power;
    return rule_of_order(side,
                         order_within(cosh_within(side, line), nats + fmax(power, 3 * power - 8)));
}

/// `lead` bounds the logarithm of the disk's fraction over the halo's part of the sum. The disk
/// need only be accurate beside the halo, unless it outweighs that.
Rule disk_rule(global const Side* side, DiskRay ray, float lead, float nats) {
    const float peak =
        -M_LN2_F * ((float)(ray.vertical * side->low_ratio) + least_length(side, ray.radial));
    // Bounds the fall of ln disk over half the side, and so also from its peak to its mean.
    const float fall =
        M_LN2_F / 2 *
        ((float)(ray.vertical * (side->high_ratio - side->low_ratio)) + travel(side, ray.radial));
    const float needed = nats + fmin(fall + 2, lead + side->log_weight + peak);
    const Rule none = {0, 0};
    if (needed <= 0) {
        return none;
    }
    const float ellipse_cosh = cosh_within(side, ray.radial);
    return rule_of_order(side, order_within(ellipse_cosh, needed + fall * (ellipse_cosh - 1)));
}

/// How far the side stays from the peak of a stream, in the variable of along().
float gap_to_peak(global const Side* side, Approach line) {
    return fmax(0.0f,
                fmax((float)along(line, side->low_ratio), -(float)along(line, side->high_ratio)));
}

/// The index of the last node that is short of `place` along the line, or else of the first.
uint node_before(Rule all, global const Spread* nodes, Approach line, float place) {
    uint index = all.first;
    for (uint left = all.count; left > 1; left -= left / 2) {
        index += along(line, nodes[index + left / 2].ratio) < place ? left / 2 : 0;
    }
    return index;
}

/// A short Gauss rule for a wide stream, or the model's own nodes near the peak of a narrow one.
Rule stream_rule(global const Side* side, global const Spread* nodes, Approach line, float gap,
                 float nats) {
    const Rule none = {0, 0};
    if (nats <= 0 || side->all.count == 0) {
        return none;
    }
    // The stream is exp(-ln 2 along^2).
    const float half_length = travel(side, line) / 2;
    const float by_real = 2 * M_LN2_F * gap * half_length;
    const float by_imaginary = M_LN2_F * half_length * half_length;
    const bool tilted = side->tilted;
    float order = INFINITY;
#pragma unroll
    for (uint index = 0; index < sizeof ellipses / sizeof ellipses[0]; ++index) {
        const float tau = ellipses[index][0];
        const float height = ellipses[index][1];
        const float growth = fma(by_real, ellipses[index][2] - 1, by_imaginary * (height * height));
        if (index < ELLIPSES_SHORT_OF_THE_SUN || !tilted) {
            order = fmin(order, (nats + growth) * (0.5f / tau));
        }
    }
    const Rule rule = rule_of_order(side, order);
    const uint not_worth_a_window = 14;
    if (rule.count <= not_worth_a_window) {
        return rule;
    }
    // The window has one more node on each side, for a stream that falls between two nodes.
    const float reach = sqrt(fma(gap, gap, nats * M_LOG2E_F));
    const uint first = node_before(side->all, nodes, line, -reach);
    const uint end =
        min(node_before(side->all, nodes, line, reach) + 2, side->all.first + side->all.count);
    const Rule window = {first, end - first};
    if (window.count < rule.count) {
        return window;
    }
    return rule;
}

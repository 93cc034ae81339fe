// The likelihood. A work item scores one star against every component of one mixture.

typedef struct {
    /// The vector from the Sun to the star's apparent position.
    Triple step;
    double tilt;
    global const Side* sides;
    global const Spread* nodes;
    /// The logarithm of 1 / StarRequest::tolerance. Where it is infinite, every node is visited.
    float nats;
} Sight;

double halo_over(Rule rule, bool tilted, global const Density* background, Approach line,
                 Sight sight) {
    const bool plain = background->kind == kind_hernquist;
    const double r0 = background->r0;
    double sum = 0;
    for (uint index = rule.first; index < rule.first + rule.count; ++index) {
        const Spread node = sight.nodes[index];
        const double s_squared = length_squared(line, node.ratio);
        double halo = plain ? hernquist(s_squared, r0) : power_halo(background, s_squared);
        if (tilted) {
            halo *= raised_exp2(sight.tilt * node.t_squared);
        }
        sum = fma(node.weight, halo, sum);
    }
    return tilted ? sum * LOWERED : sum;
}

double disk_over(Rule rule, DiskRay ray, Sight sight) {
    double sum = 0;
    for (uint index = rule.first; index < rule.first + rule.count; ++index) {
        const Spread node = sight.nodes[index];
        const double exponent = fma(sight.tilt, node.t_squared, disk_exponent(ray, node.ratio));
        sum = fma(node.weight, raised_exp2(exponent), sum);
    }
    return sum * LOWERED;
}

double stream_over(Rule rule, Approach line, Sight sight) {
    double sum = 0;
    for (uint index = rule.first; index < rule.first + rule.count; ++index) {
        const Spread node = sight.nodes[index];
        const double exponent = fma(sight.tilt, node.t_squared, -length_squared(line, node.ratio));
        sum = fma(node.weight, raised_exp2(exponent), sum);
    }
    return sum * LOWERED;
}

/// The background's observed density, without the star's norm.
double seen_background(global const Density* background, Sight sight) {
    const double fraction = background->halo_fraction;
    const Approach line = halo_approach(background, sight.step);
    double halo = 0;
    for (global const Side* side = sight.sides; side < sight.sides + 2; ++side) {
        halo += halo_over(halo_rule(side, background, line, sight.nats), side->tilted, background,
                          line, sight);
    }
    if (fraction == 1) {
        return halo;
    }
    const DiskRay ray = disk_ray(sight.step);
    const float lead = rough_log(1 - fraction) + M_LN2_F - rough_log(fraction * halo);
    double disk = 0;
    for (global const Side* side = sight.sides; side < sight.sides + 2; ++side) {
        disk += disk_over(disk_rule(side, ray, lead, sight.nats), ray, sight);
    }
    return fma(fraction, halo, (1 - fraction) * disk);
}

/// A stream's observed density, without the star's norm. The error is small relative to
/// e^log_total, and also to the density itself unless that is under e^log_vanishing.
double seen_stream(global const Density* stream, Sight sight, float log_total,
                   float log_vanishing) {
    // If only the weights' tail meets the stream, the bound exceeds the sum by up to this much.
    const float slack = 12;
    // A stream's own likelihood needs fewer digits than the total.
    const float own_nats = sight.nats - 4;
    const Approach line = stream_approach(stream, sight.step);
    const float2 gaps =
        (float2)(gap_to_peak(sight.sides, line), gap_to_peak(sight.sides + 1, line));
    const float2 bounds = (float2)(sight.sides[0].log_weight, sight.sides[1].log_weight) -
                          M_LN2_F * (gaps * gaps + (float)line.least);
    const bool vanishes = fmax(bounds.x, bounds.y) < log_vanishing - 1;
    double sum = 0;
    for (uint index = 0; index < 2; ++index) {
        global const Side* side = sight.sides + index;
        const float bound = index == 0 ? bounds.x : bounds.y;
        const float for_total = sight.nats + fmin(slack, bound - log_total);
        const float for_own = vanishes ? 0 : own_nats + fmin(0.0f, bound - log_vanishing);
        Rule rule = side->all;
        if (isfinite(sight.nats)) {
            rule = stream_rule(side, sight.nodes, line, index == 0 ? gaps.x : gaps.y,
                               fmax(for_total, for_own));
        }
        sum += stream_over(rule, line, sight);
    }
    return sum;
}

/// Groups count through mixtures, then `run_length` pairs of blocks. Each mixture has `outputs`
/// runs of parts: the total's and, if there is more than one, each component's.
GROUP_KERNEL void score_stars(uint first_group, global const Density* restrict densities,
                              uint components, global const struct BlockRecord* restrict blocks,
                              uint block_count, global const Side* restrict sides,
                              global const Spread* restrict nodes, float nats, uint outputs,
                              uint run_length, global double* restrict parts) {
    local double terms[lanes];
    const uint group = first_group + get_group_id(0);
    const uint mixture = group / run_length;
    const uint star = group % run_length * lanes + get_local_id(0);
    global const struct BlockRecord* block = blocks + min(star / row_length, block_count - 1);
    const uint place = star % row_length;
    const bool present = star / row_length < block_count && block->present[place] != 0;
    const double distance = block->distance[place];
    const Sight sight = {
        triple(distance * block->x[place], distance * block->y[place], distance * block->z[place]),
        block->tilt[place], sides, nodes, nats};
    global double* part = parts + mixture * outputs * run_length + group % run_length;

    double total = 0;
    for (uint component = 0; component < components; ++component) {
        global const Density* density = densities + mixture * components + component;
        const double factor = density->scale * block->norm[place];
        double share = 0;
        if (component == 0) {
            share = fma(factor, seen_background(density, sight),
                        density->scale * density->halo_fraction * block->offset[place]);
        } else {
            // The final total is no less than the total so far.
            const float log_factor = rough_log(factor) + M_LN2_F;
            const float log_vanishing =
                outputs > 1 ? rough_log(density->vanishing_share) : INFINITY;
            share = factor * seen_stream(density, sight, rough_log(total) - log_factor,
                                         log_vanishing - log_factor);
        }
        total += share;
        // This runs once or never. PoCL 6.0 aborts on an `if` here, and on `present` outside the
        // last logarithm.
        for (uint output = 1 + component; output < outputs; output += components) {
            const double own =
                fabs(share) < density->vanishing_share ? VANISHED_LOG10 : log10(share);
            store_group_sum(present ? own : 0.0, terms, part + output * run_length);
        }
    }
    store_group_sum(log10(present ? total : 1.0), terms, part);
}

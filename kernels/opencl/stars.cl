// The likelihood. A work item scores one star against every component of one mixture.

typedef struct SpreadRecord Spread;
typedef struct SideRecord Side;

typedef struct {
    /// From the Sun to where the star appears to be.
    Triple step;
    double tilt;
    global const Side* sides;
    global const Spread* nodes;
} Sight;

double seen_halo(global const Density* background, Sight sight) {
    const Approach line = halo_approach(background, sight.step);
    const bool plain = background->kind == kind_hernquist;
    const double r0 = background->r0;
    double sum = 0;
    for (global const Side* side = sight.sides; side < sight.sides + 2; ++side) {
        const struct RuleRecord rule = side->all;
        const bool tilted = side->tilted;
        for (uint index = rule.first; index < rule.first + rule.count; ++index) {
            const Spread node = sight.nodes[index];
            const double s_squared = length_squared(line, node.ratio);
            const double halo =
                plain ? hernquist(s_squared, r0) : power_halo(background, s_squared);
            double weight = node.weight;
            if (tilted) {
                weight *= power_of_2(sight.tilt * node.t_squared);
            }
            sum = fma(weight, halo, sum);
        }
    }
    return sum;
}

double seen_disk(Sight sight) {
    const DiskRay ray = disk_ray(sight.step);
    double sum = 0;
    for (global const Side* side = sight.sides; side < sight.sides + 2; ++side) {
        const struct RuleRecord rule = side->all;
        for (uint index = rule.first; index < rule.first + rule.count; ++index) {
            const Spread node = sight.nodes[index];
            const double exponent = fma(sight.tilt, node.t_squared, disk_exponent(ray, node.ratio));
            sum = fma(node.weight, power_of_2(exponent), sum);
        }
    }
    return sum;
}

double seen_stream(global const Density* stream, Sight sight) {
    const Approach line = stream_approach(stream, sight.step);
    double sum = 0;
    for (global const Side* side = sight.sides; side < sight.sides + 2; ++side) {
        const struct RuleRecord rule = side->all;
        for (uint index = rule.first; index < rule.first + rule.count; ++index) {
            const Spread node = sight.nodes[index];
            const double exponent =
                fma(sight.tilt, node.t_squared, -length_squared(line, node.ratio));
            sum = fma(node.weight, power_of_2(exponent), sum);
        }
    }
    return sum;
}

/// Groups count through mixtures, then `run_length` pairs of blocks. Each mixture has `outputs`
/// runs of parts: the total's and, if there is more than one, each component's.
GROUP_KERNEL void score_stars(uint first_group, global const Density* restrict densities,
                              uint components, global const struct BlockRecord* restrict blocks,
                              uint block_count, global const Side* restrict sides,
                              global const Spread* restrict nodes, double tolerance, uint outputs,
                              uint run_length, global double* restrict parts) {
    local double terms[lanes];
    const uint group = first_group + get_group_id(0);
    const uint mixture = group / run_length;
    const uint star = group % run_length * lanes + get_local_id(0);
    global const struct BlockRecord* block = blocks + min(star / row_length, block_count - 1);
    const uint place = star % row_length;
    const bool present = star / row_length < block_count && block->present[place] != 0;
    const double distance = block->distance[place];
    const double norm = block->norm[place];
    const Sight sight = {
        triple(distance * block->x[place], distance * block->y[place], distance * block->z[place]),
        block->tilt[place], sides, nodes};
    global double* part = parts + mixture * outputs * run_length + group % run_length;

    double total = 0;
    for (uint component = 0; component < components; ++component) {
        global const Density* density = densities + mixture * components + component;
        double seen = 0;
        if (component > 0) {
            seen = norm * seen_stream(density, sight);
        } else {
            const double fraction = density->halo_fraction;
            seen = fraction * fma(norm, seen_halo(density, sight), block->offset[place]);
            if (fraction != 1) {
                seen = fma((1 - fraction) * norm, seen_disk(sight), seen);
            }
        }
        const double share = density->scale * seen;
        total += share;
        if (outputs > 1) {
            const double own =
                fabs(share) < density->vanishing_share ? VANISHED_LOG10 : log10(share);
            store_group_sum(present ? own : 0.0, terms, part + (1 + component) * run_length);
        }
    }
    store_group_sum(present ? log10(total) : 0.0, terms, part);
}

// Integrals: the full grid and the fast rules. A work item sums one component along one direction.

/// A distance and a weight, as RadialNode.
typedef double2 Radial;

double sum_stream(global const Density* stream, Triple direction, global const Radial* nodes,
                  uint count) {
    const Approach line = stream_approach(stream, direction);
    double sum = 0;
#pragma unroll 16
    for (uint index = 0; index < count; ++index) {
        const Radial node = nodes[index];
        sum = fma(node.y, raised_bell(along(line, node.x)), sum);
    }
    return sum * LOWERED * (raised_exp2(-line.least) * LOWERED);
}

double sum_halo(global const Density* background, Triple direction, global const Radial* nodes,
                uint count) {
    const Approach line = halo_approach(background, direction);
    double sum = 0;
    if (background->kind == kind_hernquist) {
        const double r0 = background->r0;
#pragma unroll 16
        for (uint index = 0; index < count; ++index) {
            const Radial node = nodes[index];
            sum = fma(node.y, hernquist(length_squared(line, node.x), r0), sum);
        }
    } else {
        for (uint index = 0; index < count; ++index) {
            const Radial node = nodes[index];
            sum = fma(node.y, power_halo(background, length_squared(line, node.x)), sum);
        }
    }
    return sum;
}

double sum_disk(Triple direction, global const Radial* nodes, uint count) {
    const DiskRay ray = disk_ray(direction);
    double sum = 0;
#pragma unroll 16
    for (uint index = 0; index < count; ++index) {
        const Radial node = nodes[index];
        sum = fma(node.y, raised_exp2(disk_exponent(ray, node.x)), sum);
    }
    return sum * LOWERED;
}

Triple direction_at(global const struct FrameRecord* frame, struct AngleRecord mu,
                    struct AngleRecord nu) {
    const Triple shares = triple(nu.cosine * mu.cosine, nu.cosine * mu.sine, nu.sine);
    const Triple v =
        triple(inner_product(shares, triple(frame->mu_0.x, frame->mu_90.x, frame->pole.x)),
               inner_product(shares, triple(frame->mu_0.y, frame->mu_90.y, frame->pole.y)),
               inner_product(shares, triple(frame->mu_0.z, frame->mu_90.z, frame->pole.z)));
    const double scale = inverse(root(inner_product(v, v)));
    return triple(scale * v.x, scale * v.y, scale * v.z);
}

double sum_ray(global const Density* density, global const struct FrameRecord* frame,
               struct AngleRecord mu, struct AngleRecord nu, global const Radial* nodes,
               uint count) {
    const Triple direction = direction_at(frame, mu, nu);
    double sum = 0;
    if (density->kind == kind_stream) {
        sum = sum_stream(density, direction, nodes, count);
    } else {
        const double fraction = density->halo_fraction;
        sum = fraction * sum_halo(density, direction, nodes, count);
        if (fraction != 1) {
            sum = fma(1 - fraction, sum_disk(direction, nodes, count), sum);
        }
    }
    return mu.weight * nu.weight * sum;
}

/// Groups count through strips, then components, then `run_length` stretches of the radial nodes.
/// Each row of a group takes the strip's directions along one segment.
GROUP_KERNEL void sum_grid(uint first_group, global const struct FrameRecord* restrict frame,
                           global const Density* restrict densities, uint components,
                           global const struct AngleRecord* restrict mu, uint mu_count,
                           global const struct AngleRecord* restrict nu, uint nu_count,
                           global const Radial* restrict radial, uint radial_count,
                           uint first_strip, uint run_length, global double* restrict parts) {
    local double terms[lanes];
    const uint group = first_group + get_group_id(0);
    const uint lane = get_local_id(0);
    const uint run = group / run_length;
    const uint direction = (first_strip + run / components) * row_length + lane % row_length;
    const uint segment = group % run_length * (lanes / row_length) + lane / row_length;
    const uint first = segment * segment_nodes;
    double sum = 0;
    if (direction / nu_count < mu_count && first < radial_count) {
        sum = sum_ray(densities + run % components, frame, mu[direction / nu_count],
                      nu[direction % nu_count], radial + first,
                      min(radial_count - first, (uint)segment_nodes));
    }
    store_group_sum(sum, terms, parts + group);
}

/// Of `count` ascending numbers, `stride` words apart, how many are at most `value`.
uint rank_among(uint value, global const uint* numbers, uint stride, uint count) {
    uint low = 0;
    while (low < count) {
        const uint middle = (low + count) / 2;
        if (numbers[middle * stride] <= value) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

/// Each parcel has the density with its index.
GROUP_KERNEL void sum_parcels(uint first_group, global const struct FrameRecord* restrict frame,
                              global const Density* restrict densities,
                              global const struct Parcel* restrict parcels, uint parcel_count,
                              global const struct Piece* restrict all_pieces,
                              global const struct AngleRecord* restrict angles,
                              global const Radial* restrict radial, global double* restrict parts) {
    local double terms[lanes];
    const uint group = first_group + get_group_id(0);
    const uint place = rank_among(group, &parcels->end_group, sizeof *parcels / 4, parcel_count);
    const struct Parcel parcel = parcels[place];
    const uint item =
        (group - (place > 0 ? parcels[place - 1].end_group : 0)) * lanes + get_local_id(0);
    global const struct Piece* pieces = all_pieces + parcel.first_piece;
    const uint index = rank_among(item, &pieces->end_item, sizeof *pieces / 4, parcel.piece_count);
    double sum = 0;
    if (index < parcel.piece_count) {
        const struct Piece piece = pieces[index];
        const uint direction = item - (index > 0 ? pieces[index - 1].end_item : 0);
        sum = sum_ray(densities + place, frame, angles[piece.mu + direction / piece.nu_count],
                      angles[piece.nu + direction % piece.nu_count], radial + piece.radial,
                      piece.radial_count);
    }
    store_group_sum(sum, terms, parts + group);
}

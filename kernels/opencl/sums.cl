// Sums over work items, in an order that depends on nothing but their ids.

#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(lanes, 1, 1)))

/// Every item of the group must call it, with the same `sum`. `terms` has `lanes` elements.
void store_group_sum(double term, local double* terms, global double* sum) {
    const uint lane = get_local_id(0);
    terms[lane] = term;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < 8) {
        double column = term;
        for (uint row = 1; row < lanes / 8; ++row) {
            column += terms[8 * row + lane];
        }
        terms[lane] = column;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0) {
        *sum = ((terms[0] + terms[1]) + (terms[2] + terms[3])) +
               ((terms[4] + terms[5]) + (terms[6] + terms[7]));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

/// Each group adds up one run of `length` parts.
GROUP_KERNEL void sum_runs(uint first_group, global const double* restrict parts, uint length,
                           global double* restrict sums) {
    local double terms[lanes];
    const uint run = first_group + get_group_id(0);
    double sum = 0;
    for (uint part = get_local_id(0); part < length; part += lanes) {
        sum += parts[run * length + part];
    }
    store_group_sum(sum, terms, sums + run);
}

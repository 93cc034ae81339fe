// What all kernels of a routine share. They need only single precision.

/// One vector's memory.
struct Spaces {
    global float* constants;
    global float* arguments;
    global float* scratch;
    global float* results;
};

// Every kernel begins with these parameters. It takes `count` records from `first` on, each in
// `slices` parts for each of `vectors` vectors.
#define LAUNCH_PARAMETERS                                                              \
    uint first_group, uint first, uint count, uint slices, global const uint *records, \
        global float *constants, global float *arguments, global float *scratch,       \
        global float *results, uint4 sizes

// `sizes` has the number of vectors, and the length of each one's last three spaces. Neighbours
// take the same step of different vectors, so they share its constants.
#define TAKE_UNIT                                                                    \
    const uint line = get_local_id(0) % LINES;                                       \
    const uint unit = first_group * (GROUP_SIZE / LINES) + get_global_id(0) / LINES; \
    const size_t vector = unit % sizes.x;                                            \
    const uint slice = unit / sizes.x % slices;                                      \
    const uint record = unit / sizes.x / slices;                                     \
    const struct Spaces spaces = {constants, arguments + vector * sizes.y,           \
                                  scratch + vector * sizes.z, results + vector * sizes.w}

global float* at_address(const struct Spaces spaces, uint address) {
    const uint space = address >> SPACE_SHIFT;
    return (space == IN_CONSTANTS   ? spaces.constants
            : space == IN_SCRATCH   ? spaces.scratch
            : space == IN_ARGUMENTS ? spaces.arguments
                                    : spaces.results) +
           (address & ((1u << SPACE_SHIFT) - 1));
}

/// Rows of local memory have one number more, so that a column's are in different banks.
#define PADDED (LINES + 1)

float blend(global const float* shares, global const float* heights, uint knots) {
    float sum = 0;
#pragma unroll 4
    for (uint knot = 0; knot < knots; ++knot) {
        sum += shares[knot * LINES] * heights[knot];
    }
    return sum;
}

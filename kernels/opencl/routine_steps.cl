// The kernels that run a routine's steps. The traced formulas come before this file, with
// MOST_TOTALS and TAKE_FORMULA.

kernel void run_formulas(LAUNCH_PARAMETERS) {
    TAKE_UNIT;
    local float all_parts[GROUP_SIZE / LINES][MOST_TOTALS * PADDED];
    local float* const parts = all_parts[get_local_id(0) / LINES];
    const struct FormulaRecord step =
        ((global const struct FormulaRecord*)(records + first))[min(record, count - 1)];
    global const struct OperandRecord* const operands =
        (global const struct OperandRecord*)(records + step.first_operand);
    // A formula leaves a row of `parts` for each spline, and then one for each other total.
    uint splines = 0;
    uint totals = 0;
    global const float* shares = constants;
#define OPERAND(number) at_address(spaces, operands[number].address)
#define ROWS_OF(number) OPERAND(number) + line, operands[number].stride
#define SHARED                                                                                \
    step.rows, spaces.arguments + step.uniforms, spaces.arguments + step.heights, step.knots, \
        parts + line
    if (record < count) {
        TAKE_FORMULA(step.formula)
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint blended = splines * step.knots;
    if (step.by_line != NO_ADDRESS) {
        global float* const out = at_address(spaces, step.by_line) + line;
        for (uint total = 0; total < blended + totals; ++total) {
            out[total * LINES] = total < blended
                                     ? parts[total / step.knots * PADDED + line] *
                                           shares[total % step.knots * LINES + line]
                                     : parts[(splines + total - blended) * PADDED + line];
        }
    } else if (step.parts != NO_ADDRESS) {
        for (uint total = line; total < blended + totals; total += LINES) {
            const bool has_shares = total < blended;
            local const float* const own =
                parts + (has_shares ? total / step.knots : splines + total - blended) * PADDED;
            global const float4* const factors =
                (global const float4*)(shares + (has_shares ? total % step.knots * LINES : 0));
            float4 sums = 0;
            for (uint at = 0; at < LINES / 4; ++at) {
                sums += (float4)(own[4 * at], own[4 * at + 1], own[4 * at + 2], own[4 * at + 3]) *
                        (has_shares ? factors[at] : (float4)1);
            }
            spaces.scratch[step.parts + total * step.part_stride] =
                (sums.x + sums.y) + (sums.z + sums.w);
        }
    }
}

/// In a product, a work item takes four lines of so many rows, so each number that it loads serves
/// four. A tile takes so many nodes at a time.
#define ROWS_TOGETHER 4
#define QUADS (LINES / 4)
#define NODES_TOGETHER 4
#define TILE_SIDE 8

void add_product(const struct Spaces spaces, const struct TermRecord term, uint row, uint last,
                 uint quad, float4* sums) {
    global const float4* in = (global const float4*)at_address(spaces, term.rows.address) + quad;
    const uint stride = term.rows.stride / 4;
    if (term.matrix.address == NO_ADDRESS) {
#pragma unroll
        for (uint at = 0; at < ROWS_TOGETHER; ++at) {
            sums[at] += in[min(row + at, last) * stride];
        }
        return;
    }
    global const float* const matrix = at_address(spaces, term.matrix.address);
    global const float* entries[ROWS_TOGETHER];
#pragma unroll
    for (uint at = 0; at < ROWS_TOGETHER; ++at) {
        entries[at] = matrix + min(row + at, last) * term.matrix.stride;
    }
    uint column = term.first_column;
    uint end = term.end_column;
    if (term.banded) {
        column = max(column, (uint)entries[0][-2]);
        end = min(end, (uint)entries[ROWS_TOGETHER - 1][-1]);
    }
    // Neighbouring entries need no addresses of their own.
    for (; term.column_stride == 1 && column + 4 <= end; column += 4) {
        global const float4* const rows = in + (column - term.first_column) * stride;
        const float4 values[4] = {rows[0], rows[stride], rows[2 * stride], rows[3 * stride]};
#pragma unroll
        for (uint at = 0; at < ROWS_TOGETHER; ++at) {
            const float4 own = vload4(0, entries[at] + column);
            sums[at] = sums[at] + values[0] * own.x + values[1] * own.y + values[2] * own.z +
                       values[3] * own.w;
        }
    }
    for (; column < end; ++column) {
        const float4 value = in[(column - term.first_column) * stride];
#pragma unroll
        for (uint at = 0; at < ROWS_TOGETHER; ++at) {
            sums[at] += value * entries[at][column * term.column_stride];
        }
    }
}

float dot_of(const struct Spaces spaces, const struct TermRecord term, uint at, uint row) {
    global const float4* const one =
        (global const float4*)(at_address(spaces, term.matrix.address) + at * term.matrix.stride);
    global const float4* const other =
        (global const float4*)(at_address(spaces, term.rows.address) + row * term.rows.stride);
    float4 sums = 0;
#pragma unroll
    for (uint part = 0; part < LINES / 4; ++part) {
        sums += one[part] * other[part];
    }
    return (sums.x + sums.y) + (sums.z + sums.w);
}

/// `sums` are by node, and then by block.
void add_on_tile(const struct Spaces spaces, const struct LinearRecord step,
                 const struct TermRecord term, uint node, uint line, float* sums) {
    global const float* const in = at_address(spaces, term.rows.address) + node * LINES;
    // With one block, the second is worked out as the first again.
    const uint second = step.number > 1 ? step.rows * LINES : 0;
    if (term.matrix.address == NO_ADDRESS) {
#pragma unroll
        for (uint at = 0; at < 2 * NODES_TOGETHER; ++at) {
            sums[at] += in[at / 2 * LINES + at % 2 * second + line];
        }
        return;
    }
    global const float* const matrix = at_address(spaces, term.matrix.address);
    if (step.kind == ALONG_TILE) {
        global const float* const own = matrix + line % TILE_SIDE;
        const float4 low = (float4)(own[0], own[8], own[16], own[24]);
        const float4 high = (float4)(own[32], own[40], own[48], own[56]);
#pragma unroll
        for (uint at = 0; at < 2 * NODES_TOGETHER; ++at) {
            global const float4* const row =
                (global const float4*)(in + at / 2 * LINES + at % 2 * second) +
                line / TILE_SIDE * 2;
            sums[at] += dot(row[0], low) + dot(row[1], high);
        }
        return;
    }
    // A matrix for one block is 0 beyond its four rows.
#pragma unroll
    for (uint inner = 0; inner < TILE_SIDE; ++inner) {
        global const float* const own = matrix + inner * TILE_SIDE + line / TILE_SIDE;
        const float upper = own[0];
        const float lower = own[LINES / TILE_SIDE];
#pragma unroll
        for (uint at = 0; at < NODES_TOGETHER; ++at) {
            const float value =
                in[at * LINES + inner / 4 * second + inner % 4 * TILE_SIDE + line % TILE_SIDE];
            sums[2 * at] += upper * value;
            sums[2 * at + 1] += lower * value;
        }
    }
}

kernel void run_linear(LAUNCH_PARAMETERS) {
    TAKE_UNIT;
    if (record >= count) {
        return;
    }
    const struct LinearRecord step = ((global const struct LinearRecord*)(records + first))[record];
    global const struct TermRecord* const terms =
        (global const struct TermRecord*)(records + step.first_term);
    global const struct TermRecord* const end =
        (global const struct TermRecord*)(records + step.end_term);
    global float* const out = at_address(spaces, step.out.address) + line;
    if (step.kind == PRODUCT) {
        const uint groups = LINES / QUADS;
        for (uint row = (slice * groups + line / QUADS) * ROWS_TOGETHER; row < step.rows;
             row += slices * groups * ROWS_TOGETHER) {
            float4 sums[ROWS_TOGETHER] = {(float4)0, (float4)0, (float4)0, (float4)0};
            for (global const struct TermRecord* term = terms; term != end; ++term) {
                add_product(spaces, *term, row, step.rows - 1, line % QUADS, sums);
            }
#pragma unroll
            for (uint at = 0; at < ROWS_TOGETHER; ++at) {
                if (row + at < step.rows) {
                    ((global float4*)(out - line + (row + at) * step.out.stride))[line % QUADS] =
                        sums[at];
                }
            }
        }
    } else if (step.kind == DOTS) {
        const uint blocks = (step.rows + LINES - 1) / LINES;
        for (uint part = slice; part < step.number * blocks; part += slices) {
            const uint at = part / blocks;
            const uint row = part % blocks * LINES + line;
            float sum = 0;
            for (global const struct TermRecord* term = terms; term != end; ++term) {
                if (row < step.rows && at < term->end_column) {
                    sum += dot_of(spaces, *term, at, row);
                }
            }
            out[at * step.out.stride + row - line] = sum;
        }
    } else {
        for (uint node = slice * NODES_TOGETHER; node < step.rows;
             node += slices * NODES_TOGETHER) {
            float sums[2 * NODES_TOGETHER] = {0};
            for (global const struct TermRecord* term = terms; term != end; ++term) {
                add_on_tile(spaces, step, *term, node, line, sums);
            }
#pragma unroll
            for (uint at = 0; at < 2 * NODES_TOGETHER; ++at) {
                if (at % 2 < step.number) {
                    out[(node + at / 2 + at % 2 * step.rows) * LINES] = sums[at];
                }
            }
        }
    }
}

/// A sum in two floats, whose second has what the first has rounded away.
float2 with_part(float2 sum, float part) {
    const float whole = sum.x + part;
    const float taken = whole - sum.x;
    return (float2)(whole, sum.y + ((sum.x - (whole - taken)) + (part - taken)));
}

/// The results begin with two floats for each total.
kernel void add_totals(LAUNCH_PARAMETERS) {
    TAKE_UNIT;
    local float2 sums[GROUP_SIZE];
    const struct TotalRecord total =
        ((global const struct TotalRecord*)(records + first))[min(record, count - 1)];
    float2 sum = 0;
#pragma unroll 4
    for (uint at = line; at < total.count; at += LINES) {
        sum = with_part(sum, spaces.scratch[total.first + at]);
    }
    sums[get_local_id(0)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (line == 0 && record < count) {
        for (uint other = 1; other < LINES; ++other) {
            const float2 own = sums[get_local_id(0) + other];
            sum = with_part(sum, own.x) + (float2)(0, own.y);
        }
        vstore2(sum, record, spaces.results);
    }
}

// A sparse matrix times a vector, and a sum over each work-group.

typedef struct { uint first; uint count; float scale; } Row;

kernel void multiply(global const Row *rows, global const uint *columns, global const float *values,
                     global const float *input, global float *output) {
    size_t index = get_global_id(0);
    Row row = rows[index];
    float sum = 0.0f;
    for (uint i = row.first; i < row.first + row.count; i++)
        sum = fma(values[i], input[columns[i]], sum);
    output[index] = sum * row.scale;
}

kernel void sum_squares(global const float4 *input, global float *sums, local float *scratch,
                        volatile global uint *overflows) {
    size_t lane = get_local_id(0);
    float4 value = input[get_global_id(0)];
    scratch[lane] = dot(value, value);
    for (size_t width = get_local_size(0) / 2; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < width) scratch[lane] += scratch[lane + width];
    }
    if (lane == 0) {
        if (isinf(scratch[0])) atomic_inc(overflows);
        sums[get_group_id(0)] = scratch[0];
    }
}

#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
// A luminance histogram, gathered in shared memory.

layout(local_size_x_id = 0, local_size_y_id = 1, local_size_x = 8, local_size_y = 8) in;

layout(binding = 0, rgba16f) uniform readonly image2D frame;
layout(binding = 1, r32ui) uniform uimage2D tilePeaks;
layout(binding = 2) buffer Histogram { uint total; uint frameIndex; uint bins[]; } histogram;
layout(push_constant) uniform Range { float lowest; float span; } range;

const uint BINS = 64;
shared uint counts[BINS];

uint binOf(vec3 colour) {
    float luminance = dot(colour, vec3(0.2126, 0.7152, 0.0722));
    if (luminance < 1e-4) return 0;
    return uint(clamp((log2(luminance) - range.lowest) / range.span, 0.0, 1.0) * (BINS - 1));
}

void main() {
    uint threads = gl_WorkGroupSize.x * gl_WorkGroupSize.y;
    for (uint i = gl_LocalInvocationIndex; i < BINS; i += threads) counts[i] = 0;
    barrier();

    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(pixel, imageSize(frame)))) {
        uint bin = binOf(imageLoad(frame, pixel).rgb);
        atomicAdd(counts[bin], 1);
        uint peak = subgroupMax(bin);
        if (subgroupElect()) {
            imageAtomicMax(tilePeaks, ivec2(gl_WorkGroupID.xy), peak);
        }
    }
    barrier();

    for (uint i = gl_LocalInvocationIndex; i < min(BINS, histogram.bins.length()); i += threads) {
        atomicAdd(histogram.bins[i], counts[i]);
        atomicAdd(histogram.total, counts[i]);
    }
}

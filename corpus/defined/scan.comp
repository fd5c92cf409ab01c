#version 450
// Sixteen invocations compact a list with a prefix sum in shared memory, and keep statistics.
layout(local_size_x = 16) in;
layout(std430, binding = 0) readonly buffer Source { uint words[]; };
layout(std430, binding = 1) buffer Compacted { uint count; uint largest; int balance; uint kept[16]; int smoothed[16]; };

shared uint sums[16];
shared int levels[16];
shared uint peak;
shared int total;

bool isWanted(uint word) {
    uint folded = (word >> 9) ^ (word >> 20);
    return folded % 5u != 0u && (word & 0x30u) != 0x10u;
}

int level(uint word) {
    ivec4 bytes = ivec4(uvec4(word) >> uvec4(0, 8, 16, 24) & 255u) - 128;
    ivec4 weighted = bytes * ivec4(3, -2, 5, 1);
    return clamp(weighted.x + weighted.y + weighted.z + weighted.w, -600, 600);
}

void main() {
    uint me = gl_LocalInvocationIndex, word = words[me * 3u + 1u];
    if (me == 0u) {
        peak = 0u;
        total = 0;
    }
    bool wanted = isWanted(word);
    sums[me] = wanted ? 1u : 0u;
    levels[me] = level(word);
    barrier();
    for (uint reach = 1u; reach < 16u; reach <<= 1) {
        uint earlier = 0u;
        if (me >= reach)
            earlier = sums[me - reach];
        barrier();
        sums[me] += earlier;
        barrier();
    }
    if (wanted) {
        kept[sums[me] - 1u] = word;
        atomicMax(peak, word);
    }
    int around = levels[(me + 15u) & 15u] + 2 * levels[me] + levels[(me + 1u) & 15u];
    smoothed[me] = around / 4;
    atomicAdd(total, -around);
    barrier();
    if (me == 15u) {
        count = sums[15];
        largest = peak;
        balance = total;
    }
}

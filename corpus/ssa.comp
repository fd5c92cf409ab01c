#version 450
// A supersampled escape-time fractal. Optimised after compiling, so its loops carry phis.

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0, rgba8) uniform writeonly image2D canvas;
layout(binding = 1) uniform View { vec4 palette[8]; vec2 centre; float zoom; int limit; int formula; } view;

vec2 advance(vec2 z, vec2 c) {
    switch (view.formula) {
    case 1: z = abs(z); break;
    case 2: z.y = -z.y; break;
    }
    return vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
}

float escapeTime(vec2 c) {
    vec2 z = vec2(0.0);
    for (int i = 0; i < view.limit; i++) {
        z = advance(z, c);
        if (dot(z, z) > 256.0) return float(i) - log2(log2(dot(z, z)));
    }
    return -1.0;
}

void main() {
    vec2 pixel = vec2(gl_GlobalInvocationID.xy) - 0.5 * vec2(imageSize(canvas));
    vec4 sum = vec4(0.0);
    for (int y = 0; y < 2; y++) {
        for (int x = 0; x < 2; x++) {
            float time = escapeTime(view.centre + (pixel + 0.5 * vec2(x, y)) / view.zoom);
            if (time < 0.0) continue;
            sum += mix(view.palette[int(time) & 7], view.palette[int(time) + 1 & 7], fract(time));
        }
    }
    imageStore(canvas, ivec2(gl_GlobalInvocationID.xy), sum / 4.0);
}

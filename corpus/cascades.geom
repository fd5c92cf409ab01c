#version 450
// Sends each triangle to the shadow cascades that can see it.

layout(triangles, invocations = 4) in;
layout(triangle_strip, max_vertices = 3) out;

layout(location = 0) in Corner { vec2 uv; float opacity; } corners[];
layout(location = 0) out vec2 uv;

struct Cascade { mat4 toClip; vec2 range; float bias; };
layout(binding = 0) uniform Shadows { vec4 lightDirection; Cascade cascades[4]; };

bool offScreen(vec4 clip[3]) {
    vec2 low = min(min(clip[0].xy, clip[1].xy), clip[2].xy);
    vec2 high = max(max(clip[0].xy, clip[1].xy), clip[2].xy);
    return any(greaterThan(low, vec2(1.0))) || any(lessThan(high, vec2(-1.0)));
}

void main() {
    Cascade cascade = cascades[gl_InvocationID];
    vec4 clip[3];
    for (int i = 0; i < 3; i++) clip[i] = cascade.toClip * gl_in[i].gl_Position;
    if (offScreen(clip)) return;

    for (int i = 0; i < 3; i++) {
        gl_Position = clip[i];
        gl_Position.z += cascade.bias;
        gl_Layer = gl_InvocationID;
        uv = corners[i].uv;
        EmitVertex();
    }
    EndPrimitive();
}

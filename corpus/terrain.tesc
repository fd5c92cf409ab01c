#version 450
// Culls terrain patches and picks tessellation levels by size on screen.

layout(vertices = 4) out;

layout(location = 0) in vec2 inUv[];
layout(location = 0) out vec2 outUv[];
layout(location = 1) patch out float detail;

layout(binding = 0) uniform Terrain {
    mat4 viewProjection;
    vec4 frustum[6];
    vec3 eye;
    float height;
    float density;
} terrain;

bool visible(vec3 centre, float radius) {
    for (int plane = 0; plane < 6; plane++)
        if (dot(vec4(centre, 1.0), terrain.frustum[plane]) < -radius) return false;
    return true;
}

float edgeLevel(vec3 a, vec3 b) {
    float away = distance(terrain.eye, mix(a, b, 0.5));
    return clamp(terrain.density * distance(a, b) / away, 1.0, 64.0);
}

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    outUv[gl_InvocationID] = inUv[gl_InvocationID];
    barrier();
    if (gl_InvocationID != 0) return;

    bool keep = visible(gl_in[0].gl_Position.xyz, terrain.height);
    float total = 0.0;
    for (int edge = 0; edge < 4; edge++) {
        vec3 from = gl_in[(edge + 3) % 4].gl_Position.xyz;
        gl_TessLevelOuter[edge] = keep ? edgeLevel(from, gl_in[edge].gl_Position.xyz) : 0.0;
        total += gl_TessLevelOuter[edge];
    }
    gl_TessLevelInner[0] = gl_TessLevelInner[1] = detail = total / 4.0;
}

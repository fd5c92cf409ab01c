#version 450
// Displaces a patch by several octaves of a height map.

layout(quads, fractional_odd_spacing, ccw) in;

layout(location = 0) in vec2 inUv[];
layout(location = 1) patch in float detail;
layout(location = 0) out Ground { vec3 normal; vec2 uv; } ground;

layout(binding = 0) uniform Terrain {
    mat4 viewProjection;
    vec4 frustum[6];
    vec3 eye;
    float height;
    float density;
} terrain;
layout(binding = 1) uniform sampler2D heights;

float elevation(vec2 uv) {
    float sum = 0.0, scale = 1.0;
    do {
        sum += textureLod(heights, uv * scale, 0.0).r / scale;
        scale *= 2.0;
    } while (scale < detail);
    return sum * terrain.height;
}

void main() {
    vec2 t = gl_TessCoord.xy;
    vec2 uv = mix(mix(inUv[0], inUv[1], t.x), mix(inUv[3], inUv[2], t.x), t.y);
    vec4 point = mix(mix(gl_in[0].gl_Position, gl_in[1].gl_Position, t.x),
                     mix(gl_in[3].gl_Position, gl_in[2].gl_Position, t.x), t.y);
    point.y += elevation(uv);

    vec4 around = textureGather(heights, uv);
    ground.normal = normalize(vec3(around.x - around.y, 1.0 / terrain.height, around.w - around.x));
    ground.uv = uv;
    gl_Position = terrain.viewProjection * point;
}

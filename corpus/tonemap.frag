#version 450
// Bloom, a choice of tone curves and an ordered dither.

layout(constant_id = 0) const int CURVE = 1;
layout(constant_id = 1) const bool DITHER = true;
layout(constant_id = 2) const int RADIUS = 2;
const int TAPS = 2 * RADIUS + 1;

precision highp float;
precision highp int;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

layout(binding = 0) uniform texture2D scene;
layout(binding = 1) uniform sampler linearSampler;
layout(binding = 2) uniform sampler2D bloom;
layout(push_constant) uniform Grade { vec4 tint; float exposure; float white; float gamma; } grade;

const float BAYER[4] = float[](0.0, 0.5, 0.75, 0.25);

vec3 applyCurve(vec3 light) {
    switch (CURVE) {
    case 0:
        return light / (light + 1.0);
    case 1:
        light /= grade.white; // falls through
    case 2:
        return 1.0 - exp(-light);
    default:
        break;
    }
    return clamp(light, 0.0, 1.0);
}

void main() {
    vec4 texel = texture(sampler2D(scene, linearSampler), uv);
    if (texel.a < 0.01) discard;

    float pitch = 1.0 / float(textureSize(bloom, 0).x);
    mediump vec3 glow = vec3(0.0);
    for (int tap = -RADIUS; tap <= RADIUS; tap++)
        glow += textureLod(bloom, uv + vec2(tap * pitch, 0.0), 1.0).rgb;

    vec3 mapped = applyCurve((texel.rgb + glow / TAPS) * grade.exposure);
    if (DITHER) {
        ivec2 cell = ivec2(gl_FragCoord.xy) & 1;
        mapped += BAYER[cell.y * 2 + cell.x] / 255.0;
    }
    colour = vec4(pow(mapped, vec3(1.0 / grade.gamma)), 1.0);
}

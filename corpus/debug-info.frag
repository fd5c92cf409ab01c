#version 450
// Distance-field text with an outline. Built with NonSemantic debug info.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

struct Stroke { vec4 colour; float edge; };
layout(binding = 0) uniform sampler2D atlas;
layout(binding = 1) uniform Style { Stroke strokes[2]; } style;

float coverage(float field, float edge) {
    float blur = fwidth(field);
    return smoothstep(edge - blur, edge + blur, field);
}

void main() {
    float field = texture(atlas, uv).r;
    vec4 result = vec4(0.0);
    for (int i = 0; i < 2; i++) {
        float amount = coverage(field, style.strokes[i].edge);
        result = mix(result, style.strokes[i].colour, amount);
    }
    colour = result;
}

#version 450
// Linear-blend skinning with morph targets.

layout(constant_id = 0) const int MORPH_TARGETS = 2;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uvec4 joints;
layout(location = 3) in vec4 weights;
layout(location = 0) out vec3 worldNormal;
layout(location = 1) out float fog;

layout(set = 0, binding = 0) uniform Camera {
    mat4 view;
    mat4 projection;
    vec4 clipPlane;
    vec2 jitter;
    float fogDensity;
} camera;
layout(set = 1, binding = 0) readonly buffer Skeleton { mat4 bones[]; };
layout(set = 1, binding = 1) readonly buffer Morphs { uint stride; vec4 deltas[]; };
layout(push_constant) uniform Draw { mat4 model; float morphWeights[4]; } draw;

mat4 blendBones() {
    mat4 skin = mat4(0.0);
    for (int i = 0; i < 4; i++) {
        if (weights[i] == 0.0) continue;
        skin += bones[joints[i]] * weights[i];
    }
    return skin;
}

void main() {
    vec3 local = position;
    for (int target = 0; target < MORPH_TARGETS; target++)
        local += deltas[target * stride + gl_VertexIndex].xyz * draw.morphWeights[target];

    mat4 toWorld = draw.model * blendBones();
    vec4 world = toWorld * vec4(local, 1.0);
    vec4 eye = camera.view * world;
    worldNormal = normalize(transpose(inverse(mat3(toWorld))) * normal);
    fog = exp(-camera.fogDensity * length(eye.xyz));
    gl_ClipDistance[0] = dot(world, camera.clipPlane);
    gl_Position = camera.projection * eye;
}

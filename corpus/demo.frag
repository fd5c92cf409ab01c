#version 450
// A forward renderer's material shader: parallax, normal maps, decals, shadowed lights and fog.

layout(constant_id = 0) const int MAX_LIGHTS = 16;
layout(constant_id = 1) const bool PARALLAX = true;

const float PI = 3.14159265;
const uint SUN = 0, POINT = 1, SPOT = 2;

layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 2) in vec4 worldTangent;
layout(location = 3) in vec2 baseUv;
layout(location = 4) flat in uint materialIndex;
layout(location = 0) out vec4 outColour;
layout(location = 1) out vec2 outMotion;

struct Light { vec3 position; float range; vec3 direction; uint kind; vec3 colour; float cone; };
struct Material { vec4 tint; vec3 emission; float roughness; float metal; float depth; float cutoff; uint flags; };
struct Decal { mat4 toBox; vec4 colour; float roughness; };
struct Surface { vec3 albedo; vec3 normal; float roughness; float metal; };

layout(set = 0, binding = 0) uniform Frame {
    mat4 toClip;
    mat4 previousToClip;
    mat4 toShadow[4];
    vec4 cascadeEnds;
    vec3 eye;
    float time;
    vec3 fogColour;
    float fogDensity;
    uint decalCount;
} frame;
layout(set = 0, binding = 1) readonly buffer Lights { Light lights[]; };
layout(set = 0, binding = 2) readonly buffer Materials { Material materials[]; };
layout(set = 0, binding = 3) readonly buffer Decals { Decal decals[]; };
layout(set = 0, binding = 4) uniform sampler2DArrayShadow shadowMap;
layout(set = 0, binding = 5) uniform samplerCube sky;
layout(set = 1, binding = 0) uniform sampler2D albedoMap;
layout(set = 1, binding = 1) uniform sampler2D normalMap;
layout(set = 1, binding = 2) uniform sampler2D depthMap;

mat3 tangentFrame() {
    vec3 n = normalize(gl_FrontFacing ? worldNormal : -worldNormal);
    vec3 t = normalize(worldTangent.xyz - n * dot(n, worldTangent.xyz));
    return mat3(t, cross(n, t) * worldTangent.w, n);
}

vec2 parallax(vec2 uv, vec3 view, float depth) {
    vec2 dx = dFdx(uv), dy = dFdy(uv);
    float layers = mix(24.0, 8.0, abs(view.z));
    vec2 stride = view.xy / view.z * depth / layers;
    float reached = 0.0;
    while (reached < textureGrad(depthMap, uv, dx, dy).r) {
        uv -= stride;
        reached += 1.0 / layers;
    }
    return uv;
}

void applyDecals(inout Surface surface) {
    for (uint i = 0; i < frame.decalCount; i++) {
        vec3 inBox = (decals[i].toBox * vec4(worldPosition, 1.0)).xyz;
        if (any(greaterThan(abs(inBox), vec3(1.0)))) continue;
        float amount = decals[i].colour.a * (1.0 - smoothstep(0.8, 1.0, length(inBox.xy)));
        surface.albedo = mix(surface.albedo, decals[i].colour.rgb, amount);
        surface.roughness = mix(surface.roughness, decals[i].roughness, amount);
    }
}

float sunShadow() {
    float away = distance(frame.eye, worldPosition);
    int cascade = 0;
    for (; cascade < 4; cascade++)
        if (away < frame.cascadeEnds[cascade]) break;
    if (cascade == 4) return 1.0;

    vec4 projected = frame.toShadow[cascade] * vec4(worldPosition, 1.0);
    vec3 point = projected.xyz / projected.w;
    vec2 pitch = 1.0 / vec2(textureSize(shadowMap, 0).xy);
    float lit = 0.0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            lit += texture(shadowMap, vec4(point.xy + vec2(x, y) * pitch, cascade, point.z));
    return lit / 9.0;
}

vec3 incoming(Light light, out vec3 towards) {
    vec3 offset = light.position - worldPosition;
    towards = normalize(offset);
    float strength = 1.0;
    switch (light.kind) {
    case SUN:
        towards = -light.direction;
        strength = sunShadow();
        break;
    case SPOT:
        strength = smoothstep(light.cone, 1.0, dot(-towards, light.direction)); // falls through
    case POINT:
        strength *= clamp(1.0 - length(offset) / light.range, 0.0, 1.0) / dot(offset, offset);
        break;
    default:
        return vec3(0.0);
    }
    return light.colour * strength;
}

vec3 fresnel(Surface surface, float cosine) {
    vec3 headOn = mix(vec3(0.04), surface.albedo, surface.metal);
    return headOn + (1.0 - headOn) * pow(1.0 - cosine, 5.0);
}

vec3 reflected(Surface surface, vec3 view, vec3 towards) {
    vec3 halfway = normalize(view + towards);
    float nl = max(dot(surface.normal, towards), 0.0);
    float nv = max(dot(surface.normal, view), 1e-3);
    float nh = max(dot(surface.normal, halfway), 0.0);
    float alpha = surface.roughness * surface.roughness;
    float spread = nh * nh * (alpha * alpha - 1.0) + 1.0;
    float facets = alpha * alpha / (PI * spread * spread);
    float visibility = 0.5 / mix(2.0 * nl * nv, nl + nv, alpha);
    vec3 mirror = fresnel(surface, max(dot(view, halfway), 0.0));
    vec3 diffuse = (1.0 - mirror) * (1.0 - surface.metal) * surface.albedo / PI;
    return (diffuse + mirror * facets * visibility) * nl;
}

vec3 ambient(Surface surface, vec3 view) {
    float lastLevel = float(textureQueryLevels(sky) - 1);
    vec3 glossy = textureLod(sky, reflect(-view, surface.normal), surface.roughness * lastLevel).rgb;
    vec3 matte = textureLod(sky, surface.normal, lastLevel).rgb * surface.albedo;
    return mix(matte, glossy, fresnel(surface, max(dot(surface.normal, view), 0.0)));
}

vec2 onScreen(mat4 toClip) {
    vec4 clip = toClip * vec4(worldPosition, 1.0);
    return clip.xy / clip.w;
}

void main() {
    Material material = materials[materialIndex];
    vec3 view = normalize(frame.eye - worldPosition);
    mat3 basis = tangentFrame();
    vec2 uv = baseUv;
    if (PARALLAX && material.depth > 0.0) uv = parallax(uv, transpose(basis) * view, material.depth);

    vec4 base = texture(albedoMap, uv) * material.tint;
    if (base.a < material.cutoff) discard;
    vec3 normal = normalize(basis * (texture(normalMap, uv).xyz * 2.0 - 1.0));
    Surface surface = Surface(base.rgb, normal, material.roughness, material.metal);
    if (bitfieldExtract(material.flags, 0, 1) != 0) applyDecals(surface);

    vec3 colour = ambient(surface, view) + material.emission * (0.9 + 0.1 * sin(frame.time));
    for (int i = 0; i < min(lights.length(), MAX_LIGHTS); i++) {
        vec3 towards;
        vec3 light = incoming(lights[i], towards);
        colour += light * reflected(surface, view, towards);
    }

    float clarity = exp(-frame.fogDensity * distance(frame.eye, worldPosition));
    outColour = vec4(mix(frame.fogColour, colour, clarity), base.a);
    outMotion = onScreen(frame.toClip) - onScreen(frame.previousToClip);
}

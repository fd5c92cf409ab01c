#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
// Shades a hit for paths.rgen, with geometry behind device addresses and bindless textures.

struct Hit { vec3 albedo; vec3 emission; vec3 normal; float travelled; };
struct Vertex { vec3 position; vec3 normal; vec2 uv; };

layout(buffer_reference) readonly buffer Vertices { Vertex at[]; };
layout(buffer_reference) readonly buffer Indices { uint at[]; };
struct Object { Vertices vertices; Indices indices; vec4 emission; int albedoMap; };

layout(location = 0) rayPayloadInEXT Hit hit;
hitAttributeEXT vec2 barycentrics;

layout(binding = 3) readonly buffer Objects { Object objects[]; };
layout(binding = 4) uniform sampler2D maps[];

void main() {
    Object object = objects[gl_InstanceCustomIndexEXT];
    vec3 weights = vec3(1.0 - barycentrics.x - barycentrics.y, barycentrics);
    vec3 normal = vec3(0.0);
    vec2 uv = vec2(0.0);
    for (int corner = 0; corner < 3; corner++) {
        uint index = object.indices.at[3 * gl_PrimitiveID + corner];
        normal += object.vertices.at[index].normal * weights[corner];
        uv += object.vertices.at[index].uv * weights[corner];
    }
    normal = normalize(gl_ObjectToWorldEXT * vec4(normal, 0.0));

    hit.albedo = object.albedoMap < 0 ? vec3(0.8) : textureLod(maps[nonuniformEXT(object.albedoMap)], uv, 0.0).rgb;
    hit.emission = object.emission.rgb * object.emission.a;
    hit.normal = faceforward(normal, gl_WorldRayDirectionEXT, normal);
    hit.travelled = gl_HitTEXT;
}

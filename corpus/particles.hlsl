// A compute shader that moves particles and lists the dead ones.

struct Particle {
    float3 position;
    float life;
    float3 velocity;
    uint kind;
};

[[vk::binding(0)]] cbuffer Simulation {
    row_major float4x4 worldToWind;
    float4 planes[3];
    float3 gravity;
    float timeStep;
    uint particleCount;
};
[[vk::binding(1)]] RWStructuredBuffer<Particle> particles;
[[vk::binding(2)]] RWStructuredBuffer<uint> deadList;
[[vk::binding(3)]] Texture3D<float4> wind;
[[vk::binding(4)]] SamplerState windSampler;

void bounce(inout Particle p, float4 plane) {
    float depth = dot(float4(p.position, 1), plane);
    if (depth < 0) {
        p.position -= depth * plane.xyz;
        p.velocity = 0.6 * reflect(p.velocity, plane.xyz);
    }
}

[numthreads(64, 1, 1)]
void main(uint3 thread : SV_DispatchThreadID) {
    if (thread.x >= particleCount) return;
    Particle p = particles[thread.x];
    float3 gust = wind.SampleLevel(windSampler, mul(float4(p.position, 1), worldToWind).xyz, 0).xyz;
    switch (p.kind) {
    case 0: p.velocity += gravity * timeStep; break;
    case 1: p.velocity = lerp(p.velocity, gust, saturate(timeStep)); break;
    default: break;
    }
    p.position += p.velocity * timeStep;
    [loop] for (int i = 0; i < 3; i++) bounce(p, planes[i]);

    p.life -= timeStep;
    if (p.life <= 0) {
        uint slot;
        InterlockedAdd(deadList[0], 1, slot);
        deadList[slot + 1] = thread.x;
    }
    particles[thread.x] = p;
}

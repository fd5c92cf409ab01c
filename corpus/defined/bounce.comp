#version 450
// Balls bounce in a box. Every float is a multiple of a quarter, so nothing is rounded.
layout(local_size_x = 1) in;
layout(std430, binding = 0) readonly buffer Seeds { int seeds[]; };
struct Ball { vec2 place; vec2 speed; };
layout(std430, binding = 1) buffer World { Ball balls[6]; float energy; int bounces; int nearest; };

const float WALL = 40.0;

Ball spawn(int seed) {
    ivec4 parts = ivec4(bitfieldExtract(seed, 3, 6), bitfieldExtract(seed, 11, 6),
                        bitfieldExtract(seed, 18, 5), bitfieldExtract(seed, 25, 5));
    return Ball(vec2(parts.xy), vec2(parts.zw) * 0.25 + 0.25);
}

bool reflectAt(inout float place, inout float speed) {
    if (abs(place) <= WALL)
        return false;
    place = (place < 0.0 ? -2.0 : 2.0) * WALL - place;
    speed = -speed;
    return true;
}

void main() {
    Ball all[6];
    for (int i = 0; i < 6; i++)
        all[i] = spawn(seeds[i + 4]);
    int hits = 0;
    mat2 turn = mat2(0.0, 1.0, -1.0, 0.0);
    for (int tick = 0; tick < 24; tick++) {
        for (int i = 0; i < 6; i++) {
            all[i].speed.y -= 0.25;
            all[i].place += all[i].speed;
            if (reflectAt(all[i].place.x, all[i].speed.x))
                hits++;
            if (reflectAt(all[i].place.y, all[i].speed.y))
                hits += 16;
            if (tick == 11 + i)
                all[i].speed = turn * all[i].speed;
        }
    }
    float sum = 1.0, best = 1.0e6;
    int closest = -1;
    for (int i = 0; i < 6; i++) {
        balls[i] = Ball(all[i].place + 0.125, all[i].speed + 0.125);
        sum += dot(all[i].speed, all[i].speed);
        vec2 gap = all[i].place - vec2(3.0, -7.0);
        if (best > dot(gap, gap)) {
            best = dot(gap, gap);
            closest = i * 1000 + int(gap.x);
        }
    }
    energy = sum;
    bounces = hits;
    nearest = closest;
}

#version 450
// Runs its input as the program of a stack machine, and writes a single checksum.
layout(local_size_x = 1) in;
layout(std430, binding = 0) readonly buffer Program { uint code[]; };
layout(std430, binding = 1) buffer Verdict { int checksum; };

struct Machine { int stack[8]; int depth; int faults; };

void push(inout Machine m, int value) {
    if (m.depth >= 8) {
        m.faults++;
        m.depth = 4;
    }
    m.stack[m.depth++] = value;
}

int pop(inout Machine m) {
    if (m.depth <= 0) {
        m.faults += 100;
        return m.faults - 250;
    }
    return m.stack[--m.depth];
}

int apply(uint operation, int a, int b) {
    switch (operation) {
    case 0u: return a + b;
    case 1u: return a - b;
    case 2u: return a * (b & 63);
    case 3u: return a / ((b & 31) + 2);
    case 4u: return a << (b & 7);
    case 5u: return bitfieldInsert(a, b, 5, 9);
    case 6u: return a < b ? ~a : b;
    default: return -a | 1;
    }
}

void main() {
    Machine m = Machine(int[8](0, 0, 0, 0, 0, 0, 0, 0), 0, 0);
    int sum = 17;
    for (int at = 0; at < 96; at++) {
        uint word = code[at];
        uint operation = bitfieldExtract(word, 13, 4);
        if (operation >= 8u) {
            push(m, bitfieldExtract(int(word), 17, 11));
            continue;
        }
        int b = pop(m), a = pop(m), result = apply(operation, a, b);
        push(m, result);
        sum = sum * 31 + result;
        bool odd = (result & 1) == 1, far = at > 40;
        if (odd && far)
            at += 1;
    }
    checksum = sum ^ m.faults;
}

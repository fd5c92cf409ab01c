#version 450
// Fills a hash table with open addressing, deletes some keys, and sorts the rest.
layout(local_size_x = 1) in;
layout(std430, binding = 0) readonly buffer Keys { uint keys[]; };
layout(std430, binding = 1) buffer Summary { uint probes; uint found; uint digest; uint sorted[23]; };

const uint SLOTS = 23u, EMPTY = 0u, GRAVE = 1u;
uint table[SLOTS];
uint steps;

uint scramble(uint key) {
    key ^= key >> 15;
    key *= 0x2c1b3c6du;
    return key ^ (key << 7 | key >> 25);
}

uint slotOf(uint key, bool inserting) {
    uint slot = scramble(key) % SLOTS;
    for (uint tries = 0u; tries < SLOTS; tries++) {
        steps++;
        uint held = table[slot];
        if (held == key || held == EMPTY || (inserting && held == GRAVE))
            return slot;
        slot = (slot + 1u + key / 0x40000000u) % SLOTS;
    }
    return SLOTS;
}

void sortTable() {
    for (int i = 1; i != int(SLOTS); i++) {
        uint moving = table[i];
        int j = i;
        while (j > 0 && table[j - 1] > moving) {
            table[j] = table[j - 1];
            j--;
        }
        table[j] = moving;
    }
}

void main() {
    steps = 0u;
    for (uint i = 0u; i < SLOTS; i++)
        table[i] = EMPTY;
    for (int i = 0; i < 17; i++) {
        uint key = keys[i] | 2u, slot = slotOf(key, true);
        if (slot != SLOTS)
            table[slot] = key;
    }
    uint hits = 0u;
    for (int i = 8; i < 28; i += 2) {
        uint key = keys[i] | 2u, slot = slotOf(key, false);
        if (slot == SLOTS || table[slot] != key)
            continue;
        hits++;
        if ((bitCount(key) & 1) == 1)
            table[slot] = GRAVE;
    }
    sortTable();
    uint sum = 0u;
    for (uint i = 0u; i < SLOTS; i++) {
        sorted[i] = table[i];
        sum = sum * 33u + bitfieldReverse(table[i]);
    }
    probes = steps;
    found = hits;
    digest = ~sum;
}

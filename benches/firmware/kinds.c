// Firmware of several kinds, for measuring a core. It runs the one numbered KIND for ROUNDS rounds.
#include "board.h"

#ifndef KIND
#define KIND 0
#endif
#ifndef ROUNDS
#define ROUNDS 100
#endif

static uint32_t next_random(uint32_t* state) { return *state = *state * 1664525 + 1013904223; }

// Arithmetic in a tight loop, on bytes and a table.
uint32_t checksum(uint32_t seed) {
    static uint32_t table[256];
    static uint8_t message[8192];
    for (uint32_t i = 0; i < 256; ++i) {
        table[i] = i;
        for (int bit = 0; bit < 8; ++bit) table[i] = table[i] >> 1 ^ (table[i] & 1) * 0xedb88320;
    }
    for (size_t i = 0; i < sizeof message; ++i) message[i] = next_random(&seed) >> 24;
    uint32_t sum = ~0u;
    for (size_t i = 0; i < sizeof message; ++i) sum = table[(sum ^ message[i]) & 0xff] ^ sum >> 8;
    return sum;
}

// Loads and multiplications.
uint32_t matrices(uint32_t seed) {
    enum { SIDE = 28 };
    static uint32_t left[SIDE][SIDE], right[SIDE][SIDE];
    for (int i = 0; i < SIDE * SIDE; ++i) {
        left[i / SIDE][i % SIDE] = next_random(&seed);
        right[i % SIDE][i / SIDE] = next_random(&seed);
    }
    uint32_t sum = 0;
    for (int row = 0; row < SIDE; ++row)
        for (int column = 0; column < SIDE; ++column) {
            uint32_t product = 0;
            for (int i = 0; i < SIDE; ++i) product += left[row][i] * right[i][column];
            sum = sum * 31 + product;
        }
    return sum;
}

struct Node {
    uint32_t key;
    struct Node* children[2];
};

static int is_less(uint32_t left, uint32_t right) { return left < right; }
static int (*volatile ordering)(uint32_t, uint32_t) = is_less;

static uint32_t fold(const struct Node* node) {
    return node ? fold(node->children[0]) * 3 + (fold(node->children[1]) ^ node->key) : 1;
}

// Calls, returns, pointers, and branches that cannot be predicted.
uint32_t trees(uint32_t seed) {
    static struct Node nodes[1024];
    struct Node* root = NULL;
    for (struct Node* node = nodes; node < nodes + 1024; ++node) {
        *node = (struct Node){.key = next_random(&seed)};
        struct Node** place = &root;
        while (*place) place = &(*place)->children[ordering((*place)->key, node->key)];
        *place = node;
    }
    return fold(root);
}

// 256 different functions with a branch and a short loop, which come to over 50 KiB.
static uint32_t pool[256];
#define MIX(n, k)                                                                                  \
    x = (x << (n * k % 13 + 1) | x >> (31 - n * k % 13)) + (pool[(n + k) % 256] ^ y),              \
    y += x * (n + k)
#define STAGE(n)                                                                                   \
    __attribute__((noinline)) static uint32_t stage_##n(uint32_t x, uint32_t y) {                  \
        MIX(n, 1), MIX(n, 2), MIX(n, 3), MIX(n, 4);                                                \
        if ((x & 7) == n % 8) pool[y % 256] ^= x, MIX(n, 5);                                       \
        for (uint32_t i = 0; i < 2 + n % 2; ++i) MIX(n, 6);                                        \
        MIX(n, 7), MIX(n, 8), MIX(n, 9);                                                           \
        return pool[n % 256] = x ^ y;                                                              \
    }
#define CALL(n) seed += stage_##n(seed, n);
#define FOUR(f, n) f(n##0) f(n##1) f(n##2) f(n##3)
#define SIXTEEN(f, n) FOUR(f, n##0) FOUR(f, n##1) FOUR(f, n##2) FOUR(f, n##3)
#define SIXTY_FOUR(f, n) SIXTEEN(f, n##0) SIXTEEN(f, n##1) SIXTEEN(f, n##2) SIXTEEN(f, n##3)
#define ALL(f) SIXTY_FOUR(f, 1) SIXTY_FOUR(f, 2) SIXTY_FOUR(f, 3) SIXTY_FOUR(f, 4)
ALL(STAGE)

uint32_t large(uint32_t seed) {
    for (int pass = 0; pass < 8; ++pass) {
        ALL(CALL)
    }
    return seed;
}

int main(void) {
    uint32_t (*const kinds[])(uint32_t) = {checksum, matrices, trees, large};
    uint32_t sum = 1;
    for (int round = 0; round < ROUNDS; ++round) sum = sum * 31 + kinds[KIND](sum);
    print("checksum %x\n", sum);
    return 0;
}

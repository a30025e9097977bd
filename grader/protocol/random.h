#ifndef WARPGRADE_PROTOCOL_RANDOM_H
#define WARPGRADE_PROTOCOL_RANDOM_H

// The sequences of cuRAND's host API, which are the same from a GPU and from its generator on the host.

#include <stdbool.h>
#include <stdint.h>

enum random_engine {
    RANDOM_XORWOW,
    RANDOM_PHILOX,
};

enum random_distribution {
    RANDOM_BITS,
    RANDOM_UNIFORM,
    RANDOM_NORMAL,
    RANDOM_LOG_NORMAL,
};

struct random_draw {
    uint32_t engine, distribution;
    uint64_t seed;
    uint64_t position; // the generator's offset, plus what random_advance gave for each draw since
    uint32_t is_double;
    uint32_t restarts; // the seed or the offset has been set since the last draw
};

// The name of a curandRngType_t or a curandOrdering_t that is not here, or else NULL.
const char *random_lacking(uint64_t constant);

struct random_state;

struct random_state *random_new(void);
void random_free(struct random_state *state);
uint64_t random_advance(const struct random_draw *draw, uint64_t count);

// Gives the sine and the cosine for a normal float, which a GPU only approximates.
typedef void random_wave(float angle, float *sine, float *cosine);
// The values of a draw that is not of doubles are floats or 32-bit integers, which a double holds exactly.
void random_fill(struct random_state *state, const struct random_draw *draw, double mean, double deviation,
                 random_wave *wave, double *values, uint64_t count);

#endif

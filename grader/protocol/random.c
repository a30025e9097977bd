// A generator deals its results out to many subsequences in turn: XORWOW one result or one normal pair to
// each of 4,096, and Philox four results to each of 65,536. Results of different kinds use different numbers
// of words, so where each subsequence stands depends on the calls so far.
#include "protocol/random.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    XORWOW_STREAMS = 4096,
    XORWOW_WORDS = 5,
    XORWOW_BITS = 32 * XORWOW_WORDS,
    XORWOW_SPACING = 67, // subsequences are 2 to this apart
    XORWOW_INCREMENT = 362437,
    PHILOX_STREAMS = 65536,
    PHILOX_WORDS = 4,
};

struct xorwow {
    uint32_t shifted[XORWOW_WORDS], counter;
};

struct random_state {
    struct xorwow xorwow[XORWOW_STREAMS];
    uint64_t philox_counters[PHILOX_STREAMS];
};

const char *random_lacking(uint64_t constant)
{
    static const char *const NAMES[] = {
        [102] = "cuRAND's seeded ordering",    [104] = "cuRAND's dynamic ordering",
        [121] = "cuRAND's MRG32k3a generator", [141] = "cuRAND's MTGP32 generator",
        [142] = "cuRAND's MT19937 generator",  [200] = "cuRAND's Sobol32 generator",
        [201] = "cuRAND's Sobol32 generator",  [202] = "cuRAND's scrambled Sobol32 generator",
        [203] = "cuRAND's Sobol64 generator",  [204] = "cuRAND's scrambled Sobol64 generator"};
    return constant < sizeof NAMES / sizeof *NAMES ? NAMES[constant] : NULL;
}

struct random_state *random_new(void)
{
    struct random_state *state = calloc(1, sizeof *state);
    if (!state)
        error_out_of_memory();
    return state;
}

void random_free(struct random_state *state)
{
    free(state);
}

// Marsaglia's xorwow

static uint32_t xorwow_next(struct xorwow *state)
{
    uint32_t *v = state->shifted, t = v[0] ^ v[0] >> 2;
    memmove(v, v + 1, (XORWOW_WORDS - 1) * sizeof *v);
    v[4] ^= v[4] << 4 ^ t ^ t << 1;
    return v[4] + (state->counter += XORWOW_INCREMENT);
}

// The shifts are linear in the state's bits, so any number of steps is a matrix: what becomes of each bit.
struct jump {
    struct xorwow images[XORWOW_BITS];
};

static void jump_apply(const struct jump *jump, struct xorwow *state)
{
    uint32_t result[XORWOW_WORDS] = {0};
    for (unsigned word = 0; word < XORWOW_WORDS; word++)
        for (uint32_t bits = state->shifted[word]; bits; bits &= bits - 1)
            for (unsigned i = 0; i < XORWOW_WORDS; i++)
                result[i] ^= jump->images[32 * word + (unsigned)__builtin_ctz(bits)].shifted[i];
    memcpy(state->shifted, result, sizeof result);
}

static void xorwow_start(struct xorwow *streams, uint64_t seed, uint64_t position)
{
    uint32_t low = 1099087573U * ((uint32_t)seed ^ 0xaad26b49),
             high = 2591861531U * ((uint32_t)(seed >> 32) ^ 0xf7dcefdd);
    uint64_t rounds = position / XORWOW_STREAMS;
    struct xorwow state = {
        {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low},
        6615241 + low + high + XORWOW_INCREMENT * (uint32_t)rounds};
    struct jump jump = {0};
    for (unsigned bit = 0; bit < XORWOW_BITS; bit++) {
        jump.images[bit].shifted[bit / 32] = UINT32_C(1) << bit % 32;
        xorwow_next(&jump.images[bit]);
    }
    for (unsigned power = 0; power < XORWOW_SPACING; power++, rounds /= 2) {
        if (rounds % 2)
            jump_apply(&jump, &state);
        struct jump half = jump;
        for (unsigned bit = 0; bit < XORWOW_BITS; bit++)
            jump_apply(&half, &jump.images[bit]);
    }
    for (unsigned i = 0; i < XORWOW_STREAMS; i++) {
        streams[i] = state;
        if (i < position % XORWOW_STREAMS)
            xorwow_next(&streams[i]);
        jump_apply(&jump, &state);
    }
}

// Philox 4x32-10, of Salmon, Moraes, Dror and Shaw

static void philox(uint32_t words[PHILOX_WORDS], uint64_t seed, uint32_t stream, uint64_t counter)
{
    uint32_t key[2] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
    uint32_t a = (uint32_t)counter, b = (uint32_t)(counter >> 32), c = stream, d = 0;
    for (unsigned round = 0; round < 10; round++, key[0] += 0x9e3779b9, key[1] += 0xbb67ae85) {
        uint64_t first = UINT64_C(0xd2511f53) * a, second = UINT64_C(0xcd9e8d57) * c;
        a = (uint32_t)(second >> 32) ^ b ^ key[0];
        b = (uint32_t)second;
        c = (uint32_t)(first >> 32) ^ d ^ key[1];
        d = (uint32_t)first;
    }
    memcpy(words, (uint32_t[]){a, b, c, d}, PHILOX_WORDS * sizeof *words);
}

// Distributions

struct shaping {
    const struct random_draw *draw;
    double mean, deviation;
    random_wave *wave;
};

static bool comes_in_pairs(const struct random_draw *draw)
{
    return draw->distribution == RANDOM_NORMAL || draw->distribution == RANDOM_LOG_NORMAL;
}

static double uniform(const struct random_draw *draw, const uint32_t *words)
{
    if (draw->is_double)
        return (double)(words[0] ^ (uint64_t)words[1] << 21) * 0x1p-53 + 0x1p-54;
    return (float)words[0] * 0x1p-32F + 0x1p-33F;
}

// By the transform of Box and Muller.
static void normal_pair(const struct shaping *shaping, const uint32_t *words, double pair[2])
{
    const struct random_draw *draw = shaping->draw;
    bool is_log = draw->distribution == RANDOM_LOG_NORMAL;
    if (draw->is_double) {
        double radius = sqrt(-2 * log(uniform(draw, words))), angle = 2 * M_PI * uniform(draw, words + 2);
        for (unsigned i = 0; i < 2; i++) {
            double value = fma(radius * (i ? cos(angle) : sin(angle)), shaping->deviation, shaping->mean);
            pair[i] = is_log ? exp(value) : value;
        }
        return;
    }
    const float step = 0x1p-32F * (float)(2 * M_PI);
    float radius = sqrtf(-2 * logf((float)uniform(draw, words))), waves[2];
    shaping->wave(fmaf((float)words[1], step, step / 2), &waves[0], &waves[1]);
    for (unsigned i = 0; i < 2; i++) {
        float value = fmaf(radius * waves[i], (float)shaping->deviation, (float)shaping->mean);
        pair[i] = is_log ? expf(value) : value;
    }
}

// Gives one value, or a pair.
static void shape(const struct shaping *shaping, const uint32_t *words, double *values)
{
    if (comes_in_pairs(shaping->draw))
        normal_pair(shaping, words, values);
    else
        *values = shaping->draw->distribution == RANDOM_BITS ? *words : uniform(shaping->draw, words);
}

static void fill_from_xorwow(struct xorwow *streams, const struct shaping *shaping, double *values,
                             uint64_t count)
{
    const struct random_draw *draw = shaping->draw;
    unsigned together = 1 + comes_in_pairs(draw);
    if (draw->restarts)
        xorwow_start(streams, draw->seed, draw->position);
    for (uint64_t i = 0; i < count / together; i++) {
        uint32_t words[4] = {0};
        for (unsigned word = 0; word < together << (draw->is_double != 0); word++)
            words[word] = xorwow_next(&streams[(draw->position + i) % XORWOW_STREAMS]);
        shape(shaping, words, values + i * together);
    }
}

static void fill_from_philox(uint64_t *counters, const struct shaping *shaping, double *values,
                             uint64_t count)
{
    const struct random_draw *draw = shaping->draw;
    uint64_t turn = draw->position / PHILOX_WORDS;
    size_t width = draw->is_double ? 2 : 1;
    for (unsigned i = 0; draw->restarts && i < PHILOX_STREAMS; i++)
        counters[i] = turn / PHILOX_STREAMS + (i < turn % PHILOX_STREAMS);
    for (unsigned at = draw->position % PHILOX_WORDS; count; at = 0, turn++) {
        uint32_t stream = turn % PHILOX_STREAMS, words[2 * PHILOX_WORDS];
        double four[PHILOX_WORDS] = {0};
        for (size_t i = 0; i < width; i++)
            philox(words + i * PHILOX_WORDS, draw->seed, stream, counters[stream] + i);
        for (unsigned i = 0; i < PHILOX_WORDS; i += 1 + comes_in_pairs(draw))
            shape(shaping, words + i * width, four + i);
        for (; at < PHILOX_WORDS && count; at++, count--)
            *values++ = four[at];
        counters[stream] += at == PHILOX_WORDS ? width : 0;
    }
}

uint64_t random_advance(const struct random_draw *draw, uint64_t count)
{
    return draw->engine == RANDOM_XORWOW && comes_in_pairs(draw) ? count / 2 : count;
}

void random_fill(struct random_state *state, const struct random_draw *draw, double mean, double deviation,
                 random_wave *wave, double *values, uint64_t count)
{
    struct shaping shaping = {draw, mean, deviation, wave};
    if (draw->engine == RANDOM_XORWOW)
        fill_from_xorwow(state->xorwow, &shaping, values, count);
    else
        fill_from_philox(state->philox_counters, &shaping, values, count);
}

#include "device/exec/schedule.h"

#include "device/exec/lanes.h"

enum {
    SHUFFLE_ROUNDS = 6
};

static uint64_t scramble(uint64_t key, uint64_t value)
{
    return hash_mix(hash_mix(key, value), key) >> 32;
}

// A grid is too large to list, so the shuffle is a Feistel network on the next power of four, applied until
// it gives a number within the grid. Running its rounds backwards undoes it.
static uint64_t shuffle(const struct block_sequence *sequence, uint64_t number, bool backwards)
{
    unsigned bits = (65 - (unsigned)__builtin_clzll(sequence->count)) / 2;
    uint64_t low = (UINT64_C(1) << bits) - 1;
    do {
        uint64_t halves[2] = {number & low, number >> bits};
        for (unsigned i = 0; i < SHUFFLE_ROUNDS; i++) {
            unsigned round = backwards ? SHUFFLE_ROUNDS - 1 - i : i;
            halves[round % 2] ^= scramble(hash_mix(sequence->key, round), halves[1 - round % 2]) & low;
        }
        number = halves[1] << bits | halves[0];
    } while (number >= sequence->count);
    return number;
}

static uint64_t permute(const struct block_sequence *sequence, uint64_t number, bool backwards)
{
    return sequence->schedule == SCHEDULE_REVERSED ? sequence->count - 1 - number
                                                   : shuffle(sequence, number, backwards);
}

struct block_sequence sequence_new(enum schedule schedule, uint64_t key, uint64_t count)
{
    return (struct block_sequence){schedule, key, count, .in_order = schedule == SCHEDULE_FORWARD};
}

uint64_t sequence_next(struct block_sequence *sequence)
{
    if (!sequence->in_order)
        return permute(sequence, sequence->started++, false);
    while (sequence->out_of_order &&
           permute(sequence, sequence->next_in_order, true) < sequence->out_of_order)
        sequence->next_in_order++;
    sequence->started++;
    return sequence->next_in_order++;
}

void sequence_put_in_order(struct block_sequence *sequence)
{
    if (!sequence->in_order)
        sequence->out_of_order = sequence->started;
    sequence->in_order = true;
}

unsigned sequence_pick_warp(const struct block_sequence *sequence, uint32_t warps, uint64_t salt)
{
    if (sequence->schedule == SCHEDULE_REVERSED)
        return lanes_last(warps);
    for (uint64_t skipped = scramble(sequence->key, salt) % lanes_count(warps); skipped; skipped--)
        warps &= warps - 1;
    return lanes_first(warps);
}

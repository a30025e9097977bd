#include "protocol/secret_values.h"

#include <math.h>
#include <string.h>

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define LARGEST_HALF 65504.0

// SplitMix64's finaliser.
static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static bool is_whole(struct element_type type)
{
    return type.number_class == NUMBER_SIGNED || type.number_class == NUMBER_UNSIGNED;
}

bool secret_series_is_valid(const struct secret_series *series)
{
    unsigned size = series->type.size;
    if (!isfinite(series->least) || !isfinite(series->most) || series->least > series->most)
        return false;
    if (is_whole(series->type))
        return (size == 1 || size == 2 || size == 4 || size == 8) && ceil(series->least) <= series->most;
    if (series->type.number_class == NUMBER_FLOAT)
        return size == 2 || size == 4 || size == 8;
    return series->type.number_class == NUMBER_BFLOAT && size == 2;
}

// The nearest value that the type has.
static __int128 whole_bound(struct element_type type, double bound)
{
    __int128 values = (__int128)1 << 8 * type.size;
    __int128 lowest = type.number_class == NUMBER_SIGNED ? -values / 2 : 0, highest = lowest + values - 1;
    return bound <= (double)lowest ? lowest : bound >= (double)highest ? highest : (__int128)bound;
}

// Rounded towards zero.
static uint64_t half_bits(double value)
{
    double size = fmin(fabs(value), LARGEST_HALF);
    int exponent = size < 0x1p-14 ? -14 : ilogb(size);
    return (value < 0 ? 0x8000 : 0) + ((uint64_t)(exponent + 14) << 10) +
           (uint64_t)ldexp(size, 10 - exponent);
}

static uint64_t real_bits(struct element_type type, double value)
{
    uint64_t wide;
    uint32_t narrow;
    memcpy(&wide, &value, sizeof wide);
    memcpy(&narrow, &(float){(float)value}, sizeof narrow);
    if (type.size == 2)
        return type.number_class == NUMBER_BFLOAT ? narrow >> 16 : half_bits(value);
    return type.size == sizeof narrow ? narrow : wide;
}

void secret_series_fill(const struct secret_series *series, uint64_t first, size_t count, void *into)
{
    struct element_type type = series->type;
    uint64_t key = mix(mix(series->seed + GOLDEN_RATIO) + series->number);
    __int128 lowest = whole_bound(type, ceil(series->least));
    unsigned __int128 choices = (unsigned __int128)(whole_bound(type, floor(series->most)) - lowest + 1);
    for (size_t i = 0; i < count; i++) {
        uint64_t random = mix(key + (first + i) * GOLDEN_RATIO);
        double share = (double)(random >> 11) * 0x1p-53;
        uint64_t bits = is_whole(type) ? (uint64_t)lowest + (uint64_t)(random * choices >> 64)
                                       : real_bits(type, series->least * (1 - share) + series->most * share);
        // A constant size makes the usual case one store.
        if (type.size == sizeof(uint32_t))
            memcpy((char *)into + i * sizeof(uint32_t), &bits, sizeof(uint32_t));
        else
            memcpy((char *)into + i * type.size, &bits, type.size);
    }
}

const char *secret_input_problem(struct arena *arena, const struct secret_input *input, const char *why)
{
    if (!input)
        return arena_printf(arena, "A buffer given to warpgrade_input could not be filled: %s.", why);
    return arena_printf(arena, "Argument %u of %s (counting from 0) could not be given its test values: %s.",
                        input->argument, input->kernel, why);
}

struct address_span secret_late_chunk(struct address_span input, unsigned element_size,
                                      struct address_span copied, uint64_t sent_until)
{
    uint64_t offset = copied.address - input.address;
    if (sent_until <= input.address || copied.address < sent_until || offset >= input.size ||
        offset % element_size)
        return (struct address_span){0};
    uint64_t size = copied.size < input.size - offset ? copied.size : input.size - offset;
    return (struct address_span){copied.address, size - size % element_size};
}

struct address_span argument_span(struct address_span allocation, uint64_t pointer, const uint64_t *pointers,
                                  size_t count)
{
    uint64_t begin = allocation.address, end = begin + allocation.size;
    for (size_t i = 0; i < count; i++) {
        if (pointers[i] >= allocation.address && pointers[i] < pointer)
            begin = pointer;
        if (pointers[i] > pointer && pointers[i] < end)
            end = pointers[i];
    }
    return (struct address_span){begin, end - begin};
}

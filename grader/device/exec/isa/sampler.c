// A coordinate has eight binary places, and so has the weight of each texel that filtering blends.
#include "device/exec/isa/sampler.h"

#include "device/exec/isa/number.h"

#include <math.h>

enum {
    WHOLE_WEIGHT = 256,
    // How many bits below the largest texel's last place take part in a blend.
    GUARD_BITS = 4,
    OUTSIDE = -1,
};

// The two texels that a coordinate lies between, each OUTSIDE where it is border.
struct span {
    int64_t ends[2];
    int weight; // of the second
};

// Texels

static bool is_signed(const struct texture *texture)
{
    return texture->kind == TEXTURE_SIGNED;
}

static bool is_normalized(const struct texture *texture)
{
    return texture->normalized_read && texture->kind != TEXTURE_FLOAT;
}

static const struct number_format *float_format(const struct texture *texture)
{
    return texture->channel_bits == 16 ? &FORMAT_F16 : &FORMAT_F32;
}

// The integer that stands for 1.
static double full_scale(const struct texture *texture, unsigned bits)
{
    return (double)low_mask(bits - is_signed(texture));
}

// The border colour is stored as a texel would be.
static uint32_t border_channel(const struct texture *texture, unsigned channel)
{
    float colour = texture->border[channel];
    if (texture->kind == TEXTURE_FLOAT)
        return (uint32_t)number_round(float_format(texture), colour, ROUND_NEAREST_EVEN);
    if (!is_normalized(texture))
        return float_bits(colour);
    double clamped = fmin(fmax(colour, is_signed(texture) ? -1 : 0), 1);
    return (uint32_t)lround(clamped * full_scale(texture, texture->channel_bits));
}

static uint32_t stored_channel(const struct texels *texels, const int64_t place[3], unsigned channel)
{
    const struct texture *texture = texels->texture;
    if (place[0] == OUTSIDE || place[1] == OUTSIDE || place[2] == OUTSIDE)
        return border_channel(texture, channel);
    unsigned size = texture->channel_bits / 8;
    uint64_t offset = (uint64_t)place[2] * texture->slice_pitch + (uint64_t)place[1] * texture->row_pitch +
                      (uint64_t)place[0] * texture_texel_size(texture) + channel * size;
    uint32_t stored = 0;
    if (offset < texels->size && size <= texels->size - offset)
        memcpy(&stored, texels->bytes + offset, size);
    return stored;
}

static double value_of(const struct texture *texture, uint32_t stored, unsigned channel)
{
    if (texture->kind == TEXTURE_FLOAT)
        return number_value(float_format(texture), stored);
    double whole = (double)(int64_t)extend(stored, texture->channel_bits, is_signed(texture));
    double value = fmax(whole / full_scale(texture, texture->channel_bits), -1);
    if (!texture->srgb || channel == 3)
        return value;
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static uint32_t read_channel(const struct texels *texels, const int64_t place[3], unsigned channel)
{
    const struct texture *texture = texels->texture;
    if (channel >= texture->channels)
        return 0;
    uint32_t stored = stored_channel(texels, place, channel);
    if (texture->channel_bits == 32)
        return stored;
    if (texture->kind == TEXTURE_FLOAT || is_normalized(texture))
        return float_bits((float)value_of(texture, stored, channel));
    return (uint32_t)extend(stored, texture->channel_bits, is_signed(texture));
}

// Addressing

static int64_t modulo(int64_t value, int64_t period)
{
    return (value % period + period) % period;
}

// Without normalised coordinates, wrapping and mirroring clamp.
static bool clamps(const struct texture *texture, unsigned axis)
{
    enum texture_address_mode mode = texture->address_modes[axis];
    return mode == TEXTURE_CLAMP || (mode != TEXTURE_BORDER && !texture->normalized_coordinates);
}

static int64_t address(const struct texture *texture, unsigned axis, int64_t index)
{
    int64_t size = texture_size(texture, axis);
    if (index >= 0 && index < size)
        return index;
    if (clamps(texture, axis))
        return index < 0 ? 0 : size - 1;
    if (texture->address_modes[axis] == TEXTURE_BORDER)
        return OUTSIDE;
    if (texture->address_modes[axis] == TEXTURE_WRAP)
        return modulo(index, size);
    index = modulo(index, 2 * size);
    return index < size ? index : 2 * size - 1 - index;
}

static struct span span_of(const struct texture *texture, const struct texture_sample *sample, unsigned axis,
                           bool between)
{
    if (axis >= sample->dimensions) {
        int64_t last = texture_size(texture, axis) - 1, slice = axis < 2               ? 0
                                                                : sample->slice < last ? sample->slice
                                                                                       : last;
        return (struct span){{slice, slice}, 0};
    }
    double x = isnan(sample->coordinates[axis]) ? 0 : sample->coordinates[axis];
    if (texture->normalized_coordinates)
        x = floor(x * 0x1p21) / 0x1p21 * texture_size(texture, axis);
    x = fmin(fmax(x, -0x1p50), 0x1p50) + sample->offsets[axis];
    int64_t fixed = (int64_t)floor(between ? (x - 0.5) * WHOLE_WEIGHT + 0.5 : x * WHOLE_WEIGHT);
    int weight = (int)modulo(fixed, WHOLE_WEIGHT);
    int64_t first = (fixed - weight) / WHOLE_WEIGHT;
    struct span span = {{address(texture, axis, first), address(texture, axis, first + 1)}, weight};
    if (clamps(texture, axis) && span.ends[0] == span.ends[1])
        span.weight = 0;
    return span;
}

// Filtering

static int share(int weight, int fraction)
{
    return (weight * fraction + WHOLE_WEIGHT / 2) / WHOLE_WEIGHT;
}

// Bit n of a corner's number says which end of axis n it is. The whole weight is split along z, x and then y,
// and one side of each split is rounded.
static int weight_of(const struct span spans[3], unsigned corner)
{
    int weight = corner & 4 ? spans[2].weight : WHOLE_WEIGHT - spans[2].weight;
    int right = share(weight, spans[0].weight);
    if (corner & 1) {
        int lower = share(right, spans[1].weight);
        return corner & 2 ? lower : right - lower;
    }
    int upper = share(weight - right, WHOLE_WEIGHT - spans[1].weight);
    return corner & 2 ? weight - right - upper : upper;
}

static double blend_floats(const struct number_format *format, const double values[4], const int weights[4])
{
    double largest = 0, sum = 0;
    for (unsigned i = 0; i < 4; i++)
        largest = fmax(largest, fabs(values[i]));
    double unit = isnormal(largest) ? ldexp(1, ilogb(largest) - (int)format->fraction_bits - GUARD_BITS) : 1;
    for (unsigned i = 0; i < 4; i++)
        sum += trunc(values[i] / unit) * weights[i];
    return sum * unit / WHOLE_WEIGHT;
}

// Normalised integers are blended into 16 bits. `sum` has eight binary places.
static double scale_blended_integers(const struct texture *texture, int64_t sum)
{
    int64_t wide = (sum + WHOLE_WEIGHT / 2) >> 8;
    if (texture->channel_bits == 8)
        wide = is_signed(texture) ? sum + (((sum >> 4) + (sum >> 12) + 4) >> 3) : sum + wide;
    return fmax((double)wide / full_scale(texture, 16), -1);
}

static uint32_t blend(const struct texels *texels, const struct span spans[3], unsigned channel)
{
    const struct texture *texture = texels->texture;
    double values[8] = {0};
    int weights[8];
    int64_t sum = 0;
    for (unsigned corner = 0; corner < 8; corner++) {
        weights[corner] = weight_of(spans, corner);
        if (weights[corner] == 0)
            continue;
        int64_t place[] = {spans[0].ends[corner & 1], spans[1].ends[corner >> 1 & 1],
                           spans[2].ends[corner >> 2]};
        uint32_t stored = stored_channel(texels, place, channel);
        values[corner] = value_of(texture, stored, channel);
        sum += (int64_t)extend(stored, texture->channel_bits, is_signed(texture)) * weights[corner];
    }
    if (texture->kind != TEXTURE_FLOAT && !texture->srgb)
        return float_bits((float)scale_blended_integers(texture, sum));
    const struct number_format *format = float_format(texture);
    double blended = blend_floats(format, values, weights) + blend_floats(format, values + 4, weights + 4);
    return float_bits((float)number_value(format, number_round(format, blended, ROUND_NEAREST_AWAY)));
}

void sampler_fetch(const struct texels *texels, const int64_t place[3], uint32_t channels[TEXEL_CHANNELS])
{
    bool inside = true;
    for (unsigned axis = 0; axis < 3; axis++)
        inside &= place[axis] >= 0 && place[axis] < texture_size(texels->texture, axis);
    for (unsigned channel = 0; channel < TEXEL_CHANNELS; channel++)
        channels[channel] = inside ? read_channel(texels, place, channel) : 0;
}

void sampler_sample(const struct texels *texels, const struct texture_sample *sample,
                    uint32_t channels[TEXEL_CHANNELS])
{
    const struct texture *texture = texels->texture;
    struct span spans[3];
    int64_t place[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        spans[axis] = span_of(texture, sample, axis, texture->filtered);
        place[axis] = spans[axis].ends[0];
    }
    for (unsigned channel = 0; channel < TEXEL_CHANNELS; channel++)
        channels[channel] = texture->filtered && channel < texture->channels
                                ? blend(texels, spans, channel)
                                : read_channel(texels, place, channel);
}

void sampler_gather(const struct texels *texels, const struct texture_sample *sample, unsigned channel,
                    uint32_t corners[4])
{
    static const unsigned order[4][2] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    struct span spans[3];
    for (unsigned axis = 0; axis < 3; axis++)
        spans[axis] = span_of(texels->texture, sample, axis, true);
    for (unsigned i = 0; i < 4; i++) {
        int64_t place[] = {spans[0].ends[order[i][0]], spans[1].ends[order[i][1]], spans[2].ends[0]};
        corners[i] = read_channel(texels, place, channel);
    }
}

unsigned sampler_project_on_cube(struct texture_sample *sample)
{
    float x = sample->coordinates[0], y = sample->coordinates[1], z = sample->coordinates[2];
    unsigned axis = fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y) ? 2 : fabsf(y) >= fabsf(x) ? 1 : 0;
    float major = sample->coordinates[axis];
    unsigned face = 2 * axis + (major < 0);
    const float across[] = {-z, z, x, x, x, -x}, down[] = {-y, -y, z, -z, -y, -y};
    sample->coordinates[0] = (across[face] / fabsf(major) + 1) / 2;
    sample->coordinates[1] = (down[face] / fabsf(major) + 1) / 2;
    return face;
}

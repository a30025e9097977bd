// A coordinate has eight binary places, and so has the weight of each texel that filtering blends.
#include "device/exec/isa/sampler.h"

#include "device/exec/isa/half.h"

enum {
    WHOLE_WEIGHT = 256,
    // How many bits below the largest texel's last place take part in a blend.
    GUARD_BITS = 4,
    OUTSIDE = -1,
};

// The two texels that each lane's coordinate lies between, each OUTSIDE where it is border.
struct span {
    int32_t ends[2][WARP_LANES];
    int32_t weights[WARP_LANES]; // of the second
};

// Bit n of a corner's number says which end of axis n it is.
struct corner {
    uint64_t offsets[WARP_LANES];
    lane_mask on_border;
};

LANES_INLINE double lesser(double a, double b)
{
    return a < b ? a : b;
}

// `b` if `a` is a NaN.
LANES_INLINE double greater(double a, double b)
{
    return a > b ? a : b;
}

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

static void find_corner(struct corner *corner, const struct texture *texture, const struct span spans[3],
                        unsigned number)
{
    const int32_t *x = spans[0].ends[number & 1], *y = spans[1].ends[number >> 1 & 1],
                  *z = spans[2].ends[number >> 2];
    uint32_t texel_size = texture_texel_size(texture);
    int32_t signs[WARP_LANES];
    EACH_LANE(lane)
    {
        corner->offsets[lane] = (uint32_t)z[lane] * texture->slice_pitch +
                                (uint32_t)y[lane] * texture->row_pitch +
                                (uint64_t)(uint32_t)x[lane] * texel_size;
        signs[lane] = x[lane] | y[lane] | z[lane];
    }
    corner->on_border = lanes_from_signs(signs);
}

LANES_INLINE void read_stored_as(size_t size, uint32_t *restrict stored, const struct texels *texels,
                                 const struct corner *corner, unsigned channel)
{
    uint64_t reach = (channel + 1) * size, end = texels->size < reach ? 0 : texels->size - reach + 1;
    EACH_LANE(lane)
    {
        uint32_t value = 0;
        if (corner->offsets[lane] < end)
            memcpy(&value, texels->bytes + corner->offsets[lane] + channel * size, size);
        stored[lane] = value;
    }
}

static void read_stored(uint32_t *stored, const struct texels *texels, const struct corner *corner,
                        unsigned channel)
{
    if (texels->texture.channel_bits == 32)
        read_stored_as(4, stored, texels, corner, channel);
    else if (texels->texture.channel_bits == 16)
        read_stored_as(2, stored, texels, corner, channel);
    else
        read_stored_as(1, stored, texels, corner, channel);
    uint32_t border = corner->on_border ? border_channel(&texels->texture, channel) : 0;
    EACH_LANE_IN(lane, corner->on_border)
    stored[lane] = border;
}

// Of a channel that has fewer than 32 bits.
LANES_INLINE int32_t whole_of(const struct texture *texture, uint32_t stored)
{
    unsigned spare = 32 - texture->channel_bits;
    return is_signed(texture) ? (int32_t)(stored << spare) >> spare : (int32_t)(stored << spare >> spare);
}

static void find_values(double *restrict values, const struct texture *texture, const uint32_t *stored,
                        unsigned channel)
{
    if (texture->kind == TEXTURE_FLOAT && texture->channel_bits == 32) {
        EACH_LANE(lane)
        values[lane] = as_float(stored[lane]);
    } else if (texture->kind == TEXTURE_FLOAT) {
        EACH_LANE(lane)
        values[lane] = half_widen(stored[lane]);
    } else {
        double scale = full_scale(texture, texture->channel_bits);
        EACH_LANE(lane)
        values[lane] = greater(whole_of(texture, stored[lane]) / scale, -1);
    }
    for (unsigned lane = 0;
         texture->kind != TEXTURE_FLOAT && texture->srgb && channel != 3 && lane < WARP_LANES; lane++)
        values[lane] =
            values[lane] <= 0.04045 ? values[lane] / 12.92 : pow((values[lane] + 0.055) / 1.055, 2.4);
}

static void read_channel(uint32_t *results, const struct texels *texels, const struct corner *corner,
                         unsigned channel)
{
    const struct texture *texture = &texels->texture;
    if (channel >= texture->channels)
        return;
    read_stored(results, texels, corner, channel);
    if (texture->channel_bits == 32)
        return;
    if (texture->kind == TEXTURE_FLOAT || is_normalized(texture)) {
        double values[WARP_LANES];
        find_values(values, texture, results, channel);
        EACH_LANE(lane)
        results[lane] = values[lane] == values[lane] ? float_bits((float)values[lane]) : float_bits(NAN);
    } else {
        EACH_LANE(lane)
        results[lane] = (uint32_t)whole_of(texture, results[lane]);
    }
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

static int32_t repeat(const struct texture *texture, unsigned axis, int64_t index)
{
    int64_t size = texture_size(texture, axis);
    if (texture->address_modes[axis] == TEXTURE_WRAP)
        return (int32_t)modulo(index, size);
    index = modulo(index, 2 * size);
    return (int32_t)(index < size ? index : 2 * size - 1 - index);
}

static void address(int32_t *restrict ends, const struct texture *texture, unsigned axis,
                    const double *firsts, double step)
{
    double last = lesser(texture_size(texture, axis) - 1, INT32_MAX);
    int32_t outside[WARP_LANES];
    EACH_LANE(lane)
    {
        double index = firsts[lane] + step, clamped = lesser(greater(index, 0), last);
        ends[lane] = (int32_t)clamped;
        outside[lane] = -(clamped != index);
    }
    EACH_LANE_IN(lane, clamps(texture, axis) ? 0 : lanes_from_signs(outside))
    ends[lane] = texture->address_modes[axis] == TEXTURE_BORDER
                     ? OUTSIDE
                     : repeat(texture, axis, (int64_t)(firsts[lane] + step));
}

static void find_span(struct span *restrict span, const struct texture *texture,
                      const struct texture_samples *samples, unsigned axis, bool between)
{
    double size = texture_size(texture, axis), firsts[WARP_LANES];
    if (axis >= samples->dimensions) {
        uint32_t last = axis < 2 ? 0 : (uint32_t)lesser(size - 1, INT32_MAX);
        EACH_LANE(lane)
        {
            span->ends[0][lane] = span->ends[1][lane] =
                (int32_t)(samples->slices[lane] < last ? samples->slices[lane] : last);
            span->weights[lane] = 0;
        }
        return;
    }
    bool normalized = texture->normalized_coordinates;
    double shift = between ? 0.5 : 0;
    EACH_LANE(lane)
    {
        double x = as_float(samples->coordinates[axis][lane]);
        x = x == x ? x : 0;
        x = normalized ? floor(x * 0x1p21) * 0x1p-21 * size : x;
        x = lesser(greater(x, -0x1p50), 0x1p50) + samples->offsets[axis][lane];
        double fixed = floor((x - shift) * WHOLE_WEIGHT + shift);
        firsts[lane] = floor(fixed / WHOLE_WEIGHT);
        span->weights[lane] = (int32_t)(fixed - firsts[lane] * WHOLE_WEIGHT);
    }
    address(span->ends[0], texture, axis, firsts, 0);
    if (!between)
        return;
    address(span->ends[1], texture, axis, firsts, 1);
    for (unsigned lane = 0; clamps(texture, axis) && lane < WARP_LANES; lane++)
        span->weights[lane] = span->ends[0][lane] == span->ends[1][lane] ? 0 : span->weights[lane];
}

static void project_on_cube(struct texture_samples *samples)
{
    EACH_LANE(lane)
    {
        float x = as_float(samples->coordinates[0][lane]), y = as_float(samples->coordinates[1][lane]),
              z = as_float(samples->coordinates[2][lane]);
        unsigned axis = fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y) ? 2 : fabsf(y) >= fabsf(x) ? 1 : 0;
        float major = as_float(samples->coordinates[axis][lane]);
        unsigned face = 2 * axis + (major < 0);
        const float across[] = {-z, z, x, x, x, -x}, down[] = {-y, -y, z, -z, -y, -y};
        samples->coordinates[0][lane] = float_bits((across[face] / fabsf(major) + 1) / 2);
        samples->coordinates[1][lane] = float_bits((down[face] / fabsf(major) + 1) / 2);
        samples->slices[lane] = 6 * samples->slices[lane] + face;
    }
    samples->dimensions = 2;
}

// Filtering

// The corners that weigh anything in some lane.
struct footprint {
    unsigned corners;
    struct corner places[8];
    int32_t weights[8][WARP_LANES];
};

LANES_INLINE int32_t share(int32_t weight, int32_t fraction)
{
    return (weight * fraction + WHOLE_WEIGHT / 2) >> 8;
}

// The whole weight is split along z, x and then y, and one side of each split is rounded.
static void find_footprint(struct footprint *restrict footprint, const struct texture *texture,
                           const struct span spans[3], unsigned dimensions)
{
    footprint->corners = 0;
    for (unsigned first = 0; first < (dimensions == 3 ? 8 : 4); first += 4) {
        int32_t(*weights)[WARP_LANES] = footprint->weights + first;
        EACH_LANE(lane)
        {
            int32_t weight = first ? spans[2].weights[lane] : WHOLE_WEIGHT - spans[2].weights[lane];
            int32_t right = share(weight, spans[0].weights[lane]);
            weights[3][lane] = share(right, spans[1].weights[lane]);
            weights[1][lane] = right - weights[3][lane];
            weights[0][lane] = share(weight - right, WHOLE_WEIGHT - spans[1].weights[lane]);
            weights[2][lane] = weight - right - weights[0][lane];
        }
        for (unsigned corner = first; corner < first + 4; corner++) {
            int32_t any = 0;
            EACH_LANE(lane)
            any |= footprint->weights[corner][lane];
            footprint->corners |= (unsigned)(any != 0) << corner;
            if (any)
                find_corner(&footprint->places[corner], texture, spans, corner);
        }
    }
}

// Adds the blend of one slice's four corners.
static void blend_floats(double *restrict sums, const struct texels *texels,
                         const struct footprint *footprint, unsigned corners, unsigned channel)
{
    double values[8][WARP_LANES], largest[WARP_LANES] = {0}, units[WARP_LANES], scales[WARP_LANES],
                                  blends[WARP_LANES] = {0};
    EACH_LANE_IN(corner, corners)
    {
        uint32_t stored[WARP_LANES];
        read_stored(stored, texels, &footprint->places[corner], channel);
        find_values(values[corner], &texels->texture, stored, channel);
        EACH_LANE(lane)
        {
            values[corner][lane] = footprint->weights[corner][lane] ? values[corner][lane] : 0;
            largest[lane] = greater(fabs(values[corner][lane]), largest[lane]);
        }
    }
    uint64_t places = (uint64_t)(float_format(&texels->texture)->fraction_bits + GUARD_BITS) << 52;
    EACH_LANE(lane)
    {
        uint64_t unit = (double_bits(largest[lane]) & double_bits(INFINITY)) - places;
        units[lane] = ((largest[lane] > 0) & (largest[lane] < INFINITY)) ? as_double(unit) : 1;
        scales[lane] = as_double(2 * double_bits(1) - double_bits(units[lane]));
    }
    EACH_LANE_IN(corner, corners)
    EACH_LANE(lane)
    blends[lane] += trunc(values[corner][lane] * scales[lane]) * footprint->weights[corner][lane];
    EACH_LANE(lane)
    sums[lane] += blends[lane] * units[lane] / WHOLE_WEIGHT;
}

// To the nearest number of the format, and away from zero at a tie.
static void round_blends(uint32_t *restrict results, const struct number_format *format, const double *sums)
{
    uint64_t last_place = UINT64_C(1) << (52 - format->fraction_bits);
    double least = number_value(format, UINT64_C(1) << format->fraction_bits),
           most = number_value(format, number_largest(format));
    int32_t unusual[WARP_LANES];
    EACH_LANE(lane)
    {
        double size = fabs(sums[lane]);
        results[lane] =
            float_bits((float)as_double((double_bits(sums[lane]) + last_place / 2) & -last_place));
        unusual[lane] = -!(((size >= least) & (size <= most)) | (size == 0));
    }
    EACH_LANE_IN(lane, lanes_from_signs(unusual))
    results[lane] =
        float_bits((float)number_value(format, number_round(format, sums[lane], ROUND_NEAREST_AWAY)));
}

// Normalised integers are blended into 16 bits. A sum has eight binary places.
static void blend_integers(uint32_t *restrict results, const struct texels *texels,
                           const struct footprint *footprint, unsigned channel)
{
    const struct texture *texture = &texels->texture;
    uint32_t stored[WARP_LANES], sums[WARP_LANES] = {0};
    EACH_LANE_IN(corner, footprint->corners)
    {
        read_stored(stored, texels, &footprint->places[corner], channel);
        EACH_LANE(lane)
        sums[lane] += (uint32_t)whole_of(texture, stored[lane]) * (uint32_t)footprint->weights[corner][lane];
    }
    double scale = full_scale(texture, 16);
    bool is_narrow = texture->channel_bits == 8, has_sign = is_signed(texture);
    EACH_LANE(lane)
    {
        int32_t sum = (int32_t)sums[lane], wide = (int32_t)(sums[lane] + WHOLE_WEIGHT / 2) >> 8;
        wide = !is_narrow ? wide : has_sign ? sum + (((sum >> 4) + (sum >> 12) + 4) >> 3) : sum + wide;
        results[lane] = float_bits((float)greater(wide / scale, -1));
    }
}

static unsigned filter(const struct texels *texels, struct texture_samples *samples,
                       const struct span spans[3])
{
    const struct texture *texture = &texels->texture;
    struct footprint footprint;
    find_footprint(&footprint, texture, spans, samples->dimensions);
    for (unsigned channel = 0; channel < texture->channels; channel++) {
        if (texture->kind != TEXTURE_FLOAT && !texture->srgb) {
            blend_integers(samples->channels[channel], texels, &footprint, channel);
            continue;
        }
        double sums[WARP_LANES] = {0};
        for (unsigned slice = 0x0f; slice & 0xff; slice <<= 4)
            if (footprint.corners & slice)
                blend_floats(sums, texels, &footprint, footprint.corners & slice, channel);
        round_blends(samples->channels[channel], float_format(texture), sums);
    }
    return texture->channels << (samples->dimensions == 3 ? 3 : 2);
}

static unsigned fetch(const struct texels *texels, struct texture_samples *samples)
{
    const struct texture *texture = &texels->texture;
    struct span spans[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        int64_t size = texture_size(texture, axis);
        EACH_LANE(lane)
        {
            int64_t place = (int64_t)(int32_t)samples->coordinates[axis][lane] +
                            samples->offsets[axis][lane] + (axis == 2 ? samples->slices[lane] : 0);
            spans[axis].ends[0][lane] = place >= 0 && place < size ? (int32_t)place : OUTSIDE;
        }
    }
    struct corner corner;
    find_corner(&corner, texture, spans, 0);
    for (unsigned channel = 0; channel < texture->channels; channel++) {
        read_channel(samples->channels[channel], texels, &corner, channel);
        EACH_LANE_IN(lane, corner.on_border)
        samples->channels[channel][lane] = 0;
    }
    return texture->channels;
}

unsigned SIMD_NAME(sampler_run)(struct texels *texels, struct texture_samples *samples)
{
    static const unsigned GATHERED_CORNERS[TEXEL_CHANNELS] = {2, 3, 1, 0};
    struct texture *texture = &texels->texture;
    memset(samples->channels, 0, sizeof samples->channels);
    if (samples->sampling == SAMPLING_WHOLE)
        return fetch(texels, samples);
    if (samples->is_cube)
        project_on_cube(samples);
    texture->normalized_coordinates |= samples->is_cube;
    bool gathers = samples->sampling == SAMPLING_GATHER;
    struct span spans[3];
    for (unsigned axis = 0; axis < 3; axis++)
        find_span(&spans[axis], texture, samples, axis, gathers || texture->filtered);
    if (!gathers && texture->filtered)
        return filter(texels, samples, spans);
    struct corner corner;
    for (unsigned i = 0; i < TEXEL_CHANNELS; i++) {
        if (gathers || i == 0)
            find_corner(&corner, texture, spans, gathers ? GATHERED_CORNERS[i] : 0);
        read_channel(samples->channels[i], texels, &corner, gathers ? samples->gathered_channel : i);
    }
    return gathers ? TEXEL_CHANNELS : texture->channels;
}

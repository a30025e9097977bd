// The texture unit: from a warp's coordinates to four channels for each lane.
#ifndef WARPGRADE_DEVICE_EXEC_ISA_SAMPLER_H
#define WARPGRADE_DEVICE_EXEC_ISA_SAMPLER_H

#include "device/exec/isa/texture.h"
#include "device/exec/lanes.h"

#include <stddef.h>

enum {
    TEXEL_CHANNELS = 4,
    LARGEST_TEXEL = 16
};

enum sampling {
    SAMPLING_PLAIN,  // as the texture says
    SAMPLING_WHOLE,  // at whole coordinates, with zeros outside the texture
    SAMPLING_GATHER, // one channel of the four texels that filtering would blend
};

// Idle lanes may hold anything.
struct texture_samples {
    enum sampling sampling;
    unsigned gathered_channel;
    unsigned dimensions;
    bool is_cube;                        // the coordinates are a direction
    uint32_t coordinates[3][WARP_LANES]; // floats, unless they are whole
    int32_t offsets[3][WARP_LANES];      // in texels
    uint32_t slices[WARP_LANES];         // layers
    uint32_t channels[TEXEL_CHANNELS][WARP_LANES];
};

// Where the texels are in this process. What lies past `size` reads as zero.
struct texels {
    struct texture texture;
    const unsigned char *bytes;
    uint64_t size;
};

static inline uint32_t texture_size(const struct texture *texture, unsigned axis)
{
    return texture->size[axis] ? texture->size[axis] : 1;
}

static inline unsigned texture_texel_size(const struct texture *texture)
{
    return texture->channels * texture->channel_bits / 8;
}

// Fills in `channels`, and may change the rest. Gives the number of texels' channels read for each lane.
typedef unsigned sampler(struct texels *texels, struct texture_samples *samples);
SIMD_DECLARE(unsigned, sampler_run, (struct texels * texels, struct texture_samples *samples));

#endif

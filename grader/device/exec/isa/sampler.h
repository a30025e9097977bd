// The texture unit: from coordinates to four channels.
#ifndef WARPGRADE_DEVICE_EXEC_ISA_SAMPLER_H
#define WARPGRADE_DEVICE_EXEC_ISA_SAMPLER_H

#include "device/exec/isa/texture.h"

#include <stddef.h>

enum {
    TEXEL_CHANNELS = 4,
    LARGEST_TEXEL = 16
};

struct texture_sample {
    unsigned dimensions;
    float coordinates[3];
    int32_t offsets[3]; // in texels
    uint32_t slice;     // a layer or cube face
};

// Where the texels are in this process. What lies past `size` reads as zero.
struct texels {
    const struct texture *texture;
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

// With whole coordinates, and zeros outside the texture.
void sampler_fetch(const struct texels *texels, const int64_t place[3], uint32_t channels[TEXEL_CHANNELS]);
void sampler_sample(const struct texels *texels, const struct texture_sample *sample,
                    uint32_t channels[TEXEL_CHANNELS]);
// One channel of the four texels that filtering would blend.
void sampler_gather(const struct texels *texels, const struct texture_sample *sample, unsigned channel,
                    uint32_t corners[4]);
// Turns a direction into coordinates on a face, and returns the face.
unsigned sampler_project_on_cube(struct texture_sample *sample);

#endif

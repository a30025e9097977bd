// tex, tld4, suld and sust, on objects. A texture has one level of detail, so levels and gradients change
// nothing.
#include "device/exec/executor.h"
#include "device/exec/isa/families.h"
#include "device/exec/isa/number.h"
#include "device/exec/isa/sampler.h"
#include "device/memory/memory.h"

#define GEOMETRIES "1d 2d 3d a1d a2d cube acube"

struct texture_geometry {
    unsigned dimensions; // of the coordinates
    bool is_layered, is_cube;
};

static const struct texture_geometry geometries[] = {
    {1, false, false}, {2, false, false}, {3, false, false}, {1, true, false},
    {2, true, false},  {3, false, true},  {3, true, true},
};

// See warp_charge.
enum {
    TEXTURE_WORK = 48,
    CHANNEL_WORK = 12,
    SURFACE_WORK = 160,
};

enum boundary {
    TRAP,
    CLAMP,
    ZERO
};

// The object's handle is in row 0.
struct texture_access {
    struct texture_geometry geometry;
    sampler *sampler;
    struct vector_rows coordinates, offsets, data;
    enum sampling sampling;
    unsigned gathered_channel;
    enum boundary boundary;
    unsigned element_size;
};

static const struct texture *find_object(const struct op *op, const unsigned char *frame, struct warp *warp,
                                         unsigned lane)
{
    const struct texture *texture = warp_texture(warp, ((const uint64_t *)OP_ROW(0))[lane]);
    if (!texture)
        warp_fault(warp, op, lane, FAULT_ILLEGAL_ADDRESS);
    return texture;
}

static uint32_t coordinate(const struct texture_access *access, unsigned char *frame, unsigned axis,
                           unsigned lane)
{
    return axis < access->geometry.dimensions
               ? vector_row(frame, &access->coordinates, access->geometry.is_layered + axis)[lane]
               : 0;
}

// Only the low half of a layer's number counts.
static uint32_t layer(const struct texture_access *access, unsigned char *frame, unsigned lane)
{
    return access->geometry.is_layered ? vector_row(frame, &access->coordinates, 0)[lane] & 0xffff : 0;
}

static void read_place(const struct texture_access *access, unsigned char *frame, unsigned lane,
                       int64_t place[3])
{
    for (unsigned axis = 0; axis < 3; axis++)
        place[axis] = (int32_t)coordinate(access, frame, axis, lane);
    place[2] += layer(access, frame, lane);
}

static bool bind_object(struct binder *binder, const struct ptx_instruction *instruction,
                        const struct ptx_operand *address, struct op *op)
{
    struct texture_access *access = op->extra;
    int geometry = ptx_choice(instruction, GEOMETRIES);
    if (geometry < 0 || address->kind != PTX_OPERAND_ADDRESS || address->count != 2 ||
        address->items[0].kind != PTX_OPERAND_REGISTER)
        return false;
    access->geometry = geometries[geometry];
    op->rows[0] = bind_source(binder, &address->items[0], PTX_U64);
    return vector_bind(binder, bind_source, &address->items[1], PTX_B32, &access->coordinates) &&
           access->coordinates.count >= access->geometry.is_layered + access->geometry.dimensions;
}

// Textures

static struct texels texels_of(const struct texture *texture, struct warp *warp)
{
    const struct allocation *allocation = warp_texels(warp, texture->address);
    if (!allocation)
        return (struct texels){.texture = *texture};
    uint64_t offset = texture->address - allocation->base;
    return (struct texels){*texture, allocation->bytes + offset, allocation->reach - offset};
}

static void read_samples(struct texture_samples *samples, const struct texture_access *access,
                         unsigned char *frame)
{
    struct texture_geometry geometry = access->geometry;
    memset(samples, 0, offsetof(struct texture_samples, channels));
    samples->sampling = access->sampling;
    samples->gathered_channel = access->gathered_channel;
    samples->is_cube = geometry.is_cube;
    // A line is read as a plane at y = 0, which filtering blends with a border there.
    samples->dimensions = geometry.dimensions == 1 && !geometry.is_layered ? 2 : geometry.dimensions;
    for (unsigned axis = 0; axis < geometry.dimensions; axis++) {
        memcpy(samples->coordinates[axis],
               vector_row(frame, &access->coordinates, geometry.is_layered + axis),
               sizeof samples->coordinates[axis]);
        for (unsigned lane = 0; axis < access->offsets.count && lane < WARP_LANES; lane++)
            samples->offsets[axis][lane] =
                (int32_t)extend(vector_row(frame, &access->offsets, axis)[lane], 4, true);
    }
    for (unsigned lane = 0; geometry.is_layered && lane < WARP_LANES; lane++)
        samples->slices[lane] = layer(access, frame, lane);
}

// Once for each different object, which nearly always means once.
OP_HANDLER(sample_texture)
{
    const struct texture_access *access = op->extra;
    const uint64_t *handles = OP_ROW(0);
    for (lane_mask rest = mask, lanes; rest; rest &= ~lanes) {
        uint64_t handle = handles[lanes_first(rest)], differences = 0;
        EACH_LANE(lane)
        differences |= handles[lane] ^ handle;
        lanes = rest;
        EACH_LANE_IN(lane, differences ? rest : 0)
        lanes &= ~((lane_mask)(handles[lane] != handle) << lane);
        struct texels texels = texels_of(find_object(op, frame, warp, lanes_first(rest)), warp);
        struct texture_samples samples;
        read_samples(&samples, access, frame);
        warp_charge(warp, TEXTURE_WORK + CHANNEL_WORK * access->sampler(&texels, &samples));
        for (unsigned i = 0; i < TEXEL_CHANNELS; i++)
            lanes_store32(vector_row(frame, &access->data, i), samples.channels[i], lanes);
    }
}

bool texture_select(struct binder *binder, const struct ptx_instruction *instruction, struct op *op)
{
    if (!ptx_is(instruction, "tex tld4") ||
        !ptx_has_only(instruction, GEOMETRIES " v4 base level grad r g b a") ||
        instruction->type_count != 2 || ptx_type_bits(instruction->types[0]) != 32)
        return false;
    unsigned offsets_at = ptx_has(instruction, "grad") ? 4 : ptx_has(instruction, "level") ? 3 : 2;
    bool has_offsets = instruction->operand_count == offsets_at + 1 &&
                       instruction->operands[offsets_at].kind == PTX_OPERAND_VECTOR;
    if (instruction->operand_count != offsets_at + has_offsets)
        return false;

    struct texture_access *access = op->extra = bind_allocate(binder, sizeof *access);
    int channel = ptx_choice(instruction, "r g b a");
    access->sampling = instruction->types[1] != PTX_F32 ? SAMPLING_WHOLE
                       : channel < 0                    ? SAMPLING_PLAIN
                                                        : SAMPLING_GATHER;
    access->gathered_channel = (unsigned)channel;
    access->sampler = SIMD_PICK(bind_simd_level(binder), sampler_run);
    op->run = sample_texture;
    return bind_object(binder, instruction, &instruction->operands[1], op) &&
           (!has_offsets || vector_bind(binder, bind_source, &instruction->operands[offsets_at], PTX_S32,
                                        &access->offsets)) &&
           vector_bind(binder, bind_result, &instruction->operands[0], instruction->types[0],
                       &access->data) &&
           access->data.count == TEXEL_CHANNELS;
}

// Surfaces

static unsigned access_size(const struct texture_access *access)
{
    return access->element_size * access->data.count;
}

// False when the place, whose x is in bytes, stays outside the surface.
static bool confine(const struct texture_access *access, const struct texture *surface, int64_t place[3])
{
    for (unsigned axis = 0; axis < 3; axis++) {
        int64_t size = texture_size(surface, axis), step = axis ? 1 : access_size(access);
        int64_t last = ((axis ? size : size * texture_texel_size(surface)) / step - 1) * step;
        if (place[axis] >= 0 && place[axis] <= last)
            continue;
        if (access->boundary != CLAMP || last < 0)
            return false;
        place[axis] = place[axis] < 0 ? 0 : last;
    }
    return true;
}

// The lanes that reach a surface.
static lane_mask locate(const struct op *op, unsigned char *frame, lane_mask mask, struct warp *warp,
                        uint64_t addresses[WARP_LANES])
{
    const struct texture_access *access = op->extra;
    lane_mask inside = 0;
    warp_charge(warp, SURFACE_WORK);
    EACH_LANE_IN(lane, mask)
    {
        const struct texture *surface = find_object(op, frame, warp, lane);

        int64_t place[3];
        read_place(access, frame, lane, place);
        if (confine(access, surface, place)) {
            addresses[lane] = surface->address + (uint64_t)place[2] * surface->slice_pitch +
                              (uint64_t)place[1] * surface->row_pitch + (uint64_t)place[0];
            inside |= UINT32_C(1) << lane;
        } else if (access->boundary == TRAP) {
            warp_fault(warp, op, lane, FAULT_ILLEGAL_ADDRESS);
        }
    }
    return inside;
}

static void *element(const struct texture_access *access, unsigned char *frame, unsigned index, unsigned lane)
{
    return vector_row(frame, &access->data, index) + (access->element_size == 8 ? 2 * lane : lane);
}

OP_HANDLER(load_surface)
{
    const struct texture_access *access = op->extra;
    uint64_t addresses[WARP_LANES] = {0};
    _Alignas(64) unsigned char bytes[WARP_LANES * LARGEST_TEXEL];
    lane_mask inside = locate(op, frame, mask, warp, addresses);
    if (inside)
        warp_load(warp, op, PTX_GLOBAL, addresses, access_size(access), inside, bytes);
    EACH_LANE_IN(lane, mask)
    {
        for (unsigned i = 0; i < access->data.count; i++) {
            uint64_t value = 0;
            if (lanes_have(inside, lane))
                memcpy(&value, bytes + lane * access_size(access) + i * access->element_size,
                       access->element_size);
            memcpy(element(access, frame, i, lane), &value, access->element_size == 8 ? 8 : 4);
        }
    }
}

OP_HANDLER(store_surface)
{
    const struct texture_access *access = op->extra;
    uint64_t addresses[WARP_LANES] = {0};
    _Alignas(64) unsigned char bytes[WARP_LANES * LARGEST_TEXEL] = {0};
    lane_mask inside = locate(op, frame, mask, warp, addresses);
    EACH_LANE_IN(lane, inside)
    {
        for (unsigned i = 0; i < access->data.count; i++)
            memcpy(bytes + lane * access_size(access) + i * access->element_size,
                   element(access, frame, i, lane), access->element_size);
    }
    if (inside)
        warp_store(warp, op, PTX_GLOBAL, addresses, access_size(access), inside, bytes);
}

bool surface_select(struct binder *binder, const struct ptx_instruction *instruction, struct op *op)
{
    if (!ptx_is(instruction, "suld sust") || instruction->operand_count != 2 ||
        instruction->type_count != 1 || ptx_type_bits(instruction->types[0]) < 8 ||
        ptx_type_bits(instruction->types[0]) > 64 ||
        !ptx_has_only(instruction, "b 1d 2d 3d a1d a2d v2 v4 trap clamp zero ca cg cs cv wb wt"))
        return false;
    bool loads = ptx_is(instruction, "suld");
    struct texture_access *access = op->extra = bind_allocate(binder, sizeof *access);
    access->boundary = ptx_has(instruction, "clamp") ? CLAMP : ptx_has(instruction, "zero") ? ZERO : TRAP;
    access->element_size = ptx_type_bits(instruction->types[0]) / 8;
    op->run = loads ? load_surface : store_surface;
    return bind_object(binder, instruction, &instruction->operands[loads], op) &&
           vector_bind(binder, loads ? bind_result : bind_source, &instruction->operands[!loads],
                       instruction->types[0], &access->data) &&
           (access->data.count & (access->data.count - 1)) == 0 && access_size(access) <= LARGEST_TEXEL;
}

// wmma.load and wmma.store, and ldmatrix, stmatrix and movmatrix. Addresses are in row 0.
#include "device/exec/isa/fragment.h"
#include "device/exec/isa/number.h"

#define SPACES "global shared shared::cta"

enum {
    ACCESS_WORK = 60, // see warp_charge
    TILE_SIDE = 8,
    TILE_ROW_BYTES = TILE_SIDE * sizeof(uint16_t)
};

// The stride, in elements, is in row 1.
struct transfer {
    struct fragment fragment;
    enum ptx_space space;
    // Where each element is in memory, by index and then lane: a number of strides, and of elements more.
    uint8_t *strides, *steps;
    bool in_words; // the elements of a register are neighbours in memory
};

struct tiles {
    struct vector_rows registers; // one for each tile
    enum ptx_space space;
    bool transposes;
};

// Fragments

// Where each lane's element `index` is. Gives the addresses' bits, or-ed together.
static uint64_t locate(const struct op *op, const unsigned char *frame, unsigned index,
                       uint64_t *restrict addresses)
{
    const struct transfer *transfer = op->extra;
    const uint64_t *bases = (const uint64_t *)OP_ROW(0);
    const uint32_t *strides = (const uint32_t *)OP_ROW(1);
    const uint8_t *counts = transfer->strides + index * WARP_LANES,
                  *steps = transfer->steps + index * WARP_LANES;
    unsigned shift = (unsigned)__builtin_ctz(transfer->fragment.bits);
    uint64_t all = 0;
    EACH_LANE(lane)
    all |= addresses[lane] =
        bases[lane] + (((uint64_t)counts[lane] * strides[lane] + steps[lane]) << shift) / 8;
    return all;
}

LANES_INLINE void move_part(size_t size, bool stores, unsigned char *row, unsigned char *bytes)
{
    EACH_LANE(lane)
    {
        if (stores)
            memcpy(bytes + lane * size, row + lane * sizeof(uint32_t), size);
        else
            memcpy(row + lane * sizeof(uint32_t), bytes + lane * size, size);
    }
}

// Moves register `number` from or to `row`: whole if it can be, and else an element at a time.
static void transfer_register(const struct op *op, const unsigned char *frame, lane_mask mask,
                              struct warp *warp, unsigned number, unsigned char *row, bool stores)
{
    const struct transfer *transfer = op->extra;
    unsigned parts = fragment_parts(&transfer->fragment), size = transfer->fragment.bits / 8;
    uint64_t addresses[WARP_LANES];
    _Alignas(64) unsigned char bytes[WARP_LANES * sizeof(uint16_t)];
    bool is_aligned = locate(op, frame, number * parts, addresses) % sizeof(uint32_t) == 0;
    if (parts == 1 || size == 0 || (transfer->in_words && is_aligned)) {
        size = size == sizeof(uint64_t) ? size : sizeof(uint32_t);
        parts = 1;
    }
    for (unsigned part = 0; part < parts; part++) {
        if (part)
            locate(op, frame, number * parts + part, addresses);
        if (stores && parts > 1)
            size == 2 ? move_part(2, true, row + 2 * part, bytes) : move_part(1, true, row + part, bytes);
        if (stores)
            warp_store(warp, op, transfer->space, addresses, size, mask, parts > 1 ? bytes : row);
        else
            warp_load(warp, op, transfer->space, addresses, size, mask, parts > 1 ? bytes : row);
        if (!stores && parts > 1)
            size == 2 ? move_part(2, false, row + 2 * part, bytes) : move_part(1, false, row + part, bytes);
    }
    warp_charge(warp, ACCESS_WORK * parts);
}

static unsigned distinct_registers(const struct fragment *fragment)
{
    return fragment_elements(fragment) / fragment_parts(fragment);
}

// A result may be in the same row as the address, so all is read before anything is written.
__attribute__((noinline)) static void load_registers(OP_PARAMETERS)
{
    const struct fragment *fragment = &((const struct transfer *)op->extra)->fragment;
    _Alignas(64) unsigned char rows[MOST_VECTOR_ROWS][WARP_LANES * sizeof(uint64_t)];
    unsigned distinct = distinct_registers(fragment);
    for (unsigned i = 0; i < distinct; i++)
        transfer_register(op, frame, mask, warp, i, rows[i], false);
    for (unsigned i = 0; distinct && i < fragment->registers.count; i++)
        lanes_store(vector_row(frame, &fragment->registers, i), rows[i % distinct], fragment->bits / 8, mask);
}

OP_HANDLER(load_fragment)
{
    load_registers(op, frame, mask, warp);
}

OP_HANDLER(store_fragment)
{
    const struct fragment *fragment = &((const struct transfer *)op->extra)->fragment;
    for (unsigned i = 0; i < distinct_registers(fragment); i++)
        transfer_register(op, frame, mask, warp, i,
                          (unsigned char *)vector_row(frame, &fragment->registers, i), true);
}

static void lay_out_memory(struct binder *binder, struct transfer *transfer, bool by_columns)
{
    const struct fragment *fragment = &transfer->fragment;
    unsigned count = fragment_elements(fragment) * WARP_LANES;
    transfer->strides = bind_allocate(binder, count);
    transfer->steps = bind_allocate(binder, count);
    transfer->in_words =
        by_columns == fragment->lines_are_columns && fragment->run >= fragment_parts(fragment);
    for (unsigned i = 0; i < count; i++) {
        unsigned row = fragment->places[i] / fragment->columns,
                 column = fragment->places[i] % fragment->columns;
        transfer->strides[i] = (uint8_t)(by_columns ? column : row);
        transfer->steps[i] = (uint8_t)(by_columns ? row : column);
    }
}

static bool select_transfer(struct binder *binder, const struct ptx_instruction *instruction, struct op *op)
{
    bool stores = ptx_has(instruction, "store");
    int use = ptx_choice(instruction, stores ? "- - d" : "a b c");
    struct shape shape;
    if (use < 0 || instruction->operand_count < 2 || instruction->operand_count > 3 ||
        instruction->type_count != 1 ||
        !fragment_read_shape(instruction, "load store a b c d sync aligned row col " SPACES, &shape))
        return false;
    struct transfer *transfer = op->extra = bind_allocate(binder, sizeof *transfer);
    struct fragment *fragment = &transfer->fragment;
    transfer->space = ptx_space_of(instruction);
    bool by_columns = ptx_has(instruction, "col");
    if (!fragment_bind(binder, stores ? bind_source : bind_result, &instruction->operands[stores], shape,
                       (enum fragment_use)use, instruction->types[0], fragment))
        return false;
    lay_out_memory(binder, transfer, by_columns);
    op->rows[0] = bind_address(binder, &instruction->operands[!stores]);
    op->rows[1] = instruction->operand_count == 3
                      ? bind_source(binder, &instruction->operands[2], PTX_U32)
                      : bind_constant(binder, by_columns ? fragment->rows : fragment->columns, PTX_U32);
    op->run = stores ? store_fragment : load_fragment;
    return true;
}

// Tiles of 8 by 8 halves. In memory each lane of eight names a row; in registers each lane has two elements.

static unsigned place_in_tile(unsigned lane, unsigned half, bool transposes)
{
    unsigned line = lane / 4, along = lane % 4 * 2 + half;
    return transposes ? along * TILE_SIDE + line : line * TILE_SIDE + along;
}

static void spread_tile(uint32_t *row, lane_mask mask, const uint16_t *tile, bool transposes)
{
    EACH_LANE_IN(lane, mask)
    {
        row[lane] = tile[place_in_tile(lane, 0, transposes)] |
                    (uint32_t)tile[place_in_tile(lane, 1, transposes)] << 16;
    }
}

static void collect_tile(uint16_t *tile, const uint32_t *row, bool transposes)
{
    EACH_LANE(lane)
    {
        tile[place_in_tile(lane, 0, transposes)] = (uint16_t)row[lane];
        tile[place_in_tile(lane, 1, transposes)] = (uint16_t)(row[lane] >> 16);
    }
}

static lane_mask lanes_naming_rows(const struct tiles *tiles, lane_mask mask)
{
    return mask & (lane_mask)low_mask(tiles->registers.count * TILE_SIDE);
}

OP_HANDLER(load_tiles)
{
    const struct tiles *tiles = op->extra;
    _Alignas(64) uint16_t elements[4][TILE_SIDE * TILE_SIDE] = {0};
    lane_mask naming = lanes_naming_rows(tiles, mask);
    warp_charge(warp, ACCESS_WORK * (1 + tiles->registers.count));
    if (naming)
        warp_load(warp, op, tiles->space, OP_ROW(0), TILE_ROW_BYTES, naming, elements);
    for (unsigned i = 0; i < tiles->registers.count; i++)
        spread_tile(vector_row(frame, &tiles->registers, i), mask, elements[i], tiles->transposes);
}

OP_HANDLER(store_tiles)
{
    const struct tiles *tiles = op->extra;
    _Alignas(64) uint16_t elements[4][TILE_SIDE * TILE_SIDE] = {0};
    for (unsigned i = 0; i < tiles->registers.count; i++)
        collect_tile(elements[i], vector_row(frame, &tiles->registers, i), tiles->transposes);
    lane_mask naming = lanes_naming_rows(tiles, mask);
    warp_charge(warp, ACCESS_WORK * (1 + tiles->registers.count));
    if (naming)
        warp_store(warp, op, tiles->space, OP_ROW(0), TILE_ROW_BYTES, naming, elements);
}

OP_HANDLER(transpose_tile)
{
    uint16_t tile[TILE_SIDE * TILE_SIDE];
    collect_tile(tile, OP_ROW(1), false);
    spread_tile(OP_ROW(0), mask, tile, true);
}

static bool select_tiles(struct binder *binder, const struct ptx_instruction *instruction, struct op *op)
{
    if (instruction->operand_count != 2 || instruction->type_count != 1 || instruction->types[0] != PTX_B16 ||
        !ptx_has_only(instruction, "sync aligned m8n8 x1 x2 x4 trans " SPACES))
        return false;
    if (ptx_is(instruction, "movmatrix")) {
        op->rows[1] = bind_source(binder, &instruction->operands[1], PTX_B32);
        op->rows[0] = bind_result(binder, &instruction->operands[0], PTX_B32);
        op->run = transpose_tile;
        return true;
    }
    bool stores = ptx_is(instruction, "stmatrix");
    struct tiles *tiles = op->extra = bind_allocate(binder, sizeof *tiles);
    tiles->space = ptx_space_of(instruction);
    tiles->transposes = ptx_has(instruction, "trans");
    op->rows[0] = bind_address(binder, &instruction->operands[!stores]);
    op->run = stores ? store_tiles : load_tiles;
    return vector_bind(binder, stores ? bind_source : bind_result, &instruction->operands[stores], PTX_B32,
                       &tiles->registers) &&
           tiles->registers.count <= 4;
}

bool matrix_move_select(struct binder *binder, const struct ptx_instruction *instruction, struct op *op)
{
    if (ptx_is(instruction, "wmma"))
        return select_transfer(binder, instruction, op);
    return ptx_is(instruction, "ldmatrix stmatrix movmatrix") && select_tiles(binder, instruction, op);
}

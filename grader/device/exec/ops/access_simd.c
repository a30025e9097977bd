// The general path of loads, stores and atomics.
#include "device/exec/ops/access.h"
#include "device/exec/ops/shape.h"
#include "device/exec/ops/unset.h"
#include "device/exec/parallel/rehearsal.h"

#include <stdalign.h>

enum {
    ORDERED_WORK = 4 // of an atomic or a volatile access, besides one for each lane: see warp_charge
};

// Runs `call(size)` with a constant for the common sizes, so that its copies become single moves.
#define WITH_CONSTANT_SIZE(size, call) \
    switch (size) {                    \
    case 1:                            \
        call(1);                       \
        break;                         \
    case 2:                            \
        call(2);                       \
        break;                         \
    case 4:                            \
        call(4);                       \
        break;                         \
    case 8:                            \
        call(8);                       \
        break;                         \
    case 16:                           \
        call(16);                      \
        break;                         \
    default:                           \
        call(size);                    \
    }

static lane_mask lanes_allowed(const struct access_request *request, const struct region *region,
                               const uint64_t *offsets)
{
    uint64_t size = request->access.size;
    bool read_only = region->space == PTX_CONST || region->space == PTX_PARAM;
    if (region->end - region->begin < size || (read_only && request->access.kind != ACCESS_LOAD))
        return 0;
    // A registered range of the host's can start at any address.
    lane_mask lanes = lanes_within(offsets, region->begin, region->end - region->begin - size, 0);
    return lanes & lanes_within(request->addresses, 0, UINT64_MAX, size - 1);
}

LANES_INLINE void gather(unsigned char *restrict to, const struct region *region, const uint64_t *offsets,
                         lane_mask lanes, size_t size)
{
    const unsigned char *bytes = region->bytes;
    size_t stride = region->stride;
    if (lanes == ALL_LANES && stride == 0) {
        EACH_LANE(lane)
        memcpy(to + lane * size, bytes + offsets[lane], size);
        return;
    }
    EACH_LANE_IN(lane, lanes)
    memcpy(to + lane * size, bytes + lane * stride + offsets[lane], size);
}

// Gives the lanes that wrote.
LANES_INLINE lane_mask exchange(const struct access_request *request, const struct region *region,
                                const uint64_t *offsets, lane_mask lanes, size_t size)
{
    const struct atomic_action *atomic = &request->atomic;
    atomic_rule *rule = region->space == PTX_GLOBAL ? atomic->global_rule : atomic->rule;
    lane_mask wrote = 0;
    bool changed = false, meets_host = request->access.scope == SCOPE_SYSTEM;
    EACH_LANE_IN(lane, lanes)
    {
        unsigned char *cell = region->bytes + lane * region->stride + offsets[lane];
        unsigned char *old = memcpy(request->loaded + lane * size, cell, size);
        const unsigned char *b = atomic->b + lane * size, *c = atomic->c + lane * size;
        wrote |= (lane_mask)(meets_host ? atomic_beside_host(rule, cell, old, b, c, size) : rule(cell, b, c))
                 << lane;
        changed |= memcmp(old, cell, size) != 0;
    }
    request->warp->launch->writes += changed;
    return wrote;
}

static void transfer(struct access_request *request, const struct region *region, const uint64_t *offsets,
                     lane_mask lanes)
{
    struct access *access = &request->access;
#define GATHER(size) gather(request->loaded, region, offsets, lanes, size)
#define SCATTER(size) scatter_lanes(region->bytes, region->stride, offsets, access->values, size, lanes)
#define EXCHANGE(size) access->changed = exchange(request, region, offsets, lanes, size)
    if (access->kind == ACCESS_LOAD) {
        WITH_CONSTANT_SIZE(access->size, GATHER)
    } else if (access->kind == ACCESS_STORE) {
        WITH_CONSTANT_SIZE(access->size, SCATTER)
        request->warp->launch->writes++;
    } else {
        WITH_CONSTANT_SIZE(access->size, EXCHANGE)
    }
}

static void describe_batch(struct access *access, const struct region *region, const uint64_t *offsets,
                           lane_mask lanes)
{
    access->mask = lanes;
    access->allocation = region->allocation;
    access->bytes = region->bytes;
    access->offsets = offsets;
    find_shapes(access);
}

static void count_constant_load(struct access_request *request, const struct region *region,
                                const uint64_t *offsets, lane_mask lanes)
{
    request->warp->launch->counts.constant_loads++;
    if (!request->warp->watch)
        return;
    describe_batch(&request->access, region, offsets, lanes);
    watch_constant_load(request->warp->watch, &request->access);
}

static void transfer_watched(struct access_request *request, const struct region *region,
                             const uint64_t *offsets, lane_mask lanes)
{
    struct access *access = &request->access;
    struct watch_block *watch = request->warp->watch;
    describe_batch(access, region, offsets, lanes);
    if (access->kind == ACCESS_STORE)
        watch_store(watch, access);
    transfer(request, region, offsets, lanes);
    struct taint taints[ACCESS_MAX_ELEMENTS];
    bool undefined = access->kind == ACCESS_LOAD     ? watch_load(watch, access, taints)
                     : access->kind == ACCESS_ATOMIC ? watch_atomic(watch, access, taints)
                                                     : false;
    for (uint32_t i = 0; undefined && i < access->elements; i++)
        request->loaded_taint[i] = taint_join(request->loaded_taint[i], taint_within(taints[i], lanes));
    access->continues = true;
}

static void carry_local_taint(struct access_request *request, lane_mask lanes)
{
    const struct access *access = &request->access;
    uint32_t size = access->size / access->elements;
    EACH_LANE_IN(lane, lanes)
    for (uint32_t i = 0; i < access->elements; i++) {
        uint32_t address = (uint32_t)request->addresses[lane] + i * size;
        if (access->kind == ACCESS_LOAD)
            taint_load_local(request->warp, lane, address, size, &request->loaded_taint[i]);
        else
            taint_store_local(request->warp, lane, address, size,
                              access->taint ? access->taint[i] : (struct taint){0});
    }
}

static void watch_unset_locals(struct access_request *request, const uint64_t *offsets, lane_mask lanes)
{
    const struct access *access = &request->access;
    struct warp *warp = request->warp;
    uint32_t size = access->size / access->elements;
    for (uint32_t i = 0; access->kind == ACCESS_LOAD && i < access->elements; i++) {
        struct taint taint = {0};
        EACH_LANE_IN(lane, lanes)
        taint.undefined |= unset_lanes(warp, offsets[lane] + i * size, size) & UINT32_C(1) << lane;
        if (taint.undefined)
            taint.origin =
                watch_unset_read(warp->watch, UNSET_ARRAY,
                                 warp->index * WARP_LANES + lanes_first(taint.undefined), access->site);
        if (taint.origin)
            request->loaded_taint[i] = taint_join(request->loaded_taint[i], taint);
    }
    EACH_LANE_IN(lane, access->kind == ACCESS_LOAD ? 0 : lanes)
    unset_assign(warp, offsets[lane], access->size, UINT32_C(1) << lane, false);
}

static bool journal_takes(struct access_request *request, const struct region *region,
                          const uint64_t *offsets, lane_mask lanes)
{
    describe_batch(&request->access, region, offsets, lanes);
    if (!rehearsal_takes_access(request->warp->launch->rehearsal, request))
        return false;
    if (request->access.kind == ACCESS_LOAD)
        transfer(request, region, offsets, lanes);
    request->access.continues = true;
    return true;
}

static void transfer_visibly(struct access_request *request, const struct region *region,
                             const uint64_t *offsets, lane_mask lanes)
{
    if (request->warp->launch->rehearsal && journal_takes(request, region, offsets, lanes))
        return;
    if (request->warp->watch)
        transfer_watched(request, region, offsets, lanes);
    else
        transfer(request, region, offsets, lanes);
}

static void run_batch(struct access_request *request, const struct region *region, const uint64_t *offsets,
                      lane_mask lanes)
{
    struct warp *warp = request->warp;
    if (region->space == PTX_GLOBAL || region->space == PTX_SHARED)
        transfer_visibly(request, region, offsets, lanes);
    else
        transfer(request, region, offsets, lanes);
    if (region->space == PTX_LOCAL && warp->tracking)
        carry_local_taint(request, lanes);
    if (region->space == PTX_LOCAL && warp->local_unset)
        watch_unset_locals(request, offsets, lanes);
    if (region->allocation && access_is_host_visible(region->allocation))
        access_note_lanes(region->allocation, request->access.kind, offsets, lanes, request->access.size);
    if (region->space == PTX_CONST)
        count_constant_load(request, region, offsets, lanes);
}

// What is nowhere reads as zeros, and keeps nothing.
static void run_stray(struct access_request *request, const struct region *region, unsigned lane)
{
    static const uint64_t NO_OFFSETS[WARP_LANES];
    alignas(ACCESS_MAX_BYTES) unsigned char nowhere[ACCESS_MAX_BYTES] = {0};
    unsigned char *bytes = access_stray(request, region, lane);
    struct region stray = {.space = region->space, .bytes = bytes ? bytes : nowhere};
    transfer(request, &stray, NO_OFFSETS, UINT32_C(1) << lane);
}

void SIMD_NAME(access_run)(struct access_request *request, lane_mask mask)
{
    while (mask) {
        unsigned first = lanes_first(mask);
        struct region region = access_region(request, request->addresses[first]);
        alignas(64) uint64_t offsets[WARP_LANES];
        EACH_LANE(lane)
        offsets[lane] = request->addresses[lane] - region.origin;
        lane_mask lanes = lanes_allowed(request, &region, offsets) & mask;
        if (lanes_have(lanes, first)) {
            run_batch(request, &region, offsets, lanes);
            mask &= ~lanes;
        } else {
            run_stray(request, &region, first);
            mask &= mask - 1;
        }
    }
}

// Between rows and each lane's bytes

LANES_INLINE void pack_element(unsigned char *restrict to, const unsigned char *restrict row,
                               size_t lane_bytes, size_t size)
{
    size_t row_bytes = size == sizeof(uint64_t) ? size : sizeof(uint32_t);
    EACH_LANE(lane)
    memcpy(to + lane * lane_bytes, row + lane * row_bytes, size);
}

// A row of one wide enough element is already laid out so.
static const unsigned char *pack(unsigned char *to, const unsigned char *frame, const uint32_t *rows,
                                 union access_mode mode)
{
    if (mode.elements == 1 && mode.element_size >= sizeof(uint32_t))
        return frame + rows[0];
    size_t lane_bytes = (size_t)mode.elements * mode.element_size;
#define PACK(size) pack_element(to + i * (size), frame + rows[i], lane_bytes, (size) > 8 ? 8 : (size))
    for (size_t i = 0; i < mode.elements; i++)
        WITH_CONSTANT_SIZE((size_t)mode.element_size, PACK)
    return to;
}

LANES_INLINE void unpack_element(void *row, const unsigned char *from, size_t lane_bytes, lane_mask mask,
                                 size_t size)
{
    if (size >= sizeof(uint64_t)) {
        uint64_t values[WARP_LANES];
        EACH_LANE(lane)
        memcpy(&values[lane], from + lane * lane_bytes, sizeof(uint64_t));
        lanes_store64(row, values, mask);
        return;
    }
    uint32_t values[WARP_LANES] = {0};
    EACH_LANE(lane)
    memcpy(&values[lane], from + lane * lane_bytes, size);
    lanes_store32(row, values, mask);
}

static void unpack(unsigned char *frame, const uint32_t *rows, const unsigned char *from,
                   union access_mode mode, lane_mask mask)
{
    size_t lane_bytes = (size_t)mode.elements * mode.element_size;
#define UNPACK(size) unpack_element(frame + rows[i], from + i * (size), lane_bytes, mask, size)
    if (mode.elements == 1 && lane_bytes == sizeof(uint32_t))
        lanes_store32(frame + rows[0], from, mask);
    else if (mode.elements == 1 && lane_bytes == sizeof(uint64_t))
        lanes_store64(frame + rows[0], from, mask);
    else
        for (size_t i = 0; i < mode.elements; i++)
            WITH_CONSTANT_SIZE((size_t)mode.element_size, UNPACK)
}

// Ops

struct memory_operation {
    struct access_request request;
    struct taint stored_taint[MAX_ROW_ELEMENTS];
    alignas(64) uint64_t addresses[WARP_LANES];
    alignas(64) unsigned char bytes[WARP_LANES * ACCESS_MAX_BYTES];
};

static void begin(struct memory_operation *operation, enum access_kind kind, OP_PARAMETERS)
{
    union access_mode mode = {op->mode};
    uint64_t offset = (uint64_t)(int32_t)op->rows[ACCESS_OFFSET];
    const uint32_t *narrow = OP_ROW(ACCESS_ADDRESS);
    const uint64_t *wide = OP_ROW(ACCESS_ADDRESS);
    if (mode.space == PTX_SHARED) {
        EACH_LANE(lane)
        operation->addresses[lane] = narrow[lane] + (uint32_t)offset;
    } else {
        EACH_LANE(lane)
        operation->addresses[lane] = wide[lane] + offset;
    }
    operation->request = (struct access_request){
        .warp = warp,
        .op = op,
        .access = {kind, mode.order, mode.scope, warp_site(warp, op), warp->index,
                   .size = mode.elements * mode.element_size, .elements = mode.elements,
                   .result_unused = mode.result_unused},
        .space = mode.space,
        .addresses = operation->addresses,
        .shared_begin = op->rows[ACCESS_SHARED_BEGIN],
        .shared_end = op->rows[ACCESS_SHARED_END],
        .loaded = operation->bytes,
        .if_wild = mode.loads_callee ? BAD_CALL : BAD_WILD,
        .allocation = op->extra,
    };
    if (mode.order != ORDER_PLAIN)
        warp_charge(warp, ORDERED_WORK + lanes_count(mask));
    if (warp->tracking)
        taint_use(warp, op, USE_ADDRESS, taint_get(warp, op->rows[ACCESS_ADDRESS], mask));
}

static void take_stored_taint(struct memory_operation *operation, const uint32_t *rows, lane_mask mask)
{
    struct access_request *request = &operation->request;
    for (uint32_t i = 0; request->warp->tracking && i < request->access.elements; i++) {
        operation->stored_taint[i] = taint_get(request->warp, rows[i], mask);
        if (operation->stored_taint[i].undefined)
            request->access.taint = operation->stored_taint;
    }
}

// Decoded ops are the executor's own, so one may remember where it went.
static void run(struct memory_operation *operation, lane_mask mask)
{
    struct access_request *request = &operation->request;
    SIMD_NAME(access_run)(request, mask);
    ((struct op *)request->op)->extra = request->allocation;
}

// A spin reads the same values from the same places, round after round.
static void note_poll(const struct memory_operation *operation, lane_mask mask)
{
    const struct access_request *request = &operation->request;
    size_t size = request->access.size;
    uint64_t hash = 0;
    EACH_LANE_IN(lane, mask)
    {
        uint64_t value;
        memcpy(&value, operation->bytes + lane * size, sizeof value);
        value = size < sizeof value ? value & ((UINT64_C(1) << 8 * size) - 1) : value;
        hash += hash_mix(operation->addresses[lane] * 31, value);
    }
    request->warp->poll_total += hash;
}

static void deliver(const struct memory_operation *operation, unsigned char *frame, const uint32_t *rows,
                    lane_mask mask)
{
    const struct access_request *request = &operation->request;
    union access_mode mode = {request->op->mode};
    unpack(frame, rows, operation->bytes, mode, mask);
    for (uint32_t i = 0; i < mode.elements; i++)
        if (request->warp->tracking || request->loaded_taint[i].undefined)
            taint_set(request->warp, rows[i], mask, request->loaded_taint[i]);
    if (mode.polls)
        note_poll(operation, mask);
}

__attribute__((noinline)) static void load_body(OP_PARAMETERS)
{
    struct memory_operation operation;
    begin(&operation, ACCESS_LOAD, op, frame, mask, warp);
    run(&operation, mask);
    deliver(&operation, frame, op->rows, mask);
}

__attribute__((noinline)) static void store_body(OP_PARAMETERS)
{
    struct memory_operation operation;
    begin(&operation, ACCESS_STORE, op, frame, mask, warp);
    operation.request.access.values = pack(operation.bytes, frame, op->rows, (union access_mode){op->mode});
    take_stored_taint(&operation, op->rows, mask);
    run(&operation, mask);
}

__attribute__((noinline)) static void atomic_body(OP_PARAMETERS)
{
    union access_mode mode = {op->mode};
    struct memory_operation operation;
    alignas(64) unsigned char operands[2][WARP_LANES * 2 * sizeof(uint64_t)];
    uint32_t rows[3][ACCESS_MAX_ELEMENTS] = {0}; // a 128-bit operand is two elements
    for (unsigned i = 0; i < 3; i++) {
        rows[i][0] = op->rows[i];
        rows[i][1] = op->rows[i] + HIGH_HALF;
    }
    begin(&operation, ACCESS_ATOMIC, op, frame, mask, warp);
    atomic_prepare(&operation.request, mode.rule);
    operation.request.atomic.b = pack(operands[0], frame, rows[1], mode);
    operation.request.atomic.c = pack(operands[1], frame, rows[2], mode);
    operation.request.access.values = operation.request.atomic.b;
    take_stored_taint(&operation, rows[1], mask);
    run(&operation, mask);
    if (!mode.result_unused)
        deliver(&operation, frame, rows[0], mask);
}

// The rest of a chain in which a warp first meets an undefined value must already track it.
#define GENERAL_HANDLER(name)                                                                \
    static void name(OP_PARAMETERS)                                                          \
    {                                                                                        \
        bool was_tracking = warp->tracking;                                                  \
        name##_body(op, frame, mask, warp);                                                  \
        (warp->tracking == was_tracking ? op[1].run : taint_run)(op + 1, frame, mask, warp); \
    }

GENERAL_HANDLER(load)
GENERAL_HANDLER(store)
GENERAL_HANDLER(atomic)

op_handler *SIMD_NAME(access_handler)(enum access_kind kind)
{
    return kind == ACCESS_LOAD ? load : kind == ACCESS_STORE ? store : atomic;
}

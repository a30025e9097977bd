#ifndef WARPGRADE_DEVICE_EXEC_OPS_ACCESS_H
#define WARPGRADE_DEVICE_EXEC_OPS_ACCESS_H

// Memory accesses.
//
// The general path takes any lanes and addresses. It splits the lanes into batches that fall in one region,
// and hands a lane that falls in none to access_stray. The fast handlers (fast_access_simd.c) give up to it
// whenever anything is out of the ordinary.

#include "device/exec/decode/binder.h"

enum {
    ACCESS_MAX_BYTES = 32,
    MAX_ROW_ELEMENTS = 4,
};

// A memory op's rows, and numbers in their place. Its `extra` is the allocation that it touched last.
enum {
    ACCESS_DATA, // one for each element; an atomic has its result and two operands
    ACCESS_LAST_OFFSET = MAX_ROW_ELEMENTS - 1, // where no element needs the place; for prefetching
    ACCESS_ADDRESS,
    ACCESS_OFFSET,       // signed
    ACCESS_SHARED_BEGIN, // offsets of the shared variable that the address must be in
    ACCESS_SHARED_END,
};

// The rows of a shortcut that stands before a mad.wide and the access that uses it, and does the work of
// both.
enum {
    INDEXED_INDEX,
    INDEXED_ARRAY,
    INDEXED_LENGTH = 2, // ops from it to the access
};

// A memory op's `mode`.
union access_mode {
    uint32_t bits;
    struct {
        unsigned element_size : 4; // 1, 2, 4 or 8
        unsigned elements : 3;
        unsigned space : 3;
        unsigned order : 3;
        unsigned scope : 2;
        unsigned polls : 1;
        unsigned result_unused : 1;
        unsigned loads_callee : 1; // from a table of virtual functions, most likely
        unsigned rule : 6;         // an atomic's
    };
};

// Changes the `cell` by the operands `b` and `c`. False when it does not write.
typedef bool atomic_rule(void *cell, const void *b, const void *c);

// The same, as one step for the host too, which may be using the cell. `old` comes with the cell's value, and
// leaves with the one that was replaced.
bool atomic_beside_host(atomic_rule *rule, void *cell, void *old, const void *b, const void *c, size_t size);

struct atomic_action {
    atomic_rule *rule, *global_rule;
    const unsigned char *b, *c; // laid out like a store's values
};

struct access_request {
    struct warp *warp;
    const struct op *op;
    struct access access; // the caller fills in kind to elements, values, taint, operation and result_unused
    enum ptx_space space;
    const uint64_t *addresses;
    uint32_t shared_begin, shared_end;
    unsigned char *loaded; // `size` bytes for each lane, from a load or an atomic
    struct taint loaded_taint[ACCESS_MAX_ELEMENTS];
    struct atomic_action atomic;
    enum bad_access_kind if_wild;  // what an address that is near no allocation means
    struct allocation *allocation; // the one to try first; afterwards, the last that was used
};

// Addresses from `origin + begin` up to `origin + end` are at `bytes + offset`, plus `stride` for each lane.
struct region {
    enum ptx_space space; // never generic
    uint64_t origin, begin, end;
    unsigned char *bytes;
    size_t stride;
    struct allocation *allocation; // also a freed one, or one in whose slack the address is
};

// No allocation: what an op's `extra` starts as.
extern const struct allocation ACCESS_NO_ALLOCATION;

SIMD_DECLARE(void, access_run, (struct access_request * request, lane_mask mask));
// Handlers for the general path.
SIMD_DECLARE(op_handler *, access_handler, (enum access_kind kind));
// NULL when there is no fast handler for this mode.
SIMD_DECLARE(op_handler *, fast_access_handler,
             (enum access_kind kind, union access_mode mode, bool watched));
SIMD_DECLARE(op_handler *, indexed_access_handler,
             (enum access_kind kind, union access_mode mode, bool watched));

// The region that the address is in, or is nearest to.
struct region access_region(struct access_request *request, uint64_t address);
// Reports a lane that its region does not allow. Stops the launch if a GPU would; else gives the bytes that
// the lane touches, or NULL if those are nowhere.
unsigned char *access_stray(const struct access_request *request, const struct region *region, unsigned lane);
// Reads through a generic address, with no event or fault. False when it is not all in one region.
bool access_peek(struct warp *warp, unsigned lane, uint64_t address, void *bytes, size_t size,
                 struct taint *taint);

// A request with no bounds but those of the space.
struct access_request access_prepare(struct warp *warp, const struct op *op, enum access_kind kind,
                                     enum ptx_space space, const uint64_t *addresses, uint32_t size);
// What the rule at that position in atomic.c's table does.
void atomic_prepare(struct access_request *request, unsigned rule);

enum access_scope access_scope_of(const struct ptx_instruction *instruction);
// Fills in a memory op's address, its bounds, and the space, order and scope in its mode.
void access_bind(struct binder *binder, const struct ptx_instruction *instruction,
                 const struct ptx_operand *address, uint64_t extra_offset, struct op *op);

// Makes a memory op look its allocation up again. Any other op stays as it is.
void access_forget_allocation(struct op *op, enum simd_level level);

// So that the server knows which managed and pinned bytes pending work has used.
static inline void access_note_touch(struct allocation *allocation, enum access_kind kind, uint64_t begin,
                                     uint64_t end)
{
    uint64_t *low = kind == ACCESS_LOAD ? &allocation->read_begin : &allocation->written_begin;
    uint64_t *high = kind == ACCESS_LOAD ? &allocation->read_end : &allocation->written_end;
    *low = begin < *low ? begin : *low;
    *high = end > *high ? end : *high;
}

static inline void access_note_lanes(struct allocation *allocation, enum access_kind kind,
                                     const uint64_t *offsets, lane_mask lanes, uint64_t size)
{
    uint64_t low = UINT64_MAX, high = 0;
    EACH_LANE_IN(lane, lanes)
    {
        low = offsets[lane] < low ? offsets[lane] : low;
        high = offsets[lane] > high ? offsets[lane] : high;
    }
    access_note_touch(allocation, kind, low, high + size);
}

static inline bool access_is_host_visible(const struct allocation *allocation)
{
    return allocation->kind == ALLOCATION_MANAGED || allocation->kind == ALLOCATION_PINNED;
}

#endif

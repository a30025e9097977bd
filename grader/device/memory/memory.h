/* The table of everything that a kernel can address in global memory.
 *
 * A device address is only a number: `bytes` says where an allocation lives in this process. For managed and
 * pinned memory, the number is also the address in the student's program. As on a GPU, an allocation is
 * followed by slack that a kernel can overrun with no error, and a freed one stays addressable for a while.
 */
#ifndef WARPGRADE_DEVICE_MEMORY_MEMORY_H
#define WARPGRADE_DEVICE_MEMORY_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The executor's generic windows onto shared, local and parameter memory and code. Nothing is allocated here.
 */
#define MEMORY_WINDOWS_BASE UINT64_C(0x3e0000000000)
#define MEMORY_WINDOWS_SIZE UINT64_C(0x001000000000)

// Linux puts nothing of a program's at any of these, so a host pointer is never taken for the device's.
#define MEMORY_DEVICE_BASE UINT64_C(0x200000000000)
#define MEMORY_DEVICE_SIZE UINT64_C(0x100000000000)
#define MEMORY_HEAP_BASE UINT64_C(0x300000000000)
#define MEMORY_HEAP_SIZE UINT64_C(0x010000000000)
#define MEMORY_SHARED_BASE UINT64_C(0x002000000000)

#define MEMORY_DEFAULT_HEAP (UINT64_C(8) << 20)
// A multiple of every page size that Linux uses.
#define MEMORY_PAGE UINT64_C(65536)

enum allocation_kind {
    ALLOCATION_DEVICE,
    ALLOCATION_MANAGED,
    ALLOCATION_PINNED,
    ALLOCATION_VARIABLE, /* __device__ */
    ALLOCATION_CONSTANT, /* __constant__ */
    ALLOCATION_HEAP,     /* malloc in a kernel */
};

/* A record may be reused, but its storage lasts as long as the table: the executor keeps pointers to records,
 * and trusts one whenever `address - base < live_size`. */
struct allocation {
    uint64_t base;        /* a multiple of 256; of 16 on the heap */
    uint64_t live_size;   /* `size`, or 0 once freed */
    unsigned char *bytes; /* holds `reach` bytes */
    void *shadow;         /* the watchers' own */
    uint64_t size;        /* as asked for */
    uint64_t reach; /* size and slack: what a kernel can touch with no error. 0 when the bytes are gone */
    uint64_t pitch, row_bytes; // from cudaMallocPitch or cudaMalloc3D; else 0
    enum allocation_kind kind;
    bool freed;
    const char *name;  /* a variable's, mangled; else NULL */
    uint32_t origin;   /* who allocated it: the server's call number, or a site on the heap */
    uint32_t freed_by; /* likewise */
    /* The executor widens these over what kernels touch in managed and pinned memory; the server resets them.
     */
    uint64_t read_begin, read_end, written_begin, written_end;
    bool registered; // pinned by cudaHostRegister: `bytes` is a copy that the server keeps in step
    bool lent;       // registered, and kernels may use it
    bool pooled;     // from cudaMallocAsync
    bool doomed;     // its release has been queued
    bool of_graph;   // each launch of a graph allocates it again, at the same address
    bool owned;      // by a graph, so the program need not free it
    bool is_array;   // a cudaArray's texels
    uint8_t flags;   // of cudaHostAlloc
    bool own_pages;  // managed or pinned, and no other allocation is in its pages
};

struct device_memory;

struct device_memory *memory_new(uint64_t capacity);
void memory_destroy(struct device_memory *memory);

/* Zeroed. NULL when that kind of memory has run out. */
struct allocation *memory_allocate(struct device_memory *memory, enum allocation_kind kind, uint64_t size);
void memory_release(struct device_memory *memory, struct allocation *allocation);

/* The allocation, live or freed, whose [base, base + reach) holds the address, or NULL. */
struct allocation *memory_find(struct device_memory *memory, uint64_t address);
/* The allocation that a stray address most likely belongs to, or NULL when it is far from all of them. It may
 * be a freed one whose bytes are gone. */
struct allocation *memory_nearest(struct device_memory *memory, uint64_t address);
/* Whether a GPU would let a kernel touch an address outside every allocation, such as one just before a
 * buffer. The executor then reads zeros and drops writes. */
bool memory_tolerates(struct device_memory *memory, uint64_t address);

// For managed or pinned memory with `own_pages`: the offset of the first MEMORY_PAGE at or after `offset`
// that anyone has read or written, or the allocation's size if there is none.
uint64_t memory_next_touched(const struct device_memory *memory, const struct allocation *allocation,
                             uint64_t offset);

// The rest is the server's.

// Takes in a range of the program's own memory. NULL if it overlaps another, or memory has run out.
struct allocation *memory_register(struct device_memory *memory, uint64_t base, uint64_t size);
void memory_set_heap_limit(struct device_memory *memory, uint64_t bytes);
// Of the capacity.
uint64_t memory_available(const struct device_memory *memory);

// Managed and pinned memory is one sealed file, which the program maps at MEMORY_SHARED_BASE.
struct shared_file {
    int descriptor; // -1 until something is allocated there
    uint64_t size;
    bool failed; // this machine would not make it
};

struct shared_file memory_shared_file(const struct device_memory *memory);
// Whether the address is in a range that is kept for allocations, and so cannot be the host's own memory.
bool memory_reserves(const struct device_memory *memory, uint64_t address);

enum memory_region {
    REGION_DEVICE,
    REGION_HEAP,
    REGION_SHARED,
    REGION_REGISTERED,
    REGION_COUNT,
};

// Live and freed records by rising address. The list lasts until the next allocation or release.
struct allocation_list {
    struct allocation **items;
    size_t count;
};

struct allocation_list memory_list(const struct device_memory *memory, enum memory_region region);
size_t memory_live_count(const struct device_memory *memory, enum memory_region region);

#endif

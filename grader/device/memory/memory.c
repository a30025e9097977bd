// Addresses are handed out in rising order, with wide gaps, and come round again only when a region is full.
// So a stale pointer stays recognisable, and an overrun lands near its own buffer rather than in another.
#include "device/memory/memory.h"

#include "base/arena.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

// A GPU packs allocations at this alignment into blocks, and faults only outside a block.
#define GPU_ALIGNMENT UINT64_C(512)
#define GPU_BLOCK (2 * MIB)
#define HEAP_ALIGNMENT 16
#define CACHE_LINE 64
// A GPU unmaps anything this large as soon as it is freed.
#define LARGE (1 * MIB)
#define MOST_KEPT_BYTES (32 * MIB)
#define LEAST_KEPT_RECORDS 4096
// After this many, managed and pinned allocations no longer get pages of their own.
#define MOST_SPACIOUS 512

struct record {
    struct allocation allocation;
    void *block;            // that its bytes are in, unless they are in the shared file
    uint64_t span;          // from its base to where the next may begin
    uint64_t before, after; // how far outside it a GPU's block would go
    uint64_t freed_at;      // in the count of releases
    struct record *next_spare;
};

struct region {
    uint64_t base, size, cursor;
    struct allocation **items;
    size_t count, capacity, live;
};

struct device_memory {
    struct arena *arena;
    struct region regions[REGION_COUNT];
    uint64_t capacity, used, heap_limit, heap_used;
    uint64_t kept_bytes; // of freed allocations
    uint64_t releases;
    struct {
        uint64_t device, managed, pinned;
    } block_fills; // of the GPU block that the next small allocation of that kind would go into
    struct record *spare;
    struct shared_file file;
    unsigned char *file_bytes;
};

static struct record *record_of(struct allocation *allocation)
{
    return (struct record *)allocation;
}

struct device_memory *memory_new(uint64_t capacity)
{
    struct arena *arena = arena_new();
    struct device_memory *memory = ARENA_NEW(arena, struct device_memory);
    memory->arena = arena;
    memory->capacity = capacity < 128 * GIB ? capacity : 128 * GIB;
    memory->heap_limit = MEMORY_DEFAULT_HEAP;
    memory->file.descriptor = -1;
    memory->file.size = roundup(memory->capacity + memory->capacity / 4 + 128 * MIB, MEMORY_PAGE);
    // Each begins with a margin, for addresses just before its first allocation.
    memory->regions[REGION_DEVICE] =
        (struct region){.base = MEMORY_DEVICE_BASE, .size = MEMORY_DEVICE_SIZE, .cursor = 16 * GIB};
    memory->regions[REGION_HEAP] =
        (struct region){.base = MEMORY_HEAP_BASE, .size = MEMORY_HEAP_SIZE, .cursor = MEMORY_PAGE};
    memory->regions[REGION_SHARED] =
        (struct region){.base = MEMORY_SHARED_BASE, .size = memory->file.size, .cursor = MEMORY_PAGE};
    return memory;
}

static enum memory_region region_at(const struct device_memory *memory, uint64_t address)
{
    enum memory_region region = 0;
    while (region < REGION_REGISTERED &&
           address - memory->regions[region].base >= memory->regions[region].size)
        region++;
    return region;
}

bool memory_reserves(const struct device_memory *memory, uint64_t address)
{
    return region_at(memory, address) != REGION_REGISTERED;
}

// The size is within the capacity, so a failure is this machine's and not the program's.
static unsigned char *map_private(struct record *record)
{
    uint64_t size = record->allocation.reach;
    unsigned char *bytes = record->block =
        size < LARGE
            ? calloc(1, size + CACHE_LINE)
            : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!bytes || bytes == MAP_FAILED)
        error_out_of_memory();
    // Page faults would otherwise cost more than the kernel that fills the buffer.
    if (size >= LARGE)
        madvise(bytes, size, MADV_HUGEPAGE);
    // What is one line on a GPU should not straddle two here.
    return bytes + -(uintptr_t)bytes % CACHE_LINE;
}

static void drop_bytes(struct device_memory *memory, struct allocation *allocation)
{
    if (region_at(memory, allocation->base) == REGION_SHARED) {
        if (allocation->own_pages && allocation->reach)
            madvise(allocation->bytes, roundup(allocation->reach, MEMORY_PAGE), MADV_REMOVE);
    } else if (allocation->reach >= LARGE) {
        munmap(allocation->bytes, allocation->reach);
    } else {
        free(record_of(allocation)->block);
    }
    allocation->bytes = record_of(allocation)->block = NULL;
    allocation->reach = 0;
}

void memory_destroy(struct device_memory *memory)
{
    if (!memory)
        return;
    for (struct region *region = memory->regions; region < memory->regions + REGION_COUNT; region++) {
        for (size_t i = 0; i < region->count; i++)
            drop_bytes(memory, region->items[i]);
        free(region->items);
    }
    if (memory->file_bytes)
        munmap(memory->file_bytes, memory->file.size);
    descriptor_close(&memory->file.descriptor);
    arena_free(memory->arena);
}

// The seals stop the program from shrinking the file, which would kill this process at its next access.
static bool make_shared_file(struct device_memory *memory)
{
    if (memory->file_bytes)
        return true;
    int descriptor = memory->file.descriptor =
        memfd_create("warpgrade-managed", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *bytes = MAP_FAILED;
    if (descriptor >= 0 && ftruncate(descriptor, (off_t)memory->file.size) == 0 &&
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        bytes = mmap(NULL, memory->file.size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    memory->file.failed = bytes == MAP_FAILED;
    if (memory->file.failed) {
        descriptor_close(&memory->file.descriptor);
        memory->file.descriptor = -1;
        return false;
    }
    memory->file_bytes = bytes;
    return true;
}

// How many of the region's records begin at or below the address.
static size_t count_up_to(const struct region *region, uint64_t address)
{
    size_t low = 0, high = region->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (region->items[middle]->base <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void forget_freed(struct device_memory *memory, struct region *region, uint64_t up_to)
{
    size_t kept = 0;
    for (size_t i = 0; i < region->count; i++) {
        struct record *record = record_of(region->items[i]);
        if (!record->allocation.freed || record->freed_at > up_to) {
            region->items[kept++] = region->items[i];
            continue;
        }
        memory->kept_bytes -= record->allocation.reach;
        drop_bytes(memory, &record->allocation);
        record->next_spare = memory->spare;
        memory->spare = record;
    }
    region->count = kept;
}

// The first gap at or after the cursor that holds the span, or 0.
static uint64_t next_gap(const struct region *region, uint64_t span, uint64_t alignment)
{
    uint64_t base = roundup(region->base + region->cursor, alignment);
    size_t below = count_up_to(region, base);
    for (size_t i = below ? below - 1 : 0; i < region->count && region->items[i]->base < base + span; i++) {
        uint64_t end = region->items[i]->base + record_of(region->items[i])->span;
        if (end > base)
            base = roundup(end, alignment);
    }
    return base + span <= region->base + region->size ? base : 0;
}

static uint64_t find_room(struct device_memory *memory, struct region *region, uint64_t span,
                          uint64_t alignment)
{
    uint64_t base = next_gap(region, span, alignment);
    if (!base) {
        forget_freed(memory, region, UINT64_MAX);
        region->cursor = MEMORY_PAGE;
        base = next_gap(region, span, alignment);
    }
    if (base)
        region->cursor = base + span - region->base;
    return base;
}

static struct allocation *insert(struct device_memory *memory, struct region *region, struct record content)
{
    if (region->count == region->capacity) {
        region->capacity = region->capacity ? 2 * region->capacity : 64;
        struct allocation **items = realloc(region->items, region->capacity * sizeof *items);
        if (!items)
            error_out_of_memory();
        region->items = items;
    }
    struct record *record = memory->spare;
    if (record)
        memory->spare = record->next_spare;
    else
        record = ARENA_NEW(memory->arena, struct record);
    *record = content;
    record->allocation.live_size = record->allocation.size;
    record->allocation.read_begin = record->allocation.written_begin = UINT64_MAX;
    size_t at = count_up_to(region, content.allocation.base);
    memmove(region->items + at + 1, region->items + at, (region->count - at) * sizeof *region->items);
    region->items[at] = &record->allocation;
    region->count++;
    region->live++;
    return &record->allocation;
}

static uint64_t charge_for(enum allocation_kind kind, uint64_t size)
{
    return roundup(size ? size : 1, kind == ALLOCATION_HEAP ? HEAP_ALIGNMENT : GPU_ALIGNMENT);
}

static void place_in_gpu_block(struct device_memory *memory, struct record *record, uint64_t charge)
{
    enum allocation_kind kind = record->allocation.kind;
    // These lie among other mappings, so what is just before them can be touched.
    if (charge > LARGE || kind == ALLOCATION_VARIABLE || kind == ALLOCATION_CONSTANT) {
        record->before = MEMORY_PAGE;
        record->after = roundup(charge, GPU_BLOCK);
        return;
    }
    uint64_t *fill = kind == ALLOCATION_MANAGED  ? &memory->block_fills.managed
                     : kind == ALLOCATION_PINNED ? &memory->block_fills.pinned
                                                 : &memory->block_fills.device;
    if (*fill + charge > GPU_BLOCK)
        *fill = 0;
    record->before = *fill;
    record->after = GPU_BLOCK - *fill;
    *fill += charge;
}

struct allocation *memory_allocate(struct device_memory *memory, enum allocation_kind kind, uint64_t size)
{
    bool on_heap = kind == ALLOCATION_HEAP, shared = kind == ALLOCATION_MANAGED || kind == ALLOCATION_PINNED;
    if (size > memory->capacity)
        return NULL;
    uint64_t charge = charge_for(kind, size);
    if (charge > memory_available(memory) || (on_heap && memory->heap_used + charge > memory->heap_limit) ||
        (shared && !make_shared_file(memory)))
        return NULL;

    struct region *region = &memory->regions[on_heap ? REGION_HEAP : shared ? REGION_SHARED : REGION_DEVICE];
    struct record record = {.allocation = {.kind = kind, .size = size}};
    struct allocation *allocation = &record.allocation;
    allocation->reach = charge + (on_heap ? HEAP_ALIGNMENT : GPU_ALIGNMENT);
    allocation->own_pages = shared && (region->live < MOST_SPACIOUS || size >= MEMORY_PAGE);
    if (on_heap)
        record.span = 2 * charge + 4 * KIB;
    else if (allocation->own_pages)
        record.span = roundup(allocation->reach + charge / 8, MEMORY_PAGE) + MEMORY_PAGE;
    else if (shared)
        record.span = allocation->reach;
    else
        record.span = 8 * charge + 8 * GPU_BLOCK;
    uint64_t alignment = on_heap ? HEAP_ALIGNMENT : allocation->own_pages ? MEMORY_PAGE : GPU_ALIGNMENT;
    allocation->base = find_room(memory, region, record.span, alignment);
    if (!allocation->base)
        return NULL;

    allocation->bytes =
        shared ? memory->file_bytes + (allocation->base - region->base) : map_private(&record);
    if (shared && (!allocation->own_pages ||
                   madvise(allocation->bytes, roundup(allocation->reach, MEMORY_PAGE), MADV_REMOVE) != 0))
        memset(allocation->bytes, 0, allocation->reach);
    if (on_heap)
        record.before = record.after = record.span;
    else
        place_in_gpu_block(memory, &record, charge);
    memory->used += charge;
    memory->heap_used += on_heap ? charge : 0;
    return insert(memory, region, record);
}

struct allocation *memory_register(struct device_memory *memory, uint64_t base, uint64_t size)
{
    if (size == 0 || size > memory->capacity || base + size < base || memory_reserves(memory, base) ||
        memory_reserves(memory, base + size - 1) ||
        charge_for(ALLOCATION_PINNED, size) > memory_available(memory))
        return NULL;
    struct region *region = &memory->regions[REGION_REGISTERED];
    forget_freed(memory, region, UINT64_MAX);
    size_t below = count_up_to(region, base + size - 1);
    if (below && region->items[below - 1]->base + region->items[below - 1]->size > base)
        return NULL;
    struct record record = {
        .allocation =
            {.base = base, .size = size, .reach = size, .kind = ALLOCATION_PINNED, .registered = true},
        .span = size,
        .before = base % (4 * KIB),
        .after = roundup(base + size, 4 * KIB) - base,
    };
    record.allocation.bytes = map_private(&record);
    memory->used += charge_for(ALLOCATION_PINNED, size);
    return insert(memory, region, record);
}

void memory_release(struct device_memory *memory, struct allocation *allocation)
{
    if (allocation->freed)
        return;
    struct region *region = &memory->regions[region_at(memory, allocation->base)];
    uint64_t charge = charge_for(allocation->kind, allocation->size);
    memory->used -= charge;
    memory->heap_used -= allocation->kind == ALLOCATION_HEAP ? charge : 0;
    region->live--;
    // Forgetting in batches keeps a release cheap however many allocations are live.
    if (region->count - region->live > 2 * (LEAST_KEPT_RECORDS + region->live))
        forget_freed(memory, region, memory->releases - LEAST_KEPT_RECORDS);
    allocation->freed = true;
    allocation->live_size = 0;
    record_of(allocation)->freed_at = ++memory->releases;
    if (allocation->size > LARGE || allocation->registered ||
        memory->kept_bytes + allocation->reach > MOST_KEPT_BYTES)
        drop_bytes(memory, allocation);
    memory->kept_bytes += allocation->reach;
}

struct allocation *memory_find(struct device_memory *memory, uint64_t address)
{
    const struct region *region = &memory->regions[region_at(memory, address)];
    size_t below = count_up_to(region, address);
    struct allocation *allocation = below ? region->items[below - 1] : NULL;
    return allocation && address - allocation->base < allocation->reach ? allocation : NULL;
}

struct allocation *memory_nearest(struct device_memory *memory, uint64_t address)
{
    enum memory_region kind = region_at(memory, address);
    // An index can carry a managed pointer out of the shared file's range.
    if (kind == REGION_REGISTERED && address - (MEMORY_SHARED_BASE - 16 * GIB) < memory->file.size + 32 * GIB)
        kind = REGION_SHARED;
    const struct region *region = &memory->regions[kind];
    size_t below = count_up_to(region, address);
    struct allocation *lower = below ? region->items[below - 1] : NULL;
    struct allocation *upper = below < region->count ? region->items[below] : NULL;
    if (lower && address - lower->base < lower->size)
        return lower;
    // Running off the end is far more common than running off the start.
    uint64_t past = lower ? address - lower->base - lower->size : UINT64_MAX;
    uint64_t ahead = upper ? upper->base - address : UINT64_MAX;
    uint64_t farthest = kind == REGION_REGISTERED ? 256 : 32 * GIB;
    if (past <= farthest && past / 8 <= ahead)
        return lower;
    return ahead <= farthest ? upper : NULL;
}

// A page of the shared file is a hole until its first use, in either process.
uint64_t memory_next_touched(const struct device_memory *memory, const struct allocation *allocation,
                             uint64_t offset)
{
    uint64_t start = allocation->base - MEMORY_SHARED_BASE;
    off_t data = lseek(memory->file.descriptor, (off_t)(start + offset), SEEK_DATA);
    if (data < 0)
        return errno == ENXIO ? allocation->size : offset;
    return MIN(((uint64_t)data - start) / MEMORY_PAGE * MEMORY_PAGE, allocation->size);
}

bool memory_tolerates(struct device_memory *memory, uint64_t address)
{
    struct allocation *allocation = memory_nearest(memory, address);
    if (!allocation || (allocation->freed && (allocation->size > LARGE || allocation->registered)))
        return false;
    const struct record *record = record_of(allocation);
    if (address >= allocation->base)
        return address - allocation->base < record->after;
    return allocation->base - address <= record->before;
}

void memory_set_heap_limit(struct device_memory *memory, uint64_t bytes)
{
    memory->heap_limit = bytes;
}

uint64_t memory_available(const struct device_memory *memory)
{
    return memory->capacity - memory->used;
}

struct shared_file memory_shared_file(const struct device_memory *memory)
{
    return memory->file;
}

struct allocation_list memory_list(const struct device_memory *memory, enum memory_region region)
{
    return (struct allocation_list){memory->regions[region].items, memory->regions[region].count};
}

size_t memory_live_count(const struct device_memory *memory, enum memory_region region)
{
    return memory->regions[region].live;
}

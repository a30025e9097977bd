// Where each allocation's content is.
//
// Device memory is on the GPU, and pinned memory in the file that the program shares. Managed memory has room
// in both, and moves: to the GPU before work that could use it, and back when the host touches it. A program
// that opens the pages itself therefore finds nothing new in them. Moving it is not timed, as if it had been
// prefetched.
#include "device/gpu/driver.h"

#include "device/server/allocations.h"
#include "device/server/host_view.h"
#include "device/server/reporter.h"

// A GPU that cannot reserve all of the table's addresses makes do with a part.
#define LEAST_RESERVED (64 * GIB)

enum {
    ALLOCATION_TYPE_PINNED = 1,
    LOCATION_DEVICE = 1,
    ACCESS_READ_WRITE = 3,
};

// CUmemAllocationProp
struct memory_properties {
    int type, handle_types, location_type, device;
    uint64_t unused[2];
};

// CUmemAccessDesc
struct access_description {
    int location_type, device, flags;
};

struct placement {
    gpu_address address;
    bool on_host, registered;
};

static struct memory_properties properties_of(const struct gpu_backend *gpu)
{
    return (struct memory_properties){ALLOCATION_TYPE_PINNED, 0, LOCATION_DEVICE, gpu->device, {0}};
}

static bool reserve(struct server *server, uint64_t address, uint64_t size)
{
    gpu_address given = 0;
    if (TRY(server, cuMemAddressReserve, &given, size, (size_t)0, address, UINT64_C(0)) != cudaSuccess)
        return false;
    if (given != address)
        TRY(server, cuMemAddressFree, given, size);
    return given == address;
}

static struct address_span pages_around(const struct gpu_backend *gpu, uint64_t address, uint64_t size)
{
    uint64_t first = address - address % gpu->page;
    return (struct address_span){first, (address + size - first + gpu->page - 1) / gpu->page * gpu->page};
}

void placement_reserve(struct server *server)
{
    struct gpu_backend *gpu = server->gpu;
    struct memory_properties properties = properties_of(gpu);
    if (!MUST(server, cuMemGetAllocationGranularity, &gpu->page, &properties, 0))
        return;
    gpu->device_reserved = MEMORY_DEVICE_SIZE;
    while (gpu->device_reserved >= LEAST_RESERVED &&
           !reserve(server, MEMORY_DEVICE_BASE, gpu->device_reserved))
        gpu->device_reserved /= 2;
    struct address_span shared =
        pages_around(gpu, MEMORY_SHARED_BASE, memory_shared_file(server->memory).size);
    if (gpu->device_reserved < LEAST_RESERVED || !reserve(server, shared.address, shared.size))
        server_fail(server, "the GPU's driver would not reserve the addresses that a timed run needs");
}

static void map_pages(struct server *server, struct address_span pages)
{
    struct memory_properties properties = properties_of(server->gpu);
    struct access_description access = {LOCATION_DEVICE, server->gpu->device, ACCESS_READ_WRITE};
    uint64_t memory;
    if (!MUST(server, cuMemCreate, &memory, pages.size, &properties, UINT64_C(0)))
        return;
    if (MUST(server, cuMemMap, pages.address, pages.size, (size_t)0, memory, UINT64_C(0)))
        MUST(server, cuMemSetAccess, pages.address, pages.size, &access, (size_t)1);
    // The mapping keeps it alive.
    MUST(server, cuMemRelease, memory);
}

// A module's variables were made before the GPU was opened, so they are placed when first used.
static struct placement *placement_of(struct server *server, const struct allocation *allocation)
{
    struct placement *placement = map_find_object(server->gpu->placements, allocation);
    if (!placement) {
        placement = ARENA_NEW(server->arena, struct placement);
        placement->address = allocation->name ? modules_variable(server, allocation) : allocation->base;
        placement->on_host = allocation_is_host_visible(allocation);
        map_set_object(server->gpu->placements, allocation, placement);
    }
    return placement;
}

gpu_address placement_address(struct server *server, const struct allocation *allocation, uint64_t address)
{
    return placement_of(server, allocation)->address + (address - allocation->base);
}

bool gpu_holds(const struct server *server, const struct allocation *allocation)
{
    const struct placement *placement = map_find_object(server->gpu->placements, allocation);
    return placement ? !placement->on_host : !allocation_is_host_visible(allocation);
}

bool placement_is_registered(const struct server *server, const struct allocation *allocation)
{
    const struct placement *placement = map_find_object(server->gpu->placements, allocation);
    return placement && placement->registered;
}

static void place_on_device(struct server *server, const struct allocation *allocation)
{
    struct gpu_backend *gpu = server->gpu;
    struct address_span pages = pages_around(gpu, allocation->base, allocation->reach);
    // Even a tiny buffer takes a whole page.
    gpu->mapped_bytes += pages.size;
    if (gpu->mapped_bytes > server->setup.memory_limit + 2 * GIB ||
        pages.address + pages.size > MEMORY_DEVICE_BASE + gpu->device_reserved)
        reporter_unsupported(server, (struct code_location){.call = allocation->origin},
                             "so many allocations");
    else
        map_pages(server, pages);
}

// These lie close together, so the mapping only ever grows.
static void place_managed(struct server *server, const struct allocation *allocation)
{
    struct gpu_backend *gpu = server->gpu;
    uint64_t mapped_end = MEMORY_SHARED_BASE + gpu->shared_mapped, end = allocation->base + allocation->reach;
    if (!allocation->own_pages) {
        reporter_unsupported(server, (struct code_location){.call = allocation->origin},
                             "so many small buffers of managed memory");
    } else if (end > mapped_end) {
        struct address_span pages = pages_around(gpu, mapped_end, end - mapped_end);
        map_pages(server, pages);
        gpu->shared_mapped += pages.size;
    }
}

void gpu_allocated(struct server *server, const struct allocation *allocation)
{
    // The table reuses its records.
    struct placement *placement = placement_of(server, allocation);
    *placement = (struct placement){allocation->base, allocation_is_host_visible(allocation), false};
    if (allocation->kind == ALLOCATION_DEVICE)
        place_on_device(server, allocation);
    else if (allocation->kind == ALLOCATION_MANAGED)
        place_managed(server, allocation);
    else if (allocation->own_pages)
        placement->registered =
            TRY(server, cuMemHostRegister_v2, allocation->bytes, allocation->size, 0) == cudaSuccess;
}

void gpu_released(struct server *server, const struct allocation *allocation)
{
    struct placement *placement = placement_of(server, allocation);
    if (placement->registered)
        TRY(server, cuMemHostUnregister, allocation->bytes);
    placement->registered = false;
    if (allocation->kind != ALLOCATION_DEVICE)
        return;
    struct address_span pages = pages_around(server->gpu, allocation->base, allocation->reach);
    TRY(server, cuMemUnmap, pages.address, pages.size);
    server->gpu->mapped_bytes -= pages.size;
}

bool gpu_read(struct server *server, const struct allocation *allocation, uint64_t offset, uint64_t size,
              void *into)
{
    gpu_flush(server);
    // A run that was stopped may have left a kernel running, and the copy would wait for it.
    return !server->stopped &&
           MUST(server, cuMemcpyDtoH_v2, into, placement_of(server, allocation)->address + offset, size);
}

static void upload(struct server *server, gpu_address to, const void *from, uint64_t size)
{
    // The copy may still be on its way when it returns.
    if (MUST(server, cuMemcpyHtoD_v2, to, from, size))
        MUST(server, cuCtxSynchronize, 0);
}

void gpu_write(struct server *server, const struct allocation *allocation, uint64_t offset, uint64_t size,
               const void *from)
{
    gpu_flush(server);
    placement_take_from_host(server, allocation);
    upload(server, placement_of(server, allocation)->address + offset, from, size);
}

void placement_take_from_host(struct server *server, const struct allocation *allocation)
{
    if (!allocation) {
        struct allocation_list list = memory_list(server->memory, REGION_SHARED);
        for (size_t i = 0; i < list.count; i++)
            placement_take_from_host(server, list.items[i]);
    } else if (allocation->kind == ALLOCATION_MANAGED && !allocation->freed &&
               !gpu_holds(server, allocation)) {
        struct placement *placement = placement_of(server, allocation);
        upload(server, placement->address, allocation->bytes, allocation->size);
        placement->on_host = false;
        host_close_memory(server, allocation);
    }
}

void gpu_give_to_host(struct server *server, const struct allocation *allocation)
{
    gpu_flush(server);
    gpu_clock_host_has_read(server);
    gpu_read(server, allocation, 0, allocation->size, allocation->bytes);
    placement_of(server, allocation)->on_host = true;
}

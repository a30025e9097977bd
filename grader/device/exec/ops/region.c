// Where an address is, and what a GPU does about one that is out of place.
#include "device/exec/ops/access.h"
#include "device/exec/parallel/rehearsal.h"

enum {
    // A GPU checks local addresses only against all that the thread was given, which is more than it asked
    // for.
    LOCAL_SLACK = 1024
};

const struct allocation ACCESS_NO_ALLOCATION;

static struct region shared_region(const struct access_request *request, uint64_t window)
{
    const struct warp *warp = request->warp;
    uint32_t end = request->shared_end < warp->shared_bytes ? request->shared_end : warp->shared_bytes;
    uint32_t begin = request->shared_begin < end ? request->shared_begin : end;
    return (struct region){PTX_SHARED, window + SHARED_START, begin, end, .bytes = warp->shared};
}

// The variables of the innermost call that starts at or below the address.
static struct region local_region(const struct warp *warp, uint64_t window, uint64_t address)
{
    const struct activation *activation = warp_activation(warp);
    while (activation->caller && address - window < activation->local_base + activation->routine->addressable)
        activation = activation->caller;
    uint32_t begin = activation->local_base + activation->routine->addressable;
    return (struct region){PTX_LOCAL,           window + LOCAL_START,
                           begin - LOCAL_START, activation->local_top - LOCAL_START,
                           warp->local,         .stride = warp->local_stride};
}

static struct region parameter_region(const struct warp *warp)
{
    const struct launch_config *config = &warp->launch->config;
    return (struct region){PTX_PARAM, PARAMETER_WINDOW, 0, config->kernel->function->parameter_bytes,
                           .bytes = (unsigned char *)config->parameters};
}

static struct region global_region(struct access_request *request, uint64_t address)
{
    struct allocation *allocation = request->allocation;
    struct running_launch *launch = request->warp->launch;
    struct rehearsal *rehearsal = launch->rehearsal;
    if (address - allocation->base >= allocation->live_size) {
        allocation = memory_find(warp_memory(request->warp), address);
        allocation = allocation && rehearsal ? rehearsal_copy_of(rehearsal, allocation) : allocation;
    }
    if (!allocation)
        return (struct region){.space = request->space == PTX_CONST ? PTX_CONST : PTX_GLOBAL};
    enum ptx_space space = allocation->kind == ALLOCATION_CONSTANT ? PTX_CONST : PTX_GLOBAL;
    bool loads = request->access.kind == ACCESS_LOAD;
    if (launch_is_examined(launch) && (access_is_host_visible(allocation) ||
                                       (!loads && !rehearsal && !launch_may_write(launch, allocation))))
        launch_needs_its_turn(launch);
    // The fast handlers will use it without asking.
    if (rehearsal ? loads && rehearsal_reads_freely(allocation) : loads || space == PTX_GLOBAL)
        request->allocation = allocation;
    return (struct region){
        space, allocation->base, 0, allocation->live_size, allocation->bytes, .allocation = allocation};
}

// Shared and local addresses have 32 bits, whatever the register that holds them.
struct region access_region(struct access_request *request, uint64_t address)
{
    uint64_t window = address & -WINDOW_SIZE;
    bool generic = request->space == PTX_GENERIC || request->space == PTX_PARAM;
    if (request->space == PTX_SHARED || (generic && window == SHARED_WINDOW))
        return shared_region(request, window);
    if (request->space == PTX_LOCAL || (generic && window == LOCAL_WINDOW))
        return local_region(request->warp, window, address);
    if (generic && window == PARAMETER_WINDOW)
        return parameter_region(request->warp);
    return global_region(request, address);
}

// The one that the instruction must mean, or else the last that starts at or below the offset.
static const struct shared_variable *blame_shared(const struct access_request *request, int64_t offset)
{
    const struct watch_launch_info *info = &request->warp->launch->info;
    int64_t start =
        request->shared_begin || request->shared_end != UINT32_MAX ? request->shared_begin : offset;
    const struct shared_variable *blamed = NULL;
    for (size_t i = 0; i < info->shared_variable_count; i++)
        if (!blamed || info->shared_variables[i].offset <= start)
            blamed = &info->shared_variables[i];
    return blamed;
}

static unsigned char *stray_shared(const struct access_request *request, struct bad_access *bad)
{
    const struct warp *warp = request->warp;
    uint32_t address = (uint32_t)bad->address;
    bad->offset = (int32_t)(address - SHARED_START);
    bad->variable = blame_shared(request, bad->offset);
    bad->offset -= bad->variable ? bad->variable->offset : 0;
    bad->extent = bad->variable ? bad->variable->size : 0;
    bad->faults = (uint64_t)address + bad->size > SHARED_START + round_up(warp->shared_bytes, SHARED_GRANULE);
    return bad->faults ? NULL : warp->block->shared + address;
}

static unsigned char *stray_global(const struct access_request *request, const struct region *region,
                                   struct bad_access *bad)
{
    struct device_memory *memory = warp_memory(request->warp);
    const struct allocation *allocation =
        region->allocation ? region->allocation : memory_nearest(memory, bad->address);
    bad->problem = !allocation ? BAD_WILD : allocation->freed ? BAD_FREED : BAD_OUT_OF_BOUNDS;
    bad->allocation = allocation;
    if (allocation) {
        bad->offset = (int64_t)(bad->address - allocation->base);
        bad->extent = allocation->size;
    }
    if (region->allocation && (uint64_t)bad->offset + bad->size <= allocation->reach)
        return allocation->bytes + bad->offset;
    // A read past the end of constant memory's variables still falls in its bank.
    bad->faults = !region->allocation && !memory_tolerates(memory, bad->address) &&
                  !(allocation && request->space == PTX_CONST);
    return NULL;
}

static unsigned char *locate_stray(const struct access_request *request, const struct region *region,
                                   struct bad_access *bad)
{
    if (region->space == PTX_SHARED)
        return stray_shared(request, bad);
    if (region->space == PTX_GLOBAL || region->space == PTX_CONST)
        return stray_global(request, region, bad);
    bad->offset = (int32_t)(bad->address - region->origin - region->begin);
    bad->extent = region->end - region->begin;
    bad->faults = bad->offset < -LOCAL_SLACK || bad->offset > (int64_t)bad->extent + LOCAL_SLACK;
    return NULL;
}

unsigned char *access_stray(const struct access_request *request, const struct region *region, unsigned lane)
{
    struct warp *warp = request->warp;
    launch_needs_its_turn(warp->launch);
    struct bad_access bad = {
        .problem = BAD_OUT_OF_BOUNDS,
        .kind = request->access.kind,
        .space = region->space,
        .site = request->access.site,
        .thread = warp->index * WARP_LANES + lane,
        .size = request->access.size,
        .address = request->addresses[lane],
    };
    unsigned char *bytes = locate_stray(request, region, &bad);
    int error = FAULT_ILLEGAL_ADDRESS;
    if (bad.address % bad.size && bad.problem != BAD_WILD) {
        bad.problem = BAD_MISALIGNED;
        bad.faults = true;
        error = FAULT_MISALIGNED_ADDRESS;
    } else if (bad.kind != ACCESS_LOAD && (region->space == PTX_CONST || region->space == PTX_PARAM)) {
        bad.problem = BAD_READ_ONLY;
        bad.faults = true;
    } else if (bad.problem == BAD_WILD) {
        bad.problem = request->if_wild;
    }
    if (warp->watch)
        watch_bad_access(warp->watch, &bad);
    if (bad.faults)
        warp_fault(warp, request->op, lane, error);
    return bytes;
}

struct access_request access_prepare(struct warp *warp, const struct op *op, enum access_kind kind,
                                     enum ptx_space space, const uint64_t *addresses, uint32_t size)
{
    return (struct access_request){
        .warp = warp,
        .op = op,
        .access =
            {.kind = kind, .site = warp_site(warp, op), .warp = warp->index, .size = size, .elements = 1},
        .space = space,
        .addresses = addresses,
        .shared_end = UINT32_MAX,
        .if_wild = BAD_WILD,
        .allocation = (struct allocation *)&ACCESS_NO_ALLOCATION,
    };
}

bool access_peek(struct warp *warp, unsigned lane, uint64_t address, void *bytes, size_t size,
                 struct taint *taint)
{
    struct access_request request = {
        .warp = warp, .shared_end = UINT32_MAX, .allocation = (struct allocation *)&ACCESS_NO_ALLOCATION};
    struct region region = access_region(&request, address);
    uint64_t offset = address - region.origin,
             end = region.allocation ? region.allocation->reach : region.end;
    if (offset < region.begin || offset >= end || size > end - offset || size == 0)
        return false;
    memcpy(bytes, region.bytes + lane * region.stride + offset, size);
    if (region.space == PTX_LOCAL)
        taint_load_local(warp, lane, (uint32_t)address, (uint32_t)size, taint);
    return true;
}

void warp_load(struct warp *warp, const struct op *op, enum ptx_space space,
               const uint64_t addresses[WARP_LANES], unsigned size, lane_mask mask, void *data)
{
    struct access_request request = access_prepare(warp, op, ACCESS_LOAD, space, addresses, size);
    request.loaded = data;
    SIMD_PICK(warp->launch->executor->simd, access_run)(&request, mask);
}

void warp_store(struct warp *warp, const struct op *op, enum ptx_space space,
                const uint64_t addresses[WARP_LANES], unsigned size, lane_mask mask, const void *data)
{
    struct access_request request = access_prepare(warp, op, ACCESS_STORE, space, addresses, size);
    request.access.values = data;
    SIMD_PICK(warp->launch->executor->simd, access_run)(&request, mask);
}

#ifndef WARPGRADE_DEVICE_SERVER_ALLOCATIONS_H
#define WARPGRADE_DEVICE_SERVER_ALLOCATIONS_H

#include "device/server/state.h"
#include "protocol/secret_values.h"

// NULL with cudaErrorMemoryAllocation, having stopped the run if a GPU would have had the room.
struct allocation *allocation_make(struct server *server, const struct exchange *call,
                                   enum allocation_kind kind, uint64_t size);
// The live or freed allocation that holds the address, not counting slack.
struct allocation *allocation_at(const struct server *server, uint64_t address);
// Whether a real GPU has its content, so that its `bytes` are stale.
bool allocation_is_on_gpu(const struct server *server, const struct allocation *allocation);
// Why a harness may not use the span, or NULL. The allocation is NULL for the program's own memory.
const char *allocation_holding(const struct server *server, struct address_span span,
                               struct allocation **found);
void allocation_release(struct server *server, struct allocation *allocation, uint32_t place);
// As cudaFree does. A NULL allocation gives cudaErrorInvalidValue.
enum cuda_error allocation_free_after_all_work(struct server *server, struct exchange *call,
                                               struct allocation *allocation);
void allocations_release_all(struct server *server, uint32_t place);
void allocations_report_leaks(struct server *server);
// Where it was allocated or freed.
struct code_location allocation_location(const struct allocation *allocation, uint32_t origin);

static inline bool allocation_is_host_visible(const struct allocation *allocation)
{
    return allocation->kind == ALLOCATION_MANAGED || allocation->kind == ALLOCATION_PINNED;
}

static inline const char *allocation_kind_name(const struct allocation *allocation)
{
    return allocation->kind == ALLOCATION_MANAGED  ? "managed"
           : allocation->kind == ALLOCATION_PINNED ? "pinned"
                                                   : "device";
}

#endif

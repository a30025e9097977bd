// A race in a beginner's words.
#include "device/watch/race.h"

#include "device/watch/code.h"
#include "device/watch/suspects.h"
#include "device/watch/words.h"

#include <inttypes.h>

enum distance {
    WITHIN_WARP,
    WITHIN_BLOCK,
    BETWEEN_BLOCKS,
    BETWEEN_STREAMS,
};

static enum distance distance_of(const struct race *race)
{
    if (race->visits[0].operation != race->visits[1].operation)
        return BETWEEN_STREAMS;
    if (race->visits[0].block != race->visits[1].block)
        return BETWEEN_BLOCKS;
    return race->threads[0] / WARP_LANES == race->threads[1] / WARP_LANES ? WITHIN_WARP : WITHIN_BLOCK;
}

static enum access_kind kind_of(const struct visit *visit)
{
    return !(visit->flags & VISIT_WRITES) ? ACCESS_LOAD
           : visit->flags & VISIT_STRONG  ? ACCESS_ATOMIC
                                          : ACCESS_STORE;
}

// The side at which the finding stands: the read, which gets the wrong value, or else the plain store.
static unsigned main_side(const struct race *race)
{
    enum access_kind earlier = kind_of(&race->visits[0]), later = kind_of(&race->visits[1]);
    return earlier == later || earlier == ACCESS_ATOMIC || later == ACCESS_LOAD;
}

static const char *remedy_for_doubt(enum race_doubt doubt)
{
    switch (doubt) {
    case DOUBT_SAME_VALUE:
        return "This does no harm while all those threads store the same value. It is safer to let one "
               "thread "
               "store it, and to call __syncthreads() before it is read.";
    case DOUBT_SHUFFLE:
        return "A shuffle or a vote lies between the two, but it promises nothing about memory. Add "
               "__syncwarp().";
    case DOUBT_FLAG:
        return "If this is a flag that tells another thread that data is ready, call __threadfence() before "
               "writing it. Otherwise use a barrier or an atomic.";
    case DOUBT_CONVERGING:
        return "This does no harm if the algorithm can use an old value and is repeated until nothing "
               "changes. "
               "Otherwise read the result in a later kernel.";
    case DOUBT_TWO_COPIES:
        return "This does no harm if both write the same bytes. Otherwise give each stream its own part of "
               "the "
               "buffer.";
    case DOUBT_NONE:
        break;
    }
    return NULL;
}

static const char *remedy_for_distance(enum distance distance, bool shared)
{
    switch (distance) {
    case WITHIN_WARP:
        return "Put __syncthreads() between the write and the other access, where every thread of the block "
               "reaches it. Threads of one warp need not run in step, even with volatile; if only one warp "
               "takes "
               "part, __syncwarp() is enough.";
    case WITHIN_BLOCK:
        return shared
                   ? "Put __syncthreads() between the two accesses, where every thread of the block reaches "
                     "it. "
                     "A loop that refills shared memory needs one after the writes and one after the reads."
                   : "Put __syncthreads() between the two accesses, where every thread of the block reaches "
                     "it, or write the results to a second buffer.";
    case BETWEEN_BLOCKS:
        return "Blocks run in any order, and __syncthreads() holds only one block. Write the results to a "
               "second "
               "buffer, or split the work into two kernel launches.";
    case BETWEEN_STREAMS:
        break;
    }
    return "Work in different streams may overlap. Put both in one stream, or make the later one wait, with "
           "cudaEventRecord and cudaStreamWaitEvent or with cudaStreamSynchronize.";
}

// Two lines that use one element of dynamic shared memory may take it for two arrays.
static bool may_be_aliased(const struct race *race)
{
    if (race->allocation || !race->launch || !race->launch->arrays_overlap ||
        race->visits[0].site == race->visits[1].site)
        return false;
    const struct watch_launch_info *info = &race->launch->info;
    return race->offset >= info->shared_bytes - info->config->dynamic_shared_bytes;
}

static const char *remedy_for(struct arena *arena, const struct race *race, const struct visit *main,
                              const struct visit *other, bool uses_flags)
{
    enum distance distance = distance_of(race);
    if (race->doubt != DOUBT_NONE)
        return remedy_for_doubt(race->doubt);
    const char *general = remedy_for_distance(distance, !race->allocation);
    if (distance == BETWEEN_STREAMS)
        return general;
    if (main->flags & other->flags & VISIT_STRONG)
        return "An atomic of block scope, such as atomicAdd_block, is atomic only within one block. Use the "
               "form "
               "without _block.";
    if (other->flags & VISIT_STRONG && distance == BETWEEN_BLOCKS && !uses_flags)
        return kind_of(main) == ACCESS_LOAD ? "The atomics of other blocks may not have finished. Read the "
                                              "result in a later kernel, or on "
                                              "the host."
                                            : "Other blocks may already have begun their atomics. Set the "
                                              "first value before the launch, "
                                              "with cudaMemset or cudaMemcpy.";
    if (may_be_aliased(race))
        return arena_printf(arena,
                            "All extern __shared__ arrays start at the same address: if there are several, "
                            "declare one and point into it at different offsets. Otherwise: %s",
                            general);
    if (uses_flags)
        return arena_printf(
            arena,
            "If a flag or a lock is meant to order them, call __threadfence() after the data is "
            "written and before the flag is set or the lock released. Otherwise: %s",
            general);
    bool two_stores = kind_of(main) == ACCESS_STORE && kind_of(other) == ACCESS_STORE;
    if (two_stores && race->whole_warp)
        return "Every lane of the warp stores to this one element. If it is a total that one lane holds, let "
               "one lane store it, as in if (lane == 0). Otherwise give each thread an element of its own, "
               "with an index that uses threadIdx, or combine their values with an atomic such as atomicAdd.";
    if (two_stores)
        return "Give each thread an element of its own: check that the index uses every part of threadIdx "
               "and "
               "blockIdx that the launch has. To combine the threads' values, use an atomic such as "
               "atomicAdd.";
    return general;
}

static const char *actor_words(struct arena *arena, struct watch *watch, const struct race *race,
                               unsigned side)
{
    const struct visit *visit = &race->visits[side];
    if (visit->flags & VISIT_TRANSFER)
        return "a copy, memset or library call";
    const struct operation *launch = tracks_find(watch->tracks, visit->operation);
    if (!launch)
        launch = &race->launch->operation;
    if (launch->from_library && !visit->site)
        return "a kernel of Thrust or CUB";
    const char *thread = words_thread(arena, launch, visit->block, race->threads[side]);
    return distance_of(race) == BETWEEN_STREAMS
               ? arena_printf(arena, "%s of %s", thread,
                              launch->from_library ? "a kernel of Thrust or CUB" : launch->kernel)
               : thread;
}

static struct code_location location_of(struct watch *watch, const struct visit *visit)
{
    if (visit->flags & VISIT_TRANSFER)
        return (struct code_location){.call = visit->site};
    const struct operation *launch = tracks_find(watch->tracks, visit->operation);
    return (struct code_location){visit->site, visit->site || !launch ? 0 : launch->call};
}

static struct log_entry describe(struct watch *watch, const struct race *race, const struct target *target)
{
    static const char *const labels[] = {
        [ACCESS_LOAD] = "read here", [ACCESS_STORE] = "written here", [ACCESS_ATOMIC] = "updated here"};
    struct arena *arena = watch->arena;
    unsigned side = main_side(race);
    const struct visit *main = &race->visits[side], *other = &race->visits[!side];
    bool two_stores = kind_of(main) == ACCESS_STORE && kind_of(other) == ACCESS_STORE && race->launch;
    bool between_streams = distance_of(race) == BETWEEN_STREAMS;

    struct log_entry entry = {.kind = race->allocation ? FINDING_GLOBAL_RACE : FINDING_SHARED_RACE,
                              .place = location_of(watch, main),
                              .other = location_of(watch, other),
                              .other_label = labels[kind_of(other)]};
    const struct operation *launch = tracks_find(watch->tracks, main->operation);
    if (launch && launch->kernel)
        words_place_thread(&entry, launch, main->block, race->threads[side]);
    if (launch && launch->kernel && !between_streams)
        words_place_other_thread(&entry, launch, other->block, race->threads[!side]);
    bool one_line = !between_streams && main->site == other->site;
    entry.message =
        words_sentence(arena, "%s %s %s, and %s%s %s at %s. Nothing makes one wait for the other.%s",
                       actor_words(arena, watch, race, side), words_verb(kind_of(main)),
                       words_element(arena, target, race->offset, race->size),
                       actor_words(arena, watch, race, !side), between_streams ? ", in another stream," : "",
                       two_stores ? "writes a different value there"
                                  : arena_printf(arena, "%s it", words_verb(kind_of(other))),
                       one_line ? "the same line" : "line {other}",
                       race->launch ? words_arguments(arena, &race->launch->operation,
                                                      words_find_arguments(race->launch, race->allocation))
                                    : "");
    entry.remedy = remedy_for(arena, race, main, other, race->launch && race->launch->uses_flags);
    return entry;
}

void race_report(struct watch *watch, const struct race *race)
{
    struct target target = target_at(race->launch, race->allocation, race->offset);
    unsigned side = main_side(race);
    const struct visit *main = &race->visits[side], *other = &race->visits[!side];
    bool between_streams = distance_of(race) == BETWEEN_STREAMS;
    bool may_be_peek =
        !(main->flags & (VISIT_WRITES | VISIT_STRONG | VISIT_TRANSFER)) && other->flags & VISIT_STRONG;
    struct suspect_key key = {
        .kind = race->allocation ? FINDING_GLOBAL_RACE : FINDING_SHARED_RACE,
        .advice = race->doubt != DOUBT_NONE,
        .kernel = between_streams ? NULL : race->launch->operation.kernel,
        .peek_site = may_be_peek ? main->site : 0,
        .target = target.id,
        .sites = {location_of(watch, main).site, location_of(watch, other).site},
    };
    if (suspects_repeat(watch->suspects, &key, 1))
        return;
    struct log_entry entry = describe(watch, race, &target);
    if (may_be_peek && !(other->flags & (VISIT_SWAP | VISIT_BOUND)) && code_picks_slot(watch, main->site))
        entry.remedy = "Several threads read the same value here, and then write to the same place. Use what "
                       "the atomic returns, as in `int slot = atomicAdd(counter, 1);`.";
    // The atomic that would excuse a peek at global memory may be a later block's.
    bool waits = key.advice || (may_be_peek && race->allocation);
    suspects_add(watch->suspects, &key, &entry, waits ? LOG_AT_LAUNCH_END : LOG_AT_BARRIER);
}

void race_report_lost_update(const struct watch_launch *launch, uint32_t site)
{
    if (!launch->uses_flags)
        suspects_revise_race(
            launch->watch->suspects, site,
            "Threads that update one place overwrite each other's results. Use an atomic such as atomicAdd "
            "or atomicMax, or check that the index gives each thread an element of its own.");
}

void race_report_repeated_store(const struct watch_launch *launch)
{
    const struct repeated_store *store = &launch->repeated;
    const struct operation *operation = &launch->operation;
    uint64_t blocks = (uint64_t)operation->grid[0] * operation->grid[1] * operation->grid[2];
    if (!store->allocation || 2 * (uint64_t)store->block_count < blocks)
        return;
    struct target target = target_of_allocation(store->allocation);
    struct suspect_key key = {.kind = FINDING_GLOBAL_RACE,
                              .advice = true,
                              .kernel = operation->kernel,
                              .target = target.id,
                              .sites = {store->site}};
    if (suspects_repeat(launch->watch->suspects, &key, 1))
        return;
    struct arena *arena = launch->watch->arena;
    struct log_entry entry = {
        .kind = FINDING_GLOBAL_RACE,
        .place.site = store->site,
        .message = words_sentence(
            arena,
            "%u of the %" PRIu64 " blocks write the same values to the same elements. The first is %s.%s",
            store->block_count, blocks, words_element(arena, &target, store->offset, store->size),
            words_arguments(arena, operation, words_find_arguments(launch, store->allocation))),
        .remedy = "If each block should have its own part, the index must use blockIdx, as in blockIdx.x * "
                  "blockDim.x + threadIdx.x."};
    words_place_thread(&entry, operation, store->first_block, store->thread);
    suspects_add(launch->watch->suspects, &key, &entry, LOG_AT_LAUNCH_END);
}

void race_report_unwatched(struct watch *watch, const struct allocation *allocation)
{
    if (!allocation)
        error_out_of_memory();
    finding_log_add(
        watch->config.log,
        &(struct log_entry){.kind = FINDING_GLOBAL_RACE,
                            .advice = true,
                            .place = target_of_allocation(allocation).origin,
                            .message = "There was not enough memory to watch this buffer for races.",
                            .remedy = "Try the program on a smaller input as well."});
}

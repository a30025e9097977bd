// A request with an address is answered by {writer}, which is absent if no thread wrote there:
//
//   writer  {launch, block, thread, place, atomic, writes, overwritten, reads: [STEP + {place}...], arrays}
//
// Any other request is answered by these, or by {} if the launch never began:
//
//   symbol   the kernel's mangled name
//   arrays   [{shared, start, end, parameter, name}...], which a step's `array` indexes. Its offsets, like
//            `start` and `end`, count from the allocation or from the block's shared memory
//   sites    {SITE: {place, instructions, lane_instructions, divergent}}, over the whole launch
//   working  for each of the first blocks, how many of its threads touched memory; `all_working` is the total
//   blocks   [{number, warps: [STEPS...], working: [MASK...], snapshots: [{barriers, bytes, writers}...]}...]
//
// trace_steps.h has STEP and STEPS. The bounds below keep an answer under 3.5 MB.
#include "device/watch/trace.h"

#include "device/watch/trace_steps.h"
#include "device/watch/words.h"
#include "model/trace.h"

#include <stdio.h>
#include <stdlib.h>

// Bytes of JSON. A warp may take twice its room, but only with steps that are among its last few.
#define CHOSEN_WARP_ROOM (400 * KIB)
#define CHOSEN_BLOCKS_ROOM (300 * KIB)
#define OTHER_BLOCKS_ROOM (400 * KIB)
#define SNAPSHOTS_ROOM (400 * KIB)

enum {
    MOST_WARPS = 32,        // in a block
    MOST_OTHER_WARPS = 128, // in the blocks that are kept without being chosen
    MOST_COUNTED_BLOCKS = 4096,
    MOST_ARRAYS = 256,
    MOST_SITES = 2048,
    MOST_SNAPSHOT_BYTES = 48 * 1024,
    LAST_STEPS = 24,
    LAST_LOADS = 8, // by a warp, among which the reads of a writer are looked for
    WORD = 4,
};

struct trace {
    struct trace_request request;
    struct finding_log *log;
    json_t *answer;
    struct arena *arena; // for names
    uint64_t writes;     // to the address
    bool closed;         // the launch in the request has ended
    size_t snapshot_bytes;
};

// Memory as the source names it: what a parameter points to, a variable, or else a whole allocation.
struct traced_array {
    const struct allocation *allocation; // NULL in shared memory
    uint64_t base, start;
};

struct site_counts {
    uint64_t instructions, lane_instructions, divergent;
};

struct traced_launch {
    struct trace *trace;
    const struct watch_launch_info *info;
    uint32_t number, warp_count;
    uint64_t block_count, other_blocks, working;
    struct traced_array arrays[MOST_ARRAYS];
    json_t *described_arrays;
    struct site_counts *sites;
};

struct traced_block {
    struct traced_launch *launch;
    uint64_t number;
    bool is_kept;
    uint32_t barriers;
    lane_mask working[MOST_WARPS];
    // Only in a chosen block:
    json_t *snapshots;
    const unsigned char *shared;
    uint16_t *writers; // for each word, 1 more than the last thread that wrote it
    struct warp_steps warps[];
};

static void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        error_out_of_memory();
    return memory;
}

static json_t *place_of(const struct trace *trace, uint32_t site)
{
    return finding_log_place(trace->log, (struct code_location){.site = site});
}

struct trace *trace_new(const json_t *request, struct finding_log *log)
{
    if (!json_is_object(request))
        return NULL;
    struct trace *trace = zeroed(1, sizeof *trace);
    *trace =
        (struct trace){trace_request_from_json(request), log, .answer = json_object(), .arena = arena_new()};
    return trace;
}

json_t *trace_to_json(const struct trace *trace)
{
    return trace ? json_incref(trace->answer) : NULL;
}

void trace_free(struct trace *trace)
{
    if (!trace)
        return;
    json_decref(trace->answer);
    arena_free(trace->arena);
    free(trace);
}

// Arrays

// The pointer parameter into the allocation that is nearest below the offset, or else nearest above it.
static int find_parameter(const struct traced_launch *launch, const struct allocation *allocation,
                          int64_t offset, uint64_t *start)
{
    const struct launch_config *config = launch->info->config;
    const struct ptx_function *function = kernel_function(config->kernel);
    int found = -1;
    uint64_t nearest = UINT64_MAX;
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        uint64_t pointer;
        if (function->parameters[i].size != sizeof pointer)
            continue;
        memcpy(&pointer, (const char *)config->parameters + function->parameters[i].offset, sizeof pointer);
        uint64_t at = pointer - allocation->base;
        uint64_t distance = (int64_t)at <= offset ? (uint64_t)offset - at : INT64_MAX + at;
        if (at <= allocation->size && distance < nearest) {
            found = (int)i;
            nearest = distance;
            *start = at;
        }
    }
    return found;
}

static const struct shared_variable *find_variable(const struct watch_launch_info *info, uint64_t offset)
{
    for (size_t i = 0; i < info->shared_variable_count; i++)
        if (offset - info->shared_variables[i].offset < info->shared_variables[i].size)
            return &info->shared_variables[i];
    return NULL;
}

static int array_number(struct traced_launch *launch, const struct allocation *allocation,
                        const struct shared_variable *variable, int64_t offset)
{
    if (!allocation && !variable)
        return STEP_NO_ARRAY;
    struct traced_array array = {allocation, allocation ? allocation->base : 0,
                                 variable ? variable->offset : 0};
    int parameter = allocation ? find_parameter(launch, allocation, offset, &array.start) : -1;
    size_t count = json_array_size(launch->described_arrays);
    for (size_t i = 0; i < count; i++)
        if (memcmp(&launch->arrays[i], &array, sizeof array) == 0)
            return (int)i;
    if (count == MOST_ARRAYS)
        return STEP_NO_ARRAY;
    launch->arrays[count] = array;
    const char *symbol = allocation ? allocation->name : variable->name;
    json_array_append_new(
        launch->described_arrays,
        json_pack("{sb sI sI si ss?}", "shared", !allocation, "start", (json_int_t)array.start, "end",
                  (json_int_t)(allocation ? allocation->size : array.start + variable->size), "parameter",
                  parameter, "name", symbol ? words_variable(launch->trace->arena, symbol) : NULL));
    return (int)count;
}

// Launches and blocks

struct traced_launch *trace_launch_begin(struct trace *trace, const struct watch_launch_info *info,
                                         uint32_t number)
{
    if (!trace || trace->closed || (!trace->request.address && number != trace->request.launch))
        return NULL;
    const uint32_t *grid = info->config->grid, *block = info->config->block;
    struct traced_launch *launch = zeroed(1, sizeof *launch);
    launch->trace = trace;
    launch->info = info;
    launch->number = number;
    launch->warp_count = (block[0] * block[1] * block[2] + WARP_LANES - 1) / WARP_LANES;
    launch->block_count = (uint64_t)grid[0] * grid[1] * grid[2];
    launch->other_blocks = MOST_OTHER_WARPS / launch->warp_count;
    launch->other_blocks =
        launch->other_blocks < launch->block_count ? launch->other_blocks : launch->block_count;
    launch->described_arrays = json_array();
    if (trace->request.address)
        return launch;
    launch->sites = zeroed(MOST_SITES, sizeof *launch->sites);
    for (size_t i = 0; i < info->shared_variable_count; i++)
        array_number(launch, NULL, &info->shared_variables[i], 0);
    json_object_update_new(trace->answer, json_pack("{so sO s[] s[]}", "symbol", json_text(info->kernel),
                                                    "arrays", launch->described_arrays, "working", "blocks"));
    return launch;
}

static json_t *sites_to_json(const struct traced_launch *launch)
{
    json_t *sites = json_object();
    for (uint32_t site = 0; site < MOST_SITES; site++) {
        const struct site_counts *counts = &launch->sites[site];
        char key[16];
        snprintf(key, sizeof key, "%u", site);
        if (counts->instructions)
            json_object_set_new(sites, key,
                                json_pack("{so sI sI sI}", "place", place_of(launch->trace, site),
                                          "instructions", (json_int_t)counts->instructions,
                                          "lane_instructions", (json_int_t)counts->lane_instructions,
                                          "divergent", (json_int_t)counts->divergent));
    }
    return sites;
}

void trace_launch_end(struct traced_launch *launch)
{
    if (!launch)
        return;
    struct trace *trace = launch->trace;
    trace->closed |= launch->number == trace->request.launch;
    if (launch->sites)
        json_object_update_new(trace->answer, json_pack("{so sI}", "sites", sites_to_json(launch),
                                                        "all_working", (json_int_t)launch->working));
    json_decref(launch->described_arrays);
    free(launch->sites);
    free(launch);
}

// The last block is kept with the first ones, since it is where a guard idles threads.
static void share_out_room(struct traced_block *block)
{
    const struct traced_launch *launch = block->launch;
    const struct chosen_warp *chosen = launch->trace->request.chosen;
    bool is_chosen = false;
    for (size_t i = 0; i < TRACE_CHOSEN_WARPS; i++)
        is_chosen |= chosen[i].block == block->number;
    block->is_kept =
        is_chosen || block->number + 1 < launch->other_blocks || block->number + 1 == launch->block_count;
    size_t room =
        is_chosen ? CHOSEN_BLOCKS_ROOM / TRACE_CHOSEN_WARPS : OTHER_BLOCKS_ROOM / launch->other_blocks;
    for (uint32_t warp = 0; warp < launch->warp_count; warp++)
        block->warps[warp] = (struct warp_steps){.capacity = LAST_STEPS, .room = room / launch->warp_count};
    for (size_t i = 0; i < TRACE_CHOSEN_WARPS; i++)
        if (chosen[i].block == block->number && chosen[i].warp < launch->warp_count)
            block->warps[chosen[i].warp].room = CHOSEN_WARP_ROOM;
    if (is_chosen && launch->info->shared_bytes) {
        block->snapshots = json_array();
        block->writers = zeroed(launch->info->shared_bytes / WORD + 1, sizeof *block->writers);
    }
}

struct traced_block *trace_block_begin(struct traced_launch *launch, uint64_t number)
{
    if (!launch)
        return NULL;
    struct traced_block *block = zeroed(1, sizeof *block + launch->warp_count * sizeof *block->warps);
    block->launch = launch;
    block->number = number;
    if (launch->sites)
        share_out_room(block);
    else
        for (uint32_t warp = 0; warp < launch->warp_count; warp++)
            block->warps[warp].capacity = LAST_LOADS;
    return block;
}

static void take_snapshot(struct traced_block *block)
{
    struct trace *trace = block->launch->trace;
    if (!block->snapshots || !block->shared || trace->snapshot_bytes >= SNAPSHOTS_ROOM)
        return;
    size_t size = block->launch->info->shared_bytes;
    size = size < MOST_SNAPSHOT_BYTES ? size : MOST_SNAPSHOT_BYTES;
    size_t writer_bytes = (size + WORD - 1) / WORD * sizeof *block->writers;
    json_t *snapshot = json_pack("{sI so so}", "barriers", (json_int_t)block->barriers, "bytes",
                                 hex_to_json(block->shared, size), "writers",
                                 hex_to_json((const unsigned char *)block->writers, writer_bytes));
    trace->snapshot_bytes += json_dumpb(snapshot, NULL, 0, JSON_COMPACT);
    json_array_append_new(block->snapshots, snapshot);
}

static void report_block(struct traced_block *block)
{
    struct traced_launch *launch = block->launch;
    json_t *answer = launch->trace->answer, *counts = json_object_get(answer, "working");
    uint32_t working = 0;
    for (uint32_t warp = 0; warp < launch->warp_count; warp++)
        working += lanes_count(block->working[warp]);
    launch->working += working;
    while (block->number < MOST_COUNTED_BLOCKS && json_array_size(counts) <= block->number)
        json_array_append_new(counts, json_null());
    if (block->number < MOST_COUNTED_BLOCKS)
        json_array_set_new(counts, block->number, json_integer(working));
    if (!block->is_kept)
        return;
    take_snapshot(block);
    json_t *warps = json_array(), *masks = json_array();
    for (uint32_t warp = 0; warp < launch->warp_count; warp++) {
        json_array_append_new(warps, steps_to_json(&block->warps[warp]));
        json_array_append_new(masks, json_integer(block->working[warp]));
    }
    json_array_append_new(json_object_get(answer, "blocks"),
                          json_pack("{sI so so sO?}", "number", (json_int_t)block->number, "warps", warps,
                                    "working", masks, "snapshots", block->snapshots));
}

void trace_block_end(struct traced_block *block)
{
    if (!block)
        return;
    if (block->launch->sites)
        report_block(block);
    for (uint32_t warp = 0; warp < block->launch->warp_count; warp++)
        steps_free(&block->warps[warp]);
    json_decref(block->snapshots);
    free(block->writers);
    free(block);
}

// Steps

static struct site_counts *counts_at(const struct traced_block *block, uint32_t site)
{
    return block && block->launch->sites ? &block->launch->sites[site < MOST_SITES ? site : 0] : NULL;
}

void trace_line(struct traced_block *block, uint32_t warp, uint32_t site, lane_mask mask,
                uint32_t instructions)
{
    struct site_counts *counts = counts_at(block, site);
    if (!counts)
        return;
    counts->instructions += instructions;
    counts->lane_instructions += (uint64_t)instructions * lanes_count(mask);
    const struct trace_step *last = steps_back(&block->warps[warp], 0);
    if (block->is_kept && site && !(last && last->site == site && last->mask == mask))
        steps_add(&block->warps[warp], STEP_LINE, site, mask, block->barriers);
}

void trace_divergent_branch(struct traced_block *block, uint32_t site)
{
    struct site_counts *counts = counts_at(block, site);
    if (counts)
        counts->divergent++;
}

void trace_barrier(struct traced_block *block, const struct barrier_arrival *arrivals, size_t count)
{
    if (!block || !block->is_kept)
        return;
    for (size_t i = 0; i < count; i++)
        steps_add(&block->warps[arrivals[i].warp], STEP_BARRIER, arrivals[i].site, arrivals[i].mask,
                  block->barriers);
    take_snapshot(block);
    block->barriers++;
}

// The lanes of one instruction come in several events when some of them stray, and make one step.
static struct trace_step *access_step(struct traced_block *block, const struct access *access, int array)
{
    static const enum step_kind kinds[] = {
        [ACCESS_LOAD] = STEP_LOAD, [ACCESS_STORE] = STEP_STORE, [ACCESS_ATOMIC] = STEP_ATOMIC};
    struct warp_steps *steps = &block->warps[access->warp];
    struct trace_step *step = steps_back(steps, 0);
    if (step && step->kind == kinds[access->kind] && step->site == access->site && step->array == array &&
        step->size == access->size && !(step->mask & access->mask) && (step->stray || access->continues)) {
        step->mask |= access->mask;
        return step;
    }
    step = steps_add(steps, kinds[access->kind], access->site, access->mask, block->barriers);
    step->stray = step->conflicts = 0;
    step->array = array;
    step->size = access->size;
    return step;
}

static struct trace_step *record_access(struct traced_block *block, const struct access *access)
{
    uint64_t first = access_offset(access, lanes_first(access->mask));
    const struct shared_variable *variable =
        access->allocation ? NULL : find_variable(block->launch->info, first);
    struct trace_step *step =
        access_step(block, access, array_number(block->launch, access->allocation, variable, (int64_t)first));
    EACH_LANE_IN(lane, access->mask)
    {
        uint64_t offset = access_offset(access, lane);
        const unsigned char *value = access->kind == ACCESS_STORE
                                         ? (const unsigned char *)access->values + (size_t)lane * access->size
                                         : access->bytes + offset;
        step->offsets[lane] = (int64_t)offset;
        memcpy(step->values[lane], value, access->size < STEP_VALUE_BYTES ? access->size : STEP_VALUE_BYTES);
    }
    return step;
}

static void note_shared_writers(struct traced_block *block, const struct access *access)
{
    block->shared = access->bytes;
    EACH_LANE_IN(lane, access->kind == ACCESS_LOAD ? 0 : access->mask)
    for (uint32_t at = 0; at < access->size; at += WORD)
        block->writers[(access_offset(access, lane) + at) / WORD] =
            (uint16_t)(access->warp * WARP_LANES + lane + 1);
}

void trace_bad_access(struct traced_block *block, const struct bad_access *bad)
{
    if (!block || !block->is_kept || !bad->size || (bad->space != PTX_GLOBAL && bad->space != PTX_SHARED))
        return;
    unsigned lane = bad->thread % WARP_LANES;
    struct access access = {.kind = bad->kind,
                            .site = bad->site,
                            .warp = bad->thread / WARP_LANES,
                            .mask = UINT32_C(1) << lane,
                            .size = bad->size,
                            .continues = true};
    int array = array_number(block->launch, bad->allocation, bad->variable, bad->offset);
    struct trace_step *step = access_step(block, &access, array);
    step->stray |= access.mask;
    step->offsets[lane] =
        array == STEP_NO_ARRAY ? 0 : bad->offset + (bad->variable ? bad->variable->offset : 0);
    memset(step->values[lane], 0, sizeof step->values[lane]);
    block->working[access.warp] |= access.mask;
}

// The writer of an address

static void note_writer(struct traced_block *block, const struct access *access, unsigned lane)
{
    const struct traced_launch *launch = block->launch;
    struct trace *trace = launch->trace;
    json_t *reads = json_array();
    const struct trace_step *load;
    for (uint64_t back = 0; (load = steps_back(&block->warps[access->warp], back)); back++) {
        if (!lanes_have(load->mask, lane))
            continue;
        json_t *read = step_to_json(load, UINT32_C(1) << lane);
        json_object_set_new(read, "place", place_of(trace, load->site));
        json_array_insert_new(reads, 0, read);
    }
    json_object_set_new(
        trace->answer, "writer",
        json_pack("{sI sI sI so sb sI so sO}", "launch", (json_int_t)launch->number, "block",
                  (json_int_t)block->number, "thread", (json_int_t)access->warp * WARP_LANES + lane, "place",
                  place_of(trace, access->site), "atomic", access->kind == ACCESS_ATOMIC, "writes",
                  (json_int_t)trace->writes, "reads", reads, "arrays", launch->described_arrays));
}

static void look_for_writer(struct traced_block *block, const struct access *access)
{
    struct trace *trace = block->launch->trace;
    if (access->kind == ACCESS_LOAD) {
        record_access(block, access);
        return;
    }
    if (!access->allocation || trace->closed)
        return;
    uint64_t wanted = trace->request.address - access->allocation->base;
    int last = -1;
    EACH_LANE_IN(lane, access->kind == ACCESS_ATOMIC ? access->changed : access->mask)
    {
        if (wanted - access_offset(access, lane) < access->size) {
            trace->writes++;
            last = (int)lane;
        }
    }
    if (last >= 0)
        note_writer(block, access, (unsigned)last);
    // What a thread read for one result is not what it read for its next.
    struct trace_step *load;
    for (uint64_t back = 0; (load = steps_back(&block->warps[access->warp], back)); back++)
        load->mask &= ~access->mask;
}

void trace_overwritten(struct trace *trace, const struct allocation *allocation, uint64_t offset,
                       uint64_t size)
{
    if (!trace || trace->closed || !allocation ||
        trace->request.address - (allocation->base + offset) >= size)
        return;
    json_object_set_new(json_object_get(trace->answer, "writer"), "overwritten", json_true());
    trace->writes = 0;
}

void trace_access(struct traced_block *block, const struct access *access, unsigned conflicts)
{
    if (!block)
        return;
    if (!block->launch->sites) {
        look_for_writer(block, access);
        return;
    }
    block->working[access->warp] |= access->mask;
    if (block->is_kept)
        record_access(block, access)->conflicts += conflicts;
    if (block->writers && !access->allocation)
        note_shared_writers(block, access);
}

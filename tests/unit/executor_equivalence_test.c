// Random programs, right and wrong, must give the same observation on any number of threads: memory, output,
// findings, counts, and the points at which a launch pauses. They must give the same too whether or not
// repeated launches are skipped, and whether or not counted loops take their shortcut. The watchers are the
// real ones.
#include "unit.h"

#include "base/buffer.h"
#include "device/exec/schedule.h"
#include "device/watch/setup.h"
#include "device/watch/watch.h"

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    PROGRAMS = 80,
    WORDS = 1 << 15, // in each buffer, and so the most threads
    BUDGET = 3 << 20,
};

enum argument {
    INPUT,
    OUTPUT,
    SUMS,
    UNFILLED,
    ARGUMENTS
};

// %t is the thread, %b its block and %g its place in the grid. %v is the value that it works on. %mine and
// %next are its own word of the shared array and its neighbour's.
static const char HEAD[] =
    ".version 8.0\n.target sm_90\n.address_size 64\n.file 1 \"a.cu\"\n"
    ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);\n"
    ".global .align 4 .b8 text[4] = {104, 105, 10};\n.const .align 4 .b32 table[4] = {3, 5, 7, 11};\n"
    ".func (.param .b32 r) mix(.param .b32 a) { .reg .b32 %x; ld.param.b32 %x, [a];\n"
    "  mad.lo.u32 %x, %x, 77, 5; st.param.b32 [r], %x; ret; }\n"
    ".visible .entry k(.param .u64 p0, .param .u64 p1, .param .u64 p2, .param .u64 p3) {\n"
    ".reg .pred %p; .reg .b32 %t, %b, %n, %g, %v, %x, %y, %i, %stale, %mine, %next;\n"
    ".reg .b64 %in, %out, %sums, %unfilled, %a;\n"
    ".shared .align 4 .b8 tile[512]; .shared .align 4 .b8 spare[512]; .local .align 4 .b8 depot[16];\n"
    ".loc 1 1 0\n"
    "ld.param.u64 %in, [p0]; ld.param.u64 %out, [p1]; ld.param.u64 %sums, [p2]; ld.param.u64 %unfilled, "
    "[p3];\n"
    "mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mov.u32 %n, %ntid.x; mad.lo.u32 %g, %b, %n, %t;\n"
    "mov.u32 %mine, tile; add.u32 %x, %t, 33; rem.u32 %x, %x, %n; mad.lo.u32 %next, %x, 4, %mine;\n"
    "mad.lo.u32 %mine, %t, 4, %mine; mov.u32 %v, %g;\n";

#define AT(buffer, index) "mad.wide.u32 %a, " index ", 4, %" buffer "; "
#define HASHED(mask) "mul.lo.u32 %y, %v, 40503; shr.u32 %y, %y, 7; and.b32 %y, %y, " mask "; "
#define USE "mad.lo.u32 %v, %v, 3, %x; "
#define CALL(function, parameters, arguments, rest) \
    "{ " parameters " .param .b32 r; call.uni (r), " function ", (" arguments "); " rest " }"

// What independent blocks do.
static const char *const ORDINARY[] = {
    AT("in", "%g") "ld.global.u32 %x, [%a]; " USE,
    HASHED("1023") AT("in", "%y") "ld.global.u32 %x, [%a]; " USE,
    AT("out", "%g") "ld.global.u32 %x, [%a]; " USE,
    "ld.const.u32 %x, [table+4]; " USE,
    "st.shared.u32 [%mine], %v; bar.sync 0; ld.shared.u32 %x, [%next]; bar.sync 0; " USE,
    "st.shared.u32 [%mine], 0; bar.sync 0; red.shared.add.u32 [tile], %v; bar.sync 0;"
    "ld.shared.u32 %x, [tile]; bar.sync 0; " USE,
    "shfl.sync.bfly.b32 %x, %v, 1, 31, -1; " USE,
    "bar.warp.sync -1;",
    "bar.sync 0;",
    "cvt.rn.f32.u32 %x, %v; red.global.add.f32 [%sums], %x;",
    HASHED("63") AT("sums", "%y") "red.global.max.u32 [%a+64], %v;",
    HASHED("63") AT("sums", "%y") "red.global.add.u32 [%a+512], 1;",
    "cvt.u64.u32 %a, %g; add.u64 %a, %a, %unfilled; st.global.u8 [%a], %v;",
    "and.b32 %x, %v, 1; setp.eq.u32 %p, %x, 0; " AT("sums", "%g") "@%p st.global.u32 [%a+1024], %v;",
    "st.local.u32 [depot], %v; ld.local.u32 %x, [depot]; " USE,
    CALL("mix", ".param .b32 a; st.param.b32 [a], %v;", "a", "ld.param.b32 %v, [r];"),
    "mov.u32 %x, %smid; " USE,
    "{ " AT("in", "%t") "mov.u32 %i, 20; again: ld.global.u32 %x, [%a]; " USE
                        "add.u64 %a, %a, 256; sub.u32 %i, %i, 1; setp.ne.u32 %p, %i, 0; @%p bra again; }",
};

// What makes a block depend on the others, or gives a finding.
static const char *const AWKWARD[] = {
    "sub.u32 %y, %g, %n; and.b32 %y, %y, 32767; " AT("out", "%y") "ld.global.u32 %x, [%a]; " USE,
    "add.u32 %y, %g, %n; and.b32 %y, %y, 32767; " AT("out", "%y") "ld.global.u32 %x, [%a]; " USE,
    HASHED("4095") AT("out", "%y") "st.global.u32 [%a], %v;",
    AT("out", "%t") "st.global.u32 [%a], %t;",
    "st.global.u32 [%out], %v;",
    "ld.global.u32 %x, [%sums]; " USE,
    "ld.global.u32 %x, [%sums+8]; add.u32 %x, %x, 1; st.global.u32 [%sums+8], %x;",
    AT("out", "%g") "st.global.u32 [%a], %v; ld.global.u32 %x, [%a]; " USE,
    AT("out", "%g") "st.global.u32 [%a], %v; bar.sync 0; xor.b32 %y, %g, 1; " AT(
        "out", "%y") "ld.global.u32 %x, [%a]; bar.sync 0; " USE,
    AT("out", "%g") "ld.global.u32 %x, [%a+4]; bar.sync 0; " USE,
    AT("out", "%g") "ld.global.u32 %x, [%a+4]; bar.warp.sync -1; " USE,
    "atom.global.add.u32 %x, [%sums+4], 1; " USE,
    "atom.shared.add.u32 %x, [tile], 1; " USE,
    "red.global.add.u32 [%unfilled+65536], 1;",
    "st.shared.u32 [%mine], %v; ld.shared.u32 %x, [%next]; " USE,
    "st.volatile.shared.u32 [%mine], %v; ld.volatile.shared.u32 %x, [%next]; " USE,
    "st.shared.u8 [%mine+1], %v; bar.sync 0; ld.shared.u32 %x, [%next]; bar.sync 0; " USE,
    "ld.shared.u32 %x, [spare+8]; bar.sync 0; " USE "st.shared.u32 [spare+8], %b; bar.sync 0;",
    "ld.local.u32 %x, [depot+8]; " USE "st.local.u32 [depot+8], %v;",
    "add.u32 %v, %v, %stale; mov.u32 %stale, %v;",
    "addc.u32 %v, %v, 0; add.cc.u32 %x, %v, 0x80000000;",
    AT("unfilled", "%g") "ld.global.u32 %x, [%a]; " USE,
    "ld.global.u32 %x, [%in+131072]; " USE,
    "st.global.u32 [%out+131076], %v;",
    "sub.u64 %a, %in, %out; cvt.u32.u64 %x, %a; mad.wide.s32 %a, %x, 1, %out; st.global.u32 [%a], %v;",
    "ld.volatile.global.u32 %x, [%sums]; " USE,
    "membar.gl;",
    "mov.u32 %x, %clock; " USE,
    "mov.u64 %a, %gridid; cvt.u32.u64 %x, %a; " USE,
    "nanosleep.u32 20;",
    "bar.sync 1, 32;",
    "shfl.sync.down.b32 %x, %v, 1, 31, 0xffff; " USE,
    "{ setp.lt.u32 %p, %t, 7; @%p bra skip; bar.sync 0; skip: }",
    "{ setp.ne.u32 %p, %t, 0; @%p bra quiet; mov.u64 %a, text; cvta.global.u64 %a, %a;" CALL(
        "vprintf", ".param .b64 a; .param .b64 b; st.param.b64 [a], %a; st.param.b64 [b], 0;", "a, b",
        "") " quiet: }",
    "{ setp.eq.u32 %p, %b, 41; @%p trap; }",
    "{ setp.eq.u32 %p, %b, 41; ever: @%p bra ever; }",
};

struct program {
    uint64_t random;
    struct buffer text;
    uint32_t line, blocks, threads;
    bool watched, has_streams;
    enum allocation_kind kind;
    enum schedule schedule;
    uint64_t quantum;
    bool repeats, skips;
};

struct outcome {
    struct buffer observation;
    uint64_t blocks, rehearsed_blocks, skipped_work, counted_rounds;
    uint32_t launches;
    bool has_findings;
};

static uint32_t pick(struct program *program, uint32_t count)
{
    program->random = hash_mix(program->random, 1);
    return (uint32_t)(program->random >> 32) % count;
}

// The statement runs in one block of every `period`.
static void add_statement(struct program *program, const char *statement, uint32_t period)
{
    uint32_t line = ++program->line + 1;
    buffer_printf(
        &program->text,
        ".loc 1 %u 0\nrem.u32 %%x, %%b, %u; setp.ne.u32 %%p, %%x, %u; @%%p bra after%u;\n%s\nafter%u:\n",
        line, period, period - 1, line, statement, line);
}

static void end_program(struct program *program)
{
    buffer_printf(&program->text,
                  ".loc 1 99 0\nmov.u32 %%i, 0; busy: mad.lo.u32 %%v, %%v, 5, %%i; add.u32 %%i, %%i, 1;\n"
                  "setp.lt.u32 %%p, %%i, %u; @%%p bra busy;\n"
                  ".loc 1 100 0\nmad.wide.u32 %%a, %%g, 4, %%out; st.global.u32 [%%a], %%v; ret; }\n",
                  (100000 + pick(program, 100000)) / program->blocks / ((program->threads + 31) / 32));
}

static struct program draw_program(uint64_t seed)
{
    static const uint32_t THREADS[] = {32, 64, 80, 128}, PERIODS[] = {1, 1, 2, 17, 43, 59};
    struct program program = {.random = hash_mix(seed, 17)};
    program.blocks = 60 + pick(&program, 140);
    program.threads = THREADS[pick(&program, COUNT_OF(THREADS))];
    program.watched = pick(&program, 4);
    program.has_streams = !pick(&program, 5);
    program.kind = pick(&program, 4) ? ALLOCATION_DEVICE : ALLOCATION_MANAGED;
    program.schedule = pick(&program, 2) ? SCHEDULE_FORWARD : (enum schedule)pick(&program, 3);
    program.quantum = pick(&program, 2) ? UINT64_MAX : 100000 + pick(&program, 200000);
    buffer_add_string(&program.text, HEAD);
    uint32_t count = 3 + pick(&program, 6), awkward = pick(&program, count);
    for (uint32_t i = 0; i < count; i++) {
        // The seed picks one, so that each gets its turn.
        size_t which = i == awkward ? seed % (COUNT_OF(AWKWARD) + 4) : pick(&program, 8 * COUNT_OF(AWKWARD));
        if (which < COUNT_OF(AWKWARD))
            add_statement(&program, AWKWARD[which], PERIODS[pick(&program, COUNT_OF(PERIODS))]);
        else
            add_statement(&program, ORDINARY[pick(&program, COUNT_OF(ORDINARY))], 1 + !pick(&program, 5));
    }
    end_program(&program);
    return program;
}

static void note_record(void *context, enum frame_kind kind, struct bytes payload)
{
    struct outcome *outcome = context;
    outcome->has_findings = true;
    buffer_printf(&outcome->observation, "record %d: %.*s\n", kind, (int)payload.size, payload.data);
}

static void note_print(void *context, void *tag, const struct thread_place *place, const char *text,
                       size_t size)
{
    (void)tag;
    buffer_printf(&((struct outcome *)context)->observation, "block %u: %.*s", place->block[0], (int)size,
                  text);
}

static struct launch_facts describe_launch(void *context, void *tag)
{
    (void)context;
    return (struct launch_facts){.kernel = "k", .number = ++((struct outcome *)tag)->launches};
}

static void note_buffer(struct outcome *outcome, const struct allocation *buffer)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < buffer->reach / sizeof hash; i++)
        hash = hash_mix(hash, ((const uint64_t *)buffer->bytes)[i]);
    buffer_printf(&outcome->observation,
                  "bytes %" PRIx64 ", read %" PRIu64 " to %" PRIu64 ", written %" PRIu64 " to %" PRIu64 "\n",
                  hash, buffer->read_begin, buffer->read_end, buffer->written_begin, buffer->written_end);
}

static void run_launch(const struct program *program, struct executor *executor,
                       const struct launch_config *config, struct outcome *outcome)
{
    struct running_launch *launch = launch_start(executor, config);
    struct launch_status status = {0};
    if (program->skips)
        launch_skip(launch, BUDGET);
    while (status.state == LAUNCH_RUNNING && status.work < BUDGET) {
        launch_run(launch, MIN(MIN(launch_slice(launch), program->quantum), BUDGET - status.work));
        status = launch_status(launch);
        if (status.state == LAUNCH_UNSUPPORTED)
            fail_msg("unsupported: %s", status.unsupported);
        if (program->repeats && status.state == LAUNCH_RUNNING)
            continue;
        buffer_printf(&outcome->observation,
                      "state %d at site %u of block %u: %" PRIu64 " blocks, %" PRIu64
                      " instructions, work %" PRIu64 " and %" PRIu64 "\n",
                      status.state, status.place.site, status.place.block[0], status.blocks_done,
                      status.instructions, status.work, status.work_since_block);
    }
    outcome->blocks += status.blocks_done;
    launch_free(launch);
}

static struct outcome observe(const struct program *program, uint32_t cores)
{
    struct outcome outcome = {0};
    struct arena *arena = arena_new();
    struct device_memory *memory = memory_new(64 * MIB);
    struct site_table *sites = site_table_new(arena);
    struct finding_log *log = finding_log_new(sites, true, note_record, &outcome);
    struct watch *watch = watch_new(&(struct watch_config){
        .findings = program->watched, .log = log, .memory = memory, .describe_launch = describe_launch});
    struct executor *executor = executor_new(&(struct executor_config){
        memory, sites, watch, 16, {&outcome, .print = note_print}, program->schedule, 5, cores});
    struct ptx_error error;
    if (!executor_load(executor, program->text.data, program->text.size, NULL, &error))
        fail_msg("%s", error.message);
    assert_true(executor_place_variables(executor));

    struct allocation *buffers[ARGUMENTS];
    uint64_t addresses[ARGUMENTS];
    for (enum argument i = 0; i < ARGUMENTS; i++) {
        buffers[i] = memory_allocate(memory, program->kind, WORDS * sizeof(uint32_t));
        buffers[i]->origin = i;
        addresses[i] = buffers[i]->base;
        watch_allocated(watch, buffers[i], i != UNFILLED);
        for (uint32_t word = 0; i != UNFILLED && word < WORDS; word++)
            ((uint32_t *)buffers[i]->bytes)[word] = word * 7 + i;
    }
    if (program->has_streams)
        watch_stream_created(watch);
    struct launch_config config = {executor_find_kernel(executor, 0, "k"),
                                   {program->blocks, 1, 1},
                                   {program->threads, 1, 1},
                                   .parameters = addresses,
                                   .tag = &outcome};
    for (unsigned round = 0; round < (program->repeats ? 7 : 2); round++) {
        config.stream = !program->has_streams ? 0 : program->repeats ? 8 : 8 + round;
        if (round == 4) {
            executor_note_change(executor);
            buffers[INPUT]->bytes[0]++;
        }
        run_launch(program, executor, &config, &outcome);
        // So that the copy below races with the last launch alone.
        if (round == 5)
            watch_stream_order(watch, config.stream, 0);
        // The host tells nobody when it writes managed memory.
        if (round == 2 && program->kind == ALLOCATION_MANAGED)
            buffers[INPUT]->bytes[4]++;
        for (enum argument i = 0; i < ARGUMENTS; i++)
            note_buffer(&outcome, buffers[i]);
    }
    watch_copy(watch, 0, 0, (struct watch_range){0}, (struct watch_range){buffers[OUTPUT], 0},
               buffers[OUTPUT]->size);
    watch_finish(watch);
    outcome.rehearsed_blocks = executor_rehearsed_blocks(executor);
    outcome.counted_rounds = executor_counted_rounds(executor);
    outcome.skipped_work = executor_skipped_work(executor);
    buffer_printf(&outcome.observation, "%" PRIu64 " instructions, work %" PRIu64 "\n",
                  executor_instructions(executor), executor_work(executor));
    executor_free(executor);
    watch_free(watch);
    finding_log_free(log);
    memory_destroy(memory);
    arena_free(arena);
    return outcome;
}

static uint64_t program_count(void)
{
    const char *asked = getenv("PROGRAMS");
    return asked ? strtoull(asked, NULL, 10) : PROGRAMS;
}

static void assert_same(const struct program *program, uint64_t seed, const struct outcome *plain,
                        const struct outcome *other)
{
    if (strcmp(plain->observation.data, other->observation.data) == 0)
        return;
    fprintf(stderr, "%s\nPlainly:\n%s\nOtherwise:\n%s\n", program->text.data + strlen(HEAD),
            plain->observation.data, other->observation.data);
    fail_msg("program %" PRIu64 " differs", seed);
}

static void random_programs_give_the_same_on_1_2_and_7_threads(void **state)
{
    (void)state;
    uint64_t blocks = 0, rehearsed = 0, rehearsed_with_findings = 0;
    for (uint64_t seed = 0; seed < program_count(); seed++) {
        struct program program = draw_program(seed);
        struct outcome alone = observe(&program, 1);
        assert_int_equal(alone.rehearsed_blocks, 0);
        for (uint32_t cores = 2; cores <= 7; cores += 5) {
            struct outcome shared = observe(&program, cores);
            assert_same(&program, seed, &alone, &shared);
            blocks += shared.blocks;
            rehearsed += shared.rehearsed_blocks;
            rehearsed_with_findings += shared.has_findings ? shared.rehearsed_blocks : 0;
            buffer_free(&shared.observation);
        }
        buffer_free(&alone.observation);
        buffer_free(&program.text);
    }
    // The comparison must not pass for lack of any sharing.
    assert_in_range(rehearsed, blocks / 5, blocks);
    assert_in_range(rehearsed_with_findings, blocks / 20, blocks);
}

static void random_programs_give_the_same_when_repeats_are_skipped(void **state)
{
    (void)state;
    uint64_t skipping = 0;
    for (uint64_t seed = 0; seed < program_count() / 2; seed++) {
        struct program program = draw_program(seed);
        program.repeats = true;
        program.has_streams = seed % 2;
        struct outcome whole = observe(&program, 1);
        program.skips = true;
        struct outcome skipped = observe(&program, 1 + seed % 3);
        assert_same(&program, seed, &whole, &skipped);
        skipping += skipped.skipped_work != 0;
        buffer_free(&whole.observation);
        buffer_free(&skipped.observation);
        buffer_free(&program.text);
    }
    assert_in_range(skipping, program_count() / 40, program_count());
}

#define PICK(program, choices) (choices)[pick(program, COUNT_OF(choices))]

// Each makes %y of the thread, for another shape of access.
static const char *const LANES[] = {
    "mov.u32 %y, %t;",
    "mov.u32 %y, 0;",
    "shr.u32 %y, %t, 4;",
    "and.b32 %y, %t, 15;",
    "shr.u32 %y, %t, 3;",
    "and.b32 %y, %t, 7;",
    "and.b32 %y, %t, 15; mul.lo.u32 %y, %y, 33;",
    "mul.lo.u32 %y, %t, 40503; and.b32 %y, %y, 255;",
};

// Each makes the address %a in a round, of the elements that are SIZE bytes long in the array at %array.
static const char *const ADDRESSES[] = {
    "add.u32 %x, %i, %y; mad.wide.s32 %a, %x, SIZE, %array;",
    "mad.lo.u32 %x, %i, 3, %y; mul.wide.u32 %a, %x, SIZE; add.u64 %a, %array, %a;",
    "sub.u32 %x, %y, %i; cvt.s64.s32 %a, %x; shl.b64 %a, %a, 4; add.u64 %a, %a, %array;",
    "mad.wide.u32 %a, %y, SIZE, %walker;",
    "add.u64 %walker, %walker, -16; mad.wide.u32 %a, %y, SIZE, %walker; add.u64 %walker, %walker, 48;",
    "mad.lo.u64 %a, %wide, SIZE, %array;",
    // These have no one step, or wrap while they seem to stay within the buffer, or are misaligned.
    "mul.lo.u32 %x, %i, %y; and.b32 %x, %x, 1023; mad.wide.s32 %a, %x, SIZE, %array;",
    "mul.lo.u32 %x, %i, %t; mad.wide.s32 %a, %x, SIZE, %array;",
    "mul.lo.u32 %x, %i, %i; mad.wide.s32 %a, %x, SIZE, %array;",
    "sub.u32 %x, 20, %i; mad.wide.u32 %a, %x, SIZE, %array;",
    "add.u32 %x, %i, 0x7fffffe0; mad.wide.s32 %a, %x, 16, %array; sub.u64 %a, %a, 0x7fffffe00;",
    "mad.wide.s32 %a, %i, 2, %array;",
};

static const struct {
    const char *text, *size;
} LOADS[] = {
    {"ld.global.u32 %x, [%a];", "4"},
    {"ld.global.nc.u32 %x, [%a+-64];", "4"},
    {"ld.u32 %x, [%a+4];", "4"},
    {"ld.global.s8 %x, [%a];", "1"},
    {"ld.global.u16 %x, [%a];", "2"},
    {"ld.global.u64 %a, [%a]; cvt.u32.u64 %x, %a; shr.u64 %a, %a, 32; cvt.u32.u64 %z, %a;", "8"},
    {"ld.global.v2.u32 {%x, %z}, [%a];", "8"},
    {"ld.global.v4.u32 {%x, _, _, %z}, [%a];", "16"},
    {"ld.global.v2.u16 {%x, %z}, [%a];", "4"},
};

static const char *const USES[] = {
    "",
    "",
    "add.u32 %v, %v, %i;",
    "cvt.u32.u64 %x, %walker; xor.b32 %v, %v, %x;",
    "add.u32 %v, %v, %last; mov.u32 %last, %i;",
    "div.u32 %x, %i, 7; mul24.lo.u32 %x, %x, %x;",
};

// Each makes %p true while the loop is to go on for about %count rounds.
static const char *const ENDS[] = {
    "setp.lt.s32 %p, %i, %count;",
    "setp.le.u32 %p, %i, %count;",
    "setp.gt.s32 %p, %count, %i;",
    "setp.ge.u32 %p, %count, %i;",
    "setp.ne.b32 %p, %i, %count;",
    "sub.u32 %x, %count, %i; setp.gt.s32 %p, %x, 0;",
    "sub.u32 %x, %count, %i; setp.ge.s32 %p, %x, -3;",
    "sub.u32 %x, %count, %i; setp.ne.u32 %p, %x, 0;",
    "add.u32 %x, %i, %y; setp.lt.s32 %p, %x, %count;",
    "add.u32 %x, %count, %y; setp.lt.s32 %p, %i, %x;",
    "cvt.u64.u32 %a, %count; setp.lt.u64 %p, %wide, %a;",
    "cvt.u64.u32 %a, %count; sub.u64 %a, %wide, %a; setp.lt.s64 %p, %a, 0;",
    // These end by wrapping.
    "sub.u32 %x, %count, %i; setp.lt.u32 %p, %x, 100000;",
    "sub.u32 %x, %i, %count; setp.gt.u32 %p, %x, 100000;",
    "sub.u32 %x, %i, %count; add.u32 %x, %x, 0x80000000; setp.gt.s32 %p, %x, 0;",
    "cvt.u64.u32 %a, %count; sub.u64 %a, %wide, %a; setp.gt.u64 %p, %a, 100000;",
};

// Sums and products among three registers, in any order, so that some become counters and some carry a value
// from one round to the next. They end in an index and in the result.
static void add_tangle(struct program *program)
{
    static const char *const OPCODES[] = {"add.u32", "add.u32", "sub.u32", "mul.lo.u32", "xor.b32"};
    static const char *const SOURCES[] = {"%r0", "%r1", "%r2", "%i", "%i", "%y", "1", "2"};
    uint32_t count = 2 + pick(program, 4), load = pick(program, count), use = pick(program, count);
    for (uint32_t i = 0; i < count; i++) {
        if (i == use)
            buffer_printf(&program->text, "mad.lo.u32 %%v, %%v, 3, %%r%u; ", pick(program, 3));
        const char *opcode = PICK(program, OPCODES), *first = SOURCES[pick(program, 6)];
        uint32_t result = pick(program, 3);
        buffer_printf(&program->text, "%s %%r%u, %s, %s;\n", opcode, result, first, PICK(program, SOURCES));
        if (i == load)
            buffer_printf(&program->text,
                          "mad.wide.s32 %%a, %%r%u, 4, %%array; ld.global.u32 %%x, [%%a]; %s\n", result, USE);
    }
}

static void add_load(struct program *program)
{
    const char *address = pick(program, 4) ? ADDRESSES[pick(program, 6)] : PICK(program, ADDRESSES);
    uint32_t load = pick(program, 2) ? pick(program, 3) : pick(program, COUNT_OF(LOADS));
    const char *size = strstr(address, "SIZE");
    buffer_printf(&program->text, "%.*s%s%s\n%s mad.lo.u32 %%v, %%v, 3, %%x; add.u32 %%v, %%v, %%z; %s\n",
                  (int)(size ? size - address : INT_MAX), address, size ? LOADS[load].size : "",
                  size ? size + strlen("SIZE") : "", LOADS[load].text, PICK(program, USES));
}

// A guard changes nothing that shows, but keeps a loop from being a counted one. The atomic tells in which
// order the warps left the loop, and so where their turns ended.
static struct program draw_loop(uint64_t seed, bool has_guard)
{
    static const uint32_t COUNTS[] = {3, 12, 40, 100, 300, 2500, 5000},
                          STARTS[] = {65536, 65536, 65536, 128000, 1024};
    static const char *const ARRAYS[] = {"%in", "%in", "%in", "%sums", "%out", "%unfilled"};
    struct program program = {.random = hash_mix(seed, 23), .blocks = 2, .quantum = UINT64_MAX};
    program.threads = pick(&program, 3) ? 64 : 80;
    program.watched = pick(&program, 2);
    program.kind = pick(&program, 3) ? ALLOCATION_DEVICE : ALLOCATION_MANAGED;
    buffer_add_string(&program.text, HEAD);
    buffer_add_string(
        &program.text,
        ".reg .pred %always; .reg .b32 %z, %last, %count; .reg .b64 %array, %walker, %wide, %result;\n"
        "setp.ne.u32 %always, %n, 0; mov.u32 %z, 0; mov.u32 %last, 0; mov.u32 %i, 0; mov.u64 %wide, 0;\n");
    buffer_add_string(&program.text,
                      ".reg .b32 %r<3>; mov.u32 %r0, 1; mov.u32 %r1, 0; and.b32 %r2, %t, 3;\n");
    buffer_printf(&program.text, "mov.u32 %%count, %u; ", PICK(&program, COUNTS));
    buffer_printf(&program.text, "add.u64 %%array, %s, ", PICK(&program, ARRAYS));
    buffer_printf(&program.text, "%u; mov.u64 %%walker, %%array;\n", PICK(&program, STARTS));
    buffer_printf(&program.text, "%s\n", PICK(&program, LANES));
    buffer_printf(&program.text,
                  "rem.u32 %%x, %%t, 5; setp.eq.u32 %%p, %%x, %u; @%%p bra done;\n.loc 1 2 0\nagain:\n",
                  pick(&program, 20));
    if (seed % 2)
        add_tangle(&program);
    for (uint32_t loads = pick(&program, seed % 2 ? 2 : 4); loads; loads--)
        add_load(&program);
    buffer_printf(&program.text,
                  "%s mov.u32 %%z, %%v; add.u32 %%i, %%i, 1; add.u64 %%wide, %%wide, 1; add.u64 %%walker, "
                  "%%walker, 16;\n"
                  "%s @%%p bra again;\ndone:\n",
                  has_guard ? "@%always" : "", PICK(&program, ENDS));
    buffer_add_string(
        &program.text,
        ".loc 1 3 0\n" USE "sub.u64 %a, %walker, %array; add.u64 %a, %a, %wide; cvt.u32.u64 %x, %a; " USE
        "add.u32 %x, %i, %last; " USE "mad.lo.u32 %x, %r0, 77, %r1; mad.lo.u32 %x, %x, 77, %r2; " USE
        "atom.global.add.u32 %x, [%out+4096], 1; " USE
        "mad.wide.u32 %result, %g, 4, %out; st.global.u32 [%result], %v; ret; }\n");
    return program;
}

static void random_loops_give_the_same_with_and_without_their_shortcut(void **state)
{
    (void)state;
    uint64_t count = 4 * program_count(), counted = 0, counted_with_findings = 0;
    for (uint64_t seed = 0; seed < count; seed++) {
        struct program guarded = draw_loop(seed, true), bare = draw_loop(seed, false);
        struct outcome plain = observe(&guarded, 1), quick = observe(&bare, 1);
        assert_same(&bare, seed, &plain, &quick);
        assert_int_equal(plain.counted_rounds, 0);
        counted += quick.counted_rounds != 0;
        counted_with_findings += quick.counted_rounds && quick.has_findings;
        buffer_free(&plain.observation);
        buffer_free(&quick.observation);
        buffer_free(&guarded.text);
        buffer_free(&bare.text);
    }
    assert_in_range(counted, count / 4, count);
    assert_in_range(counted_with_findings, count / 100, count);
}

static struct program plain_program(const char *statement, bool watched)
{
    struct program program = {.blocks = 200, .threads = 64, .watched = watched, .quantum = UINT64_MAX};
    buffer_add_string(&program.text, HEAD);
    add_statement(&program, statement, 1);
    end_program(&program);
    return program;
}

static void independent_blocks_are_shared(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(ORDINARY); i++) {
        struct program program = plain_program(ORDINARY[i / 2], i % 2);
        struct outcome outcome = observe(&program, 3);
        if (outcome.has_findings || outcome.rehearsed_blocks < outcome.blocks * 3 / 4)
            fail_msg("%" PRIu64 " blocks were shared of: %s", outcome.rehearsed_blocks, ORDINARY[i / 2]);
        buffer_free(&outcome.observation);
        buffer_free(&program.text);
    }
}

static void a_skipped_launch_still_races_with_another_stream(void **state)
{
    (void)state;
    struct program program = plain_program(ORDINARY[0], true);
    program.repeats = program.has_streams = true;
    struct outcome whole = observe(&program, 1);
    program.skips = true;
    struct outcome skipped = observe(&program, 1);
    assert_true(skipped.skipped_work && skipped.has_findings);
    assert_same(&program, 0, &whole, &skipped);
    buffer_free(&whole.observation);
    buffer_free(&skipped.observation);
    buffer_free(&program.text);
}

// No stack of this size can be mapped.
static void threads_that_cannot_start_are_done_without(void **state)
{
    (void)state;
    struct program program = plain_program(ORDINARY[0], true);
    struct outcome alone = observe(&program, 1);
    pthread_attr_t usual, impossible;
    assert_int_equal(pthread_getattr_default_np(&usual), 0);
    assert_int_equal(pthread_attr_init(&impossible), 0);
    assert_int_equal(pthread_attr_setstacksize(&impossible, SIZE_MAX / 4 + 1), 0);
    assert_int_equal(pthread_setattr_default_np(&impossible), 0);
    struct outcome refused = observe(&program, 7);
    assert_int_equal(pthread_setattr_default_np(&usual), 0);
    assert_int_equal(refused.rehearsed_blocks, 0);
    assert_string_equal(refused.observation.data, alone.observation.data);
    pthread_attr_destroy(&usual);
    pthread_attr_destroy(&impossible);
    buffer_free(&refused.observation);
    buffer_free(&alone.observation);
    buffer_free(&program.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_give_the_same_on_1_2_and_7_threads),
        cmocka_unit_test(random_programs_give_the_same_when_repeats_are_skipped),
        cmocka_unit_test(random_loops_give_the_same_with_and_without_their_shortcut),
        cmocka_unit_test(a_skipped_launch_still_races_with_another_stream),
        cmocka_unit_test(independent_blocks_are_shared),
        cmocka_unit_test(threads_that_cannot_start_are_done_without),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "device/exec/isa/isa.h"
#include "device/library/job.h"
#include "device/server/progress.h"
#include "device/server/queue.h"
#include "device/server/reporter.h"
#include "device/server/streams.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_GENERATORS = 1024,
    MOST_NAMES = 1024,
    // In the executor's unit of work.
    JOB_WORK = 512,
    RESTART_WORK = 2 << 20,
    RANDOM_WORK = 4,
    // The device's clock counts warp instructions.
    CALL_TIME = 2048,
    WORK_FOR_A_CYCLE = 16,
};

struct live_generator {
    uint64_t number;
    struct random_state *state;
};

struct libraries {
    double work;
    struct strings names;
    struct live_generator generators[MOST_GENERATORS];
};

static void release(void *context)
{
    struct libraries *libraries = context;
    for (size_t i = 0; i < MOST_GENERATORS; i++)
        random_free(libraries->generators[i].state);
}

// The libraries' work has a count of its own, since a rubric's limit is meant for the student's kernels.
bool job_spend(struct library_job *job, double work)
{
    struct server *server = job->server;
    uint64_t limit = server->setup.instruction_limit, most = server->setup.instruction_cap;
    most = most > limit ? most : limit;
    if (!job->failed && (server->libraries->work += work) > (double)most)
        reporter_stop(server, "unsupported", (struct code_location){.call = job->op->work.place},
                      "With %s, the libraries' work would come to about %.0f instructions; the CPU device "
                      "stops at %" PRIu64 ". Use a smaller size or fewer repeats, or a GPU.",
                      job->op->work.name, server->libraries->work, most);
    job->failed |= server_must_stop(server);
    if (!job->failed)
        queue_spend(server, (uint64_t)(work / WORK_FOR_A_CYCLE));
    return !job->failed;
}

void *job_function(struct library_job *job, const char *file, const char *package, const char *name)
{
    if (job->failed)
        return NULL;
    void *library = dlopen(file, RTLD_NOW | RTLD_NOLOAD);
    if (!library) {
        // A threaded BLAS would start a thread and reserve memory for every core.
        setenv("OPENBLAS_NUM_THREADS", "1", true);
        setenv("OMP_NUM_THREADS", "1", true);
        library = dlopen(file, RTLD_NOW);
    }
    void *function = library ? dlsym(library, name) : NULL;
    job->failed = !function;
    if (!function)
        reporter_stop(
            job->server, "unsupported", (struct code_location){.call = job->op->work.place},
            "On the CPU device %s needs %s, which this machine lacks. Install the package %s, or use a GPU.",
            job->op->work.name, file, package);
    return function;
}

static struct live_generator *find_generator(const struct library_job *job)
{
    struct live_generator *generators = job->server->libraries->generators, *vacant = NULL;
    for (struct live_generator *generator = generators; generator < generators + MOST_GENERATORS;
         generator++) {
        if (generator->state && generator->number == job->request->generator)
            return generator;
        vacant = vacant || generator->state ? vacant : generator;
    }
    return vacant;
}

static void draw_random(struct library_job *job)
{
    const struct library_request *request = job->request;
    struct live_generator *generator = find_generator(job);
    struct random_draw draw = request->draw;
    if (!generator) {
        reporter_unsupported(job->server, (struct code_location){.call = job->op->work.place},
                             "this many cuRAND generators");
        return;
    }
    draw.restarts |= !generator->state;
    *generator =
        (struct live_generator){request->generator, generator->state ? generator->state : random_new()};
    double *values = operand_room(job, &request->c, 1);
    if (!job_spend(job,
                   (draw.restarts ? RESTART_WORK : 0) + RANDOM_WORK * (double)operand_count(&request->c)))
        return;
    random_fill(generator->state, &draw, request->alpha.value[0], request->beta.value[0],
                isa_approximate_waves, values, operand_count(&request->c));
    operand_write(job, &request->c, 1, values);
}

static void forget_generator(struct library_job *job)
{
    struct live_generator *generator = find_generator(job);
    if (generator) {
        random_free(generator->state);
        generator->state = NULL;
    }
}

static library_routine *const ROUTINES[LIBRARY_ROUTINE_COUNT] = {
    [LIBRARY_PRODUCT] = algebra_product,   [LIBRARY_SUM] = algebra_sum,
    [LIBRARY_SOLVE] = algebra_solve,       [LIBRARY_COPY] = algebra_copy,
    [LIBRARY_SWAP] = algebra_mix,          [LIBRARY_ROTATE] = algebra_mix,
    [LIBRARY_NORM] = algebra_reduce,       [LIBRARY_ABSOLUTE_SUM] = algebra_reduce,
    [LIBRARY_LARGEST] = algebra_reduce,    [LIBRARY_SMALLEST] = algebra_reduce,
    [LIBRARY_FOURIER] = fourier_transform, [LIBRARY_INVERSE_FOURIER] = fourier_transform,
    [LIBRARY_RANDOM] = draw_random,        [LIBRARY_FORGET_GENERATOR] = forget_generator,
};

void library_carry_out(struct server *server, struct queued_op *op)
{
    struct library_request request;
    memcpy(&request, op->work.data.data, sizeof request);
    bool is_complex = data_is_complex(request.a.type) || data_is_complex(request.c.type);
    struct library_job job = {server, op, &request, .parts = 1 + is_complex};
    queue_spend(server, CALL_TIME);
    for (; job.batch < request.batches && job_spend(&job, JOB_WORK); job.batch++) {
        job.arena = arena_new();
        ROUTINES[request.routine](&job);
        arena_free(job.arena);
        progress_report(server, op->work.name, job.batch + 1, request.batches);
    }
}

// The program's words go into findings, so they must be plain text.
static bool is_text(const char *text, size_t size)
{
    for (size_t i = 0; i < size && text[i]; i++)
        if (text[i] < ' ' || text[i] > '~' || text[i] == '{')
            return false;
    return memchr(text, 0, size) != NULL;
}

static bool is_operand(const struct library_operand *operand)
{
    const uint64_t *counts = operand->counts;
    bool is_single = counts[0] == 1 && counts[1] == 1 && counts[2] == 1;
    return is_text(operand->name, sizeof operand->name) && data_size(operand->type) &&
           (is_single || !(operand->flags & (OPERAND_IMMEDIATE | OPERAND_IN_PROGRAM))) &&
           (!(operand->flags & (OPERAND_LOWER | OPERAND_UPPER | OPERAND_SYMMETRIC | OPERAND_UNIT)) ||
            (counts[0] == counts[1] && counts[2] == 1));
}

static bool same_shape(const struct library_operand *a, const struct library_operand *b)
{
    return memcmp(a->counts, b->counts, sizeof a->counts) == 0;
}

static bool shapes_fit(const struct library_request *request)
{
    const uint64_t *a = request->a.counts, *b = request->b.counts, *c = request->c.counts;
    bool is_flat = a[2] == 1 && c[2] == 1, from_real = !data_is_complex(request->a.type),
         to_real = !data_is_complex(request->c.type);
    switch (request->routine) {
    case LIBRARY_PRODUCT:
        return is_flat && b[2] == 1 && a[0] == c[0] && a[1] == b[0] && b[1] == c[1];
    case LIBRARY_SOLVE:
        return is_flat && a[0] == a[1] && a[0] == c[0];
    case LIBRARY_SUM:
        return same_shape(&request->a, &request->c) && (same_shape(&request->b, &request->c) || !b[0]);
    case LIBRARY_COPY:
    case LIBRARY_SWAP:
    case LIBRARY_ROTATE:
        return same_shape(&request->a, &request->c);
    case LIBRARY_FOURIER:
    case LIBRARY_INVERSE_FOURIER:
        return !(from_real && to_real) && a[0] && a[1] == c[1] && a[2] == c[2] &&
               (from_real ? a[0] / 2 + 1 : a[0]) == (to_real ? c[0] / 2 + 1 : c[0]);
    case LIBRARY_RANDOM:
        return true;
    default:
        return c[0] == 1 && c[1] == 1 && c[2] == 1;
    }
}

static bool is_request(const struct library_request *request)
{
    const struct library_operand *operands[] = {&request->a, &request->b, &request->c, &request->alpha,
                                                &request->beta};
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        if (!is_operand(operands[i]))
            return false;
    if (request->routine >= LIBRARY_ROUTINE_COUNT || !is_text(request->name, sizeof request->name) ||
        !is_text(request->refusal, sizeof request->refusal))
        return false;
    if (request->routine == LIBRARY_LACKING)
        return library_lacking(request->generator);
    return request->routine == LIBRARY_REFUSAL || request->routine == LIBRARY_FORGET_GENERATOR ||
           (request->c.counts[0] && request->c.counts[1] && request->c.counts[2] && shapes_fit(request));
}

// NULL when there are too many.
static const char *lasting_name(struct server *server, const char *name)
{
    struct strings *names = &server->libraries->names;
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            return names->items[i];
    if (names->count == MOST_NAMES)
        return NULL;
    strings_add(server->arena, names, arena_strdup(server->arena, name));
    return names->items[names->count - 1];
}

// Tail: a library_request.
enum cuda_error library_submit(struct server *server, struct exchange *call)
{
    struct library_request request;
    if (!exchange_read(server, call, &request, sizeof request))
        return cudaErrorUnknown;
    if (!server->libraries)
        arena_defer(server->arena, release, server->libraries = ARENA_NEW(server->arena, struct libraries));
    struct work work = work_for(call, WORK_LIBRARY);
    if (!is_request(&request) || !(work.name = lasting_name(server, request.name)))
        return reporter_malformed(server, "a call that no library makes");
    if (request.routine == LIBRARY_LACKING)
        return reporter_unsupported(server, (struct code_location){.call = call->place},
                                    library_lacking(request.generator));
    if (request.routine == LIBRARY_REFUSAL) {
        const char *remedy =
            starts_with(work.name, "cublas")
                ? "Check the status that it returns. cuBLAS stores a matrix column by column, and a leading "
                  "dimension is the number of elements from one column to the next."
                : "Check the status that it returns.";
        reporter_finding(
            server,
            (struct log_entry){.kind = FINDING_BAD_LAUNCH, .place.call = call->place, .remedy = remedy},
            "%s did nothing and returned an error: %s.", work.name, request.refusal);
        return cudaSuccess;
    }
    request.batches = request.batches ? request.batches : 1;
    buffer_add(&work.data, &request, sizeof request);
    struct queued_op *op;
    enum cuda_error error = stream_submit(server, call, work, &op);
    call->reply.op_id = op && request.c.flags & OPERAND_IN_PROGRAM ? op->op_id : 0;
    return error;
}

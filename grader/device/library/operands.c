// Reading and writing a library's arrays, with the checks and the watching that a kernel's accesses get.
#include "device/exec/isa/half.h"
#include "device/library/job.h"
#include "device/server/allocations.h"
#include "device/server/channel.h"
#include "device/server/host_view.h"
#include "device/server/queue.h"
#include "device/server/reporter.h"
#include "device/watch/watch.h"

#include <inttypes.h>
#include <sys/param.h>

// No allocation is this large, and sums of a few such numbers cannot overflow.
#define TOO_FAR 0x1p58

// An operand where it lies in one batch.
struct placed {
    struct library_job *job;
    const struct library_operand *operand;
    bool written;
    struct allocation *allocation;
    int64_t size;       // of an element
    int64_t first;      // these are offsets in the allocation
    int64_t begin, end; // of all its bytes
};

// Elements

static void decode(enum data_type type, const unsigned char *bytes, double value[2])
{
    union {
        float singles[2];
        double doubles[2];
        uint16_t half;
        int32_t whole;
    } from;
    switch (type) {
    case DATA_F32:
        memcpy(&from, bytes, sizeof(float));
        value[0] = from.singles[0];
        return;
    case DATA_C32:
        memcpy(&from, bytes, 2 * sizeof(float));
        value[0] = from.singles[0];
        value[1] = from.singles[1];
        return;
    case DATA_F64:
    case DATA_C64:
        memcpy(value, bytes, data_size(type));
        return;
    case DATA_F16:
    case DATA_BF16:
        memcpy(&from, bytes, sizeof from.half);
        value[0] = type == DATA_F16 ? half_widen(from.half) : as_float((uint32_t)from.half << 16);
        return;
    case DATA_S8:
        value[0] = (int8_t)*bytes;
        return;
    case DATA_S32:
    case DATA_U32:
        memcpy(&from, bytes, sizeof from.whole);
        value[0] = from.whole;
    }
}

static void encode(enum data_type type, unsigned char *bytes, const double value[2])
{
    if (type == DATA_F32) {
        memcpy(bytes, &(float){(float)value[0]}, sizeof(float));
    } else if (type == DATA_C32) {
        memcpy(bytes, (float[]){(float)value[0], (float)value[1]}, 2 * sizeof(float));
    } else if (type == DATA_F64 || type == DATA_C64) {
        memcpy(bytes, value, data_size(type));
    } else {
        uint64_t bits =
            type == DATA_F16 || type == DATA_BF16
                ? number_round(type == DATA_F16 ? &FORMAT_F16 : &FORMAT_BF16, value[0], ROUND_NEAREST_EVEN)
            : fabs(value[0]) < TOO_FAR ? (uint64_t)(int64_t)value[0]
                                       : 0;
        memcpy(bytes, &bits, data_size(type));
    }
}

// The rows of a column that are in memory.
static void rows_of(uint32_t flags, uint64_t rows, uint64_t column, uint64_t *begin, uint64_t *end)
{
    bool unit = flags & OPERAND_UNIT;
    *begin = flags & OPERAND_LOWER ? column + unit : 0;
    *end = flags & OPERAND_UPPER ? column + !unit : rows;
}

// Findings

static const char *verb_of(const struct placed *placed)
{
    return placed->written ? "writes" : "reads";
}

static struct log_entry entry_for(const struct placed *placed, enum finding_kind kind, const char *remedy)
{
    struct log_entry entry = {.kind = kind,
                              .place.call = placed->job->op->work.place,
                              .variant = (unsigned char)*placed->operand->name,
                              .remedy = remedy};
    const struct allocation *allocation = placed->allocation;
    if (allocation) {
        entry.other =
            allocation_location(allocation, allocation->freed ? allocation->freed_by : allocation->origin);
        entry.other_label = allocation->freed ? "freed here" : "allocated here";
    }
    return entry;
}

static void fault(struct library_job *job)
{
    queue_fault(job->server, job->op, cudaErrorIllegalAddress);
    job->failed = true;
}

static const char *advice_on_layout(const struct placed *placed)
{
    return starts_with(placed->job->op->work.name, "cublas")
               ? "Sizes count elements, not bytes. cuBLAS stores a matrix column by column, and a leading "
                 "dimension is "
                 "the number of elements from one column to the next."
               : "Sizes count elements, not bytes, and the buffer must hold every batch.";
}

static void check_bounds(const struct placed *placed)
{
    struct library_job *job = placed->job;
    const struct allocation *allocation = placed->allocation;
    const char *call = job->op->work.name, *name = placed->operand->name;
    if (!allocation) {
        reporter_finding(
            job->server,
            entry_for(
                placed, FINDING_HOST_POINTER,
                "The library works on device memory. Pass a pointer from cudaMalloc, and copy the data."),
            "%s %s %s, which is not in device memory.", call, verb_of(placed), name);
        fault(job);
    } else if (allocation->freed) {
        reporter_finding(job->server,
                         entry_for(placed, FINDING_USE_AFTER_FREE, "Free a buffer only after its last use."),
                         "%s %s %s, which had been freed at line {other}.", call, verb_of(placed), name);
    } else if (placed->begin < 0 || placed->end > (int64_t)allocation->size) {
        reporter_finding(job->server, entry_for(placed, FINDING_OUT_OF_BOUNDS, advice_on_layout(placed)),
                         "%s %s %s %s element %" PRId64 " of a buffer that has only %" PRIu64 " elements.",
                         call, verb_of(placed), name, placed->begin < 0 ? "from" : "up to",
                         placed->begin < 0 ? placed->begin / placed->size : placed->end / placed->size - 1,
                         allocation->size / (uint64_t)placed->size);
        uint64_t last = allocation->base + (uint64_t)(placed->begin < 0 ? placed->begin : placed->end - 1);
        if (!memory_find(job->server->memory, last) && !memory_tolerates(job->server->memory, last))
            fault(job);
    }
}

// Watching

static void watch_run(const struct placed *placed, int64_t begin, int64_t end, bool *computes)
{
    struct server *server = placed->job->server;
    struct queued_op *op = placed->job->op;
    begin = begin > 0 ? begin : 0;
    end = end < (int64_t)placed->allocation->live_size ? end : (int64_t)placed->allocation->live_size;
    if (begin >= end)
        return;
    struct watch_range range = {placed->allocation, (uint64_t)begin};
    uint64_t size = (uint64_t)(end - begin);
    if (placed->written) {
        watch_memset(server->watch, op->track, op->work.place, range, size);
        return;
    }
    uint64_t defined = watch_library_read(server->watch, op->track, op->work.place, range, size);
    // A refused call is why a buffer was left empty.
    if (defined == size || !*computes || finding_log_has(server->log, FINDING_BAD_COPY) ||
        finding_log_has(server->log, FINDING_BAD_LAUNCH))
        return;
    *computes = false;
    const char *remedy =
        placed->operand == &placed->job->request->c
            ? "The result is added to what the buffer holds. Fill it first, or, where there is one, make "
              "beta 0."
            : arena_printf(placed->job->arena, "Fill the buffer first. %s", advice_on_layout(placed));
    reporter_finding(server, entry_for(placed, FINDING_UNINITIALIZED, remedy),
                     "%s reads element %" PRIu64
                     " of the buffer that holds %s, which nothing has given a value.",
                     op->work.name, (range.offset + defined) / (uint64_t)placed->size, placed->operand->name);
}

// In the order of memory, so that neighbouring elements join into runs.
static void watch_operand(const struct placed *placed, bool computes)
{
    const struct library_operand *operand = placed->operand;
    const uint64_t *counts = operand->counts;
    unsigned along = operand->steps[1] == 1 && (operand->steps[0] != 1 || counts[0] == 1), across = !along;
    uint32_t flags = operand->flags;
    if (along && flags & (OPERAND_LOWER | OPERAND_UPPER))
        flags ^= OPERAND_LOWER | OPERAND_UPPER;
    int64_t run_begin = 0, run_end = 0;
    for (uint64_t line = 0, row, end; line < counts[across] * counts[2]; line++) {
        rows_of(flags, counts[along], line % counts[across], &row, &end);
        int64_t start = (int64_t)(line % counts[across]) * operand->steps[across] +
                        (int64_t)(line / counts[across]) * operand->steps[2];
        for (uint64_t length = operand->steps[along] == 1 ? end - row : 1; row < end; row += length) {
            int64_t at = placed->first + (start + (int64_t)row * operand->steps[along]) * placed->size;
            if (at != run_end) {
                watch_run(placed, run_begin, run_end, &computes);
                run_begin = at;
            }
            run_end = at + (int64_t)length * placed->size;
        }
    }
    watch_run(placed, run_begin, run_end, &computes);
}

// What the host can reach of it: memory that it shares, or its own memory, of which the device keeps a copy.
static void meet_host(const struct placed *placed)
{
    const struct allocation *allocation = placed->allocation;
    uint64_t begin = placed->begin > 0 ? (uint64_t)placed->begin : 0,
             end = placed->end > 0 ? (uint64_t)placed->end : 0;
    end = end < allocation->live_size ? end : allocation->live_size;
    if (begin < end)
        host_note_use(placed->job->server, placed->job->op, allocation, allocation->base + begin, end - begin,
                      placed->written);
    if (allocation->registered && !allocation->freed)
        channel_pull(placed->job->server,
                     (struct transfer){allocation->base, 0, allocation->bytes, 0, allocation->size, 1});
}

// Placing

static bool place(struct placed *placed, struct library_job *job, const struct library_operand *operand,
                  bool written, bool computes);

static uint64_t listed_address(struct library_job *job, const struct library_operand *operand)
{
    struct library_operand entry = {
        .type = DATA_F64, .address = operand->address, .counts = {1, 1, 1}, .batch_step = 1};
    snprintf(entry.name, sizeof entry.name, "%carray", *operand->name);
    struct placed placed;
    uint64_t address = 0;
    if (place(&placed, job, &entry, false, true) && placed.begin >= 0 &&
        placed.end <= (int64_t)placed.allocation->reach)
        memcpy(&address, placed.allocation->bytes + placed.first, sizeof address);
    return address;
}

// False if the job has failed.
static bool place(struct placed *placed, struct library_job *job, const struct library_operand *operand,
                  bool written, bool computes)
{
    uint64_t address = operand->flags & OPERAND_LISTED ? listed_address(job, operand) : operand->address;
    *placed = (struct placed){job, operand, written, .size = MAX(data_size(operand->type), 1)};
    double size = (double)placed->size, batch = (double)job->batch * (double)operand->batch_step * size,
           low = 0, high = size;
    for (unsigned axis = 0; axis < 3; axis++)
        *(operand->steps[axis] < 0 ? &low : &high) +=
            ((double)operand->counts[axis] - 1) * (double)operand->steps[axis] * size;
    if (job->failed)
        return false;
    if (fabs(batch) + high - low < TOO_FAR) {
        // The pointer that the program passed is the lowest address of the first batch.
        uint64_t passed = address + (uint64_t)(int64_t)low;
        placed->allocation = allocation_at(job->server, passed);
        if (!placed->allocation && memory_reserves(job->server->memory, passed))
            placed->allocation = memory_nearest(job->server->memory, passed);
    }
    if (placed->allocation) {
        placed->first = (int64_t)(address - placed->allocation->base) + (int64_t)batch;
        placed->begin = placed->first + (int64_t)low;
        placed->end = placed->first + (int64_t)high;
    }
    check_bounds(placed);
    if (job->failed || !placed->allocation)
        return false;
    meet_host(placed);
    if (job->server->setup.findings)
        watch_operand(placed, computes);
    return true;
}

// What is out of reach reads as zeros, and keeps nothing.
static void transfer(const struct placed *placed, unsigned parts, double *values)
{
    const struct library_operand *operand = placed->operand;
    const uint64_t *counts = operand->counts;
    int64_t last = (int64_t)placed->allocation->reach - placed->size, step = operand->steps[0] * placed->size;
    for (uint64_t line = 0, row, end; line < counts[1] * counts[2]; line++) {
        rows_of(operand->flags, counts[0], line % counts[1], &row, &end);
        int64_t start = placed->first + ((int64_t)(line % counts[1]) * operand->steps[1] +
                                         (int64_t)(line / counts[1]) * operand->steps[2]) *
                                            placed->size;
        for (; row < end; row++) {
            int64_t at = start + (int64_t)row * step;
            double *value = values + (line * counts[0] + row) * parts;
            if (at >= 0 && at <= last && placed->written)
                encode(operand->type, placed->allocation->bytes + at, value);
            else if (at >= 0 && at <= last)
                decode(operand->type, placed->allocation->bytes + at, value);
        }
    }
}

double *operand_room(struct library_job *job, const struct library_operand *operand, unsigned parts)
{
    double count = parts;
    for (unsigned axis = 0; axis < 3; axis++)
        count *= operand->counts[axis] ? (double)operand->counts[axis] : 1;
    if (!job->failed &&
        (double)arena_size(job->arena) + count * sizeof(double) > (double)job->server->setup.memory_limit)
        reporter_stop(job->server, "unsupported", (struct code_location){.call = job->op->work.place},
                      "The CPU device does the work of %s on copies in double precision, which would not fit "
                      "in the limit "
                      "on device memory. Use a smaller size, a higher limit, or a GPU.",
                      job->op->work.name);
    // One more, so that a complex element can always be decoded.
    return job_spend(job, count / 2) ? ARENA_ARRAY(job->arena, double, operand_count(operand) * parts + 1)
                                     : NULL;
}

static void complete(const struct library_operand *operand, unsigned parts, double *values)
{
    uint64_t side = operand->counts[0];
    for (uint64_t i = 0; parts == 2 && operand->flags & OPERAND_CONJUGATE && i < operand_count(operand); i++)
        values[2 * i + 1] = -values[2 * i + 1];
    for (uint64_t i = 0; operand->flags & OPERAND_UNIT && i < side; i++)
        values[(i * side + i) * parts] = 1;
    for (uint64_t column = 0, row, end; operand->flags & OPERAND_SYMMETRIC && column < side; column++)
        for (rows_of(operand->flags, side, column, &row, &end); row < end; row++)
            memmove(values + (row * side + column) * parts, values + (column * side + row) * parts,
                    parts * sizeof *values);
}

double *operand_read(struct library_job *job, const struct library_operand *operand, unsigned parts,
                     bool computes)
{
    double *values = operand_room(job, operand, parts);
    struct placed placed;
    if (!values || !operand_count(operand))
        return values;
    if (operand->flags & OPERAND_IMMEDIATE) {
        decode(operand->type, (const unsigned char *)operand->value, values);
    } else if (place(&placed, job, operand, false, computes)) {
        transfer(&placed, parts, values);
        complete(operand, parts, values);
    }
    return values;
}

void operand_write(struct library_job *job, const struct library_operand *operand, unsigned parts,
                   const double *values)
{
    struct placed placed;
    if (operand->flags & OPERAND_IN_PROGRAM && !job->failed) {
        unsigned char bytes[2 * sizeof(double)];
        encode(operand->type, bytes, values);
        channel_push(job->server,
                     (struct transfer){operand->address, 0, bytes, 0, data_size(operand->type), 1});
    } else if (place(&placed, job, operand, true, false)) {
        const struct allocation *allocation = placed.allocation;
        transfer(&placed, parts, (double *)values);
        if (allocation->registered && !allocation->freed)
            channel_push(job->server,
                         (struct transfer){allocation->base, 0, allocation->bytes, 0, allocation->size, 1});
    }
}

double complex operand_scalar(struct library_job *job, const struct library_operand *operand)
{
    const double *value = operand_count(operand) == 1 ? operand_read(job, operand, 2, true) : NULL;
    return value ? __builtin_complex(value[0], value[1]) : 0;
}

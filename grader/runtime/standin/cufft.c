// cuFFT's plans of one to three dimensions.
#include "runtime/standin/library.h"

#include <limits.h>
#include <stdatomic.h>

// As in cufft.h.
enum {
    STATUS_INVALID_PLAN = 1,
    STATUS_ALLOC_FAILED = 2,
    STATUS_INVALID_TYPE = 3,
    STATUS_INVALID_VALUE = 4,
    STATUS_EXEC_FAILED = 6,
    STATUS_INVALID_SIZE = 8,
    FORWARD = -1,
    INVERSE = 1,
    VERSION = 12000,
    DATA_C16 = 6,
    DATA_CBF16 = 15,
};

enum {
    MOST_PLANS = 4096, // at once
    MOST_RANK = 3,
};

static const struct transform {
    int type;
    enum data_type from, to;
} TRANSFORMS[] = {{0x29, DATA_C32, DATA_C32}, {0x2a, DATA_F32, DATA_C32}, {0x2c, DATA_C32, DATA_F32},
                  {0x69, DATA_C64, DATA_C64}, {0x6a, DATA_F64, DATA_C64}, {0x6c, DATA_C64, DATA_F64}};

// One side's place in memory, as cufftPlanMany takes it. The slowest axis comes first.
struct layout {
    const int *embedding; // NULL when the data is packed
    int stride, distance;
};

static struct plan {
    atomic_bool taken;
    bool is_made, is_packed;
    uint64_t stream;
    struct library_request request;
} plans[MOST_PLANS]; // a handle is an index, from 1

static struct plan *plan_named(int handle)
{
    return handle > 0 && handle < MOST_PLANS && plans[handle].taken ? &plans[handle] : NULL;
}

static int create(int *handle)
{
    for (int i = 1; handle && i < MOST_PLANS; i++) {
        if (!atomic_exchange(&plans[i].taken, true)) {
            plans[i].is_made = false;
            plans[i].stream = 0;
            *handle = i;
            return 0;
        }
    }
    return handle ? STATUS_ALLOC_FAILED : STATUS_INVALID_VALUE;
}

static void pack(struct library_operand *side, uint64_t row)
{
    side->steps[0] = 1;
    side->steps[1] = (int64_t)row;
    side->steps[2] = (int64_t)(row * side->counts[1]);
    side->batch_step = (int64_t)(row * side->counts[1] * side->counts[2]);
}

static struct library_operand side_of(const char *name, enum data_type type, enum data_type other, int rank,
                                      const int *sizes, struct layout layout)
{
    struct library_operand side = operand_at(name, type, NULL);
    uint64_t step = (uint64_t)layout.stride;
    for (int axis = 0; axis < rank; axis++) {
        side.counts[axis] = (uint64_t)sizes[rank - 1 - axis];
        side.steps[axis] = (int64_t)step;
        step *= layout.embedding ? (uint64_t)layout.embedding[rank - 1 - axis] : 0;
    }
    if (!data_is_complex(other))
        side.counts[0] = side.counts[0] / 2 + 1;
    side.batch_step = layout.distance;
    if (!layout.embedding)
        pack(&side, side.counts[0]);
    return side;
}

static int make(int handle, int rank, const int *sizes, struct layout from, struct layout to, int type,
                int batches, size_t *work_size)
{
    struct plan *plan = plan_named(handle);
    const struct transform *transform = NULL;
    for (size_t i = 0; i < COUNT_OF(TRANSFORMS); i++)
        transform = TRANSFORMS[i].type == type ? &TRANSFORMS[i] : transform;
    if (!plan)
        return STATUS_INVALID_PLAN;
    if (rank < 1 || rank > MOST_RANK || !sizes)
        return STATUS_INVALID_VALUE;
    if (!transform)
        return STATUS_INVALID_TYPE;
    for (int axis = 0; axis < rank; axis++)
        if (sizes[axis] < 1 || batches < 1)
            return STATUS_INVALID_SIZE;
    plan->is_packed = !from.embedding || !to.embedding;
    if (plan->is_packed)
        from.embedding = to.embedding = NULL;
    plan->request =
        (struct library_request){.batches = (uint32_t)batches,
                                 .a = side_of("idata", transform->from, transform->to, rank, sizes, from),
                                 .c = side_of("odata", transform->to, transform->from, rank, sizes, to)};
    plan->is_made = true;
    if (work_size)
        *work_size = 0;
    return 0;
}

struct wide_layout {
    const long long *embedding;
    long long stride, distance;
};

static int narrow(long long size)
{
    if (size > INT_MAX)
        library_stop_if_lacking(LACKING_HUGE_TRANSFORM);
    return size < INT_MIN ? INT_MIN : (int)size;
}

static const int *narrow_each(const long long *sizes, int rank, int into[MOST_RANK])
{
    for (int axis = 0; sizes && axis < rank && axis < MOST_RANK; axis++)
        into[axis] = narrow(sizes[axis]);
    return sizes ? into : NULL;
}

static struct layout narrow_layout(struct wide_layout wide, int rank, int into[MOST_RANK])
{
    if (!wide.embedding)
        return (struct layout){0};
    return (struct layout){narrow_each(wide.embedding, rank, into), narrow(wide.stride),
                           narrow(wide.distance)};
}

static int make_wide(int handle, int rank, const long long *sizes, struct wide_layout from,
                     struct wide_layout to, int type, long long batches, size_t *work_size)
{
    int room[3][MOST_RANK] = {0};
    return make(handle, rank, narrow_each(sizes, rank, room[0]), narrow_layout(from, rank, room[1]),
                narrow_layout(to, rank, room[2]), type, narrow(batches), work_size);
}

// The cufftType that goes from one cudaDataType to another, or 0.
static int type_between(int from, int to)
{
    if (from == DATA_F16 || from == DATA_BF16 || from == DATA_C16 || from == DATA_CBF16)
        library_stop_if_lacking(LACKING_HALF_TRANSFORM);
    for (size_t i = 0; i < COUNT_OF(TRANSFORMS); i++)
        if ((int)TRANSFORMS[i].from == from && (int)TRANSFORMS[i].to == to)
            return TRANSFORMS[i].type;
    return 0;
}

static int create_and_make(int *handle, int rank, const int *sizes, struct layout from, struct layout to,
                           int type, int batches)
{
    int status = create(handle);
    if (!status && (status = make(*handle, rank, sizes, from, to, type, batches, NULL)))
        plans[*handle].taken = false;
    return status;
}

static int execute(const char *name, int handle, const void *from, void *to, int direction)
{
    const struct plan *plan = plan_named(handle);
    if (!plan || !plan->is_made)
        return library_refuse(name, STATUS_INVALID_PLAN, "its plan was never made, or has been destroyed");
    if (direction != FORWARD && direction != INVERSE)
        return library_refuse(name, STATUS_INVALID_VALUE,
                              "its direction is neither CUFFT_FORWARD nor CUFFT_INVERSE");
    struct library_request request = plan->request;
    request.routine = direction == FORWARD ? LIBRARY_FOURIER : LIBRARY_INVERSE_FOURIER;
    request.a.address = address_of(from);
    request.c.address = address_of(to);
    // In place, each real row is padded to the length of the complex one that takes its place.
    struct library_operand *real = data_is_complex(request.a.type) ? &request.c : &request.a;
    if (from == to && plan->is_packed && !data_is_complex(real->type))
        pack(real, real->counts[0] / 2 * 2 + 2);
    return library_ask(name, plan->stream, &request) ? STATUS_EXEC_FAILED : 0;
}

// A transform with a real side has only one direction, whatever is asked.
static int direction_for(int handle, int asked)
{
    const struct plan *plan = plan_named(handle);
    if (!plan || !plan->is_made)
        return asked;
    return !data_is_complex(plan->request.a.type)   ? FORWARD
           : !data_is_complex(plan->request.c.type) ? INVERSE
                                                    : asked;
}

// clang-format off
#define PACKED (struct layout){0}, (struct layout){0}
#define MANY int rank, const int *sizes, const int *from, int from_stride, int from_distance, const int *to, int to_stride, \
             int to_distance, int type, int batches
#define LAYOUTS (struct layout){from, from_stride, from_distance}, (struct layout){to, to_stride, to_distance}
#define WIDE(side) const long long *side, long long side##_stride, long long side##_distance
#define WIDE_LAYOUTS (struct wide_layout){from, from_stride, from_distance}, (struct wide_layout){to, to_stride, to_distance}
#define ON_PLAN(...) plan_named(plan) ? (__VA_ARGS__, 0) : STATUS_INVALID_PLAN
#define EXECUTE(name, direction, ...) \
    LIBRARY_CALL(name, (int plan, const void *from, void *to __VA_ARGS__), execute(#name, plan, from, to, direction))

LIBRARY_CALL(cufftCreate, (int *plan), create(plan))
LIBRARY_CALL(cufftPlan1d, (int *plan, int x, int type, int batches), create_and_make(plan, 1, &x, PACKED, type, batches))
LIBRARY_CALL(cufftPlan2d, (int *plan, int x, int y, int type), create_and_make(plan, 2, (int[]){x, y}, PACKED, type, 1))
LIBRARY_CALL(cufftPlan3d, (int *plan, int x, int y, int z, int type), create_and_make(plan, 3, (int[]){x, y, z}, PACKED, type, 1))
LIBRARY_CALL(cufftPlanMany, (int *plan, MANY), create_and_make(plan, rank, sizes, LAYOUTS, type, batches))
LIBRARY_CALL(cufftMakePlan1d, (int plan, int x, int type, int batches, size_t *size), make(plan, 1, &x, PACKED, type, batches, size))
LIBRARY_CALL(cufftMakePlan2d, (int plan, int x, int y, int type, size_t *size), make(plan, 2, (int[]){x, y}, PACKED, type, 1, size))
LIBRARY_CALL(cufftMakePlan3d, (int plan, int x, int y, int z, int type, size_t *size),
             make(plan, 3, (int[]){x, y, z}, PACKED, type, 1, size))
LIBRARY_CALL(cufftMakePlanMany, (int plan, MANY, size_t *size), make(plan, rank, sizes, LAYOUTS, type, batches, size))
LIBRARY_CALL(cufftMakePlanMany64,
             (int plan, int rank, const long long *sizes, WIDE(from), WIDE(to), int type, long long batches, size_t *size),
             make_wide(plan, rank, sizes, WIDE_LAYOUTS, type, batches, size))
LIBRARY_CALL(cufftXtMakePlanMany,
             (int plan, int rank, const long long *sizes, WIDE(from), int from_type, WIDE(to), int to_type, long long batches,
              size_t *size),
             make_wide(plan, rank, sizes, WIDE_LAYOUTS, type_between(from_type, to_type), batches, size))
LIBRARY_CALL(cufftDestroy, (int plan), ON_PLAN(atomic_store(&plans[plan].taken, false)))
LIBRARY_CALL(cufftSetStream, (int plan, uint64_t stream), ON_PLAN(plans[plan].stream = stream))
LIBRARY_CALL(cufftGetSize, (int plan, size_t *size), ON_PLAN(*size = 0))
LIBRARY_CALL(cufftSetAutoAllocation, (int plan), ON_PLAN((void)0))
LIBRARY_CALL(cufftSetWorkArea, (int plan), ON_PLAN((void)0))
LIBRARY_CALL(cufftGetVersion, (int *version), (*version = VERSION, 0))
EXECUTE(cufftXtExec, direction_for(plan, direction), , int direction)
EXECUTE(cufftExecC2C, direction, , int direction)
EXECUTE(cufftExecZ2Z, direction, , int direction)
EXECUTE(cufftExecR2C, FORWARD, )
EXECUTE(cufftExecD2Z, FORWARD, )
EXECUTE(cufftExecC2R, INVERSE, )
EXECUTE(cufftExecZ2D, INVERSE, )
// clang-format on

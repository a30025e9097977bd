// cuBLAS's arithmetic: each call's arguments are checked, and put in the form of protocol/library.h.
#include "runtime/standin/cublas.h"

#include <ctype.h>

// As in cublas_api.h.
enum {
    OP_N,
    OP_T,
    OP_C,
    FILL_LOWER = 0,
    FILL_UPPER = 1,
    DIAGONAL_UNIT = 1,
    SIDE_LEFT = 0,
    COMPUTE_16F = 64,
    COMPUTE_16F_PEDANTIC = 65,
    COMPUTE_64F = 70,
    COMPUTE_64F_PEDANTIC = 71,
    COMPUTE_32I = 72,
    COMPUTE_32I_PEDANTIC = 73,
};

struct blas_call {
    const char *name; // "cublasSgemm"
    struct blas_handle *handle;
    enum data_type type;
    int status;
    struct library_request request;
};

// Arguments

// Only the first counts. cuBLAS itself prints a line for most routines, with the position after the handle.
static void refuse(struct blas_call *call, int position, const char *parameter, long long value,
                   const char *rule, long long least)
{
    if (call->status)
        return;
    char routine[8] = {0};
    const char *name = call->name + strlen("cublas");
    for (size_t i = 0; i < 5 && name[i]; i++)
        routine[i] = (char)toupper((unsigned char)name[i]);
    if (position && !strstr(name, "gemv"))
        printf(" ** On entry to %-6s parameter number %d had an illegal value\n", routine, position);
    call->status =
        rule ? library_refuse(call->name, BLAS_INVALID_VALUE, "%s is %lld, but must be at least %lld%s",
                              parameter, value, least, rule)
             : library_refuse(call->name, BLAS_INVALID_VALUE, "%s is %lld, which is none of its constants",
                              parameter, value);
}

static int size(struct blas_call *call, int position, const char *name, int value)
{
    if (value < 0)
        refuse(call, position, name, value, "", 0);
    return value;
}

static int choice(struct blas_call *call, int position, const char *name, int value, int last)
{
    if (value < 0 || value > last)
        refuse(call, position, name, value, NULL, 0);
    return value;
}

static struct library_operand transposed(struct library_operand operand)
{
    struct library_operand result = operand;
    for (unsigned axis = 0; axis < 2; axis++) {
        result.counts[axis] = operand.counts[1 - axis];
        result.steps[axis] = operand.steps[1 - axis];
    }
    if (operand.flags & (OPERAND_LOWER | OPERAND_UPPER))
        result.flags ^= OPERAND_LOWER | OPERAND_UPPER;
    return result;
}

static struct library_operand flagged(struct library_operand operand, uint32_t flags)
{
    operand.flags |= flags;
    return operand;
}

// A negative increment starts at the far end.
static struct library_operand vector(const struct blas_call *call, const char *name, const void *address,
                                     int count, int increment)
{
    struct library_operand operand = operand_at(name, call->type, address);
    operand.counts[0] = count > 0 ? (uint64_t)count : 0;
    operand.steps[0] = increment;
    if (increment < 0 && count > 0)
        operand.address += (uint64_t)(count - 1) * (uint64_t) - (int64_t)increment * data_size(call->type);
    return operand;
}

// A matrix as a call passes it.
struct stored {
    const char *name;
    const void *address;
    int lead, lead_position;
    uint32_t flags;
};

// It has `rows` and `columns` once the operation has been applied.
static struct library_operand matrix(struct blas_call *call, struct stored stored, int operation, int rows,
                                     int columns)
{
    struct library_operand operand =
        flagged(operand_at(stored.name, call->type, stored.address), stored.flags);
    int height = operation == OP_N ? rows : columns;
    char lead[] = {'l', 'd', (char)tolower((unsigned char)*stored.name), 0};
    if (stored.lead < height || stored.lead < 1)
        refuse(call, stored.lead_position, lead, stored.lead, ", the length of a column as it is stored",
               height ? height : 1);
    operand.counts[0] = (uint64_t)height;
    operand.counts[1] = (uint64_t)(operation == OP_N ? columns : rows);
    operand.steps[0] = 1;
    operand.steps[1] = stored.lead;
    return operation == OP_N ? operand
                             : flagged(transposed(operand), operation == OP_C ? OPERAND_CONJUGATE : 0);
}

static uint32_t triangle(struct blas_call *call, int position, int fill)
{
    return choice(call, position, "uplo", fill, FILL_UPPER) == FILL_LOWER ? OPERAND_LOWER : OPERAND_UPPER;
}

static uint32_t diagonal(struct blas_call *call, int position, int kind)
{
    return choice(call, position, "diag", kind, DIAGONAL_UNIT) ? OPERAND_UNIT : 0;
}

static struct library_operand scalar_of_type(struct blas_call *call, const char *name, enum data_type type,
                                             const void *address)
{
    if (!address && !call->status)
        call->status = library_refuse(call->name, BLAS_INVALID_VALUE, "%s is a null pointer", name);
    if (!address || call->handle->scalars_on_device)
        return operand_at(name, type, address);
    struct library_operand operand = flagged(operand_at(name, type, NULL), OPERAND_IMMEDIATE);
    memcpy(operand.value, address, data_size(type));
    return operand;
}

static struct library_operand scalar(struct blas_call *call, const char *name, const void *address)
{
    return scalar_of_type(call, name, call->type, address);
}

static struct library_operand result(const struct blas_call *call, enum data_type type, void *address)
{
    return flagged(operand_at("result", type, address),
                   call->handle->scalars_on_device ? 0 : OPERAND_IN_PROGRAM);
}

static enum data_type real_type(enum data_type type)
{
    return type == DATA_C32 ? DATA_F32 : type == DATA_C64 ? DATA_F64 : type;
}

static int submit(struct blas_call *call, enum library_routine routine)
{
    call->request.routine = routine;
    if (call->status || !call->request.batches || !call->request.c.counts[0] || !call->request.c.counts[1])
        return call->status;
    return library_ask(call->name, call->handle->stream, &call->request) ? BLAS_EXECUTION_FAILED : 0;
}

static int scaled(struct blas_call *call, enum library_routine routine, const void *alpha, const void *beta)
{
    call->request.alpha = scalar(call, "alpha", alpha);
    call->request.beta = scalar(call, "beta", beta);
    return submit(call, routine);
}

// Adds to what is there.
static int accumulate(struct blas_call *call, enum library_routine routine, const void *alpha)
{
    call->request.alpha = scalar(call, "alpha", alpha);
    call->request.beta = operand_of(1, 0);
    return submit(call, routine);
}

// Level 1

#define X_AND_Y int n, const void *x, int x_step, const void *y, int y_step

static struct blas_call *pair(struct blas_call *call, X_AND_Y)
{
    call->request.a = vector(call, "x", x, n, x_step);
    call->request.b = call->request.c = vector(call, "y", y, n, y_step);
    return call;
}

static int scal(struct blas_call *call, enum data_type alpha_type, int n, const void *alpha, void *x,
                int step)
{
    call->request.a = call->request.c = vector(call, "x", x, step > 0 ? n : 0, step);
    call->request.alpha = scalar_of_type(call, "alpha", alpha_type, alpha);
    return submit(call, LIBRARY_SUM);
}

static int dot(struct blas_call *call, uint32_t flags, X_AND_Y, void *answer)
{
    call->request.a = flagged(transposed(vector(call, "x", x, n, x_step)), flags);
    call->request.b = vector(call, "y", y, n, y_step);
    call->request.c = result(call, call->type, answer);
    return submit(call, LIBRARY_PRODUCT);
}

static int reduce(struct blas_call *call, enum library_routine routine, enum data_type type, int n,
                  const void *x, int step, void *answer)
{
    call->request.a = vector(call, "x", x, step > 0 ? n : 0, step);
    call->request.c = result(call, type, answer);
    return submit(call, routine);
}

// Level 2

static int gemv(struct blas_call *call, int operation, int m, int n, const void *alpha, struct stored a,
                const void *x, int x_step, const void *beta, void *y, int y_step)
{
    int rows = operation == OP_N ? m : n, columns = operation == OP_N ? n : m;
    call->request.a = matrix(call, a, operation, rows, columns);
    call->request.b = vector(call, "x", x, columns, x_step);
    call->request.c = vector(call, "y", y, columns ? rows : 0, y_step);
    return scaled(call, LIBRARY_PRODUCT, alpha, beta);
}

static int ger(struct blas_call *call, uint32_t y_flags, int m, const void *alpha, X_AND_Y, struct stored a)
{
    call->request.a = vector(call, "x", x, m, x_step);
    call->request.b = flagged(transposed(vector(call, "y", y, n, y_step)), y_flags);
    call->request.c = matrix(call, a, OP_N, m, n);
    return accumulate(call, LIBRARY_PRODUCT, alpha);
}

static int triangular(struct blas_call *call, enum library_routine routine, int fill, int operation, int unit,
                      int n, const void *a, int lead, void *x, int step)
{
    struct stored stored = {"A", a, lead, 6, triangle(call, 1, fill) | diagonal(call, 3, unit)};
    call->request.a =
        matrix(call, stored, choice(call, 2, "trans", operation, OP_C), size(call, 4, "n", n), n);
    call->request.b = call->request.c = vector(call, "x", x, n, step);
    return submit(call, routine);
}

// Level 3

struct factor {
    const void *address;
    enum data_type type;
    int lead;
    long long stride; // from one batch to the next
};

static struct library_operand batched(struct blas_call *call, const char *name, int position,
                                      struct factor factor, uint32_t flags, int operation, int rows,
                                      int columns)
{
    struct library_operand operand = matrix(
        call, (struct stored){name, factor.address, factor.lead, position, flags}, operation, rows, columns);
    operand.type = factor.type;
    operand.batch_step = factor.stride;
    return operand;
}

// The call's type is that of alpha and beta.
static bool types_go_together(enum data_type scale, enum data_type a, enum data_type b, enum data_type c)
{
    bool is_narrow = a == DATA_F16 || a == DATA_BF16;
    return a == b && data_size(a) && a != DATA_S32 && a != DATA_U32 &&
           ((a == c && a == scale && a != DATA_S8) ||
            (scale == DATA_F32 && is_narrow && (c == a || c == scale)) ||
            (a == DATA_S8 && c == scale && (c == DATA_S32 || c == DATA_F32)));
}

#define GEMM_SHAPE int a_operation, int b_operation, int m, int n, int k, const void *alpha

static int gemm(struct blas_call *call, uint32_t flags, GEMM_SHAPE, struct factor a, struct factor b,
                const void *beta, struct factor c, int batches)
{
    choice(call, 1, "transa", a_operation, OP_C);
    choice(call, 2, "transb", b_operation, OP_C);
    size(call, 3, "m", m);
    size(call, 4, "n", n);
    size(call, 5, "k", k);
    call->request.a = batched(call, "A", 8, a, flags, a_operation, m, k);
    call->request.b = batched(call, "B", 10, b, flags, b_operation, k, n);
    call->request.c = batched(call, "C", 13, c, flags, OP_N, m, n);
    call->request.batches = (uint32_t)size(call, 0, "batchCount", batches);
    if (!call->status && !types_go_together(call->type, a.type, b.type, c.type))
        return library_refuse(call->name, BLAS_NOT_SUPPORTED,
                              "its matrices' types and its compute type do not go together");
    return scaled(call, LIBRARY_PRODUCT, alpha, beta);
}

static enum data_type scale_type(int compute, enum data_type c)
{
    if (compute == COMPUTE_16F || compute == COMPUTE_16F_PEDANTIC)
        return DATA_F16;
    if (compute == COMPUTE_32I || compute == COMPUTE_32I_PEDANTIC)
        return DATA_S32;
    if (compute == COMPUTE_64F || compute == COMPUTE_64F_PEDANTIC)
        return data_is_complex(c) ? DATA_C64 : DATA_F64;
    return data_is_complex(c) ? DATA_C32 : DATA_F32;
}

static int geam(struct blas_call *call, int a_operation, int b_operation, int m, int n, const void *alpha,
                const void *a, int a_lead, const void *beta, const void *b, int b_lead, void *c, int c_lead)
{
    choice(call, 1, "transa", a_operation, OP_C);
    choice(call, 2, "transb", b_operation, OP_C);
    size(call, 3, "m", m);
    size(call, 4, "n", n);
    call->request.a = matrix(call, (struct stored){"A", a, a_lead, 7, 0}, a_operation, m, n);
    call->request.b = matrix(call, (struct stored){"B", b, b_lead, 10, 0}, b_operation, m, n);
    call->request.c = matrix(call, (struct stored){"C", c, c_lead, 12, 0}, OP_N, m, n);
    if (!call->status &&
        ((c == a && (a_operation || a_lead != c_lead)) || (c == b && (b_operation || b_lead != c_lead))))
        return library_refuse(
            call->name, BLAS_INVALID_VALUE,
            "C may be A or B only if that is not transposed and has the same leading dimension");
    return scaled(call, LIBRARY_SUM, alpha, beta);
}

static int syrk(struct blas_call *call, int fill, int operation, int n, int k, const void *alpha,
                const void *a, int a_lead, const void *beta, void *c, int c_lead)
{
    uint32_t part = triangle(call, 1, fill);
    operation = choice(call, 2, "trans", operation, OP_C) == OP_N ? OP_N : OP_T;
    size(call, 3, "n", n);
    call->request.a =
        matrix(call, (struct stored){"A", a, a_lead, 7, 0}, operation, n, size(call, 4, "k", k));
    call->request.b = transposed(call->request.a);
    call->request.c = matrix(call, (struct stored){"C", c, c_lead, 10, part}, OP_N, n, n);
    return scaled(call, LIBRARY_PRODUCT, alpha, beta);
}

static int symm(struct blas_call *call, int side, int fill, int m, int n, const void *alpha, const void *a,
                int a_lead, const void *b, int b_lead, const void *beta, void *c, int c_lead)
{
    bool left = choice(call, 1, "side", side, 1) == SIDE_LEFT;
    struct stored square = {"A", a, a_lead, 7, triangle(call, 2, fill) | OPERAND_SYMMETRIC};
    size(call, 3, "m", m);
    size(call, 4, "n", n);
    *(left ? &call->request.a : &call->request.b) = matrix(call, square, OP_N, left ? m : n, left ? m : n);
    *(left ? &call->request.b : &call->request.a) =
        matrix(call, (struct stored){"B", b, b_lead, 9, 0}, OP_N, m, n);
    call->request.c = matrix(call, (struct stored){"C", c, c_lead, 12, 0}, OP_N, m, n);
    return scaled(call, LIBRARY_PRODUCT, alpha, beta);
}

// A system with the triangle on the right is the transpose of one with it on the left.
static int trsm(struct blas_call *call, int side, int fill, int operation, int unit, int m, int n,
                const void *alpha, const void *a, int a_lead, void *b, int b_lead)
{
    bool left = choice(call, 1, "side", side, 1) == SIDE_LEFT;
    struct stored square = {"A", a, a_lead, 9, triangle(call, 2, fill) | diagonal(call, 4, unit)};
    choice(call, 3, "trans", operation, OP_C);
    size(call, 5, "m", m);
    size(call, 6, "n", n);
    struct library_operand system = matrix(call, square, operation, left ? m : n, left ? m : n);
    struct library_operand sides = matrix(call, (struct stored){"B", b, b_lead, 11, 0}, OP_N, m, n);
    call->request.a = left ? system : transposed(system);
    call->request.c = left ? sides : transposed(sides);
    return accumulate(call, LIBRARY_SOLVE, alpha);
}

// clang-format off
#define UNWRAP(...) __VA_ARGS__
// `suffix` is what cublas_v2.h adds to the name. In the expression, `call` stands for this call.
#define ROUTINE(routine, suffix, data, parameters, ...)                                                      \
    HOOK(int, cublas##routine##suffix, (struct blas_handle *handle, UNWRAP parameters))                      \
    {                                                                                                        \
        struct blas_call call[] = {{"cublas" #routine, handle, data,                                         \
                                    .request = {.batches = 1, .alpha = operand_of(1, 0), .beta = operand_of(0, 0)}}}; \
        return handle ? (__VA_ARGS__) : library_refuse(call->name, BLAS_NOT_INITIALIZED, "its handle is null"); \
    }

#define XY n, x, x_step, y, y_step
#define SHAPE a_operation, b_operation, m, n, k, alpha
#define FACTOR(name) const void *name, int name##_lead
#define TYPED(name) const void *name, int name##_type, int name##_lead
#define OF(name, type, stride) (struct factor){name, type, name##_lead, stride}

#define REDUCTION(name, routine, data, type) \
    ROUTINE(name, _v2, data, (int n, const void *x, int step, void *answer), reduce(call, routine, type, n, x, step, answer))
#define SCAL(name, data, type) \
    ROUTINE(name, _v2, data, (int n, const void *alpha, void *x, int step), scal(call, type, n, alpha, x, step))
#define DOT(name, data, flags) ROUTINE(name, _v2, data, (X_AND_Y, void *answer), dot(call, flags, XY, answer))
#define GER(name, data, flags)                                                                                        \
    ROUTINE(name, _v2, data, (int m, int n, const void *alpha, const void *x, int x_step, const void *y, int y_step, FACTOR(a)), \
            size(call, 1, "m", m), size(call, 2, "n", n), ger(call, flags, m, alpha, XY, (struct stored){"A", a, a_lead, 9, 0}))
#define TRIANGULAR(name, routine, data)                                                              \
    ROUTINE(name, _v2, data, (int fill, int operation, int unit, int n, FACTOR(a), void *x, int step), \
            triangular(call, routine, fill, operation, unit, n, a, a_lead, x, step))

#define PRODUCTS(X, suffix, data)                                                                                   \
    ROUTINE(X##gemm, suffix, data, (GEMM_SHAPE, FACTOR(a), FACTOR(b), const void *beta, FACTOR(c)),                 \
            gemm(call, 0, SHAPE, OF(a, data, 0), OF(b, data, 0), beta, OF(c, data, 0), 1))                          \
    ROUTINE(X##gemmBatched, , data, (GEMM_SHAPE, FACTOR(a), FACTOR(b), const void *beta, FACTOR(c), int batches),   \
            gemm(call, OPERAND_LISTED, SHAPE, OF(a, data, 0), OF(b, data, 0), beta, OF(c, data, 0), batches))       \
    ROUTINE(X##gemmStridedBatched, , data, (GEMM_SHAPE, FACTOR(a), long long a_stride, FACTOR(b), long long b_stride, \
                                            const void *beta, FACTOR(c), long long c_stride, int batches),          \
            gemm(call, 0, SHAPE, OF(a, data, a_stride), OF(b, data, b_stride), beta, OF(c, data, c_stride), batches))

// X is the type's letter and `lower` the same in lower case; `Real` begins the names of those with a real result.
#define PRECISION(X, lower, Real, data)                                                                              \
    PRODUCTS(X, _v2, data)                                                                                           \
    SCAL(X##scal, data, data)                                                                                        \
    REDUCTION(Real##nrm2, LIBRARY_NORM, data, real_type(data))                                                       \
    REDUCTION(Real##asum, LIBRARY_ABSOLUTE_SUM, data, real_type(data))                                               \
    REDUCTION(I##lower##amax, LIBRARY_LARGEST, data, DATA_S32)                                                       \
    REDUCTION(I##lower##amin, LIBRARY_SMALLEST, data, DATA_S32)                                                      \
    TRIANGULAR(X##trmv, LIBRARY_PRODUCT, data)                                                                       \
    TRIANGULAR(X##trsv, LIBRARY_SOLVE, data)                                                                         \
    ROUTINE(X##copy, _v2, data, (X_AND_Y), submit(pair(call, XY), LIBRARY_COPY))                                     \
    ROUTINE(X##swap, _v2, data, (X_AND_Y), submit(pair(call, XY), LIBRARY_SWAP))                                     \
    ROUTINE(X##axpy, _v2, data, (int n, const void *alpha, const void *x, int x_step, void *y, int y_step),          \
            accumulate(pair(call, XY), LIBRARY_SUM, alpha))                                                          \
    ROUTINE(X##gemv, _v2, data, (int operation, int m, int n, const void *alpha, FACTOR(a), const void *x, int x_step, \
                                 const void *beta, void *y, int y_step),                                             \
            choice(call, 1, "trans", operation, OP_C), size(call, 2, "m", m), size(call, 3, "n", n),                 \
            gemv(call, operation, m, n, alpha, (struct stored){"A", a, a_lead, 6, 0}, x, x_step, beta, y, y_step))   \
    ROUTINE(X##symv, _v2, data, (int fill, int n, const void *alpha, FACTOR(a), const void *x, int x_step,           \
                                 const void *beta, void *y, int y_step),                                             \
            gemv(call, OP_N, size(call, 2, "n", n), n, alpha,                                                        \
                 (struct stored){"A", a, a_lead, 5, triangle(call, 1, fill) | OPERAND_SYMMETRIC}, x, x_step, beta, y, y_step)) \
    ROUTINE(X##syr, _v2, data, (int fill, int n, const void *alpha, const void *x, int step, FACTOR(a)),             \
            ger(call, 0, size(call, 2, "n", n), alpha, n, x, step, x, step, (struct stored){"A", a, a_lead, 7, triangle(call, 1, fill)})) \
    ROUTINE(X##geam, , data, (int a_operation, int b_operation, int m, int n, const void *alpha, FACTOR(a),          \
                              const void *beta, FACTOR(b), void *c, int c_lead),                                     \
            geam(call, a_operation, b_operation, m, n, alpha, a, a_lead, beta, b, b_lead, c, c_lead))                \
    ROUTINE(X##syrk, _v2, data, (int fill, int operation, int n, int k, const void *alpha, FACTOR(a), const void *beta, \
                                 void *c, int c_lead),                                                               \
            syrk(call, fill, operation, n, k, alpha, a, a_lead, beta, c, c_lead))                                    \
    ROUTINE(X##symm, _v2, data, (int side, int fill, int m, int n, const void *alpha, FACTOR(a), FACTOR(b),          \
                                 const void *beta, void *c, int c_lead),                                             \
            symm(call, side, fill, m, n, alpha, a, a_lead, b, b_lead, beta, c, c_lead))                              \
    ROUTINE(X##trsm, _v2, data, (int side, int fill, int operation, int unit, int m, int n, const void *alpha,       \
                                 FACTOR(a), void *b, int b_lead),                                                    \
            trsm(call, side, fill, operation, unit, m, n, alpha, a, a_lead, b, b_lead))

#define REAL(X, lower, data)                                                     \
    PRECISION(X, lower, X, data) DOT(X##dot, data, 0) GER(X##ger, data, 0)       \
    ROUTINE(X##rot, _v2, data, (X_AND_Y, const void *cosine, const void *sine), scaled(pair(call, XY), LIBRARY_ROTATE, cosine, sine))
#define COMPLEX(X, lower, Real, real_scal, data)                                 \
    PRECISION(X, lower, Real, data) SCAL(real_scal, data, real_type(data))       \
    DOT(X##dotu, data, 0) DOT(X##dotc, data, OPERAND_CONJUGATE) GER(X##geru, data, 0) GER(X##gerc, data, OPERAND_CONJUGATE)

REAL(S, s, DATA_F32)
REAL(D, d, DATA_F64)
COMPLEX(C, c, Sc, Csscal, DATA_C32)
COMPLEX(Z, z, Dz, Zdscal, DATA_C64)
PRODUCTS(H, , DATA_F16)

#define MIXED(flags, a_stride, b_stride, c_stride, batches) \
    gemm(call, flags, SHAPE, OF(a, a_type, a_stride), OF(b, b_type, b_stride), beta, OF(c, c_type, c_stride), batches)
ROUTINE(SgemmEx, , DATA_F32, (GEMM_SHAPE, TYPED(a), TYPED(b), const void *beta, TYPED(c)), MIXED(0, 0, 0, 0, 1))
ROUTINE(GemmEx, , scale_type(compute, c_type), (GEMM_SHAPE, TYPED(a), TYPED(b), const void *beta, TYPED(c), int compute),
        MIXED(0, 0, 0, 0, 1))
ROUTINE(GemmBatchedEx, , scale_type(compute, c_type),
        (GEMM_SHAPE, TYPED(a), TYPED(b), const void *beta, TYPED(c), int batches, int compute), MIXED(OPERAND_LISTED, 0, 0, 0, batches))
ROUTINE(GemmStridedBatchedEx, , scale_type(compute, c_type),
        (GEMM_SHAPE, TYPED(a), long long a_stride, TYPED(b), long long b_stride, const void *beta, TYPED(c), long long c_stride,
         int batches, int compute), MIXED(0, a_stride, b_stride, c_stride, batches))
// clang-format on

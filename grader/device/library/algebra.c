// Linear algebra. Products and triangular systems go to the system's BLAS, by its Fortran interface.
#include "device/library/job.h"
#include "device/server/progress.h"
#include "device/server/reporter.h"

#include <math.h>

// The last parameters are the lengths of the strings.
typedef void gemm_function(const char *, const char *, const int *m, const int *n, const int *k,
                           const double complex *alpha, const double *a, const int *a_lead, const double *b,
                           const int *b_lead, const double complex *beta, double *c, const int *c_lead,
                           size_t, size_t);
typedef void trsm_function(const char *side, const char *fill, const char *, const char *, const int *m,
                           const int *n, const double complex *alpha, const double *a, const int *a_lead,
                           double *b, const int *b_lead, size_t, size_t, size_t, size_t);

#define MULTIPLY_ADDS_FOR_AN_INSTRUCTION 16.0
// Between two looks at whether the run must stop.
#define MULTIPLY_ADDS_IN_A_PIECE 0x1p28

// It also counts the work. NULL if the job has failed.
static void *blas_function(struct library_job *job, const char *real_name, const char *complex_name)
{
    const uint64_t *a = job->request->a.counts, *c = job->request->c.counts;
    if (!job->failed && (a[1] | c[0] | c[1]) > INT32_MAX)
        reporter_malformed(job->server, "a matrix that no library takes");
    job_spend(job, (double)c[0] * (double)c[1] * (double)a[1] * job->parts * job->parts /
                       MULTIPLY_ADDS_FOR_AN_INSTRUCTION);
    return job_function(job, "libblas.so.3", "libopenblas0-serial",
                        job->parts == 2 ? complex_name : real_name);
}

// How many columns of the result, from `first`, to do next: 0 at the end, or if the run must stop.
static int next_piece(struct library_job *job, int first)
{
    const uint64_t *a = job->request->a.counts, *c = job->request->c.counts;
    if (first)
        progress_report(job->server, job->op->work.name, (uint64_t)first, c[1]);
    double columns = ceil(MULTIPLY_ADDS_IN_A_PIECE / ((double)c[0] * (double)a[1] + 1));
    return job_spend(job, 0) ? (int)fmin(columns, (double)c[1] - first) : 0;
}

// What a factor of 0 multiplies is not read, and may be anything.
static double *read_if(struct library_job *job, const struct library_operand *operand, double complex factor)
{
    return factor == 0 ? operand_room(job, operand, job->parts)
                       : operand_read(job, operand, job->parts, true);
}

void algebra_product(struct library_job *job)
{
    const struct library_request *request = job->request;
    double complex alpha = operand_scalar(job, &request->alpha), beta = operand_scalar(job, &request->beta);
    const double *a = read_if(job, &request->a, alpha), *b = read_if(job, &request->b, alpha);
    double *c = read_if(job, &request->c, beta);
    gemm_function *gemm = (gemm_function *)blas_function(job, "dgemm_", "zgemm_");
    int m = (int)request->c.counts[0], k = (int)request->a.counts[1], b_lead = k ? k : 1;
    for (int first = 0, n; gemm && (n = next_piece(job, first)); first += n)
        gemm("N", "N", &m, &n, &k, &alpha, a, &m, b + (size_t)first * k * job->parts, &b_lead, &beta,
             c + (size_t)first * m * job->parts, &m, 1, 1);
    operand_write(job, &request->c, job->parts, c);
}

void algebra_solve(struct library_job *job)
{
    const struct library_request *request = job->request;
    double complex alpha = operand_scalar(job, &request->alpha);
    const double *a = read_if(job, &request->a, alpha);
    double *c = read_if(job, &request->c, alpha);
    trsm_function *trsm = (trsm_function *)blas_function(job, "dtrsm_", "ztrsm_");
    int m = (int)request->c.counts[0];
    for (int first = 0, n; trsm && (n = next_piece(job, first)); first += n)
        trsm("L", request->a.flags & OPERAND_LOWER ? "L" : "U", "N", "N", &m, &n, &alpha, a, &m,
             c + (size_t)first * m * job->parts, &m, 1, 1, 1, 1);
    operand_write(job, &request->c, job->parts, c);
}

// One element of alpha x + beta y. `y` is NULL for zeros, and `to` may be either.
static void combine(unsigned parts, double *to, double complex alpha, const double *x, double complex beta,
                    const double *y)
{
    if (parts == 1) {
        *to = y ? creal(alpha) * *x + creal(beta) * *y : creal(alpha) * *x;
        return;
    }
    double complex sum =
        alpha * __builtin_complex(x[0], x[1]) + (y ? beta * __builtin_complex(y[0], y[1]) : 0);
    to[0] = creal(sum);
    to[1] = cimag(sum);
}

void algebra_sum(struct library_job *job)
{
    const struct library_request *request = job->request;
    double complex alpha = operand_scalar(job, &request->alpha), beta = operand_scalar(job, &request->beta);
    double *a = read_if(job, &request->a, alpha);
    const double *b = beta != 0 && request->b.counts[0] ? read_if(job, &request->b, beta) : NULL;
    for (uint64_t i = 0; !job->failed && i < operand_count(&request->c) * job->parts; i += job->parts)
        combine(job->parts, a + i, alpha, a + i, beta, b ? b + i : NULL);
    operand_write(job, &request->c, job->parts, a);
}

void algebra_copy(struct library_job *job)
{
    operand_write(job, &job->request->c, job->parts, operand_read(job, &job->request->a, job->parts, false));
}

// A swap or a rotation.
void algebra_mix(struct library_job *job)
{
    const struct library_request *request = job->request;
    bool rotates = request->routine == LIBRARY_ROTATE;
    double complex cosine = operand_scalar(job, &request->alpha), sine = operand_scalar(job, &request->beta);
    double *x = operand_read(job, &request->a, job->parts, rotates),
           *y = operand_read(job, &request->c, job->parts, rotates);
    for (uint64_t i = 0; rotates && !job->failed && i < operand_count(&request->c) * job->parts;
         i += job->parts) {
        double old[2] = {x[i], x[i + 1]};
        combine(job->parts, x + i, cosine, old, sine, y + i);
        combine(job->parts, y + i, cosine, y + i, -sine, old);
    }
    operand_write(job, &request->a, job->parts, rotates ? x : y);
    operand_write(job, &request->c, job->parts, rotates ? y : x);
}

// The size of a complex number is here that of its real part plus that of its imaginary one. Positions count
// from 1.
void algebra_reduce(struct library_job *job)
{
    const struct library_request *request = job->request;
    const double *a = operand_read(job, &request->a, job->parts, true);
    long double squares = 0; // their range is wider than a double's
    double sum = 0, extreme = 0, position = 0;
    for (uint64_t i = 0; !job->failed && i < operand_count(&request->a); i++) {
        double real = a[i * job->parts], imaginary = job->parts == 2 ? a[2 * i + 1] : 0,
               size = fabs(real) + fabs(imaginary);
        squares += (long double)real * real + (long double)imaginary * imaginary;
        sum += size;
        if (i == 0 || (request->routine == LIBRARY_LARGEST ? size > extreme : size < extreme)) {
            extreme = size;
            position = (double)i + 1;
        }
    }
    double answer[2] = {request->routine == LIBRARY_NORM           ? (double)sqrtl(squares)
                        : request->routine == LIBRARY_ABSOLUTE_SUM ? sum
                                                                   : position};
    operand_write(job, &request->c, 1, answer);
}

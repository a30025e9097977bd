// Fourier transforms, by the system's FFTW.
#include "device/library/job.h"

#include <math.h>

// Its plans of complex transforms take the sign of the exponent, and the others do not.
typedef void *complex_planner(int rank, const int *sizes, double *from, double *to, int sign, unsigned flags);
typedef void *real_planner(int rank, const int *sizes, double *from, double *to, unsigned flags);
typedef void plan_user(void *plan);

// A plan that is chosen without timing anything, and is the same wherever the arrays lie.
enum {
    PLAN_UNALIGNED = 1 << 1,
    PLAN_ESTIMATE = 1 << 6,
    PLAN_WORK = 8192,
};

static void *fftw_function(struct library_job *job, const char *name)
{
    return job_function(job, "libfftw3.so.3", "libfftw3-double3", name);
}

void fourier_transform(struct library_job *job)
{
    const struct library_request *request = job->request;
    unsigned from_parts = 1 + data_is_complex(request->a.type),
             to_parts = 1 + data_is_complex(request->c.type);
    double *from = operand_read(job, &request->a, from_parts, true),
           *to = operand_room(job, &request->c, to_parts);
    const struct library_operand *whole = to_parts == 1 ? &request->c : &request->a;
    int sizes[] = {(int)whole->counts[2], (int)whole->counts[1], (int)whole->counts[0]};
    double count = (double)operand_count(whole);
    job_spend(job, PLAN_WORK + (job->failed ? 0 : count * log2(count) / 2));
    void *planner = fftw_function(job, from_parts == 1 ? "fftw_plan_dft_r2c"
                                       : to_parts == 1 ? "fftw_plan_dft_c2r"
                                                       : "fftw_plan_dft");
    plan_user *execute = (plan_user *)fftw_function(job, "fftw_execute"),
              *destroy = (plan_user *)fftw_function(job, "fftw_destroy_plan");
    if (job->failed)
        return;
    unsigned flags = PLAN_ESTIMATE | PLAN_UNALIGNED;
    void *plan = from_parts == to_parts
                     ? ((complex_planner *)planner)(3, sizes, from, to,
                                                    request->routine == LIBRARY_FOURIER ? -1 : 1, flags)
                     : ((real_planner *)planner)(3, sizes, from, to, flags);
    if (!plan)
        error_out_of_memory();
    execute(plan);
    destroy(plan);
    operand_write(job, &request->c, to_parts, to);
}

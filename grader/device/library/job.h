#ifndef WARPGRADE_DEVICE_LIBRARY_JOB_H
#define WARPGRADE_DEVICE_LIBRARY_JOB_H

// A routine reads its operands into packed arrays of doubles, computes there, and rounds the result once as
// it writes it back. So one routine serves every type and layout, and operands may overlap.

#include "device/library/library.h"
#include "protocol/library.h"

#include <complex.h>

// One batch of a request.
struct library_job {
    struct server *server;
    struct queued_op *op;
    const struct library_request *request;
    uint32_t batch;
    struct arena *arena;
    unsigned parts; // doubles for each element: 2 when any operand is complex
    bool failed;    // it has faulted or stopped the run, so nothing more is read or written
};

static inline uint64_t operand_count(const struct library_operand *operand)
{
    return operand->counts[0] * operand->counts[1] * operand->counts[2];
}

// operands.c

// Zeros, with room for the operand. NULL if the job has failed, as it does when that is too much.
double *operand_room(struct library_job *job, const struct library_operand *operand, unsigned parts);
// Rows come first. `computes` is false for what is only moved, and so may be undefined.
double *operand_read(struct library_job *job, const struct library_operand *operand, unsigned parts,
                     bool computes);
void operand_write(struct library_job *job, const struct library_operand *operand, unsigned parts,
                   const double *values);
double complex operand_scalar(struct library_job *job, const struct library_operand *operand);

// library.c

// Counts this much work, in the executor's unit. False, and the job fails, if that is too much.
bool job_spend(struct library_job *job, double work);
// A function of one of the system's libraries. NULL, and the job fails, if that is not installed.
void *job_function(struct library_job *job, const char *file, const char *package, const char *name);

// algebra.c and fourier.c

typedef void library_routine(struct library_job *job);
library_routine algebra_product, algebra_sum, algebra_solve, algebra_copy, algebra_mix, algebra_reduce,
    fourier_transform;

#endif

#ifndef WARPGRADE_GRADE_TIMING_H
#define WARPGRADE_GRADE_TIMING_H

// A submission's time on a GPU, beside the solution's. Each round runs both as new processes, with new secret
// inputs, while no other worker uses that GPU. Nothing is cached.

#include "grade/observer.h"

#define TIMING_LEAST_ROUNDS 5
#define TIMING_MOST_ROUNDS 15
// An answer that would earn nothing in any round even at this many times its speed frees the GPU sooner.
#define TIMING_HOPELESS_ROUNDS 3
#define TIMING_HOPELESS_FACTOR 2
// Rounds are added until the noise is below the first. Above the second, the time is fit to grade only if
// every round would earn the same.
#define TIMING_SETTLED_NOISE 0.01
#define TIMING_MOST_NOISE 0.05

struct timing {
    const char *problem;              // our failure to measure it
    bool refused;                     // by `accept`
    double seconds, solution_seconds; // medians
    double host_share;                // of the answer's time, in the last round
    double noise;                     // the standard error of their ratio, as a share of it
    bool is_hopeless, too_noisy;
    size_t rounds;
};

struct timing_judge {
    // Judges one round, whose observations are freed afterwards. `solution` is NULL if the submission did not
    // compile. False ends the measurement.
    bool (*accept)(void *context, const struct observation *own, const struct observation *solution);
    // The share of the points for this multiple of the solution's time.
    double (*credit)(void *context, double ratio);
    void *context;
};

// The machine must have a timer, and the rubric a solution.
struct timing timing_measure(struct observer *observer, struct job *job, const struct timing_judge *judge);
// The statistics alone, of `rounds` times of each.
struct timing timing_summarize(const double *own, const double *solution, size_t rounds,
                               const struct timing_judge *judge);

#endif

#ifndef WARPGRADE_COURSE_VARIATION_H
#define WARPGRADE_COURSE_VARIATION_H

// What a rubric must allow for in a program's output, judged from several runs of it.

#include "course/rounding.h"

struct variation {
    bool comparable;            // false if the runs differ in a way that no short list of patterns masks
    bool has_content;           // some of it is not masked
    struct strings ignore;      // PCRE2 patterns
    bool masks_results;         // not all of them look like timings
    struct tolerance tolerance; // given if it prints real numbers
};

struct output_samples {
    struct bytes first, second;
    struct bytes rounded[ROUNDING_COUNT]; // empty if there was no such run
    // Numbers that look like timings are then masked even if both runs agree, as they do on the CPU device.
    bool reads_clock;
    bool kernels_are_exact; // every real number that they leave in memory is
    struct arithmetic arithmetic;
};

struct variation variation_between(struct arena *arena, const struct output_samples *samples);

#endif

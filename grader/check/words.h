#ifndef WARPGRADE_CHECK_WORDS_H
#define WARPGRADE_CHECK_WORDS_H

// What a rubric asks for, in words for a student, who has seen neither its patterns nor its formulas.

#include "rubric/trial.h"

// "exactly 2", "at least 1", "2 to 4".
const char *words_for_range(struct arena *arena, struct range range);
// "96" or "dim3(16, 16)".
const char *words_for_size(struct arena *arena, const uint32_t size[3]);
// "<<<2, 96>>>".
const char *words_for_launch(struct arena *arena, const uint32_t grid[3], const uint32_t block[3]);
// "in the default stream", "in 2 streams of its own".
const char *words_for_streams(struct arena *arena, uint64_t count);
// "once", "3 times".
const char *words_for_times(struct arena *arena, uint64_t count);
// "512", "0.25".
const char *words_for_number(struct arena *arena, double number);
// "at most 512", "a multiple of 32".
const char *words_for_demand(struct arena *arena, const struct demand *demand);
// The texts that a pattern stands for: "took <number> ms" or "done", each in quotes. NULL if it is too
// intricate.
const char *words_for_pattern(struct arena *arena, const struct pattern *pattern);

#endif

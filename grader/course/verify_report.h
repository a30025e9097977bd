#ifndef WARPGRADE_COURSE_VERIFY_REPORT_H
#define WARPGRADE_COURSE_VERIFY_REPORT_H

#include "course/verify.h"

// A line for the exercise, its name padded to `name_width`, and its problems and notes below that.
const char *verification_text(struct arena *arena, const struct verification *verification, int name_width);
json_t *verification_json(const struct verification *verification);

#endif

#ifndef WARPGRADE_COURSE_YAML_H
#define WARPGRADE_COURSE_YAML_H

// Values as a drafted rubric spells them.

#include "rubric/trial.h"

// Plain where YAML allows it, even inside [ ] or { }.
const char *yaml_text(struct arena *arena, const char *text);
const char *yaml_list(struct arena *arena, struct strings items);
// `entries` are "key: value", already spelled.
const char *yaml_map(struct arena *arena, struct strings entries);
const char *yaml_tolerance(struct arena *arena, struct tolerance tolerance);

#endif

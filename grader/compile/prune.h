#ifndef WARPGRADE_COMPILE_PRUNE_H
#define WARPGRADE_COMPILE_PRUNE_H

// Most of a small program's compile goes into parsing headers, three times over. This takes a preprocessed
// unit and drops each declaration of those headers that no name in the program leads to.
//
// C++ finds declarations by name, and all that share a wanted name stay, so every lookup sees what it saw
// before, and a clash with the student's names is still a clash. What is found without a name stays too:
// operators, objects with constructors, and whatever cannot be classified.

#include "base/arena.h"

#include <stdint.h>

// Above this, the program itself is most of the work.
#define PRUNE_MOST_BYTES (6 * MIB)
#define PRUNE_ARGUMENT "--prune"

// The first line of a source that is not blank, a comment or an #include. Headers that come later may have
// been changed by the student's own text, so they are left whole.
uint32_t prune_first_own_line(struct bytes source);
// Lines keep their numbers. `unit` is the source's name, as in the line markers.
struct bytes prune_headers(struct arena *arena, struct bytes preprocessed, const char *unit,
                           uint32_t first_own_line, bool for_host);
// For a project's build, confined: `warpgrade --prune FILE host|device` prunes a preprocessed file in its
// place. Does that and exits, if these are main's arguments.
void prune_if_asked(int count, char **arguments);

#endif

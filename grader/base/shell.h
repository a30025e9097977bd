#ifndef WARPGRADE_BASE_SHELL_H
#define WARPGRADE_BASE_SHELL_H

#include "base/arena.h"

// Whether sh, and make, would read the text as one word that means nothing special.
bool shell_is_plain(const char *text);
// The text as one word for sh, in quotes if it needs them.
const char *shell_quote(struct arena *arena, const char *text);

#endif

#ifndef WARPGRADE_INTAKE_UNPACK_H
#define WARPGRADE_INTAKE_UNPACK_H

#include "intake/download.h"

// Adds the contents of the students' own archives to their files. One that cannot be trusted is refused.
bool unpack_students_archives(struct arena *arena, struct download *download, struct error *error);

#define UNPACK_ARGUMENT "--unpack"
// Becomes the confined process that does the unpacking, if these are main's arguments. Otherwise it returns.
void unpack_if_asked(int count, char **arguments);
// That process's work, from JSON to JSON.
struct bytes unpack_answer(struct arena *arena, struct bytes request, int spool);

#endif

#ifndef WARPGRADE_DEVICE_SERVER_ADVICE_H
#define WARPGRADE_DEVICE_SERVER_ADVICE_H

// Advice about calls that the runtime lets pass in silence: errors that the program does not look at, a
// cudaMemset that was meant to give elements a value, and a result that is copied back short.

#include "device/server/work.h"

struct call_advice *advice_new(struct arena *arena);
// Each of the program's calls that has no finding of its own.
void advice_hear_call(struct server *server, const struct exchange *call, enum cuda_error error);
void advice_hear_launch(struct server *server, const struct work *launch);
void advice_hear_memset(struct server *server, const struct work *fill);
// Something else is written there.
void advice_forget_memset(struct server *server, uint64_t address);
// When a copy out of `from` is carried out.
void advice_hear_copy(struct server *server, const struct work *copy, const struct allocation *from);
// The program goes on as if all were well.
void advice_report_ignored_error(struct server *server);
void advice_finish(struct server *server);

#endif

#ifndef WARPGRADE_DEVICE_SERVER_REPORTER_H
#define WARPGRADE_DEVICE_SERVER_REPORTER_H

#include "device/server/state.h"

struct reporter *reporter_new(struct arena *arena, int descriptor);
void reporter_record(struct server *server, enum frame_kind kind, struct bytes head, struct bytes tail);
// Takes over the reference.
void reporter_json(struct server *server, enum frame_kind kind, json_t *payload);
void reporter_buffer(struct server *server, json_t *description, struct bytes content);
void reporter_flush(struct server *server);
frame_sender reporter_send_now;
void reporter_count_call(struct server *server, const struct exchange *call, enum cuda_error error);
// Ends the run with an outcome's name. Only the first counts. The result is for handlers to return.
enum cuda_error reporter_stop(struct server *server, const char *outcome, struct code_location place,
                              const char *format, ...) PRINTF_LIKE(4);
enum cuda_error reporter_malformed(struct server *server, const char *what);
enum cuda_error reporter_unsupported(struct server *server, struct code_location place, const char *what);
void reporter_crash(struct server *server, uint32_t place);
void reporter_end(struct server *server);
// Adds a finding whose message is made from the format.
void reporter_finding(struct server *server, struct log_entry entry, const char *format, ...) PRINTF_LIKE(3);

#endif

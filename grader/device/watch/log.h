#ifndef WARPGRADE_DEVICE_WATCH_LOG_H
#define WARPGRADE_DEVICE_WATCH_LOG_H

// Every finding of a run goes through this log, from the watchers and from the server alike.
//
// A finding is sent as soon as it is first added, so it survives a run that is killed. Repeats only raise its
// count, which is sent again each time it has doubled and at every flush. The log keeps a bounded number of
// findings of each kind, so a flood of one kind cannot hide another.

#include "base/json.h"
#include "device/exec/site.h"
#include "model/finding.h"
#include "protocol/report.h"

struct finding_log;

// Writes one record to warpgrade, unbuffered. The payload is one JSON object.
typedef void frame_sender(void *context, enum frame_kind kind, struct bytes payload);

// A line of device code or a call in host code. Both are 0 when it is unknown.
struct code_location {
    uint32_t site;
    uint32_t call;
};

// Two entries are one finding when they agree in kind, advice, place and variant. The first one's words stay.
struct log_entry {
    enum finding_kind kind;
    bool advice;
    struct code_location place;
    uint64_t variant;    // tells apart different faults of one kind at one place
    const char *message; // may say "line {other}"
    const char *remedy;
    struct code_location other;
    const char *other_label; // "allocated here"
    const char *kernel;      // as the student wrote it, or NULL
    uint32_t launch;         // its number, or 0
    bool has_thread, has_other_thread;
    uint32_t block[3], thread[3], other_block[3], other_thread[3];
    uint64_t count; // 0 means 1
};

// A log that is not `enabled` still numbers calls and sends other records, but drops findings.
struct finding_log *finding_log_new(struct site_table *sites, bool enabled, frame_sender *send,
                                    void *context);
// Flushes first.
void finding_log_free(struct finding_log *log);

struct site_table *finding_log_sites(const struct finding_log *log);

// The call number for a backtrace, innermost frame first. Equal backtraces get equal numbers, from 1. It is 0
// for an empty backtrace, and once too many different ones have been seen.
uint32_t finding_log_call(struct finding_log *log, const uint64_t *frames, size_t count);
// A new reference to the place as records spell it, or JSON's null.
json_t *finding_log_place(const struct finding_log *log, struct code_location location);
// 0 if it is unknown.
uint32_t finding_log_line(const struct finding_log *log, uint32_t site);

// Copies what it keeps.
void finding_log_add(struct finding_log *log, const struct log_entry *entry);
// Adds the count of an entry that the log already holds, or has no room for. False if the entry is new: only
// then need the caller compose its words and add it.
bool finding_log_repeat(struct finding_log *log, const struct log_entry *entry);
// Whether a finding of this kind that is not advice has been added, so that its effects can be left out.
bool finding_log_has(const struct finding_log *log, enum finding_kind kind);
// Grows with each entry that is added or repeated.
uint64_t finding_log_offers(const struct finding_log *log);
// Whether there is only advice so far.
bool finding_log_is_clean(const struct finding_log *log);
// Sends the counts that have changed. Call it before FRAME_STOP, FRAME_CRASH and FRAME_END.
void finding_log_flush(struct finding_log *log);

// Sends any record through the log's sender. Takes over the reference.
void finding_log_send(struct finding_log *log, enum frame_kind kind, json_t *payload);

#endif

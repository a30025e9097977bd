#ifndef WARPGRADE_BATCH_STORE_H
#define WARPGRADE_BATCH_STORE_H

// The output folder: its version, seed and lock, and what is kept under state/. Every file appears whole or
// not at all. Only batch.json and the adjustments are synced to disk: whatever a power cut damages fails to
// load and is redone.

#include "base/buffer.h"
#include "model/result.h"
#include "model/submission.h"

#define STORE_VERSION 1
#define STORE_PLAN "state/plan.jsonl"
#define STORE_FILES "state/files.csv"

enum store_use {
    STORE_READ,     // a shard that is being merged
    STORE_WRITE,    // alone
    STORE_DISPATCH, // alone but for Slurm's tasks
    STORE_TASK,     // one of those
};

struct store {
    const char *folder;
    bool has_seed;
    uint32_t seed;
};

// Holds a lock until the arena is freed. Makes the folder if it is to be written.
bool store_open(struct arena *arena, const char *folder, enum store_use use, struct store *store,
                struct error *error);
bool store_set_seed(struct store *store, uint32_t seed, struct error *error);
char *store_path(struct arena *arena, const struct store *store, const char *name);
// Leaves a file alone that already has this content.
bool store_write(const struct store *store, const char *name, struct bytes content, struct error *error);
bool store_copy(const struct store *from, const char *name, const struct store *to, const char *new_name,
                struct error *error);

// For a file too large to hold: add to `pending` and call store_stream_flush now and then.
struct store_stream {
    struct buffer pending;
    int descriptor, failure; // errno
    const char *path, *draft;
};

void store_stream_open(struct arena *arena, const struct store *store, const char *name,
                       struct store_stream *stream);
void store_stream_flush(struct store_stream *stream);
// Puts the file in place, or reports the first failure since it was opened.
bool store_stream_close(struct store_stream *stream, struct error *error);

// A submission as bytes. Its key is their hash.
struct bytes store_pack_submission(struct arena *arena, const struct submission *submission);
char *store_submission_name(struct arena *arena, const char *key);
bool store_load_submission(struct arena *arena, const struct store *store, const char *key,
                           struct submission *submission, struct error *error);

// A line of JSON, and a line with its checksum.
struct bytes store_seal(struct arena *arena, const char *name, struct bytes json);
// False if there is no such file, or it is damaged.
bool store_read_sealed(struct arena *arena, const struct store *store, const char *name, struct bytes *json);

char *store_record_name(struct arena *arena, const char *key);
struct bytes store_pack_record(struct arena *arena, const struct result *result);
bool store_unpack_record(struct arena *arena, struct bytes record, struct result *result);
bool store_save_record(const struct store *store, const char *key, struct bytes record, struct error *error);
// False if there is none, or it is damaged.
bool store_load_record(struct arena *arena, const struct store *store, const char *key,
                       struct result *result);

#endif

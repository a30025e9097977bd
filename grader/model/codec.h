#ifndef WARPGRADE_MODEL_CODEC_H
#define WARPGRADE_MODEL_CODEC_H

// A struct as bytes that a build with other fields can read. The schema names the fields in JSON, and the
// values follow in its order. A reader passes over the fields that it does not know, and leaves empty those
// that the schema lacks.
//
//   RECORD = {"name": TYPE, ...}
//   TYPE   = "number" | "real" | "triple" | "bytes" | "echo" | "text" | "text?" | RECORD | [RECORD]
//          | ["choice", ...]

#include "base/buffer.h"

enum codec_type {
    CODEC_NUMBER, // an integer of any size, in base 128, least significant first
    CODEC_REAL,
    CODEC_TRIPLE,
    CODEC_BYTES,
    CODEC_ECHO, // bytes that are not stored again if they equal the first bytes of their record
    CODEC_TEXT,
    CODEC_OPTIONAL_TEXT,
    CODEC_CHOICE, // an enum
    CODEC_RECORD,
    CODEC_LIST, // a pointer to records, with a size_t that counts them
};

// A table of these ends with {0}.
struct codec_field {
    const char *name;
    enum codec_type type;
    size_t offset, size;                 // a list's size is that of one record
    const struct codec_field *fields;    // of a record or a list
    size_t count_offset;                 // of a list
    const char *(*choice)(size_t value); // NULL past the last
};

struct bytes codec_schema(struct arena *arena, const struct codec_field *fields); // one line
void codec_write(struct buffer *out, const struct codec_field *fields, const void *record);
// Fills a zeroed record. False if the schema or the values are damaged.
bool codec_read(struct arena *arena, struct bytes schema, struct bytes values,
                const struct codec_field *fields, void *record);

#endif

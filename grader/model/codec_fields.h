#ifndef WARPGRADE_MODEL_CODEC_FIELDS_H
#define WARPGRADE_MODEL_CODEC_FIELDS_H

// Rows of a table for the codec.

#include "model/codec.h"

// Each is about the struct that OWNER names.
#define MEMBER(member, type) #member, CODEC_##type, offsetof(OWNER, member), sizeof((OWNER *)0)->member
#define FIELD(member, type)                 \
    {                                       \
        MEMBER(member, type), NULL, 0, NULL \
    }
#define CHOICE(member, names)                  \
    {                                          \
        MEMBER(member, CHOICE), NULL, 0, names \
    }
#define RECORD(member, fields)                  \
    {                                           \
        MEMBER(member, RECORD), fields, 0, NULL \
    }
#define LIST(member, count, fields)                                   \
    {                                                                 \
        MEMBER(member, LIST)[0], fields, offsetof(OWNER, count), NULL \
    }

// A `struct strings`. What is read back must not be added to.
#define STRINGS(member)              \
    LIST(member.items, member.count, \
         ((const struct codec_field[]){{"text", CODEC_TEXT, 0, sizeof(char *), NULL, 0, NULL}, {0}}))

#endif

#ifndef WARPGRADE_CHECK_KINDS_CALLS_H
#define WARPGRADE_CHECK_KINDS_CALLS_H

#include "rubric/reader.h"

struct call_rule {
    struct strings names;  // alternatives, with *; none is every call and launch
    const char *direction; // may be NULL
    struct range count, streams;
};

struct calls_spec {
    struct call_rule *rules;
    size_t count;
};

extern const struct keys call_keys;
const void *calls_read(struct reader *reader, const struct node *node, struct trial *trial);

#endif

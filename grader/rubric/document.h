#ifndef WARPGRADE_RUBRIC_DOCUMENT_H
#define WARPGRADE_RUBRIC_DOCUMENT_H

// YAML as a tree. Every scalar stays text, so that the key it belongs to decides what `010` or `no` means.

#include "base/arena.h"

#include <stdint.h>

// Both count from 0, and columns count characters.
struct position {
    uint32_t line, column;
};

// What is wrong with a rubric, gathered so that its author sees all of it at once.
struct mistakes {
    struct arena *arena;
    struct mistake *items;
    size_t count;   // of different ones, up to a limit
    size_t reports; // with repeats, so it grows whenever something fails
};

void mistakes_add(struct mistakes *mistakes, struct position position, const char *message);
// In the order of the file, each with its line and a caret.
const char *mistakes_describe(struct mistakes *mistakes, const char *path, struct bytes text);

#define DOCUMENT_SIZE_LIMIT (1 * MIB)
enum {
    DOCUMENT_MOST_DEPTH = 32,
    DOCUMENT_MOST_VALUES = 200000, // with each alias written out
    DOCUMENT_MOST_ANCHORS = 1000,
    DOCUMENT_MOST_KEYS = 1000, // in one map
};
#define DOCUMENT_EXPANDED_LIMIT (16 * MIB)

enum node_kind {
    NODE_TEXT,
    NODE_LIST,
    NODE_MAP,
};

struct node {
    enum node_kind kind;
    struct position position;
    // A scalar's. A map has it too if its author may have meant text: an unquoted {seed}, or `- sum: 3`.
    const char *text;
    size_t size;
    bool empty;                  // nothing was written
    bool plain;                  // a scalar without quotes
    bool compact;                // in brackets or braces; a scalar that is on one line
    struct node **items, **keys; // keys are scalars, and only a map has them
    size_t count;
    size_t values, bytes, height; // of the tree below, with aliases written out
};

// NULL if it is not YAML, or is past a limit. Other mistakes still give a tree.
const struct node *document_parse(struct arena *arena, struct bytes text, struct mistakes *mistakes);

// NULL if `map` is NULL, is not a map, or lacks the key.
const struct node *node_get(const struct node *map, const char *key);
const struct node *node_key(const struct node *map, const char *key);
// A list's items, or any other node as the only item. NULL has none.
size_t node_item_count(const struct node *node);
const struct node *node_item(const struct node *node, size_t index);

#endif

#ifndef WARPGRADE_BASE_JSON_H
#define WARPGRADE_BASE_JSON_H

// Jansson, for text that may not be UTF-8 and for input that may not have the expected shape.

#include "base/arena.h"

#include <jansson.h>
#include <stdint.h>

// Makes Jansson end the process when memory runs out, as arenas do. Otherwise it drops fields in silence.
void json_never_fail(void);

// Stray bytes become U+FFFD. A NULL string is JSON's null.
json_t *json_text(const char *text);
json_t *json_bytes(struct bytes text);
// A whole number is written without a fraction, and NaN or an infinity as null.
json_t *json_quantity(double value);
json_t *json_strings(struct strings list);

// The value lives as long as the arena. NULL if the text is not JSON.
json_t *json_parse(struct arena *arena, struct bytes text);
// One line without a newline, or indented. Takes over the reference to `value`.
struct bytes json_format(struct arena *arena, json_t *value, bool indented);
// One line, whose numbers read back to the same bits.
struct bytes json_format_exactly(struct arena *arena, json_t *value);

// A missing or mistyped field gives NULL, nothing, zero or false.
const char *json_get_text(struct arena *arena, const json_t *object, const char *key);
struct bytes json_get_bytes(struct arena *arena, const json_t *object, const char *key);
struct strings json_get_strings(struct arena *arena, const json_t *object, const char *key);
int64_t json_get_integer(const json_t *object, const char *key);
double json_get_number(const json_t *object, const char *key);
bool json_get_bool(const json_t *object, const char *key);

#endif

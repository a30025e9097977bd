#include "base/json.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

static void *allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        error_out_of_memory();
    return memory;
}

void json_never_fail(void)
{
    json_set_alloc_funcs(allocate, free);
}

json_t *json_bytes(struct bytes text)
{
    struct arena *arena = arena_new();
    struct bytes valid = text_valid_utf8(arena, text);
    json_t *value = json_stringn_nocheck(valid.data, valid.size);
    arena_free(arena);
    return value;
}

json_t *json_text(const char *text)
{
    return text ? json_bytes(bytes_of(text)) : json_null();
}

json_t *json_quantity(double value)
{
    if (!isfinite(value))
        return json_null();
    return fabs(value) < 1e15 && value == floor(value) ? json_integer((json_int_t)value) : json_real(value);
}

json_t *json_strings(struct strings list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(array, json_text(list.items[i]));
    return array;
}

static void release(void *value)
{
    json_decref(value);
}

json_t *json_parse(struct arena *arena, struct bytes text)
{
    json_t *value = json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL);
    arena_defer(arena, release, value);
    return value;
}

static struct bytes format(struct arena *arena, json_t *value, size_t flags)
{
    char *text = json_dumps(value, flags | JSON_ENCODE_ANY);
    json_decref(value);
    if (!text)
        error_out_of_memory();
    arena_defer(arena, free, text);
    return bytes_of(text);
}

struct bytes json_format(struct arena *arena, json_t *value, bool indented)
{
    // Fifteen digits print 0.1 as it was typed.
    return format(arena, value, JSON_REAL_PRECISION(15) | (indented ? JSON_INDENT(2) : 0));
}

struct bytes json_format_exactly(struct arena *arena, json_t *value)
{
    return format(arena, value, JSON_REAL_PRECISION(17));
}

const char *json_get_text(struct arena *arena, const json_t *object, const char *key)
{
    return arena_strdup(arena, json_string_value(json_object_get(object, key)));
}

struct bytes json_get_bytes(struct arena *arena, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return arena_bytes(arena, json_string_value(value), json_string_length(value));
}

struct strings json_get_strings(struct arena *arena, const json_t *object, const char *key)
{
    struct strings list = {0};
    const json_t *array = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            strings_add(arena, &list, arena_strdup(arena, json_string_value(json_array_get(array, i))));
    return list;
}

int64_t json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

double json_get_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

bool json_get_bool(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

#include "course/yaml.h"

#include "base/json.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static bool is_name_byte(char c)
{
    return isalnum((unsigned char)c) || strchr("_-./", c);
}

const char *yaml_text(struct arena *arena, const char *text)
{
    size_t size = strlen(text);
    bool plain =
        size && is_name_byte(text[0]) && text[0] != '-' && text[size - 1] != ' ' && strcmp(text, "null") != 0;
    bool controls = false;
    for (const char *at = text; *at; at++) {
        plain &= is_name_byte(*at) || *at == ' ' || *at == '\'';
        controls |= iscntrl((unsigned char)*at) != 0;
    }
    if (plain)
        return text;
    if (controls)
        return json_format(arena, json_text(text), false).data;
    struct buffer quoted = {0};
    buffer_add_char(&quoted, '\'');
    for (const char *at = text_valid_utf8(arena, bytes_of(text)).data; *at; at++)
        buffer_printf(&quoted, "%c%s", *at, *at == '\'' ? "'" : "");
    buffer_add_char(&quoted, '\'');
    return buffer_take(&quoted, arena).data;
}

const char *yaml_list(struct arena *arena, struct strings items)
{
    struct strings quoted = {0};
    for (size_t i = 0; i < items.count; i++)
        strings_add(arena, &quoted, yaml_text(arena, items.items[i]));
    return arena_printf(arena, "[%s]", strings_join(arena, quoted, ", "));
}

const char *yaml_map(struct arena *arena, struct strings entries)
{
    return arena_printf(arena, "{%s}", strings_join(arena, entries, ", "));
}

// "1e-5", where printf would write "1e-05" or "0.00001".
static const char *power_text(struct arena *arena, double value)
{
    int exponent = (int)floor(log10(value) + 1e-9);
    if (abs(exponent) <= 2)
        return arena_printf(arena, "%g", value);
    return arena_printf(arena, "%.2ge%d", value / pow(10, exponent), exponent);
}

const char *yaml_tolerance(struct arena *arena, struct tolerance tolerance)
{
    struct strings parts = {0};
    if (tolerance.absolute > 0)
        strings_add(arena, &parts, arena_printf(arena, "abs: %s", power_text(arena, tolerance.absolute)));
    strings_add(arena, &parts, arena_printf(arena, "rel: %s", power_text(arena, tolerance.relative)));
    return arena_printf(arena, "tolerance: %s", yaml_map(arena, parts));
}

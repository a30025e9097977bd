#include "base/text.h"
#include "rubric/document.h"

enum {
    MOST_MISTAKES = 100,
    CONTEXT_COLUMNS = 100,
};

struct mistake {
    struct position position;
    const char *message;
};

static int compare_positions(struct position a, struct position b)
{
    if (a.line != b.line)
        return a.line < b.line ? -1 : 1;
    return (a.column > b.column) - (a.column < b.column);
}

void mistakes_add(struct mistakes *mistakes, struct position position, const char *message)
{
    mistakes->reports++;
    if (mistakes->count == MOST_MISTAKES)
        return;
    // A matrix or an alias has the same text read many times.
    size_t at = 0;
    for (; at < mistakes->count && compare_positions(mistakes->items[at].position, position) <= 0; at++)
        if (compare_positions(mistakes->items[at].position, position) == 0 &&
            strcmp(mistakes->items[at].message, message) == 0)
            return;
    (void)ARENA_PUSH(mistakes->arena, mistakes->items, mistakes->count);
    memmove(&mistakes->items[at + 1], &mistakes->items[at],
            (mistakes->count - 1 - at) * sizeof(struct mistake));
    mistakes->items[at] = (struct mistake){position, message};
}

static struct bytes line_at(struct bytes text, uint32_t number)
{
    struct bytes line;
    for (uint32_t i = 0; i <= number; i++)
        if (!bytes_next_line(&text, &line))
            return bytes_of("");
    return line;
}

static size_t offset_of_column(struct bytes line, size_t column)
{
    size_t offset = 0;
    for (; offset < line.size && column > 0; column--)
        while (++offset < line.size && (line.data[offset] & 0xc0) == 0x80)
            continue;
    return offset;
}

static char *shown(struct arena *arena, struct bytes line, size_t from, size_t to)
{
    char *text = text_printable(arena, (struct bytes){line.data + from, to - from});
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return text;
}

static void quote_line(struct arena *arena, struct bytes text, struct position position, struct buffer *out)
{
    struct bytes line = line_at(text, position.line);
    size_t first = position.column > CONTEXT_COLUMNS ? position.column - CONTEXT_COLUMNS / 2 : 0;
    size_t caret = offset_of_column(line, position.column);
    const char *before = shown(arena, line, offset_of_column(line, first), caret);
    const char *after = shown(arena, line, caret, offset_of_column(line, position.column + CONTEXT_COLUMNS));
    buffer_printf(out, "%5u | %s%s\n      | %*s^\n", position.line + 1, before, after,
                  (int)text_width(before), "");
}

const char *mistakes_describe(struct mistakes *mistakes, const char *path, struct bytes text)
{
    struct arena *arena = mistakes->arena;
    const char *name = text_printable(arena, bytes_of(path));
    struct buffer out = {0};
    for (size_t i = 0; i < mistakes->count; i++) {
        const struct mistake *mistake = &mistakes->items[i];
        buffer_printf(&out, "%s:%u:%u: %s\n", name, mistake->position.line + 1, mistake->position.column + 1,
                      text_excerpt(arena, bytes_of(mistake->message), 2 * KIB));
        quote_line(arena, text, mistake->position, &out);
    }
    if (mistakes->count == MOST_MISTAKES)
        buffer_printf(&out, "%s: stopped after %d mistakes\n", name, MOST_MISTAKES);
    return buffer_take(&out, arena).data;
}

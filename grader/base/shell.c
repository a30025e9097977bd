#include "base/shell.h"

#include "base/buffer.h"

bool shell_is_plain(const char *text)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_./+-";
    return *text && !text[strspn(text, plain)];
}

const char *shell_quote(struct arena *arena, const char *text)
{
    if (shell_is_plain(text))
        return text;
    struct buffer word = {0};
    buffer_add_char(&word, '\'');
    for (; *text; text++)
        if (*text == '\'')
            buffer_add_string(&word, "'\\''");
        else
            buffer_add_char(&word, *text);
    buffer_add_char(&word, '\'');
    return buffer_take(&word, arena).data;
}

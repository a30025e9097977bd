#include "base/text.h"

#include <iconv.h>
#include <stdint.h>
#include <uchardet/uchardet.h>

bool text_convert(struct arena *arena, struct bytes text, const char *from, const char *to,
                  struct bytes *converted)
{
    iconv_t converter = iconv_open(to, from);
    *converted = text;
    if ((intptr_t)converter == -1)
        return false;
    size_t in_left = text.size, out_left = 4 * text.size + 8;
    char *in = (char *)text.data, *start = arena_alloc(arena, out_left + 1), *out = start;
    bool whole = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1 &&
                 iconv(converter, NULL, NULL, &out, &out_left) != (size_t)-1;
    iconv_close(converter);
    *converted = (struct bytes){start, (size_t)(out - start)};
    return whole;
}

struct utf8_text text_to_utf8(struct arena *arena, struct bytes saved, const char *given)
{
    if (text_is_utf8(saved) && !(given && memchr(saved.data, '\0', saved.size)))
        return (struct utf8_text){saved, "UTF-8", false};
    uchardet_t detector = uchardet_new();
    uchardet_handle_data(detector, saved.data, given && saved.size > 4 ? 4 : saved.size);
    uchardet_data_end(detector);
    const char *found = arena_strdup(arena, uchardet_get_charset(detector));
    uchardet_delete(detector);
    bool has_mark = starts_with(found, "UTF-16") || starts_with(found, "UTF-32");
    struct utf8_text result = {.encoding = given && !has_mark ? given : found,
                               .is_guess = !given && !has_mark};
    if (*result.encoding &&
        (text_convert(arena, saved, result.encoding, "UTF-8//IGNORE", &result.text) || has_mark))
        return result;
    return (struct utf8_text){saved, NULL, false};
}

struct bytes text_decode(struct arena *arena, struct bytes saved)
{
    struct bytes text = text_to_utf8(arena, saved, "UTF-8").text;
    size_t at = 0, size = 0;
    while (text.size - at >= 3 && memcmp(text.data + at, "\xef\xbb\xbf", 3) == 0)
        at += 3;
    char *plain = arena_alloc(arena, text.size + 1);
    for (char before = '\0'; at < text.size; at++) {
        if (text.data[at] == '\0')
            continue;
        if (before != '\r' || text.data[at] != '\n')
            plain[size++] = text.data[at] == '\r' ? '\n' : text.data[at];
        before = text.data[at];
    }
    return (struct bytes){plain, size};
}

#include "intake/encodings.h"

enum {
    MOST_NAMES_COMPARED = 50
};

struct strings encodings_of_first_release(void)
{
    static const char *names[] = {"CP1252",  "CP850",  "MACINTOSH", "CP1254", "CP857",  "CP1250",
                                  "CP852",   "CP1251", "CP866",     "CP1253", "CP1255", "CP1256",
                                  "GB18030", "CP932",  "CP949",     "BIG5",   NULL};
    return (struct strings){names, COUNT_OF(names) - 1};
}

static const char *earlier_encoding(const struct encodings *encodings, struct bytes saved)
{
    const char *best = NULL;
    size_t most = 0;
    for (size_t e = 0; e < encodings->earlier.count; e++) {
        struct arena *arena = arena_new();
        struct bytes text;
        size_t spelled = 0, compared = 0;
        bool fits = text_convert(arena, saved, encodings->earlier.items[e], "UTF-8", &text);
        for (size_t i = 0; fits && i < encodings->earlier_names.count && compared < MOST_NAMES_COMPARED;
             i++) {
            struct bytes name = bytes_of(encodings->earlier_names.items[i]), ascii;
            if (text_convert(arena, name, "UTF-8", "ASCII", &ascii))
                continue;
            compared++;
            spelled += memmem(text.data, text.size, name.data, name.size) != NULL;
        }
        if (spelled > most) {
            most = spelled;
            best = encodings->earlier.items[e];
        }
        arena_free(arena);
    }
    return best;
}

static void add_once(struct arena *arena, struct strings *list, const char *text)
{
    if (!strings_contain(*list, text))
        strings_add(arena, list, arena_strdup(arena, text));
}

struct utf8_text encodings_read(struct arena *arena, struct encodings *encodings, struct bytes saved,
                                const char *what)
{
    const char *earlier = encodings->given || text_is_utf8(saved) ? NULL : earlier_encoding(encodings, saved);
    struct utf8_text read = text_to_utf8(arena, saved, earlier ? earlier : encodings->given);
    const char *doubt = NULL;
    if (memchr(read.text.data, '\0', read.text.size))
        doubt = "Left out the NUL bytes of %s. If it is UTF-16 without a byte order mark, give --encoding "
                "UTF-16LE or UTF-16BE.";
    else if (!read.encoding)
        doubt = "Could not tell the encoding of %s, so some names are misspelled. Name it with --encoding.";
    if (doubt)
        add_once(encodings->arena, &encodings->warnings, arena_printf(arena, doubt, what));
    else if (read.is_guess || earlier)
        add_once(encodings->arena, &encodings->warnings,
                 arena_printf(arena, "Read %s as %s. If names look wrong, name the encoding with --encoding.",
                              what, read.encoding));
    if (read.encoding && !starts_with(read.encoding, "UTF-"))
        add_once(encodings->arena, &encodings->used, read.encoding);
    return read;
}

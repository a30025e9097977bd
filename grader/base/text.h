#ifndef WARPGRADE_BASE_TEXT_H
#define WARPGRADE_BASE_TEXT_H

#include "base/buffer.h"

// Valid UTF-8 that no terminal acts on. Newlines and tabs stay; other controls, the marks that reorder text,
// and stray bytes are spelled out, as \x1b or \u202e.
char *text_printable(struct arena *arena, struct bytes text);
// The same on one line, cut to about `most` bytes with "..." where it was cut.
char *text_excerpt(struct arena *arena, struct bytes text, size_t most);
// Valid UTF-8, with U+FFFD for each stray byte. Controls stay.
struct bytes text_valid_utf8(struct arena *arena, struct bytes text);
bool text_is_utf8(struct bytes text);
// The longest start of at most `most` bytes that splits no character.
struct bytes text_cut(struct bytes text, size_t most);
// The columns that printable text takes on a terminal.
size_t text_width(const char *text);
// For comparing names: without case, and with each character composed in one way.
char *text_fold(struct arena *arena, const char *text);

struct utf8_text {
    struct bytes text;    // the bytes as saved, if `encoding` is NULL
    const char *encoding; // by iconv's name; NULL if it cannot be told, or the bytes are not valid in it
    bool is_guess;        // uchardet's
};

// The one way from bytes to text. UTF-8, and UTF-16 with a byte order mark, speak for themselves. Anything
// else is read as `given`, or if that is NULL as uchardet finds.
struct utf8_text text_to_utf8(struct arena *arena, struct bytes saved, const char *given);
// Source as editors save it, made plain: UTF-16 becomes UTF-8, a BOM and NULs go, and CRLF or a lone CR
// becomes LF. Bytes of a code page are left as they are, since a program may print them.
struct bytes text_decode(struct arena *arena, struct bytes saved);
// iconv. False if it does not know an encoding, or could not convert all of the text.
bool text_convert(struct arena *arena, struct bytes text, const char *from, const char *to,
                  struct bytes *converted);

// The candidate that `word` is most likely a slip for, or NULL if none is close.
const char *text_nearest(const char *word, const char *const *candidates, size_t count);
// Single-letter edits and swaps from one word to the other, ignoring ASCII case.
size_t text_distance(const char *a, const char *b);

static inline const char *text_plural(unsigned long long count)
{
    return count == 1 ? "" : "s";
}

#endif

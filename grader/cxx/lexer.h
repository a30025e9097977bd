#ifndef WARPGRADE_CXX_LEXER_H
#define WARPGRADE_CXX_LEXER_H

// C++ tokens, before preprocessing: enough to find includes, constants and operators outside comments and
// strings. Any bytes are accepted.

#include "base/arena.h"

#include <stdint.h>

enum lexeme_kind {
    LEXEME_WORD,
    LEXEME_NUMBER,
    LEXEME_STRING, // or a character, or the name in an #include, with its quotes or brackets
    LEXEME_PUNCTUATION,
    LEXEME_COMMENT,
};

struct lexeme {
    struct bytes text; // points into the source
    uint32_t line;
    enum lexeme_kind kind : 8;
    bool in_directive, starts_directive;
};

struct lexemes {
    struct lexeme *items;
    size_t count;
};

struct lexemes lexer_scan(struct arena *arena, struct bytes source, bool keep_comments);
// Whether there is a lexeme at `index`, and it is spelled so.
static inline bool lexer_is(struct lexemes lexemes, size_t index, const char *text)
{
    return index < lexemes.count && lexemes.items[index].text.data[0] == text[0] &&
           bytes_equal(lexemes.items[index].text, bytes_of(text));
}

// Whether an #include starts at `index`. `name` is what stands between its quotes or brackets.
bool lexer_include(struct lexemes lexemes, size_t index, struct bytes *name);
// The source with comments and the insides of strings blanked, every byte in its place. Headers' names stay.
struct bytes lexer_blank(struct arena *arena, struct bytes source);

#endif

// Characters that look like code, or like nothing, as keyboards for other scripts and slides bring them in.

#include "compile/products.h"
#include "cxx/lexer.h"

#include <utf8proc.h>

enum {
    FIRST_FULL_WIDTH = 0xff01,
    LAST_FULL_WIDTH = 0xff5e,
};

static const struct {
    utf8proc_int32_t first, last;
    const char *name, *instead;
} lookalikes[] = {
    {0x2018, 0x201b, "a curly quote", "'"},
    {0x201c, 0x201f, "a curly quote", "\""},
    {0x2010, 0x2015, "a dash", "-"},
    {0x2212, 0x2212, "a typeset minus sign", "-"},
    {0x00d7, 0x00d7, "a multiplication sign", "*"},
    {0x2217, 0x2217, "a typeset asterisk", "*"},
    {0x2264, 0x2264, "a less-or-equal sign", "<="},
    {0x2265, 0x2265, "a greater-or-equal sign", ">="},
    {0x2260, 0x2260, "a not-equal sign", "!="},
    {0x037e, 0x037e, "a Greek question mark", ";"},
    {0x060c, 0x060c, "an Arabic comma", ","},
    {0x061b, 0x061b, "an Arabic semicolon", ";"},
    {0x3001, 0x3001, "a full-width comma", ","},
    {0x3002, 0x3002, "a full-width full stop", "."},
    {0x3010, 0x3010, "a full-width bracket", "["},
    {0x3011, 0x3011, "a full-width bracket", "]"},
    {0x300a, 0x300a, "a full-width angle bracket", "<"},
    {0x300b, 0x300b, "a full-width angle bracket", ">"},
};

static const char *ascii_name(char character)
{
    return character == ';'              ? "semicolon"
           : character == ','            ? "comma"
           : character == ':'            ? "colon"
           : strchr("()[]{}", character) ? "bracket"
                                         : "character";
}

// NULL for a character that may be meant, such as a letter in a name.
static const char *describe(struct arena *arena, utf8proc_int32_t code)
{
    static const char format[] = "%s (U+%04X), which only looks like code. Type %s in its place";
    if (code >= FIRST_FULL_WIDTH && code <= LAST_FULL_WIDTH) {
        char plain[] = {(char)(code - FIRST_FULL_WIDTH + '!'), '\0'};
        return arena_printf(arena, format, arena_printf(arena, "a full-width %s", ascii_name(*plain)), code,
                            plain);
    }
    for (size_t i = 0; i < COUNT_OF(lookalikes); i++)
        if (code >= lookalikes[i].first && code <= lookalikes[i].last)
            return arena_printf(arena, format, lookalikes[i].name, code, lookalikes[i].instead);
    if (code > 0x7f && utf8proc_category(code) == UTF8PROC_CATEGORY_ZS)
        return arena_printf(arena, format,
                            code == 0x3000 ? "a full-width space" : "an invisible special space", code,
                            "an ordinary space");
    return utf8proc_category(code) == UTF8PROC_CATEGORY_CF || utf8proc_get_property(code)->ignorable
               ? arena_printf(arena, "an invisible character (U+%04X). Delete it, or type the line again",
                              code)
               : NULL;
}

static uint32_t column_of(struct bytes source, const char *at)
{
    uint32_t column = 1;
    for (; at > source.data && at[-1] != '\n'; at--)
        column += (at[-1] & 0xc0) != 0x80;
    return column;
}

const char *characters_advice(struct arena *arena, struct bytes source, uint32_t first_line,
                              uint32_t last_line)
{
    enum {
        MOST_NAMED = 3
    };
    struct lexemes lexemes = lexer_scan(arena, source, false);
    struct strings named = {0}, sentences = {0};
    for (size_t i = 0; i < lexemes.count && lexemes.items[i].line <= last_line; i++) {
        struct bytes text = lexemes.items[i].text;
        if (lexemes.items[i].line < first_line || lexemes.items[i].kind == LEXEME_STRING)
            continue;
        for (size_t at = 0; at < text.size && named.count < MOST_NAMED; at++) {
            utf8proc_int32_t code;
            bool is_wide = utf8proc_iterate((const utf8proc_uint8_t *)text.data + at,
                                            (utf8proc_ssize_t)(text.size - at), &code) > 1;
            const char *description = is_wide ? describe(arena, code) : NULL;
            if (!description || strings_contain(named, description))
                continue;
            strings_add(arena, &named, description);
            strings_add(arena, &sentences,
                        arena_printf(arena, "Column %u of line %u has %s.", column_of(source, text.data + at),
                                     lexemes.items[i].line, description));
        }
    }
    return sentences.count ? strings_join(arena, sentences, "\n") : NULL;
}

#include "cxx/syntax.h"

bool syntax_is_one_of(struct lexemes lexemes, size_t index, const char *words)
{
    while (index < lexemes.count && *words) {
        struct bytes word = {words, strcspn(words, " ")};
        if (bytes_equal(word, lexemes.items[index].text))
            return true;
        words += word.size + (words[word.size] == ' ');
    }
    return false;
}

bool syntax_mentions(struct lexemes lexemes, const char *words)
{
    for (size_t i = 0; i < lexemes.count; i++)
        if (syntax_is_one_of(lexemes, i, words))
            return true;
    return false;
}

size_t syntax_closing(struct lexemes lexemes, size_t open)
{
    const char *opener = lexer_is(lexemes, open, "{") ? "{" : lexer_is(lexemes, open, "[") ? "[" : "(";
    const char *closer = *opener == '{' ? "}" : *opener == '[' ? "]" : ")";
    for (size_t i = open, depth = 0; i < lexemes.count; i++) {
        if (lexemes.items[i].in_directive && !lexemes.items[open].in_directive)
            continue;
        depth += lexer_is(lexemes, i, opener);
        if (lexer_is(lexemes, i, closer) && --depth == 0)
            return i;
    }
    return lexemes.count;
}

size_t syntax_item_end(struct lexemes lexemes, size_t first)
{
    for (size_t i = first; i < lexemes.count; i++) {
        if (syntax_is_one_of(lexemes, i, ", ) ] } >>> ;"))
            return i;
        if (syntax_is_one_of(lexemes, i, "( [ {"))
            i = syntax_closing(lexemes, i);
    }
    return lexemes.count;
}

struct bytes syntax_span(struct lexemes lexemes, size_t first, size_t last)
{
    struct bytes start = lexemes.items[first].text, end = lexemes.items[last].text;
    return (struct bytes){start.data, (size_t)(end.data - start.data) + end.size};
}

char *syntax_text(struct arena *arena, struct lexemes lexemes, size_t first, size_t last)
{
    struct bytes span = syntax_span(lexemes, first, last);
    return arena_strndup(arena, span.data, span.size);
}

bool syntax_moves_lines(struct bytes source)
{
    static const char harmless[] =
        "include define undef if ifdef ifndef elif else endif pragma error warning";
    struct arena *scratch = arena_new();
    struct lexemes lexemes = lexer_scan(scratch, source, false);
    bool moves = false;
    for (size_t i = 0; i + 1 < lexemes.count && !moves; i++) {
        const struct lexeme *lexeme = &lexemes.items[i], *next = &lexemes.items[i + 1];
        moves = (lexeme->starts_directive && next->in_directive && !next->starts_directive &&
                 !syntax_is_one_of(lexemes, i + 1, harmless)) ||
                (lexer_is(lexemes, i, "%") && lexer_is(lexemes, i + 1, ":")) ||
                (lexeme->kind == LEXEME_STRING && memmem(lexeme->text.data, lexeme->text.size, ".loc", 4) &&
                 !memmem(lexeme->text.data, lexeme->text.size, ".local", 6));
    }
    arena_free(scratch);
    return moves;
}

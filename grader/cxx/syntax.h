#ifndef WARPGRADE_CXX_SYNTAX_H
#define WARPGRADE_CXX_SYNTAX_H

// Brackets and lists, read from tokens alone, so macros can fool it. The numbers are indices of lexemes.

#include "cxx/lexer.h"

// The bracket that closes the one at `open`, or the count of lexemes if none does.
size_t syntax_closing(struct lexemes lexemes, size_t open);
// The comma, or the closing bracket of any kind, that ends the list item which starts at `first`.
size_t syntax_item_end(struct lexemes lexemes, size_t first);
// `words` are separated by spaces.
bool syntax_is_one_of(struct lexemes lexemes, size_t index, const char *words);
bool syntax_mentions(struct lexemes lexemes, const char *words);
// Whether the text may give its lines another file's name, by #line or by assembly's .loc.
bool syntax_moves_lines(struct bytes source);
// The source from the start of one lexeme to the end of another.
struct bytes syntax_span(struct lexemes lexemes, size_t first, size_t last);
char *syntax_text(struct arena *arena, struct lexemes lexemes, size_t first, size_t last);

#endif

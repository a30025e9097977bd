#ifndef WARPGRADE_CXX_SYNTAX_H
#define WARPGRADE_CXX_SYNTAX_H

// The little of C++'s structure that the authors' tools need, read from tokens alone. It can be fooled by
// macros, so whatever is built on it is compiled and tried afterwards.

#include "cxx/lexer.h"

// The numbers are indices of lexemes.
struct function {
    const char *name; // NULL for a lambda or an operator
    bool is_kernel;
    size_t parameters;  // its '('
    size_t open, close; // the braces of its body
};

struct functions {
    struct function *items;
    size_t count;
};

// The definitions marked __global__ or __device__. The lexemes hold no comments.
struct functions syntax_device_functions(struct arena *arena, struct lexemes lexemes);
bool syntax_find_main(struct lexemes lexemes, struct function *main_function);

// The bracket that closes the one at `open`, or the count of lexemes if none does.
size_t syntax_closing(struct lexemes lexemes, size_t open);
// The comma, or the closing bracket of any kind, that ends the list item which starts at `first`.
size_t syntax_item_end(struct lexemes lexemes, size_t first);
// `words` are separated by spaces.
bool syntax_is_one_of(struct lexemes lexemes, size_t index, const char *words);
bool syntax_mentions(struct lexemes lexemes, const char *words);
// The source from the start of one lexeme to the end of another.
struct bytes syntax_span(struct lexemes lexemes, size_t first, size_t last);
char *syntax_text(struct arena *arena, struct lexemes lexemes, size_t first, size_t last);

#endif

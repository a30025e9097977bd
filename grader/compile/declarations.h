#ifndef WARPGRADE_COMPILE_DECLARATIONS_H
#define WARPGRADE_COMPILE_DECLARATIONS_H

// Splits preprocessed headers into the declarations of their namespaces, and says what names each declares.
// It does not parse C++, and errs on one side: it may join declarations, or give one too many names.

#include "cxx/lexer.h"

struct declaration {
    size_t first, end; // lexemes
    size_t *names;     // the lexemes that may be what it declares
    size_t name_count;
    bool nameless; // it can matter even if nothing mentions its names
};

struct declarations {
    struct declaration *items;
    size_t count;
};

// `lexemes` holds no directives. A declaration that is cut off by their end is left out.
struct declarations declarations_split(struct arena *arena, struct lexemes lexemes);

#endif

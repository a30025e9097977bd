#include "base/text.h"
#define charset_guess(sample, use) text_to_utf8(html->arena, sample, NULL).encoding
#define charset_decode(arena, line, charset) \
    text_printable(arena, text_to_utf8(arena, line, (charset) ? (charset) : "UTF-8").text)

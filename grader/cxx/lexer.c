#include "cxx/lexer.h"

#include "base/buffer.h"

struct scanner {
    const char *at, *end;
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_word_byte(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' ||
           (c & 0x80);
}

static inline bool sees(const struct scanner *scanner, const char *text)
{
    size_t size = strlen(text);
    return (size_t)(scanner->end - scanner->at) >= size && *scanner->at == *text &&
           memcmp(scanner->at, text, size) == 0;
}

static inline bool take(struct scanner *scanner, const char *text)
{
    bool seen = sees(scanner, text);
    scanner->at += seen ? strlen(text) : 0;
    return seen;
}

static inline bool take_splice(struct scanner *scanner)
{
    return take(scanner, "\\\n") || take(scanner, "\\\r\n");
}

static void take_through(struct scanner *scanner, const char *text, size_t size)
{
    const char *found = memmem(scanner->at, (size_t)(scanner->end - scanner->at), text, size);
    scanner->at = found ? found + size : scanner->end;
}

static void take_line_comment(struct scanner *scanner)
{
    while (scanner->at < scanner->end && *scanner->at != '\n')
        if (!take_splice(scanner))
            scanner->at++;
}

// An unclosed quote ends with its line, as an apostrophe in `#if 0` text does.
static void take_quoted(struct scanner *scanner, char closer, bool escapes)
{
    for (scanner->at++; scanner->at < scanner->end && *scanner->at != '\n';) {
        if (take_splice(scanner))
            continue;
        char c = *scanner->at++;
        if (c == closer)
            return;
        if (escapes && c == '\\' && scanner->at < scanner->end && *scanner->at != '\n')
            scanner->at++;
    }
}

// R"delimiter( ... )delimiter"
static bool take_raw_string(struct scanner *scanner)
{
    char closer[20] = ")";
    size_t size = 1;
    const char *at = scanner->at + 1;
    for (; at < scanner->end && size <= 16 && !strchr(" ()\\\t\n", *at); at++)
        closer[size++] = *at;
    if (at == scanner->end || *at != '(')
        return false;
    closer[size++] = '"';
    scanner->at = at;
    take_through(scanner, closer, size);
    return true;
}

static enum lexeme_kind take_word(struct scanner *scanner)
{
    static const char *const raw_prefixes[] = {"R\"", "LR\"", "uR\"", "UR\"", "u8R\""};
    struct scanner start = *scanner;
    while (scanner->at < scanner->end && is_word_byte(*scanner->at))
        scanner->at++;
    for (size_t i = 0; i < COUNT_OF(raw_prefixes) && sees(scanner, "\""); i++)
        if (sees(&start, raw_prefixes[i]) && take_raw_string(scanner))
            return LEXEME_STRING;
    return LEXEME_WORD;
}

static void take_number(struct scanner *scanner)
{
    for (scanner->at++; scanner->at < scanner->end; scanner->at++) {
        char c = *scanner->at;
        bool signs_exponent = (c == '+' || c == '-') && strchr("eEpP", scanner->at[-1]);
        bool separates = c == '\'' && scanner->at + 1 < scanner->end && is_word_byte(scanner->at[1]);
        if (!is_word_byte(c) && c != '.' && !signs_exponent && !separates)
            return;
    }
}

static inline bool may_continue_operator(char c)
{
    return c == '<' || c == '>' || c == '=' || c == '.' || c == ':' || c == '+' || c == '-' || c == '&' ||
           c == '|' || c == '#';
}

static void take_punctuation(struct scanner *scanner)
{
    static const char *const longest_first[] = {"<<<", ">>>", "<<=", ">>=", "...", "->*", "::", "->", "++",
                                                "--",  "<<",  ">>",  "<=",  ">=",  "==",  "!=", "&&", "||",
                                                "+=",  "-=",  "*=",  "/=",  "%=",  "&=",  "|=", "^=", "##"};
    bool stands_alone = scanner->at + 1 == scanner->end || !may_continue_operator(scanner->at[1]);
    for (size_t i = 0; i < COUNT_OF(longest_first) && !stands_alone; i++)
        if (*scanner->at == *longest_first[i] && take(scanner, longest_first[i]))
            return;
    scanner->at++;
}

static enum lexeme_kind take_lexeme(struct scanner *scanner, bool names_header)
{
    char c = *scanner->at;
    if (take(scanner, "//")) {
        take_line_comment(scanner);
        return LEXEME_COMMENT;
    }
    if (take(scanner, "/*")) {
        take_through(scanner, "*/", 2);
        return LEXEME_COMMENT;
    }
    if (c == '"' || c == '\'' || (names_header && c == '<')) {
        take_quoted(scanner, c == '<' ? '>' : c, !names_header);
        return LEXEME_STRING;
    }
    if (is_digit(c) || (c == '.' && scanner->at + 1 < scanner->end && is_digit(scanner->at[1]))) {
        take_number(scanner);
        return LEXEME_NUMBER;
    }
    if (is_word_byte(c))
        return take_word(scanner);
    take_punctuation(scanner);
    return LEXEME_PUNCTUATION;
}

static inline void add_lexeme(struct buffer *found, struct lexeme lexeme)
{
    if (found->capacity - found->size <= sizeof lexeme)
        buffer_reserve(found, sizeof lexeme);
    *(struct lexeme *)(found->data + found->size) = lexeme;
    found->size += sizeof lexeme;
}

struct lexemes lexer_scan(struct arena *arena, struct bytes source, bool keep_comments)
{
    struct buffer found = {0};
    struct scanner scanner = {source.data, source.data + source.size};
    uint32_t line = 1;
    size_t on_line = 0; // lexemes so far, less comments
    bool in_directive = false, names_header = false;
    while (scanner.at < scanner.end) {
        const char *start = scanner.at;
        bool may_span_lines = true;
        if (take(&scanner, "\n")) {
            on_line = 0;
            in_directive = names_header = false;
        } else if ((unsigned char)*start <= ' ') {
            scanner.at++;
        } else if (!take_splice(&scanner)) {
            struct lexeme lexeme = {.kind = take_lexeme(&scanner, names_header), .line = line};
            may_span_lines = lexeme.kind == LEXEME_COMMENT || lexeme.kind == LEXEME_STRING;
            lexeme.text = (struct bytes){start, (size_t)(scanner.at - start)};
            lexeme.starts_directive = on_line == 0 && *start == '#';
            lexeme.in_directive = in_directive = in_directive || lexeme.starts_directive;
            if (lexeme.kind != LEXEME_COMMENT)
                names_header =
                    ++on_line == 2 && in_directive && bytes_equal(lexeme.text, bytes_of("include"));
            if (lexeme.kind != LEXEME_COMMENT || keep_comments)
                add_lexeme(&found, lexeme);
        }
        for (; may_span_lines && start < scanner.at; start++)
            line += *start == '\n';
    }
    struct bytes all = buffer_take(&found, arena);
    return (struct lexemes){(struct lexeme *)all.data, all.size / sizeof(struct lexeme)};
}

bool lexer_include(struct lexemes lexemes, size_t index, struct bytes *name)
{
    if (index + 2 >= lexemes.count || !lexemes.items[index].starts_directive ||
        !lexer_is(lexemes, index + 1, "include"))
        return false;
    const struct lexeme *header = &lexemes.items[index + 2];
    if (header->kind != LEXEME_STRING || !header->in_directive || header->text.size < 3)
        return false;
    *name = (struct bytes){header->text.data + 1, header->text.size - 2};
    return true;
}

struct bytes lexer_blank(struct arena *arena, struct bytes source)
{
    char *blanked = arena_strndup(arena, source.data, source.size);
    struct arena *scratch = arena_new();
    struct lexemes lexemes = lexer_scan(scratch, (struct bytes){blanked, source.size}, true);
    for (size_t i = 0; i < lexemes.count; i++) {
        const struct lexeme *lexeme = &lexemes.items[i];
        struct bytes header;
        if (lexer_include(lexemes, i, &header))
            i += 2;
        if (lexeme->kind != LEXEME_COMMENT && lexeme->kind != LEXEME_STRING)
            continue;
        size_t kept = lexeme->kind == LEXEME_STRING, start = (size_t)(lexeme->text.data - blanked);
        for (size_t at = start + kept; at + kept < start + lexeme->text.size; at++)
            blanked[at] = blanked[at] == '\n' ? '\n' : ' ';
    }
    arena_free(scratch);
    return (struct bytes){blanked, source.size};
}

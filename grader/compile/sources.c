#include "compile/sources.h"

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "cxx/file_kind.h"
#include "cxx/notebook.h"
#include "cxx/syntax.h"

const char *sources_safe_name(struct arena *arena, const char *name)
{
    static const char safe[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-/";
    struct buffer spelled = {0};
    name = source_path(name);
    for (const char *at = name; *at; at++)
        if (strchr(safe, *at) && (at > name || *at != '-'))
            buffer_add_char(&spelled, *at);
        else
            buffer_printf(&spelled, "_%02x", (unsigned char)*at);
    // Escapes triple the length, and nvcc adds endings of its own.
    enum {
        LONGEST = 160,
        KEPT = 100
    };
    const char *whole = buffer_take(&spelled, arena).data;
    if (strlen(path_name(whole)) > LONGEST)
        whole = arena_printf(arena, "%.*s%s", (int)(path_name(whole) - whole), whole,
                             whole + strlen(whole) - KEPT);
    whole = *whole == '-' ? arena_printf(arena, "_%s", whole) : whole;
    return file_is_unit(whole) ? whole : arena_printf(arena, "%s.cu", whole);
}

// In GBK, Big5 and Shift JIS a character can end in the byte of a backslash. At the end of a comment, that
// would turn the next line into comment too.
static void unjoin_comments(char *text, size_t size)
{
    for (struct bytes rest = {text, size}, line; bytes_next_line(&rest, &line);) {
        char *end = text + (line.data - text) + line.size;
        while (end > line.data && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        if (end - line.data >= 4 && end[-1] == '\\' && (end[-2] & 0x80) &&
            memmem(line.data, line.size, "//", 2))
            end[-1] = '?';
    }
}

static struct bytes tidy(struct arena *arena, struct bytes saved)
{
    struct bytes decoded = text_decode(arena, saved);
    // DOS ended files with Ctrl-Z.
    size_t size = decoded.size - (decoded.size && decoded.data[decoded.size - 1] == 0x1a);
    char *text = arena_strndup(arena, decoded.data, size);
    // A file that was copied from a notebook's cell may still start with its %%writefile.
    for (size_t at = notebook_magic_size((struct bytes){text, size}); at-- > 0;)
        text[at] = text[at] == '\n' ? '\n' : ' ';
    if (!text_is_utf8(decoded))
        unjoin_comments(text, size);
    struct arena *scratch = arena_new();
    struct lexemes lexemes = lexer_scan(scratch, (struct bytes){text, size}, false);
    struct bytes header;
    for (size_t i = 0; i < lexemes.count; i++)
        if (lexer_include(lexemes, i, &header))
            for (char *at = text + (header.data - text); at < header.data + header.size; at++)
                *at = *at == '\\' ? '/' : *at;
    arena_free(scratch);
    return (struct bytes){text, size};
}

void sources_add(struct arena *arena, struct sources *sources, struct source_file file, bool is_provided)
{
    size_t at = 0, count = sources->count;
    while (at < count && strcmp(source_path(sources->files[at].name), source_path(file.name)) != 0)
        at++;
    if (at == count) {
        (void)ARENA_PUSH(arena, sources->is_provided, count);
        (void)ARENA_PUSH(arena, sources->files, sources->count);
    }
    sources->files[at] = file;
    sources->is_provided[at] = is_provided;
}

struct includes {
    bool is_read;
    struct strings names;
    bool has_computed; // #include MACRO
};

static struct includes read_includes(struct arena *arena, struct bytes source)
{
    struct arena *scratch = arena_new();
    struct lexemes lexemes = lexer_scan(scratch, source, false);
    struct includes includes = {.is_read = true};
    struct bytes header;
    for (size_t i = 0; i + 1 < lexemes.count; i++)
        if (lexer_include(lexemes, i, &header))
            strings_add(arena, &includes.names, arena_strndup(arena, header.data, header.size));
        else
            includes.has_computed |= lexemes.items[i].starts_directive && lexer_is(lexemes, i + 1, "include");
    arena_free(scratch);
    return includes;
}

// The set that these maps hold is of the last parts of paths, since the compiler's search may end anywhere.
static void mark(struct map *set, const char *path)
{
    *map_slot(set, bytes_of(path_name(path))) = set;
}

static bool is_marked(const struct map *set, const char *path)
{
    return map_find(set, bytes_of(path_name(path))) != NULL;
}

// Source text is what has a source's name, or is included by such text. Gives what each file includes.
static struct includes *tidy_text(struct arena *arena, struct sources *sources)
{
    struct includes *includes = ARENA_ARRAY(arena, struct includes, sources->count);
    struct map *included = map_new(arena);
    for (bool found = true; found;) {
        found = false;
        for (size_t i = 0; i < sources->count; i++) {
            struct source_file *file = &sources->files[i];
            if (includes[i].is_read ||
                !(i == 0 || file_is_source(file->name) || is_marked(included, source_path(file->name))))
                continue;
            found = true;
            file->content = tidy(arena, file->content);
            includes[i] = read_includes(arena, file->content);
            sources->moves_lines |= syntax_moves_lines(file->content);
            strings_extend(arena, &sources->included, includes[i].names);
            for (size_t k = 0; k < includes[i].names.count; k++)
                mark(included, includes[i].names.items[k]);
        }
    }
    return includes;
}

// The student's files, and those that may lead to one.
static struct map *find_dependents(struct arena *arena, const struct sources *sources,
                                   const struct includes *includes)
{
    struct map *dependents = map_new(arena);
    for (bool found = true; found;) {
        found = false;
        for (size_t i = 0; i < sources->count; i++) {
            const char *path = source_path(sources->files[i].name);
            bool depends = i == 0 || !sources->is_provided[i] || includes[i].has_computed;
            for (size_t k = 0; k < includes[i].names.count && !depends; k++)
                depends = is_marked(dependents, includes[i].names.items[k]);
            if (depends && !is_marked(dependents, path)) {
                mark(dependents, path);
                found = true;
            }
        }
    }
    return dependents;
}

static void choose_units(struct arena *arena, struct sources *sources, const struct includes *includes)
{
    struct map *included = map_new(arena), *dependents = find_dependents(arena, sources, includes);
    for (size_t i = 0; i < sources->count; i++) {
        const char *includer = source_path(sources->files[i].name);
        for (size_t k = 0; k < includes[i].names.count; k++) {
            const char *path = path_inside(
                arena, path_join(arena, path_folder(arena, includer), includes[i].names.items[k]));
            if (path && strcmp(path, includer) != 0)
                *map_slot(included, bytes_of(path)) = included;
        }
    }
    struct strings own = {0};
    for (size_t i = 0; i < sources->count; i++) {
        const char *path = source_path(sources->files[i].name);
        bool is_harness = sources->harness && strcmp(path, sources->harness) == 0;
        if ((i == 0 || file_is_unit(path)) && !is_harness && !map_find(included, bytes_of(path)))
            strings_add(arena, is_marked(dependents, path) ? &own : &sources->units,
                        sources_safe_name(arena, path));
    }
    sources->shared_unit_count = sources->units.count;
    strings_extend(arena, &sources->units, own);
    if (sources->units.count == 0)
        strings_add(arena, &sources->units, sources_safe_name(arena, sources->files[0].name));
}

void sources_prepare(struct arena *arena, const struct compile_request *request, struct sources *sources)
{
    const struct submission *submission = request->submission;
    *sources = (struct sources){.refusal = submission->refusal};
    if (sources->refusal)
        return;
    for (size_t i = 0; i < submission->file_count; i++)
        if (i == 0 || strcmp(path_name(source_path(submission->files[i].name)), SOURCES_OWN_HEADER) != 0)
            sources_add(arena, sources, submission->files[i], false);
    for (size_t i = 0; i < request->provided_count; i++) {
        struct source_file file = request->provided[i];
        file.name =
            request->project.command ? file.name : submission_beside_first(arena, submission, file.name);
        sources_add(arena, sources, file, true);
    }
    if (request->harness) {
        const char *stem = path_stem(arena, sources_safe_name(arena, request->harness->name));
        sources->harness = submission_beside_first(arena, submission,
                                                   arena_printf(arena, "%s" SOURCES_HARNESS_ENDING, stem));
        sources_add(arena, sources, (struct source_file){sources->harness, request->harness->content}, true);
    }
    const struct includes *includes = tidy_text(arena, sources);
    for (size_t i = 0; i < request->constant_count && !sources->refusal; i++)
        if (!constant_rewrite(arena, sources->files, sources->count, request->constants[i]))
            sources->refusal =
                arena_printf(arena,
                             "This exercise is graded with another value of %s, but the source no "
                             "longer defines it. Keep its definition as the starter has it.",
                             request->constants[i].name);
    if (!request->project.command)
        choose_units(arena, sources, includes);
}

static bool tests_macro(struct lexemes lexemes, struct bytes name)
{
    for (size_t i = 2; i < lexemes.count; i++)
        if (lexemes.items[i].in_directive && bytes_equal(lexemes.items[i].text, name) &&
            (lexer_is(lexemes, i - 1, "ifdef") || lexer_is(lexemes, i - 1, "ifndef") ||
             lexer_is(lexemes, i - 1, "defined") || lexer_is(lexemes, i - 2, "defined")))
            return true;
    return false;
}

// An empty macro is an include guard or a switch, and one that the file first tests for may be the system's.
static void add_undefs(struct buffer *text, struct bytes source, struct lexemes harness)
{
    struct arena *scratch = arena_new();
    struct lexemes lexemes = lexer_scan(scratch, source, false);
    for (size_t i = 0; i + 3 < lexemes.count; i++) {
        const struct lexeme *name = &lexemes.items[i + 2], *body = &lexemes.items[i + 3];
        if (!lexemes.items[i].starts_directive || !lexer_is(lexemes, i + 1, "define") ||
            name->kind != LEXEME_WORD)
            continue;
        bool is_empty = !body->in_directive || body->starts_directive;
        bool is_fallback = i >= 2 && lexer_is(lexemes, i - 2, "ifndef") && name->text.data[0] == '_';
        if (!is_empty && !is_fallback && !tests_macro(harness, name->text))
            buffer_printf(text, "#undef %.*s\n", (int)name->text.size, name->text.data);
    }
    arena_free(scratch);
}

struct bytes sources_with_harness(struct arena *arena, const struct sources *sources, bool keep_macros)
{
    struct buffer text = {0};
    buffer_add(&text, sources->files[0].content.data, sources->files[0].content.size);
    buffer_add_string(&text, "\n\n#undef main\n");
    size_t harness = 0;
    while (strcmp(sources->files[harness].name, sources->harness) != 0)
        harness++;
    struct lexemes lexemes = lexer_scan(arena, sources->files[harness].content, false);
    if (!keep_macros)
        add_undefs(&text, sources->files[0].content, lexemes);
    buffer_printf(&text, "#include \"%s\"\n", path_name(sources->harness));
    return buffer_take(&text, arena);
}

// What nvcc's tools said, cut down to the first errors at the student's own lines.
//
//   a.cu(12): error: identifier "x" is undefined            the CUDA front end; the line and a caret follow
//   a.cu:3:10: fatal error: x.h: No such file or directory  gcc
//   ptxas ../0/a.ptx, line 25; error   : Instruction ...    ptxas, and nvlink
//   a.cu:9: undefined reference to `f()'                    the linker

#include "base/file.h"
#include "base/text.h"
#include "compile/products.h"

#include <pcre2.h>
#include <stdlib.h>

enum {
    MOST_DIAGNOSTICS = 5,
    MOST_WEIGHED = 20,
    // Finding a line takes a pass over its file.
    MOST_PLACES_FOUND = 200,
    MOST_LINES_READ = 20000,
    LONGEST_LINE = 2000,
    LONGEST_MESSAGE = 600,
};

enum pattern {
    PATTERN_FRONT_END,
    PATTERN_GCC,
    PATTERN_LINKER,
    PATTERN_OTHER_LINKER,
    PATTERN_ASSEMBLER,
    PATTERN_CONTEXT,
    PATTERN_COUNT
};

// Each has the groups file, line, column, severity and message, in that order, though some stay empty.
static const char *const patterns[PATTERN_COUNT] = {
    [PATTERN_FRONT_END] =
        "^(\\S.*?)\\((\\d+)\\)(): (?:catastrophic |internal )?([Ee]rror|[Ww]arning)(?: #[\\w-]+)?: (.*)",
    [PATTERN_GCC] = "^(\\S.*?):(\\d+):(?:(\\d+):)? (?:fatal )?([Ee]rror|[Ww]arning): (.*)",
    [PATTERN_LINKER] = "^(?:\\S*ld(?:\\.\\w+)?: )?(?:(\\S+?):(\\d+)\\S* )?.*?()()((?:undefined reference "
                       "to|multiple definition of) .*?')",
    [PATTERN_OTHER_LINKER] =
        "^\\S*\\bld(?:\\.\\w+)?: ()()()()(?!.*(?:warning|NOTE|in function|first defined here))(.*)",
    [PATTERN_ASSEMBLER] = "^(?:ptxas|nvlink) (?:(\\S+), line (\\d+); )?()(error|fatal) *: (.*)",
    [PATTERN_CONTEXT] = "(?|at line (?=\\d+ of (\\S+))(\\d+)|included from (\\S+?):(\\d+)|^ +from "
                        "(\\S+?):(\\d+)|^(\\S+?):(\\d+):\\d+: +required from here)",
};

struct reader {
    struct arena *arena, *scratch;
    struct program *program;
    struct bytes ptx;
    pcre2_code *codes[PATTERN_COUNT];
    pcre2_match_data *match;
    struct diagnostic *found;
    size_t count;
    size_t places_found;
    bool skipping;        // the rest of a diagnostic of the other severity
    struct place context; // the student's line that led to a header
    bool in_header;       // the last diagnostic still waits for such a line
};

static bool matches(struct reader *reader, enum pattern pattern, const char *line)
{
    return reader->codes[pattern] && pcre2_match(reader->codes[pattern], (PCRE2_SPTR)line,
                                                 PCRE2_ZERO_TERMINATED, 0, 0, reader->match, NULL) > 0;
}

static const char *group(const struct reader *reader, const char *line, size_t number)
{
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(reader->match) + 2 * number;
    return bounds[0] == PCRE2_UNSET ? ""
                                    : arena_strndup(reader->scratch, line + bounds[0], bounds[1] - bounds[0]);
}

static uint32_t number_of(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

static struct place own_place(struct reader *reader, const char *file, uint32_t line)
{
    struct place place = {file, line, NULL};
    bool is_own =
        reader->places_found < MOST_PLACES_FOUND && program_locate(reader->arena, reader->program, &place);
    reader->places_found += is_own;
    return is_own && place.text ? place : (struct place){0};
}

static struct place place_of_loc(struct reader *reader, const char *loc)
{
    char *rest;
    unsigned long file = strtoul(loc, &rest, 10);
    const char *named = strstr(reader->ptx.data, arena_printf(reader->scratch, ".file\t%lu \"", file));
    if (!named)
        return (struct place){0};
    named = strchr(named, '"') + 1;
    return own_place(reader, arena_strndup(reader->scratch, named, strcspn(named, "\"")), number_of(rest));
}

// The student's last line that a .loc names before this line of the PTX.
static struct place place_in_ptx(struct reader *reader, uint32_t number)
{
    enum {
        MOST_LOCS_TRIED = 16
    };
    const char *locs[MOST_LOCS_TRIED];
    size_t count = 0;
    for (struct bytes rest = reader->ptx, line; number-- && bytes_next_line(&rest, &line);)
        if (starts_with(line.data, "\t.loc\t"))
            locs[count++ % MOST_LOCS_TRIED] = line.data + strlen("\t.loc\t");
    struct place place = {0};
    for (size_t back = 1; !place.file && back <= count && back <= MOST_LOCS_TRIED; back++)
        place = place_of_loc(reader, locs[(count - back) % MOST_LOCS_TRIED]);
    return place;
}

static bool is_noise(const char *message)
{
    return strstr(message, SOURCES_SET_ASIDE_MAIN) || strstr(message, "assembly aborted") ||
           strstr(message, "multibyte character") || strstr(message, "null character");
}

static const char *shorten(const struct reader *reader, const char *message)
{
    struct buffer text = {0};
    const char *folder;
    while ((folder = strstr(message, "/" SOURCES_FOLDER "/"))) {
        const char *start = folder;
        while (start > message && !strchr(" \"'`", start[-1]))
            start--;
        buffer_add(&text, message, (size_t)(start - message));
        message = folder + strlen("/" SOURCES_FOLDER "/");
    }
    buffer_add_string(&text, message);
    struct bytes whole = buffer_take(&text, reader->scratch), cut = text_cut(whole, LONGEST_MESSAGE);
    return arena_printf(reader->arena, "%.*s%s", (int)cut.size, cut.data, cut.size < whole.size ? "..." : "");
}

static void add(struct reader *reader, enum pattern pattern, const char *line)
{
    const char *file = group(reader, line, 1), *severity = group(reader, line, 4),
               *message = group(reader, line, 5);
    uint32_t number = number_of(group(reader, line, 2));
    // A program that compiled gets its warnings, and any other its errors.
    bool warning = *severity == 'w' || *severity == 'W';
    struct place context = reader->context;
    reader->context = (struct place){0};
    reader->skipping = warning != reader->program->compiled || reader->count == MOST_WEIGHED;
    if (reader->skipping)
        return;
    struct diagnostic diagnostic = {
        .place =
            pattern == PATTERN_ASSEMBLER ? place_in_ptx(reader, number) : own_place(reader, file, number),
        .column = number_of(group(reader, line, 3)),
        .warning = warning,
        .message = shorten(reader, message),
    };
    reader->in_header = !diagnostic.place.file && *file == '/';
    if (reader->in_header) {
        diagnostic.place = context;
        diagnostic.column = 0;
        if (pattern != PATTERN_LINKER)
            diagnostic.message =
                arena_printf(reader->arena, "in %s: %s", path_name(file), diagnostic.message);
    }
    *ARENA_PUSH(reader->scratch, reader->found, reader->count) = diagnostic;
}

// The front end quotes the line after preprocessing, so its caret helps only if that changed nothing.
static void read_caret(struct diagnostic *diagnostic, const char *quoted, const char *line)
{
    size_t caret = strspn(line, " \t"), quoted_indent = strspn(quoted, " \t");
    const char *text = diagnostic->place.text;
    if (!text || diagnostic->column || strcmp(line + caret, "^") != 0 || caret < quoted_indent)
        return;
    size_t indent = strspn(text, " \t");
    if (strncmp(text + indent, quoted + quoted_indent, caret - quoted_indent + 1) == 0)
        diagnostic->column = (uint32_t)(indent + caret - quoted_indent + 1);
}

// "argument types are: (int *, float)" and "function "f" does not match because ..." follow such errors.
static void read_detail(struct reader *reader, struct diagnostic *diagnostic, const char *line)
{
    const char *detail = line + strspn(line, " ");
    if (detail > line && starts_with(detail, "argument types are:") && !strchr(diagnostic->message, '\n'))
        diagnostic->message =
            arena_printf(reader->arena, "%s\n%s", diagnostic->message, shorten(reader, detail));
}

static void read_line(struct reader *reader, const char *line, const char *before)
{
    for (enum pattern pattern = 0; pattern < PATTERN_CONTEXT; pattern++)
        if (matches(reader, pattern, line)) {
            add(reader, pattern, line);
            return;
        }
    struct diagnostic *last = reader->count && !reader->skipping ? &reader->found[reader->count - 1] : NULL;
    if (matches(reader, PATTERN_CONTEXT, line)) {
        struct place *place = !strstr(line, "at line ")   ? &reader->context
                              : last && reader->in_header ? &last->place
                                                          : NULL;
        if (place && !place->file)
            *place = own_place(reader, group(reader, line, 1), number_of(group(reader, line, 2)));
    } else if (last) {
        read_caret(last, before, line);
        read_detail(reader, last, line);
    }
}

// One for each line: what follows an error on its line is mostly its echo.
static bool repeats(const struct program *program, const struct diagnostic *next)
{
    for (size_t i = 0; i < program->diagnostic_count; i++) {
        const struct diagnostic *kept = &program->diagnostics[i];
        bool same_place = kept->place.file == next->place.file && kept->place.line == next->place.line;
        bool same_words = strcmp(kept->message, next->message) == 0 &&
                          bytes_equal(bytes_of(kept->remedy), bytes_of(next->remedy));
        if ((same_place && next->place.file) || same_words)
            return true;
    }
    return false;
}

static void keep_first(const struct reader *reader)
{
    struct program *program = reader->program;
    // Warnings are gone through twice, since reports show only those with advice.
    size_t rounds = program->compiled ? 2 : 1;
    for (size_t i = 0; i < rounds * reader->count && program->diagnostic_count < MOST_DIAGNOSTICS; i++) {
        struct diagnostic next = reader->found[i % reader->count];
        bool helps = !next.warning || (next.place.file && !is_noise(next.message));
        if (!helps || (program->diagnostic_count && is_noise(next.message)))
            continue;
        next.remedy = advice_for(reader->arena, program, &next);
        if ((next.remedy || i / reader->count + 1 == rounds) && !repeats(program, &next))
            *ARENA_PUSH(reader->arena, program->diagnostics, program->diagnostic_count) = next;
    }
}

void diagnostics_read(struct arena *arena, struct bytes said, struct bytes ptx, struct program *program)
{
    struct reader reader = {.arena = arena, .scratch = arena_new(), .program = program, .ptx = ptx};
    int problem;
    PCRE2_SIZE offset;
    for (size_t i = 0; i < PATTERN_COUNT; i++)
        reader.codes[i] =
            pcre2_compile((PCRE2_SPTR)patterns[i], PCRE2_ZERO_TERMINATED, 0, &problem, &offset, NULL);
    if (!(reader.match = pcre2_match_data_create(8, NULL)))
        error_out_of_memory();
    const char *before = "";
    struct bytes next;
    for (size_t lines = 0; lines < MOST_LINES_READ && bytes_next_line(&said, &next); lines++) {
        const char *line = arena_strndup(reader.scratch, next.data, text_cut(next, LONGEST_LINE).size);
        read_line(&reader, line, before);
        before = line;
    }
    keep_first(&reader);
    pcre2_match_data_free(reader.match);
    for (size_t i = 0; i < PATTERN_COUNT; i++)
        pcre2_code_free(reader.codes[i]);
    arena_free(reader.scratch);
}

#include "base/map.h"
#include "base/text.h"
#include "check/judgement.h"
#include "cxx/functions.h"
#include "rubric/reader.h"

struct source_spec {
    struct patterns require, forbid;
    const char *function; // may be NULL
};

static const struct keys source_keys = KEYS("source", "require", "forbid", "function");

static const void *read_source(struct reader *reader, const struct node *node, struct trial *trial)
{
    (void)trial;
    struct source_spec *spec = ARENA_NEW(reader->arena, struct source_spec);
    size_t reports = reader->mistakes.reports;
    if (!read_map(reader, node, &source_keys))
        return spec;
    spec->require = read_patterns(reader, node_get(node, "require"));
    spec->forbid = read_patterns(reader, node_get(node, "forbid"));
    spec->function = read_name(reader, node_get(node, "function"));
    if (spec->require.count + spec->forbid.count == 0 && reports == reader->mistakes.reports)
        reader_refuse(reader, node, "`source` needs a pattern to `require` or to `forbid`");
    return spec;
}

struct file_view {
    const char *name;
    struct bytes text;
    char *searched; // the same size: what is not to be searched is blank
};

struct definition_in {
    struct function_definition function;
    struct file_view *file;
    const char *text;               // that the function was found in
    struct definition_in *namesake; // the next overload
    bool taken;
};

static bool is_students_source(const struct rubric *rubric, const struct source_file *file, bool first)
{
    static const char *const endings[] = {".cu", ".cuh", ".h",   ".hpp", ".hh", ".c",
                                          ".cc", ".cpp", ".cxx", ".inc", ".inl"};
    for (size_t i = 0; i < rubric->provided_count; i++)
        if (strcmp(rubric->provided[i].name, file->name) == 0)
            return false;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        first |= ends_with(file->name, endings[i]);
    return first || !strings_contain(rubric->submit, file->name);
}

static void blank(char *text, size_t from, size_t to)
{
    for (; from < to; from++)
        text[from] = text[from] == '\n' ? '\n' : ' ';
}

// People comment code out with #if 0 too.
static void blank_disabled(struct arena *arena, struct bytes text, char *searched)
{
    struct lexemes lexemes = lexer_scan(arena, text, false);
    size_t depth = 0, start = 0;
    for (size_t at = 0; at + 1 < lexemes.count; at++) {
        if (!lexemes.items[at].starts_directive)
            continue;
        size_t offset = (size_t)(lexemes.items[at].text.data - text.data);
        bool opens = lexer_is(lexemes, at + 1, "if") || lexer_is(lexemes, at + 1, "ifdef") ||
                     lexer_is(lexemes, at + 1, "ifndef");
        bool turns = lexer_is(lexemes, at + 1, "else") || lexer_is(lexemes, at + 1, "elif");
        bool alone = at + 3 >= lexemes.count || !lexemes.items[at + 3].in_directive ||
                     lexemes.items[at + 3].starts_directive;
        if (depth == 0 && lexer_is(lexemes, at + 1, "if") && lexer_is(lexemes, at + 2, "0") && alone) {
            depth = 1;
            start = offset;
        } else if (depth > 0 && opens) {
            depth++;
        } else if (depth > 0 && (lexer_is(lexemes, at + 1, "endif") || (turns && depth == 1)) &&
                   --depth == 0) {
            blank(searched, start, offset);
        }
    }
}

// Marks the function, and those that it calls, since moving code into a helper changes nothing.
static bool take_with_callees(struct arena *arena, struct definition_in *definitions, size_t count,
                              const char *name)
{
    size_t *queue = ARENA_ARRAY(arena, size_t, count), queued = 0;
    struct map *by_name = map_new(arena);
    for (size_t i = 0; i < count; i++) {
        void **first = map_slot(by_name, bytes_of(definitions[i].function.name));
        if ((definitions[i].taken = function_is_named(&definitions[i].function, name))) {
            queue[queued++] = i;
        } else {
            definitions[i].namesake = *first;
            *first = &definitions[i];
        }
    }
    for (size_t next = 0; next < queued; next++) {
        struct lexemes body = definitions[queue[next]].function.body;
        for (size_t at = 0; at < body.count; at++) {
            if (!lexer_is(body, at + 1, "(") && !lexer_is(body, at + 1, "<"))
                continue;
            for (struct definition_in *callee = map_find(by_name, body.items[at].text);
                 callee && !callee->taken; callee = callee->namesake) {
                callee->taken = true;
                queue[queued++] = (size_t)(callee - definitions);
            }
        }
    }
    return queued > 0;
}

static bool keep_only_function(struct arena *arena, struct file_view *files, size_t file_count,
                               const char *name)
{
    struct definition_in *definitions = NULL;
    size_t count = 0;
    for (size_t i = 0; i < file_count; i++) {
        struct bytes live = arena_bytes(arena, files[i].searched, files[i].text.size);
        struct function_definitions found = functions_find(arena, live);
        for (size_t k = 0; k < found.count; k++)
            *ARENA_PUSH(arena, definitions, count) =
                (struct definition_in){found.items[k], &files[i], .text = live.data};
        blank(files[i].searched, 0, live.size);
    }
    bool exists = take_with_callees(arena, definitions, count, name);
    for (size_t i = 0; i < count; i++) {
        struct lexemes body = definitions[i].function.body;
        const char *start = body.items[0].text.data, *end = body.items[body.count - 1].text.data + 1;
        if (definitions[i].taken)
            memcpy(definitions[i].file->searched + (start - definitions[i].text), start,
                   (size_t)(end - start));
    }
    return exists;
}

static bool search(struct arena *arena, struct matcher *matcher, const struct pattern *pattern,
                   const struct file_view *files, size_t count, struct place *place, struct bytes *found)
{
    for (size_t i = 0; i < count; i++) {
        struct bytes match, rest = files[i].text, line = {0};
        if (!matcher_find(matcher, pattern, (struct bytes){files[i].searched, rest.size}, 0, &match))
            continue;
        const char *at = rest.data + (match.data - files[i].searched);
        *found = (struct bytes){at, match.size};
        *place = (struct place){.file = files[i].name};
        while (rest.data <= at && bytes_next_line(&rest, &line))
            place->line++;
        place->text = arena_strndup(arena, line.data, line.size);
        return true;
    }
    return false;
}

static struct judgement explain_absence(struct arena *arena, const char *where, const struct pattern *pattern)
{
    const char *words = words_for_pattern(arena, pattern);
    return judgement_failed(arena, "%s should use %s, outside comments and strings.", where,
                            words ? words : "what this check is named for");
}

static struct judgement judge_source(struct arena *arena, const struct evidence *evidence)
{
    const struct source_spec *spec = evidence->trial->spec;
    const struct submission *submission = evidence->submission;
    struct file_view *files = ARENA_ARRAY(arena, struct file_view, submission->file_count);
    size_t count = 0;
    for (size_t i = 0; i < submission->file_count; i++) {
        if (!is_students_source(evidence->rubric, &submission->files[i], i == 0))
            continue;
        struct bytes text = text_decode(arena, submission->files[i].content);
        files[count] = (struct file_view){submission->files[i].name, text,
                                          arena_strndup(arena, lexer_blank(arena, text).data, text.size)};
        blank_disabled(arena, text, files[count++].searched);
    }
    if (spec->function && !keep_only_function(arena, files, count, spec->function))
        return judgement_failed(arena, "The source has no function named %s.", spec->function);

    const char *where = spec->function ? spec->function : "The source";
    struct matcher *matcher = matcher_new(arena);
    struct place place = {0};
    struct bytes found;
    for (size_t i = 0; i < spec->forbid.count; i++) {
        const struct pattern *pattern = &spec->forbid.items[i];
        if (!search(arena, matcher, pattern, files, count, &place, &found))
            continue;
        struct judgement judgement =
            pattern->message ? judgement_failed(arena, "%s", pattern->message)
                             : judgement_failed(arena, "%s uses \"%s\", which this task does not allow.",
                                                where, text_excerpt(arena, found, 80));
        judgement.why.place = place;
        judgement.mistake = pattern->text;
        return judgement;
    }
    struct judgement judgement = JUDGEMENT_PASSED;
    for (size_t i = 0; i < spec->require.count && judgement.verdict == VERDICT_PASSED; i++) {
        const struct pattern *pattern = &spec->require.items[i];
        if (!search(arena, matcher, pattern, files, count, &place, &found))
            judgement = pattern->message ? judgement_failed(arena, "%s", pattern->message)
                                         : explain_absence(arena, where, pattern);
    }
    return judgement_unless_gave_up(arena, matcher, judgement);
}

const struct check_kind source_check = {
    .name = "source",
    .keys = &source_keys,
    .read = read_source,
    .needs = {.compile_only = true},
    .judge = judge_source,
};

#include "cxx/notebook.h"

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#include <strings.h>

enum {
    MOST_FILES = 256, // the oldest is forgotten
};

bool notebook_is_named(const char *name)
{
    const char *ending = strrchr(name, '.');
    return ending && strcasecmp(ending, ".ipynb") == 0;
}

static bool starts_with_word(struct bytes line, const char *word)
{
    size_t size = strlen(word);
    return line.size >= size && memcmp(line.data, word, size) == 0 &&
           (line.size == size || strchr(" \t\r", line.data[size]));
}

// Blank lines may come before it, and so may Colab's "#@title". Empty if there is none.
static struct bytes magic_line(struct bytes text)
{
    static const char *const magics[] = {"%%writefile", "%%file", "%%cuda", "%%cu", "%%cuda_group_save"};
    for (struct bytes line; bytes_next_line(&text, &line);) {
        while (line.size && strchr(" \t\r", *line.data))
            line = (struct bytes){line.data + 1, line.size - 1};
        for (size_t i = 0; i < COUNT_OF(magics); i++)
            if (starts_with_word(line, magics[i]))
                return line;
        if (line.size && !starts_with_word(line, "#@title") && !starts_with_word(line, "# @title"))
            break;
    }
    return bytes_of("");
}

size_t notebook_magic_size(struct bytes text)
{
    struct bytes line = magic_line(text);
    return line.size ? (size_t)(line.data - text.data) + line.size : 0;
}

static struct strings words_of(struct arena *arena, struct bytes line)
{
    struct strings words = {0};
    for (const char *at = arena_strndup(arena, line.data, line.size); *(at += strspn(at, " \t\r"));) {
        const char *enders = *at == '"' ? "\"" : *at == '\'' ? "'" : " \t\r";
        at += *at == *enders;
        size_t size = strcspn(at, enders);
        strings_add(arena, &words, arena_strndup(arena, at, size));
        at += size + (at[size] != '\0');
    }
    return words;
}

// magic = ("%%writefile" | "%%file") ["-a"] NAME  |  "%%cuda" ... ["--name" NAME] ...
static const char *written_name(struct arena *arena, struct strings words)
{
    const char *name = "";
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i], *before = words.items[i - 1];
        if (starts_with(words.items[0], "%%cu") ? strcmp(before, "-n") == 0 || strcmp(before, "--name") == 0
                                                : *word != '-' && !*name)
            name = word;
    }
    // Colab's cells start in /content.
    name += starts_with(name, "/content/") ? strlen("/content/") : 0;
    const char *inside = path_inside(arena, name);
    inside = inside ? inside : path_inside(arena, path_name(name));
    return inside ? inside : "";
}

// A cell's source is a string, or a list of its lines.
static struct bytes cell_text(struct arena *arena, const json_t *cell)
{
    struct buffer text = {0};
    const json_t *source = json_object_get(cell, "source");
    for (size_t i = 0; i < (json_is_array(source) ? json_array_size(source) : 1); i++) {
        const json_t *part = json_is_array(source) ? json_array_get(source, i) : source;
        if (json_is_string(part))
            buffer_add(&text, json_string_value(part), json_string_length(part));
    }
    buffer_add_char(&text, '\n');
    return buffer_take(&text, arena);
}

struct written_file {
    const char *name;
    struct buffer content;
    size_t first_cell, last_cell;
};

// Moves the file of this name, which may be new, to the end of the list.
static struct written_file *bring_last(struct written_file *files, size_t *count, const char *name)
{
    size_t at = 0;
    while (at < *count && strcmp(files[at].name, name) != 0)
        at++;
    struct written_file file = at < *count ? files[at] : (struct written_file){.name = name};
    if (at == MOST_FILES)
        buffer_free(&files[at = 0].content);
    else if (at == *count)
        ++*count;
    memmove(&files[at], &files[at + 1], (*count - at - 1) * sizeof *files);
    files[*count - 1] = file;
    return &files[*count - 1];
}

static void write_cell(struct written_file *file, struct bytes text, size_t number, bool appends)
{
    if (!appends || !file->first_cell) {
        buffer_free(&file->content);
        file->first_cell = number;
    }
    file->last_cell = number;
    size_t magic_size = notebook_magic_size(text);
    for (size_t at = 0; at < magic_size; at++)
        buffer_add_string(&file->content, text.data[at] == '\n' ? "\n" : "");
    buffer_add(&file->content, text.data + magic_size, text.size - magic_size);
}

// Jupyter saves NaN, Infinity and integers of any size in a cell's output, which a JSON parser refuses. No
// number matters here.
static struct bytes without_numbers(struct arena *arena, struct bytes json)
{
    char *text = memcpy(ARENA_ARRAY(arena, char, json.size + 1), json.data, json.size);
    bool is_quoted = false;
    for (size_t at = 0; at < json.size; at++) {
        if (is_quoted && text[at] == '\\') {
            at++;
        } else if (text[at] == '"') {
            is_quoted = !is_quoted;
        } else if (!is_quoted && text[at] && strchr("-0123456789NI", text[at])) {
            memset(text + at, ' ', strcspn(text + at, ",]}"));
            text[at] = '0';
        }
    }
    return (struct bytes){text, json.size};
}

struct notebook_files notebook_files(struct arena *arena, struct bytes saved)
{
    struct arena *scratch = arena_new();
    const json_t *cells =
        json_object_get(json_parse(scratch, without_numbers(scratch, text_decode(scratch, saved))), "cells");
    struct written_file *written = ARENA_ARRAY(scratch, struct written_file, MOST_FILES);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i);
        if (!bytes_equal(json_get_bytes(scratch, cell, "cell_type"), bytes_of("code")))
            continue;
        struct bytes text = cell_text(scratch, cell);
        struct strings words = words_of(scratch, magic_line(text));
        if (words.count)
            write_cell(bring_last(written, &count, written_name(scratch, words)), text, i + 1,
                       strings_contain(words, "-a") || strings_contain(words, "--append"));
    }
    struct notebook_files files = {.is_notebook = json_is_array(cells)};
    for (struct written_file *file = written; file < written + count; file++)
        *ARENA_PUSH(arena, files.items, files.count) =
            (struct notebook_file){arena_strdup(arena, file->name), buffer_take(&file->content, arena),
                                   file->first_cell == file->last_cell
                                       ? arena_printf(arena, "%zu", file->last_cell)
                                       : arena_printf(arena, "%zu-%zu", file->first_cell, file->last_cell)};
    arena_free(scratch);
    return files;
}

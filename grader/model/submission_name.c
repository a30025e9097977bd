// File names as browsers, file managers and learning platforms change them.

#include "base/file.h"
#include "base/text.h"
#include "model/submission.h"

#include <ctype.h>
#include <strings.h>

enum closeness {
    UNRELATED,
    NOTEBOOK,  // "warp_starts.ipynb"
    COPY,      // "warp_starts (1).cu", "warp_starts-2.cu"
    RESPELLED, // "Warp Starts.CU", "warp_starts.cu.txt"
    EXACT,
};

static bool is_separator(char c)
{
    return c == ' ' || c == '-' || c == '_';
}

static bool cut_suffix(char *name, const char *suffix)
{
    bool has = ends_with(name, suffix);
    if (has)
        name[strlen(name) - strlen(suffix)] = '\0';
    return has;
}

static bool is_uuid(const char *text)
{
    return strlen(text) == 36 && strspn(text, "0123456789abcdef-") == 36 && text[8] == '-';
}

// "_2" is left alone: that is how another exercise would be named.
static bool cut_copy_mark(char *name)
{
    size_t size = strlen(name);
    if (size > 37 && name[size - 37] == '-' && is_uuid(name + size - 36)) {
        name[size - 37] = '\0';
        return true;
    }
    if (cut_suffix(name, " - copy") || cut_suffix(name, " copy") || cut_suffix(name, " (copy)"))
        return true;
    bool bracketed = size && name[size - 1] == ')';
    size_t end = size - bracketed, start = end;
    while (start && isdigit((unsigned char)name[start - 1]))
        start--;
    if (start == end || start < 2 || !strchr(bracketed ? "(" : "- ", name[start - 1]))
        return false;
    start -= 1 + (bracketed && is_separator(name[start - 2]));
    name[start] = '\0';
    return true;
}

static bool same_words(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (is_separator(*a))
            a++;
        while (is_separator(*b))
            b++;
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static enum closeness compare(char *name, const char *exercise)
{
    bool is_cuda = cut_suffix(name, ".ipynb");
    enum closeness closeness = is_cuda ? NOTEBOOK : RESPELLED;
    for (;;) {
        if (cut_suffix(name, ".cu"))
            is_cuda = true;
        else if (is_cuda && same_words(name, exercise))
            return closeness;
        else if (cut_copy_mark(name))
            closeness = closeness == NOTEBOOK ? NOTEBOOK : COPY;
        else if (is_cuda || !cut_suffix(name, ".txt"))
            return UNRELATED;
    }
}

int submission_name_match(const char *file_name, const char *exercise)
{
    const char *name = path_name(file_name);
    if (starts_with(name, exercise) && strcmp(name + strlen(exercise), ".cu") == 0)
        return EXACT;
    struct arena *arena = arena_new();
    enum closeness closeness = compare(text_fold(arena, name), text_fold(arena, exercise));
    arena_free(arena);
    return (int)closeness;
}

bool submission_in_folder(const char *file_name, const char *main_file)
{
    size_t size = (size_t)(path_name(main_file) - main_file),
           have = (size_t)(path_name(file_name) - file_name);
    return have >= size && strncasecmp(file_name + have - size, main_file, size) == 0 &&
           (have == size || file_name[have - size - 1] == '/');
}

const char *source_name_in_notebook(struct arena *arena, const char *notebook, const char *cells,
                                    const char *path)
{
    return arena_printf(arena, "%s.ipynb (cell %s) %s", path_stem(arena, notebook), cells, path);
}

const char *source_path(const char *name)
{
    static const char mark[] = ".ipynb (cell ";
    const char *at = strstr(name, mark);
    if (!at)
        return name;
    at += strlen(mark) + strspn(at + strlen(mark), "0123456789-");
    // A real file may be named like that too, and must not get a way out of its folder.
    return starts_with(at, ") ") && at[2] && at[2] != '/' && !starts_with(at + 2, "..") ? at + 2 : name;
}

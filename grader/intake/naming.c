#include "intake/naming.h"

#include "base/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#define DIGITS "0123456789"

static size_t suffix_among(const char *path, const char *const *suffixes, size_t count)
{
    size_t size = strlen(path);
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(suffixes[i]);
        if (size >= length && strcasecmp(path + size - length, suffixes[i]) == 0)
            return length;
    }
    return 0;
}

size_t naming_archive_suffix(const char *path)
{
    static const char *const suffixes[] = {".zip", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst", ".tar",
                                           ".tgz", ".tbz2",   ".txz",     ".7z",     ".rar",     ".gz"};
    return suffix_among(path, suffixes, COUNT_OF(suffixes));
}

size_t naming_source_suffix(const char *path)
{
    static const char *const suffixes[] = {".cu.cu", ".cu", ".cu.txt", ".ipynb"};
    return suffix_among(path, suffixes, COUNT_OF(suffixes));
}

bool naming_is_code(const char *path)
{
    static const char *const suffixes[] = {".cuh", ".h", ".hpp", ".inc", ".inl", ".c", ".cc", ".cpp"};
    return naming_source_suffix(path) || suffix_among(path, suffixes, COUNT_OF(suffixes));
}

// The length of the path up to the slash after the first of these folders; else 0.
static size_t folder_among(const char *path, const char *const *folders, size_t count)
{
    for (const char *part = path, *end; (end = strchr(part, '/')); part = end + 1)
        for (size_t i = 0; i < count; i++)
            if (strlen(folders[i]) == (size_t)(end - part) && strncasecmp(part, folders[i], end - part) == 0)
                return (size_t)(end - path) + 1;
    return 0;
}

bool naming_has_folder(const char *path, const char *folder)
{
    return folder_among(path, &folder, 1) > 0;
}

// Two folders' names, each up to its slash, with one word and different numbers.
static bool are_siblings(const char *a, const char *b)
{
    size_t a_word = strcspn(a, DIGITS "/_- ."), b_word = strcspn(b, DIGITS "/_- .");
    const char *a_number = a + strcspn(a, DIGITS "/"), *b_number = b + strcspn(b, DIGITS "/");
    return a_word == b_word && strncasecmp(a, b, a_word) == 0 && *a_number != '/' && *b_number != '/' &&
           strtol(a_number, NULL, 10) != strtol(b_number, NULL, 10);
}

bool naming_in_sibling_folder(const char *path, const char *wanted)
{
    for (const char *ours = wanted; strchr(ours, '/'); ours = strchr(ours, '/') + 1)
        for (const char *theirs = path; strchr(theirs, '/'); theirs = strchr(theirs, '/') + 1)
            if (are_siblings(ours, theirs))
                return true;
    return false;
}

bool naming_is_section(const char *name)
{
    static const char *const words[] = {"section",  "sec",    "recitation", "discussion",
                                        "tutorial", "cohort", "period",     "class"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        size_t length = strlen(words[i]);
        if (strncasecmp(name, words[i], length) == 0 && name[length] &&
            (strchr(DIGITS " _-.", name[length]) ||
             (isupper((unsigned char)name[length]) && !name[length + 1])))
            return true;
    }
    return false;
}

bool naming_is_litter(const char *path)
{
    const char *name = path_name(path);
    return naming_has_folder(path, "__MACOSX") || starts_with(name, "._") || strcmp(name, ".DS_Store") == 0 ||
           strcasecmp(name, "Thumbs.db") == 0 || strcasecmp(name, "desktop.ini") == 0;
}

size_t naming_tool_folder(const char *path)
{
    static const char *const folders[] = {
        ".git",   ".hg",        ".svn",        ".vs",          ".vscode",       ".idea",
        ".cache", ".history",   ".venv",       "node_modules", "site-packages", ".ipynb_checkpoints",
        ".Trash", "CMakeFiles", "__pycache__",
    };
    return folder_among(path, folders, COUNT_OF(folders));
}

bool naming_is_set_aside(const char *path)
{
    static const char *const folders[] = {"old",   "backup", "backups", "bak",
                                          "build", "tmp",    "trash",   "solutions"};
    return folder_among(path, folders, COUNT_OF(folders)) > 0;
}

static bool is_joiner(char character)
{
    return character == '_' || character == '-' || character == ' ';
}

static bool spells(const char *text, const char *word)
{
    for (; *word; text++, word++)
        if (tolower((unsigned char)*text) != tolower((unsigned char)*word) &&
            !(is_joiner(*text) && is_joiner(*word)))
            return false;
    return !isalnum((unsigned char)*text);
}

const char *naming_exercise_within(struct strings exercises, const char *text, size_t *offset)
{
    const char *longest = NULL;
    for (const char *at = text; *at; at++) {
        if (at > text && isalnum((unsigned char)at[-1]))
            continue;
        for (size_t i = 0; i < exercises.count; i++) {
            if (spells(at, exercises.items[i]) &&
                (!longest || strlen(exercises.items[i]) > strlen(longest))) {
                longest = exercises.items[i];
                *offset = (size_t)(at - text);
            }
        }
    }
    return longest;
}

// The length of "-2", " (2)" or a dash and a UUID, if the text starts with one.
static size_t copy_number_length(const char *text)
{
    enum {
        UUID_LENGTH = 36
    };
    if (text[0] == '-')
        return strspn(text + 1, DIGITS "abcdef-") == UUID_LENGTH ? 1 + UUID_LENGTH
               : isdigit((unsigned char)text[1])                 ? 1 + strspn(text + 1, DIGITS)
                                                                 : 0;
    size_t open = text[0] == ' ', digits = text[open] == '(' ? strspn(text + open + 1, DIGITS) : 0;
    return digits && text[open + 1 + digits] == ')' ? open + digits + 2 : 0;
}

const char *naming_without_copy_number(struct arena *arena, const char *name)
{
    for (const char *start = name + (*name != '\0'); *start; start++) {
        const char *end = start;
        for (size_t length; (length = copy_number_length(end));)
            end += length;
        if (end > start && (*end == '.' || *end == '\0'))
            return arena_printf(arena, "%.*s%s", (int)(start - name), name, end);
    }
    return NULL;
}

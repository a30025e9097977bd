// From the records that wrapper.sh keeps of a build's links, to the inputs of our own. The shared libraries
// that the build made go into the program too, so that it is one file, and all of its lines can be found.

#include "base/file.h"
#include "compile/compilation.h"
#include "cxx/file_kind.h"

#include <inttypes.h>

enum {
    ID_BYTES = 8,
    MOST_RECORDS = 256,
};

struct relink {
    struct compilation *compilation;
    struct strings taken; // ids
};

// The id of the link that made a file of the private copy, wherever the build has moved it since. NULL if
// none did.
static const char *link_id(const struct compilation *compilation, const char *path)
{
    struct arena *scratch = arena_new();
    const char *real = path_real(scratch, path), *root = path_real(scratch, compilation->root);
    struct bytes content = {0};
    const char *tag = NULL;
    if (real && root && path_is_under(real, root) && real[strlen(root)] &&
        compilation_read(compilation, scratch, real + strlen(root) + 1, COMPILE_FILE_BYTES, &content))
        tag = memmem(content.data, content.size, PROJECT_LINK_TAG, strlen(PROJECT_LINK_TAG));
    uint64_t id = 0;
    bool is_whole = tag && tag + strlen(PROJECT_LINK_TAG) + ID_BYTES <= content.data + content.size;
    for (size_t i = 0; is_whole && i < ID_BYTES; i++)
        id = id << 8 | (unsigned char)tag[strlen(PROJECT_LINK_TAG) + i];
    arena_free(scratch);
    return is_whole ? arena_printf(compilation->arena, "%016" PRIx64, id) : NULL;
}

// Its working folder, and then its arguments.
static struct strings read_record(const struct compilation *compilation, const char *id)
{
    struct arena *arena = compilation->arena;
    struct strings words = {0};
    struct bytes text = {0};
    compilation_read(compilation, arena, arena_printf(arena, "links/%s/words", id), MIB, &text);
    for (struct bytes line; bytes_next_line(&text, &line);)
        strings_add(arena, &words, arena_strndup(arena, line.data, line.size));
    return words;
}

static void add_input(const struct relink *relink, const char *word)
{
    strings_add(relink->compilation->arena, &relink->compilation->link_inputs, word);
}

// link.c knows which of the toolkit's libraries each device wants, and the compiler adds its own.
static void add_by_name(const struct relink *relink, const char *name)
{
    struct compilation *compilation = relink->compilation;
    if (ends_with(name, "_static"))
        name = arena_strndup(compilation->arena, name, strlen(name) - strlen("_static"));
    if (strcmp(name, "cudadevrt") == 0)
        add_input(relink,
                  path_join(compilation->arena, compilation->toolkit->library_folder, "libcudadevrt.a"));
    else if (strcmp(name, "c") != 0 && !starts_with(name, "gcc") &&
             !strings_contain(compilation->libraries, name))
        strings_add(compilation->arena, &compilation->libraries, name);
}

static void take_record(struct relink *relink, const char *id);

static void add_library(struct relink *relink, const char *path)
{
    struct compilation *compilation = relink->compilation;
    struct arena *arena = compilation->arena;
    const char *name = path_name(path), *real = path_real(arena, path);
    const char *id = file_is_shared_library(name) ? link_id(compilation, path) : NULL;
    bool is_own = real && strstr(real, "/" SOURCES_FOLDER "/");
    const char *short_name =
        starts_with(name, "lib") ? arena_strndup(arena, name + 3, strcspn(name + 3, ".")) : "";
    if (id) {
        // A library may have its own copy of what the program defines.
        add_input(relink, "-Wl,--allow-multiple-definition");
        take_record(relink, id);
    } else if (!is_own && (toolkit_owns_library(short_name) ||
                           (real && path_is_under(real, compilation->toolkit->library_folder)))) {
        add_by_name(relink, short_name);
    } else if (is_own && file_is_shared_library(name)) {
        // So that the program remembers its name and not its path.
        add_input(relink, arena_printf(arena, "-L%s", path_folder(arena, path)));
        add_input(relink, arena_printf(arena, "-l:%s", name));
    } else {
        add_input(relink, path);
    }
}

// The file that -lNAME means, if it is one of the project's.
static const char *find_own_library(struct arena *arena, struct strings folders, const char *name)
{
    for (size_t i = 0; i < folders.count; i++)
        for (int is_static = 0; is_static < 2; is_static++) {
            const char *file =
                *name == ':' ? name + 1 : arena_printf(arena, "lib%s.%s", name, is_static ? "a" : "so");
            const char *path = path_join(arena, folders.items[i], file);
            if (strstr(path, "/" SOURCES_FOLDER "/") && file_exists(path))
                return path;
        }
    return NULL;
}

static bool is_one_of(struct arena *arena, const char *word, const char *words)
{
    return strstr(words, arena_printf(arena, " %s ", word)) != NULL;
}

static void take_record(struct relink *relink, const char *id)
{
    static const char with_value[] =
        " -o -plugin -dynamic-linker -soname -h -rpath -rpath-link -m -z -T -L -l --wrap -wrap ";
    static const char passed_on[] =
        " --whole-archive --no-whole-archive --allow-multiple-definition -export-dynamic -E ";
    struct compilation *compilation = relink->compilation;
    struct arena *arena = compilation->arena;
    if (strings_contain(relink->taken, id) || relink->taken.count == MOST_RECORDS)
        return;
    strings_add(arena, &relink->taken, id);
    struct strings words = read_record(compilation, id), folders = {0}, joined = {0};
    add_input(relink, "-Wl,--push-state,--whole-archive");
    add_input(relink, arena_printf(arena, COMPILATION_UP "links/%s/objects.a", id));
    add_input(relink, "-Wl,--pop-state");
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        if (is_one_of(arena, word, with_value) && i + 1 < words.count)
            word = arena_printf(arena, "%s%s%s", word, word[2] ? "=" : "", words.items[++i]);
        if (starts_with(word, "-L"))
            strings_add(arena, &folders, path_join(arena, words.items[0], word + 2));
        else
            strings_add(arena, &joined, word);
    }
    for (size_t i = 0; i < folders.count; i++)
        add_input(relink, arena_printf(arena, "-L%s", folders.items[i]));
    for (size_t i = 0; i < joined.count; i++) {
        const char *word = joined.items[i];
        const char *own = starts_with(word, "-l") ? find_own_library(arena, folders, word + 2) : NULL;
        if (own || (*word != '-' && (ends_with(word, ".a") || file_is_shared_library(word))))
            add_library(relink, own ? own : path_join(arena, words.items[0], word));
        else if (starts_with(word, "-l"))
            add_by_name(relink, word + 2);
        else if (is_one_of(arena, word, passed_on) || strstr(word, "-wrap=") ||
                 starts_with(word, "--defsym="))
            add_input(relink, arena_printf(arena, "-Wl,%s", word));
    }
}

// The programs that are still where the build linked them. CMake's trials are gone, or in a folder of its
// own.
static struct strings programs_linked(const struct compilation *compilation)
{
    struct arena *arena = compilation->arena;
    struct strings ids, programs = {0};
    folder_list(arena, path_join(arena, compilation->root, "links"), &ids, NULL);
    for (size_t i = 0; i < ids.count && i < MOST_RECORDS; i++) {
        struct strings words = read_record(compilation, ids.items[i]);
        const char *output = "a.out";
        for (size_t k = 1; k + 1 < words.count; k++)
            output = strcmp(words.items[k], "-o") == 0 ? words.items[k + 1] : output;
        const char *path = words.count ? path_real(arena, path_join(arena, words.items[0], output)) : NULL;
        const char *inside = path ? strstr(path, "/" SOURCES_FOLDER "/") : NULL;
        if (inside && !strings_contain(words, "-shared") && !strstr(inside, "/CMakeFiles/") &&
            !strings_contain(programs, inside + strlen("/" SOURCES_FOLDER "/")))
            strings_add(arena, &programs, inside + strlen("/" SOURCES_FOLDER "/"));
    }
    strings_sort(&programs);
    return programs;
}

enum step_end project_find_inputs(struct compilation *compilation, bool command_succeeded)
{
    struct arena *arena = compilation->arena;
    const struct project *project = &compilation->request->project;
    const char *program = project->program;
    struct strings linked = program ? (struct strings){0} : programs_linked(compilation);
    if (linked.count > 1) {
        error_usage(compilation->error, "`%s` makes several programs: %s. Name one with --program",
                    project->command, strings_join(arena, linked, ", "));
        return STEP_BROKEN;
    }
    compilation->program_path = program = linked.count ? linked.items[0] : program;
    const char *id = program ? link_id(compilation, path_join(arena, compilation->folder, program)) : NULL;
    if (id && read_record(compilation, id).count) {
        struct relink relink = {.compilation = compilation};
        add_input(&relink, "-Wl,--start-group");
        take_record(&relink, id);
        add_input(&relink, "-Wl,--end-group");
        return STEP_DONE;
    }
    if (command_succeeded) {
        linked = programs_linked(compilation);
        compilation->complaint =
            arena_printf(arena, "`%s` ended well, but did not link %s.%s%s%s", project->command,
                         program ? program : "a program", linked.count ? " It linked " : "",
                         strings_join(arena, linked, ", "), linked.count ? "." : "");
    }
    return STEP_REFUSED;
}

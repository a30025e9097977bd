#include "compile/project.h"

#include "base/file.h"
#include "base/shell.h"
#include "cxx/file_kind.h"

#include <errno.h>
#include <sys/stat.h>

static bool has_source_for(struct arena *arena, struct strings names, const char *object)
{
    // CMake calls the object of a.cu a.cu.o.
    const char *stem = path_stem(arena, object);
    for (size_t i = 0; i < names.count; i++)
        if (file_is_unit(names.items[i]) && (strcmp(path_name(names.items[i]), stem) == 0 ||
                                             strcmp(path_stem(arena, names.items[i]), stem) == 0))
            return true;
    return false;
}

// An object without a source is the instructor's own.
static bool was_built(struct arena *arena, struct strings names, struct source_file file)
{
    if (ends_with(file.name, ".o") || ends_with(file.name, ".d") || ends_with(file.name, ".ptx"))
        return has_source_for(arena, names, file.name);
    return starts_with(file.content.data, "\177ELF") && !file_is_shared_library(file.name);
}

static bool is_cmakes_own(const char *name)
{
    return strcmp(name, "Makefile") == 0 || strcmp(name, "CMakeCache.txt") == 0 ||
           strcmp(name, "CMakeFiles") == 0 || strcmp(name, "cmake_install.cmake") == 0;
}

// Nearest to the top first. Links to folders are not followed.
static bool list_files(struct arena *arena, const char *top, struct strings secrets, struct strings *files,
                       struct error *error)
{
    struct strings folders = {0}, names;
    strings_add(arena, &folders, ".");
    for (size_t i = 0; i < folders.count; i++) {
        if (!folder_list(arena, path_join(arena, top, folders.items[i]), &names, error))
            return false;
        bool was_configured = strings_contain(names, "CMakeCache.txt");
        if (was_configured && !strings_contain(names, "CMakeLists.txt"))
            continue;
        for (size_t k = 0; k < names.count; k++) {
            const char *name = path_join(arena, folders.items[i], names.items[k]);
            const char *path = path_join(arena, top, name), *real = path_real(arena, path);
            struct stat status;
            if (*names.items[k] == '.' || (was_configured && is_cmakes_own(names.items[k])) || !real ||
                strings_contain(secrets, real) || lstat(path, &status) != 0)
                continue;
            if (S_ISDIR(status.st_mode))
                strings_add(arena, &folders, name);
            else if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
                strings_add(arena, files, name);
        }
        if (files->count > PROJECT_MOST_FILES || folders.count > PROJECT_MOST_FILES)
            return error_usage(error,
                               "%s holds more than %d files or folders. Name the assignment's own folder",
                               top, PROJECT_MOST_FILES);
    }
    return true;
}

// From the build script nearest to the top. Beside a CMakeLists.txt, a Makefile is the one that people run.
static const char *guess_command(struct arena *arena, struct strings names)
{
    static const char *const makefiles[] = {"GNUmakefile", "makefile", "Makefile"};
    for (size_t i = 0; i < names.count; i++) {
        const char *folder = path_folder(arena, names.items[i]);
        bool has_makefile = false, is_top = strcmp(folder, ".") == 0;
        for (size_t k = 0; k < COUNT_OF(makefiles); k++)
            has_makefile |= strings_contain(names, path_join(arena, folder, makefiles[k]));
        const char *quoted = shell_quote(arena, folder);
        if (has_makefile)
            return is_top ? "make" : arena_printf(arena, "make -C %s", quoted);
        if (strcmp(path_name(names.items[i]), "CMakeLists.txt") == 0)
            return arena_printf(arena, "cmake %s%s%s-B out && cmake --build out", is_top ? "" : "-S ",
                                is_top ? "" : quoted, is_top ? "" : " ");
    }
    return NULL;
}

bool project_from_folder(struct arena *arena, const char *folder, struct strings secrets,
                         struct submission *files, struct project *project, struct error *error)
{
    struct strings names = {0};
    if (!list_files(arena, folder, secrets, &names, error))
        return false;
    *files = (struct submission){.folder = strcmp(folder, ".") == 0 ? NULL : folder};
    *project = (struct project){.command = guess_command(arena, names)};
    for (size_t i = 0, total = 0; i < names.count; i++) {
        struct source_file file = {.name = names.items[i]};
        if (!file_read(arena, path_join(arena, folder, file.name), PROJECT_FOLDER_LIMIT - total,
                       &file.content, error))
            return errno == EFBIG &&
                   error_usage(error, "with %s, the files in %s are above the limit of %zu MiB", file.name,
                               folder, PROJECT_FOLDER_LIMIT / MIB);
        if (was_built(arena, names, file))
            continue;
        total += file.content.size;
        struct source_file *added = ARENA_PUSH(arena, files->files, files->file_count);
        *added = file;
        const char *first = files->files[0].name;
        if (ends_with(file.name, ".cu") ? !ends_with(first, ".cu")
                                        : file_is_unit(file.name) && !file_is_unit(first)) {
            *added = files->files[0];
            files->files[0] = file;
        }
    }
    return (files->file_count && file_is_unit(files->files[0].name)) ||
           error_usage(error, "there is no .cu or C++ file in %s", folder);
}

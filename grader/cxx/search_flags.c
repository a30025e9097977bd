#include "cxx/search_flags.h"

// What follows the flag's name: "" if the folders are the next word. NULL for another flag.
static const char *folders_in(const char *flag)
{
    static const char *const names[] = {"-I", "-isystem", "--include-path", "--system-include"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (starts_with(flag, names[i]))
            return flag + strlen(names[i]) + (flag[strlen(names[i])] == '=');
    return NULL;
}

struct strings search_flags_normalise(struct arena *arena, struct strings flags)
{
    struct strings normal = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *folders = folders_in(flags.items[i]);
        bool is_passed_on =
            i > 0 && (starts_with(flags.items[i - 1], "-X") || ends_with(flags.items[i - 1], "-options")) &&
            !strchr(flags.items[i - 1], '=');
        if (!folders || is_passed_on) {
            strings_add(arena, &normal, flags.items[i]);
            continue;
        }
        if (!*folders && i + 1 < flags.count)
            folders = flags.items[++i];
        for (char *rest = arena_strdup(arena, folders), *folder; (folder = strsep(&rest, ","));)
            if (*(folder += strspn(folder, " ")))
                strings_add(arena, &normal, arena_printf(arena, "-I%s", folder));
    }
    return normal;
}

const char *search_flag_folder(const char *flag)
{
    return starts_with(flag, "-I") && flag[2] ? flag + 2 : NULL;
}

#include "protocol/kernel_name.h"

#include <libiberty/demangle.h>
#include <stdlib.h>

static void remove_all(char *text, const char *unwanted)
{
    size_t size = strlen(unwanted);
    for (char *at = text; (at = strstr(at, unwanted));)
        memmove(at, at + size, strlen(at + size) + 1);
}

// With -rdc, a kernel that is private to its file is "__nv_static_" LENGTH "_" FILE "_" SYMBOL.
static const char *after_static_prefix(const char *symbol)
{
    static const char prefix[] = "__nv_static_";
    if (!starts_with(symbol, prefix))
        return symbol;
    char *rest;
    unsigned long size = strtoul(symbol + strlen(prefix), &rest, 10);
    return size < strlen(rest) && size + 2 < strlen(rest) ? rest + size + 2 : symbol;
}

const char *kernel_name_of(struct arena *arena, const char *symbol)
{
    symbol = after_static_prefix(symbol);
    char *text = cplus_demangle_v3(symbol, DMGL_NO_OPTS);
    char *name = arena_strdup(arena, text ? text : symbol);
    free(text);
    remove_all(name, "(anonymous namespace)::");
    return name;
}

const char *kernel_pointee_type(struct arena *arena, const char *symbol, unsigned index)
{
    char *text = cplus_demangle_v3(after_static_prefix(symbol), DMGL_PARAMS | DMGL_RET_DROP);
    char *rest = arena_strdup(arena, text ? strrchr(text, '(') : NULL), *type = NULL;
    free(text);
    // A template's own commas would spoil the count.
    for (unsigned i = 0; i <= index && (!type || !strchr(type, '<')); i++)
        type = strsep(&rest, ",");
    if (!type || strchr(type, '<') || !strchr(type, '*') || strchr(type, '*') != strrchr(type, '*'))
        return NULL;
    *strchr(type, '*') = '\0';
    remove_all(type, " const");
    remove_all(type, " volatile");
    return type + 1;
}

bool kernel_name_matches(const char *name, const char *wanted)
{
    size_t size = strlen(wanted);
    const char *arguments = strchrnul(name, '<');
    for (const char *at = name; at && at < arguments; at = (at = strstr(at, "::")) ? at + 2 : NULL)
        if (strncmp(at, wanted, size) == 0 && (at[size] == '\0' || at + size == arguments))
            return true;
    return strcmp(wanted, "*") == 0;
}

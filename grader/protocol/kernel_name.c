#include "protocol/kernel_name.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef char *demangler(const char *symbol, char *buffer, size_t *size, int *status);

// Loaded on demand, so that nothing has to link C++. nvcc's host compiler always brings the library.
static demangler *find_demangler(void)
{
    static demangler *found;
    if (!found) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
        found = library ? (demangler *)dlsym(library, "__cxa_demangle") : NULL;
    }
    return found;
}

// Most kernels are plain functions, "_Z" LENGTH NAME PARAMETERS, and need no library.
static const char *plain_name(struct arena *arena, const char *symbol)
{
    const char *digits = symbol + (symbol[2] == 'L' ? 3 : 2);
    if (*digits < '1' || *digits > '9')
        return NULL;
    char *name;
    unsigned long size = strtoul(digits, &name, 10);
    if (size >= strlen(name) || name[size] == 'I' || name[size] == 'B')
        return NULL;
    return arena_strndup(arena, name, size);
}

static void remove_all(char *text, const char *unwanted)
{
    size_t size = strlen(unwanted);
    for (char *at = text; (at = strstr(at, unwanted));)
        memmove(at, at + size, strlen(at + size) + 1);
}

static void remove_parameters(char *text)
{
    size_t depth = 0, at = strlen(text);
    if (at == 0 || text[at - 1] != ')')
        return;
    while (at-- > 0) {
        depth += text[at] == ')';
        if (text[at] == '(' && --depth == 0) {
            text[at] = '\0';
            return;
        }
    }
}

// A template's symbol holds its return type, which may be spelled "std::enable_if<...>::type".
static const char *after_return_type(const char *text)
{
    long depth = 0;
    for (const char *at = text; *at; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (*at == ' ' && depth == 0)
            return at + 1;
    }
    return text;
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
    if (!starts_with(symbol, "_Z"))
        return arena_strdup(arena, symbol);
    const char *name = plain_name(arena, symbol);
    if (name)
        return name;
    demangler *demangle = find_demangler();
    int status = 0;
    char *text = demangle ? demangle(symbol, NULL, NULL, &status) : NULL;
    if (!text)
        return arena_strdup(arena, symbol);
    remove_all(text, "(anonymous namespace)::");
    remove_parameters(text);
    name = arena_strdup(arena, after_return_type(text));
    free(text);
    return name;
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

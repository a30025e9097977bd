// A command line to flags and operands. Flags may come anywhere before "--".

#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"

#include <errno.h>
#include <stdlib.h>

static const struct {
    enum common_flags set;
    struct flag flag;
} common[] = {
    {FLAGS_COURSE,
     {"--course", "DIR", "the folder with exercises/, solutions/ and rubrics/ (default: the bundled course)",
      0}},
    {FLAGS_MACHINE,
     {"--device", "auto|gpu|cpu", "where to run (default auto: a working GPU, else the CPU device)", 0}},
    {FLAGS_MACHINE, {"--profile", "NAME", "the GPU that the CPU device stands for (default l40s)", 0}},
    {FLAGS_MACHINE, {"--nvcc", "PATH", "the compiler to use, or its toolkit's folder", 0}},
    {FLAGS_MACHINE,
     {"--host-compiler", "PATH", "the C++ compiler for nvcc to use (default: NVCC_CCBIN, else gcc)", 0}},
    {FLAGS_MACHINE, {"--timeout", "SECONDS", "the time limit of each run", 0}},
    {FLAGS_MACHINE, {"--no-cache", NULL, "neither read nor write the cache", 0}},
    {FLAGS_SEED, {"--seed", "N", "the value of {seed} in rubrics, to repeat a result", 0}},
    {FLAGS_STRICT,
     {"--unconfined", NULL, "go on although submissions cannot be kept from this machine's files", 0}},
};

const struct flag *command_flags(struct arena *arena, const struct command *command)
{
    struct flag *flags = NULL;
    size_t count = 0;
    for (const struct flag *own = command->flags; own && own->name; own++)
        *ARENA_PUSH(arena, flags, count) = *own;
    for (size_t i = 0; i < COUNT_OF(common); i++)
        if (command->common_flags & common[i].set)
            *ARENA_PUSH(arena, flags, count) = common[i].flag;
    *ARENA_PUSH(arena, flags, count) = (struct flag){0};
    return flags;
}

// Reads "--name", "--name=value", "-x" or "-xvalue".
static const struct flag *find_flag(const struct flag *flags, const char *word, const char **attached)
{
    size_t length = strcspn(word, "=");
    for (; flags->name; flags++) {
        if (strlen(flags->name) == length && strncmp(word, flags->name, length) == 0) {
            *attached = word[length] ? word + length + 1 : NULL;
            return flags;
        }
        if (flags->letter && word[1] == flags->letter) {
            *attached = word[2] ? word + 2 : NULL;
            return flags;
        }
    }
    return NULL;
}

static bool reject_flag(struct arena *arena, const struct command *command, const struct flag *flags,
                        const char *word, struct error *error)
{
    struct strings names = {0};
    for (; flags->name; flags++)
        strings_add(arena, &names, flags->name);
    const char *name = arena_strndup(arena, word, strcspn(word, "="));
    const char *nearest = text_nearest(name, names.items, names.count);
    if (nearest)
        return error_usage(error, "%s has no flag %s; did you mean %s?", command->name, name, nearest);
    return error_usage(error, "%s has no flag %s; `warpgrade %s --help` lists its flags%s", command->name,
                       name, command->name,
                       command->passes_on ? ". The program's own arguments go after --" : "");
}

static bool count_operands(const struct command *command, struct strings operands, struct error *error)
{
    if (operands.count < command->least_operands)
        return error_usage(error, "%s needs %s. For example:\n  %.*s", command->name, command->operands,
                           (int)strcspn(command->example, "\n"), command->example);
    if (operands.count > command->most_operands)
        return error_usage(error, "%s does not take '%s'; see `warpgrade %s --help`", command->name,
                           operands.items[command->most_operands], command->name);
    return true;
}

// A student's file may be named "-warp_starts.cu".
static bool looks_like_flag(const char *word)
{
    return word[0] == '-' && word[1] && !file_exists(word);
}

bool command_parse(const struct command *command, struct strings words, struct invocation *invocation,
                   struct error *error)
{
    struct arena *arena = invocation->arena;
    const struct flag *flags = command_flags(arena, command);
    struct strings *after_dashes = NULL;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *value = NULL;
        const struct flag *flag = word[0] == '-' ? find_flag(flags, word, &value) : NULL;
        if (after_dashes) {
            bool is_operand = invocation->operands.count < command->least_operands;
            strings_add(arena, is_operand ? &invocation->operands : after_dashes, word);
        } else if (strcmp(word, "--") == 0) {
            after_dashes = command->passes_on ? &invocation->passed_on : &invocation->operands;
        } else if (!flag && looks_like_flag(word)) {
            return reject_flag(arena, command, flags, word, error);
        } else if (!flag) {
            strings_add(arena, &invocation->operands, word);
        } else if (!flag->value && value) {
            return error_usage(error, "%s takes no value", flag->name);
        } else {
            if (flag->value && !value && !(value = words.items[++i]))
                return error_usage(error, "%s needs a value: %s %s", flag->name, flag->name, flag->value);
            *ARENA_PUSH(arena, invocation->flags, invocation->flag_count) =
                (struct given_flag){flag->name, value};
        }
    }
    return count_operands(command, invocation->operands, error);
}

bool flag_given(const struct invocation *invocation, const char *name)
{
    for (size_t i = 0; i < invocation->flag_count; i++)
        if (strcmp(invocation->flags[i].name, name) == 0)
            return true;
    return false;
}

struct strings flag_values(const struct invocation *invocation, const char *name)
{
    struct strings values = {0};
    for (size_t i = 0; i < invocation->flag_count; i++)
        if (invocation->flags[i].value && strcmp(invocation->flags[i].name, name) == 0)
            strings_add(invocation->arena, &values, invocation->flags[i].value);
    return values;
}

const char *flag_value(const struct invocation *invocation, const char *name)
{
    struct strings values = flag_values(invocation, name);
    return values.count ? values.items[values.count - 1] : NULL;
}

bool flag_number(const struct invocation *invocation, const char *name, long long least, long long most,
                 long long *number, struct error *error)
{
    const char *text = flag_value(invocation, name);
    if (!text)
        return true;
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || errno || value < least || value > most)
        return error_usage(error, "%s takes a whole number from %lld to %lld, not '%s'", name, least, most,
                           text);
    *number = value;
    return true;
}

bool flag_asks_for_json(const struct invocation *invocation, bool *as_json, struct error *error)
{
    const char *format = flag_value(invocation, "--format");
    *as_json = format && strcmp(format, "json") == 0;
    return !format || *as_json || strcmp(format, "text") == 0 ||
           error_usage(error, "this command's --format is text or json, not '%s'", format);
}

#include "base/install.h"
#include "base/text.h"
#include "cli/commands.h"
#include "compile/prune.h"
#include "intake/unpack.h"

#include <langinfo.h>
#include <locale.h>
#include <stdio.h>

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool asks_for_help(struct strings words)
{
    for (size_t i = 0; i < words.count && strcmp(words.items[i], "--") != 0; i++)
        if (is_help(words.items[i]))
            return true;
    return false;
}

static enum exit_status show_help(struct arena *arena, const struct command *command, bool asked)
{
    struct buffer help = {0};
    if (command)
        help_command(arena, command, &help);
    else
        help_overview(&help);
    fputs(buffer_take(&help, arena).data, asked ? stdout : stderr);
    return asked ? EXIT_PASSED : EXIT_USAGE;
}

static enum exit_status dispatch(struct arena *arena, struct strings words, struct error *error)
{
    if (words.count == 0 || is_help(words.items[0]))
        return show_help(arena, NULL, words.count > 0);
    if (strcmp(words.items[0], "--version") == 0) {
        puts("warpgrade " WARPGRADE_VERSION);
        return EXIT_PASSED;
    }
    size_t taken;
    const struct command *command = commands_find(arena, words, &taken, error);
    if (!command && strcmp(words.items[0], "export") == 0 && asks_for_help(words)) {
        *error = (struct error){0};
        for (const struct command *const *each = commands_all(); *each; each++)
            if (starts_with((*each)->name, "export ") && show_help(arena, *each, true) == EXIT_PASSED)
                putchar('\n');
        return EXIT_PASSED;
    }
    if (!command)
        return EXIT_USAGE;
    struct strings rest = {words.items + taken, words.count - taken};
    if (asks_for_help(rest))
        return show_help(arena, command, true);
    struct invocation invocation = {.arena = arena};
    if (!command_parse(command, rest, &invocation, error) ||
        !settings_from_flags(command, &invocation, error))
        return error->status;
    return command->run(&invocation, error);
}

int main(int count, char **arguments)
{
    unpack_if_asked(count, arguments);
    prune_if_asked(count, arguments);
    // The user's locale only tells whether the terminal takes UTF-8: Turkish, for one, would not pair I with
    // i.
    setlocale(LC_CTYPE, "");
    if (strcmp(nl_langinfo(CODESET), "UTF-8") != 0 || !setlocale(LC_CTYPE, "C.UTF-8"))
        setlocale(LC_CTYPE, "C");
    struct arena *arena = arena_new();
    struct error error = {0};
    struct strings words = {(const char **)arguments + 1, count > 0 ? (size_t)count - 1 : 0};
    enum exit_status status = dispatch(arena, words, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !error.message[0]) {
        error_errno(&error, "cannot write the output");
        status = EXIT_UNGRADED;
    }
    if (error.message[0])
        fprintf(stderr, "warpgrade: %s\n", text_printable(arena, bytes_of(error.message)));
    arena_free(arena);
    return (int)status;
}

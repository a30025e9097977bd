#include "cli/watch.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/answers.h"
#include "cli/explain_page.h"
#include "cli/learner.h"
#include "cli/screen.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LOOK_MILLISECONDS = 100
};

// The files as they were seen once.
struct sight {
    struct arena *arena;
    const char *state; // names their content, or what is wrong with them
    const char *problem;
    struct answers answers;
    struct result *results; // once they are graded
};

struct watcher {
    struct invocation *invocation;
    struct machine *machine;
    bool has_screen;
    struct sight graded;
    const char *news; // to show with the next grade
};

static struct sight look(const struct invocation *invocation)
{
    struct sight sight = {.arena = arena_new()};
    struct error error = {0};
    const char *mistakes = NULL;
    if (!answers_find(sight.arena, invocation, &sight.answers, &mistakes, &error)) {
        sight.problem = mistakes ? mistakes
                                 : arena_printf(sight.arena, "%s\n",
                                                text_printable(sight.arena, bytes_of(error.message)));
        sight.answers.count = 0;
    }
    struct hash hash;
    hash_start(&hash);
    hash_string(&hash, sight.problem);
    for (size_t i = 0; i < sight.answers.count; i++) {
        hash_string(&hash, sight.answers.items[i].rubric->hash);
        hash_string(&hash, submission_hash(sight.arena, &sight.answers.items[i].submission));
    }
    sight.state = hash_finish(&hash, sight.arena);
    return sight;
}

// What the keys act on: the first answer that does not pass, or else the last.
static size_t in_focus(const struct sight *sight)
{
    size_t index = 0;
    while (index + 1 < sight->answers.count && sight->results[index].verdict == VERDICT_PASSED)
        index++;
    return index;
}

static bool has_passed(const struct watcher *watcher)
{
    const struct sight *graded = &watcher->graded;
    return graded->answers.count && graded->results[in_focus(graded)].verdict == VERDICT_PASSED;
}

static void say(const struct watcher *watcher, const char *message)
{
    const struct sight *graded = &watcher->graded;
    const char *keys = "Watching for changes.  h hint   e explain   n next   q quit";
    if (watcher->has_screen)
        screen_draw(graded->arena, graded->results, graded->answers.count,
                    graded->problem ? graded->problem : message, keys);
    else
        fprintf(stderr, "%s\n%s\n", graded->problem ? graded->problem : message, keys);
}

static const struct exercise *next_exercise(const struct watcher *watcher)
{
    const struct sight *graded = &watcher->graded;
    return flag_given(watcher->invocation, "--rubric")
               ? NULL
               : learner_next(graded->arena, watcher->invocation->settings.course,
                              graded->results[in_focus(graded)].exercise);
}

static void grade(struct watcher *watcher)
{
    struct sight *graded = &watcher->graded;
    struct arena *arena = graded->arena;
    struct error error = {0};
    if (!graded->problem) {
        graded->results = grading_grade(arena, watcher->machine, NULL, graded->answers);
        learner_record(arena, watcher->invocation, graded->results, graded->answers.count);
        if (!watcher->has_screen || flag_given(watcher->invocation, "--report"))
            grading_report(arena, watcher->invocation,
                           (struct report){.results = graded->results, .count = graded->answers.count},
                           &error);
    }
    const struct exercise *next = has_passed(watcher) ? next_exercise(watcher) : NULL;
    say(watcher, error.message[0] ? text_printable(arena, bytes_of(error.message))
                 : watcher->news  ? watcher->news
                 : next           ? arena_printf(arena, "Passed. Press n for the next exercise, %s.",
                                                 text_printable(arena, bytes_of(next->name)))
                                  : "");
    watcher->news = NULL;
}

static const char *give_hint(struct watcher *watcher, const struct answer *answer, struct error *error)
{
    return learner_hints(watcher->graded.arena, watcher->invocation->settings.course, answer->rubric, true,
                         error);
}

static const char *explain(struct watcher *watcher, const struct answer *answer)
{
    struct invocation alone = *watcher->invocation;
    alone.arena = watcher->graded.arena;
    struct page_outcome outcome = explain_page_of_answer(alone.arena, &alone, watcher->machine, answer);
    if (outcome.text)
        return outcome.text;
    if (watcher->graded.answers.count == 1)
        return explain_page_of_program(&alone).text;
    return "No check fails. `warpgrade explain FILE` shows any one of these programs.";
}

// The next starter goes beside this answer, or beside its folder if it has one of its own.
static const char *move_on(struct watcher *watcher, const struct answer *answer, struct error *error)
{
    struct invocation *invocation = watcher->invocation;
    struct arena *arena = invocation->arena;
    const struct exercise *next = has_passed(watcher) ? next_exercise(watcher) : NULL;
    if (!next)
        return has_passed(watcher)
                   ? "There is no exercise left to pass."
                   : "Pass this one first, or quit and start any other with `warpgrade start NAME`.";
    const char *operand = invocation->operands.items[0],
               *folder = folder_exists(operand) ? operand : path_folder(arena, operand);
    struct strings lines = {0};
    folder = answer->rubric->project.command || strcmp(path_name(folder), answer->rubric->name) == 0 ? "."
                                                                                                     : folder;
    const char *path = learner_start(arena, invocation->settings.course, next, folder, true, &lines, error);
    if (!path)
        return NULL;
    learner_point_at(invocation, arena_strdup(arena, next->name), path);
    watcher->news =
        arena_printf(arena, "Now on %s. Its task is at the top of %s.",
                     text_printable(arena, bytes_of(next->name)), text_printable(arena, bytes_of(path)));
    return watcher->news;
}

static void obey(struct watcher *watcher, int key)
{
    struct sight *graded = &watcher->graded;
    if (!graded->answers.count || !strchr("hen", key))
        return;
    const struct answer *answer = &graded->answers.items[in_focus(graded)];
    struct error error = {0};
    screen_release();
    const char *message = key == 'h'   ? give_hint(watcher, answer, &error)
                          : key == 'e' ? explain(watcher, answer)
                                       : move_on(watcher, answer, &error);
    say(watcher, message ? message : text_printable(graded->arena, bytes_of(error.message)));
}

// It looks at the content, which works on any file system and however an editor saves. A state counts once it
// has been seen twice, so that half a save is never graded.
void watch_answers(struct invocation *invocation, struct machine *machine)
{
    const char *format = flag_value(invocation, "--format"), *terminal = getenv("TERM");
    bool has_screen = isatty(STDOUT_FILENO) && (!format || strcmp(format, "text") == 0) &&
                      !(terminal && strcmp(terminal, "dumb") == 0);
    struct watcher watcher = {invocation, machine, has_screen, .graded = {.arena = arena_new(), .state = ""}};
    struct sight last = look(invocation);
    usleep(LOOK_MILLISECONDS * 1000);
    for (int key = 0; key != 'q';) {
        struct sight now = look(invocation);
        bool is_settled = strcmp(now.state, last.state) == 0,
             is_new = strcmp(now.state, watcher.graded.state) != 0;
        if (is_settled && is_new) {
            arena_free(watcher.graded.arena);
            watcher.graded = last;
            screen_release();
            grade(&watcher);
        } else {
            arena_free(last.arena);
        }
        last = now;
        key = screen_wait_for_key(LOOK_MILLISECONDS);
        if (key)
            obey(&watcher, key);
    }
    screen_release();
    arena_free(last.arena);
    arena_free(watcher.graded.arena);
}

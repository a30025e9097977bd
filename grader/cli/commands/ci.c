#include "base/file.h"
#include "base/text.h"
#include "cli/grade_answers.h"
#include "cxx/gather.h"
#include "intake/git.h"
#include "intake/naming.h"

enum {
    MOST_PATHS_NAMED = 5,
    MOST_ANSWERS = 200,
};

struct review {
    struct arena *arena;
    struct invocation *invocation;
    struct git_range range;
    const char *base;
    struct strings changed;        // outside the course's own folders
    struct strings names;          // of the exercises
    const struct rubric **rubrics; // one for each name, once it is needed
    struct answers answers;
    struct strings notes;
    struct error *error;
};

static bool has_folder(const struct git_commit *commit, const char *folder)
{
    for (size_t i = 0; i < commit->count; i++)
        if (path_is_under(commit->entries[i].path, folder))
            return true;
    return false;
}

// A course inside the work tree is the pull request's to edit, so it too is taken from the base.
static bool choose_course(struct review *review, const char **prefix)
{
    struct arena *arena = review->arena;
    struct settings *settings = &review->invocation->settings;
    const char *top = review->range.top, *given = flag_value(review->invocation, "--course");
    bool is_inside = given && path_is_under(settings->course, top);
    const char *below_top = is_inside ? settings->course + strlen(top) : "";
    *prefix = *below_top ? arena_printf(arena, "%s/", below_top + 1) : "";
    const char *rubrics = arena_printf(arena, "%srubrics", *prefix);
    if ((is_inside || !given) && has_folder(&review->range.base, rubrics)) {
        settings->course = folder_temporary(arena, "course", review->error);
        return settings->course &&
               git_extract(arena, &review->range.base, *prefix, settings->course, review->error);
    }
    const char *spelled = given ? path_inside(arena, given) : NULL;
    const struct git_entry *link = spelled ? git_find(&review->range.head, spelled) : NULL;
    if ((is_inside && has_folder(&review->range.head, rubrics)) || (link && link->is_link))
        return error_usage(review->error, "--course %s comes from the change itself: %s has no %s/", given,
                           review->base, rubrics);
    return true;
}

static const char *name_some(struct arena *arena, struct strings paths)
{
    size_t shown = paths.count < MOST_PATHS_NAMED ? paths.count : MOST_PATHS_NAMED;
    const char *list = strings_join(arena, (struct strings){paths.items, shown}, ", ");
    return shown < paths.count ? arena_printf(arena, "%s and %zu more", list, paths.count - shown) : list;
}

static void set_course_aside(struct review *review, const char *prefix)
{
    struct arena *arena = review->arena;
    struct git_range *range = &review->range;
    struct strings folders = {0}, edited = {0}, all = git_changed(arena, &range->fork, &range->head);
    strings_add(arena, &folders, arena_printf(arena, "%srubrics", prefix));
    strings_add(arena, &folders, arena_printf(arena, "%ssolutions", prefix));
    // With a course from elsewhere, solutions/ is just where some students keep their answers.
    folders.count -= !has_folder(&range->base, folders.items[0]);
    for (size_t i = 0; i < all.count; i++) {
        bool is_course = path_is_under(all.items[i], folders.items[0]) ||
                         path_is_under(all.items[i], folders.items[folders.count - 1]);
        strings_add(arena, is_course ? &edited : &review->changed, all.items[i]);
    }
    git_leave_out(&range->fork, folders);
    git_leave_out(&range->head, folders);
    if (edited.count)
        strings_add(
            arena, &review->notes,
            arena_printf(arena,
                         "This change edits %s. Those edits are ignored: it is graded by the original "
                         "rubrics, harnesses and solutions.",
                         name_some(arena, edited)));
}

static const struct rubric *rubric_at(struct review *review, size_t index)
{
    const char *mistakes;
    if (!review->rubrics[index] && review->error->status == EXIT_PASSED) {
        review->rubrics[index] = rubric_load_named(review->arena, review->invocation->settings.course,
                                                   review->names.items[index], &mistakes);
        grading_accept_rubric(review->rubrics[index], mistakes, review->error);
    }
    return review->rubrics[index];
}

// By the exercise's name, or else by the one file that a rubric's `submit` starts with.
static const struct rubric *rubric_for(struct review *review, const char *path)
{
    const char *name = rubric_name_for_file(review->names, path_name(path));
    const struct rubric *found = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < review->names.count && (name || naming_is_code(path)); i++) {
        const struct rubric *rubric =
            !name || strcmp(name, review->names.items[i]) == 0 ? rubric_at(review, i) : NULL;
        if (rubric &&
            (name || (strcmp(path_name(rubric->main_file), path_name(path)) == 0 &&
                      submission_in_folder(path, rubric->main_file))) &&
            (!matches++ || strstr(path, rubric->name)))
            found = rubric;
    }
    return matches == 1 || (found && strstr(path, found->name)) ? found : NULL;
}

static bool differs(struct review *review, const struct rubric *rubric, const char *path,
                    const struct submission *now)
{
    struct submission before;
    if (strings_contain(review->changed, path))
        return true;
    submission_gather_for(review->arena, git_file_tree(&review->range.fork), path, &rubric->submit_rules,
                          &before);
    return strcmp(submission_hash(review->arena, &before), submission_hash(review->arena, now)) != 0;
}

static bool is_graded(const struct review *review, const struct rubric *rubric)
{
    for (size_t i = 0; i < review->answers.count; i++)
        if (review->answers.items[i].rubric == rubric)
            return true;
    return false;
}

static void note_leftovers(struct review *review, struct strings used)
{
    struct arena *arena = review->arena;
    struct strings deleted = {0}, unknown = {0};
    for (size_t i = 0; i < review->changed.count; i++) {
        const char *path = review->changed.items[i];
        const struct rubric *rubric = rubric_for(review, path);
        bool exists = git_find(&review->range.head, path);
        if (!exists && rubric && !is_graded(review, rubric))
            strings_add(arena, &deleted, path);
        else if (exists && ends_with(path, ".cu") && !strings_contain(used, path))
            strings_add(arena, &unknown, path);
    }
    if (deleted.count)
        strings_add(arena, &review->notes,
                    arena_printf(arena, "Deleted, so not graded: %s.", name_some(arena, deleted)));
    if (unknown.count)
        strings_add(arena, &review->notes,
                    arena_printf(arena, "Not named after an exercise, so not graded: %s.",
                                 name_some(arena, unknown)));
    if (review->answers.count == 0)
        strings_add(
            arena, &review->notes,
            arena_printf(arena, "No exercise changed since %s, so there is nothing to grade.", review->base));
}

static bool find_answers(struct review *review)
{
    struct arena *arena = review->arena;
    struct git_commit *head = &review->range.head;
    review->names = rubric_names(arena, review->invocation->settings.course);
    review->rubrics = ARENA_ARRAY(arena, const struct rubric *, review->names.count);
    if (review->names.count == 0)
        return error_usage(review->error, "the course has no rubrics; name one with --course");
    struct strings used = {0};
    for (size_t i = 0; i < head->count && review->changed.count; i++) {
        const char *path = head->entries[i].path;
        struct answer answer = {.rubric = rubric_for(review, path)};
        if (!answer.rubric)
            continue;
        submission_gather_for(arena, git_file_tree(head), path, &answer.rubric->submit_rules,
                              &answer.submission);
        if (!differs(review, answer.rubric, path, &answer.submission))
            continue;
        if (review->answers.count == MOST_ANSWERS)
            return error_usage(review->error, "this change has more than the limit of %d answers",
                               MOST_ANSWERS);
        *ARENA_PUSH(arena, review->answers.items, review->answers.count) = answer;
        for (size_t j = 0; j < answer.submission.file_count; j++) {
            const char *name = answer.submission.files[j].name;
            strings_add(arena, &used,
                        answer.submission.folder ? path_join(arena, answer.submission.folder, name) : name);
        }
    }
    note_leftovers(review, used);
    if (head->failure.status || review->range.fork.failure.status)
        *review->error = head->failure.status ? head->failure : review->range.fork.failure;
    return review->error->status == EXIT_PASSED;
}

static enum exit_status ci(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    struct review review = {
        .arena = arena, .invocation = invocation, .base = flag_value(invocation, "--base"), .error = error};
    const char *prefix;
    if (!review.base || !*review.base) {
        error_usage(error, "ci needs --base REF, the branch that the change will join, such as origin/main");
        return EXIT_USAGE;
    }
    if (!grading_check_flags(invocation, error) ||
        !git_range_open(arena, review.base, &review.range, error) || !choose_course(&review, &prefix))
        return error->status;
    set_course_aside(&review, prefix);
    if (!find_answers(&review))
        return error->status;
    strings_add(arena, &invocation->settings.secrets, review.range.top);
    struct machine machine;
    bool opened = review.answers.count && grading_open_machine(invocation, &machine, error);
    struct report report = {
        .results = grading_grade(arena, opened ? &machine : NULL, error->message, review.answers),
        .count = review.answers.count,
        .notes = review.notes};
    return grading_report(arena, invocation, report, error);
}

static const struct flag flags[] = {
    {"--base", "REF", "the branch or commit that the change will join", 0},
    GRADING_FLAGS,
    {0},
};

const struct command command_ci = {
    .name = "ci",
    .order = 60,
    .summary = "grade what a pull request changed",
    .operands = "--base REF",
    .description =
        "Grades the exercises whose files, headers included, changed between the merge base and HEAD. "
        "Rubrics, "
        "harnesses and solutions come from --course, or else from REF if it has a rubrics/ folder, or else "
        "from the bundled course: never from the change.",
    .example = "warpgrade ci --base origin/main --format github --report junit=report.xml",
    .common_flags = FLAGS_COURSE | FLAGS_MACHINE | FLAGS_SEED | FLAGS_STRICT,
    .flags = flags,
    .run = ci,
};

// Every file that could be the answer gets a rank. The best wins, unless another of the same rank differs
// from it in content: then nothing is guessed.

#include "intake/choice.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "intake/naming.h"

#include <stdlib.h>
#include <strings.h>

enum {
    LONGEST_QUOTED = 160,
    MOST_QUOTED = 4,
    MOST_COMPARED = 16,
    MOST_LISTED = 100000, // names, so that many includes among many files take no long time
};

enum claim {
    CLAIM_NONE,
    CLAIM_ANY_SOURCE,
    CLAIM_BY_HINT, // the exercise is part of its name, or names its folder
    CLAIM_BY_NAME,
};

// In order of weight. More is better.
enum criterion {
    ON_TIME,
    LATER_ATTEMPT,
    NOT_REFUSED,
    EDITED,
    IN_FOLDER,
    CLAIM,
    NOT_SET_ASIDE,
    EXACT_NAME,
    LATER_UPLOAD,
    CRITERION_COUNT
};

// Why a file lost, by the criterion that decided. Each is followed by the winner's name.
static const char *const losses[CRITERION_COUNT] = {
    [ON_TIME] = "came after the deadline, unlike",
    [LATER_ATTEMPT] = "is from an earlier attempt than",
    [NOT_REFUSED] = "gave way to",
    [EDITED] = "is the untouched starter, unlike",
    [IN_FOLDER] = "is not in the folder that the assignment names, unlike",
    [CLAIM] = "is not named after the exercise as closely as",
    [NOT_SET_ASIDE] = "is in a folder such as old/ or solutions/, unlike",
    [EXACT_NAME] = "does not have the exercise's exact name, unlike",
    [LATER_UPLOAD] = "was uploaded before",
};

struct candidate {
    struct download_file *file;
    int64_t rank[CRITERION_COUNT];
};

struct chooser {
    struct arena *arena, *lasting;
    const struct download *download;
    const struct student *student;
    const struct wanted_exercise *wanted;
    struct candidate *candidates;
    size_t candidate_count;
};

// The student's files as the compiler will see them: one attempt's.
struct view {
    const struct chooser *chooser;
    struct download_file *main;
    struct file_list read;
    const struct download_file *unreadable;
    size_t listed;
};

static const char *usual_name(const struct download_file *file)
{
    return file->plain_name ? file->plain_name : file->name;
}

static const char *quote(struct arena *arena, const struct download_file *file)
{
    return text_excerpt(arena, bytes_of(file->name), LONGEST_QUOTED);
}

// Some courses call each week's file template.cu. Then for the exercise mp3, the one in MP2/ is no answer.
static bool is_another_weeks(const struct chooser *chooser, const struct download_file *file)
{
    const struct wanted_exercise *wanted = chooser->wanted;
    const char *folder = arena_printf(chooser->arena, "%s/", wanted->name);
    return !submission_name_match(path_name(file->name), wanted->name) &&
           !naming_has_folder(file->name, wanted->name) &&
           !naming_in_sibling_folder(wanted->main_file, folder) &&
           naming_in_sibling_folder(file->name, folder);
}

static enum claim claim_of(const struct chooser *chooser, const struct download_file *file)
{
    if (file->state == FILE_IGNORED)
        return CLAIM_NONE;
    const struct wanted_exercise *wanted = chooser->wanted;
    const char *exercise = file->exercise;
    const char *name = path_name(usual_name(file));
    bool in_folder = submission_in_folder(file->name, wanted->main_file);
    if ((!in_folder && naming_in_sibling_folder(file->name, wanted->main_file)) ||
        is_another_weeks(chooser, file))
        return CLAIM_NONE;
    if (in_folder && strchr(wanted->main_file, '/') && strcasecmp(name, path_name(wanted->main_file)) == 0)
        return CLAIM_BY_NAME;
    for (size_t i = 0; i < file->writes.count; i++)
        if (submission_name_match(path_name(file->writes.items[i]),
                                  path_stem(chooser->arena, wanted->main_file)))
            return CLAIM_BY_NAME;
    if (exercise && strcmp(exercise, wanted->name) != 0)
        return CLAIM_NONE;
    if (file->is_named_after_it || strcasecmp(name, path_name(wanted->main_file)) == 0 ||
        (exercise && submission_name_match(name, path_stem(chooser->arena, wanted->main_file))))
        return CLAIM_BY_NAME;
    if (exercise)
        return CLAIM_BY_HINT;
    return wanted->is_the_only_one && naming_source_suffix(usual_name(file)) ? CLAIM_ANY_SOURCE : CLAIM_NONE;
}

enum lateness choice_lateness(const struct hand_in *hand_in, const struct moment *due)
{
    if (due && *hand_in->at.text)
        return hand_in->at.seconds > due->seconds ? LATENESS_LATE : LATENESS_ON_TIME;
    return hand_in->lateness;
}

static enum criterion deciding_criterion(const struct candidate *a, const struct candidate *b)
{
    enum criterion criterion = 0;
    while (criterion < CRITERION_COUNT && a->rank[criterion] == b->rank[criterion])
        criterion++;
    return criterion;
}

static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    enum criterion criterion = deciding_criterion(a, b);
    if (criterion < CRITERION_COUNT)
        return a->rank[criterion] > b->rank[criterion] ? -1 : 1;
    size_t a_size = strlen(a->file->path), b_size = strlen(b->file->path);
    return a_size != b_size ? (a_size < b_size ? -1 : 1) : strcmp(a->file->path, b->file->path);
}

static bool are_one_attempt(const struct chooser *chooser, const struct hand_in *a, const struct hand_in *b)
{
    return chooser->download->pools_uploads ? a->lateness == b->lateness : a->order == b->order;
}

static void find_candidates(struct chooser *chooser)
{
    const struct wanted_exercise *wanted = chooser->wanted;
    bool pooled = chooser->download->pools_uploads;
    for (size_t i = 0; i < chooser->student->files.count; i++) {
        struct download_file *file = chooser->student->files.items[i];
        enum claim claim = claim_of(chooser, file);
        if (claim == CLAIM_NONE || (wanted->only && !are_one_attempt(chooser, file->hand_in, wanted->only)))
            continue;
        *ARENA_PUSH(chooser->arena, chooser->candidates, chooser->candidate_count) = (struct candidate){
            file,
            {
                [ON_TIME] = !wanted->due || choice_lateness(file->hand_in, wanted->due) != LATENESS_LATE,
                [LATER_ATTEMPT] = pooled ? 0 : file->hand_in->order,
                [NOT_REFUSED] = file->state != FILE_REFUSED,
                [EDITED] = !file->is_starter,
                [IN_FOLDER] = submission_in_folder(file->name, wanted->main_file),
                [CLAIM] = claim,
                [NOT_SET_ASIDE] = !naming_is_set_aside(file->name),
                [EXACT_NAME] = strcmp(path_name(usual_name(file)), path_name(wanted->main_file)) == 0 ||
                               strcmp(path_name(file->name), path_name(wanted->main_file)) == 0,
                // Uploads of different names may be one attempt, in which their order means nothing.
                [LATER_UPLOAD] =
                    pooled && (claim == CLAIM_BY_NAME || strchr(file->name, '/')) ? file->hand_in->order : 0,
            },
        };
    }
    if (chooser->candidates)
        qsort(chooser->candidates, chooser->candidate_count, sizeof *chooser->candidates, compare_candidates);
}

// Among uploads of one name, whatever that is, the last stands for them all.
static void drop_replaced_uploads(struct chooser *chooser)
{
    for (size_t i = 0; i < chooser->candidate_count && i < MOST_COMPARED; i++) {
        struct candidate *candidate = &chooser->candidates[i];
        for (size_t other = 0; other < chooser->candidate_count && other < MOST_COMPARED; other++) {
            const struct download_file *file = chooser->candidates[other].file;
            if (candidate->rank[LATER_UPLOAD] == 0 &&
                file->hand_in->order > candidate->file->hand_in->order &&
                strcmp(usual_name(file), usual_name(candidate->file)) == 0)
                candidate->rank[LATER_UPLOAD] = -1;
        }
    }
    qsort(chooser->candidates, chooser->candidate_count, sizeof *chooser->candidates, compare_candidates);
}

static bool is_in_view(const struct view *view, const struct download_file *file)
{
    const struct chooser *chooser = view->chooser;
    if (file == view->main)
        return true;
    if ((file->state != FILE_READY && file->state != FILE_UNREADABLE) ||

        (!chooser->download->pools_uploads && file->hand_in->order != view->main->hand_in->order))
        return false;
    // Other copies of the answer stay out, or a pattern such as *.cu would take them in.
    for (size_t i = 0; i < chooser->candidate_count && i < MOST_COMPARED; i++)
        if (chooser->candidates[i].file == file && chooser->candidates[i].rank[CLAIM] == CLAIM_BY_NAME)
            return false;
    return true;
}

static struct strings list_view(void *context, struct arena *arena, const char *folder)
{
    struct view *view = context;
    const char *start = arena_printf(arena, "%s%s", folder, *folder ? "/" : "");
    struct strings names = {0}, distinct = {0};
    for (size_t i = 0; i < view->chooser->student->files.count && view->listed < MOST_LISTED; i++) {
        const struct download_file *file = view->chooser->student->files.items[i];
        if (!starts_with(usual_name(file), start) || !is_in_view(view, file))
            continue;
        view->listed++;
        const char *rest = usual_name(file) + strlen(start);
        strings_add(arena, &names, arena_strndup(arena, rest, strcspn(rest, "/")));
    }
    strings_sort(&names);
    for (size_t i = 0; i < names.count; i++)
        if (i == 0 || strcmp(names.items[i], names.items[i - 1]) != 0)
            strings_add(arena, &distinct, names.items[i]);
    return distinct;
}

static bool read_view(void *context, struct arena *arena, const char *name, size_t limit,
                      struct bytes *content)
{
    struct view *view = context;
    struct download_file *found = NULL;
    for (size_t i = 0; i < view->chooser->student->files.count && found != view->main; i++) {
        struct download_file *file = view->chooser->student->files.items[i];
        if ((strcmp(file->name, name) == 0 || strcmp(usual_name(file), name) == 0) &&
            is_in_view(view, file) &&
            (!found || file == view->main || file->hand_in->order >= found->hand_in->order))
            found = file;
    }
    if (!found)
        return false;
    if (found->state != FILE_READY || !download_read(arena, view->chooser->download, found, limit, content)) {
        view->unreadable = found;
        return false;
    }
    file_list_add(view->chooser->arena, &view->read, found);
    return true;
}

static struct view gather(const struct chooser *chooser, struct download_file *main,
                          struct submission *submission)
{
    struct view view = {.chooser = chooser, .main = main};
    submission_gather_for(chooser->arena, (struct file_tree){&view, list_view, read_view}, usual_name(main),
                          chooser->wanted->rules, submission);
    return view;
}

// The same for submissions that differ only in their files' names or line ends. NULL if it cannot be read.
static const char *content_hash(const struct chooser *chooser, struct download_file *main)
{
    struct chooser brief = *chooser;
    brief.arena = arena_new();
    struct submission submission;
    struct view view = gather(&brief, main, &submission);
    struct hash hash;
    hash_start(&hash);
    for (size_t i = 0; i < submission.file_count; i++)
        hash_bytes(&hash, text_decode(brief.arena, submission.files[i].content));
    arena_free(brief.arena);
    return view.unreadable ? NULL : hash_finish(&hash, chooser->arena);
}

static bool have_same_content(const struct chooser *chooser, size_t other)
{
    if (other >= MOST_COMPARED)
        return false;
    const char *a = content_hash(chooser, chooser->candidates[0].file),
               *b = content_hash(chooser, chooser->candidates[other].file);
    return a && b && strcmp(a, b) == 0;
}

static void note(const struct chooser *chooser, struct choice *choice, const char *format, ...)
    PRINTF_LIKE(3);
static void note(const struct chooser *chooser, struct choice *choice, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add(chooser->arena, &choice->notes, arena_vprintf(chooser->arena, format, arguments));
    va_end(arguments);
}

static bool find_rivals(const struct chooser *chooser, struct choice *choice)
{
    const struct candidate *best = chooser->candidates;
    struct strings names = {0};
    size_t tied = 1;
    bool differ = false;
    for (; tied < chooser->candidate_count && deciding_criterion(best, best + tied) == CRITERION_COUNT;
         tied++)
        differ = differ || !have_same_content(chooser, tied);
    for (size_t i = 0; differ && i < tied; i++) {
        best[i].file->reason =
            "is ambiguous: it cannot be told apart from another file for the same exercise";
        if (i <= MOST_QUOTED)
            strings_add(chooser->arena, &names,
                        i < MOST_QUOTED ? quote(chooser->arena, best[i].file) : "...");
    }
    if (differ)
        note(chooser, choice, "It is ambiguous which of %zu different files answers %s: %s.", tied,
             chooser->wanted->name, strings_join(chooser->arena, names, ", "));
    return differ;
}

static void explain_losers(const struct chooser *chooser, struct choice *choice)
{
    const struct candidate *best = chooser->candidates;
    const char *winner = quote(chooser->arena, best->file), *when = best->file->hand_in->at.text;
    bool lost_by[CRITERION_COUNT + 1] = {false};
    for (size_t i = 1; i < chooser->candidate_count; i++) {
        enum criterion criterion = deciding_criterion(best, best + i);
        struct download_file *file = best[i].file;
        if (file->state != FILE_READY || file->graded_as)
            continue;
        file->reason =
            arena_printf(chooser->lasting, "%s %s",
                         criterion == CRITERION_COUNT ? "is a copy of" : losses[criterion], winner);
        if (criterion >= CLAIM && criterion <= EXACT_NAME && !lost_by[criterion] &&
            best[i].rank[CLAIM] > CLAIM_ANY_SOURCE && !have_same_content(chooser, i)) {
            note(chooser, choice, "Graded %s, and not %s.", winner, quote(chooser->arena, file));
            choice->flagged = true;
        }
        lost_by[criterion] = true;
    }
    when = *when ? arena_printf(chooser->arena, " of %s", when) : "";
    if (lost_by[ON_TIME])
        note(chooser, choice, "Graded %s%s, the latest attempt on time; a later one came after the deadline.",
             winner, when);
    else if (lost_by[LATER_ATTEMPT] || lost_by[LATER_UPLOAD])
        note(chooser, choice, "Graded %s%s, the latest of several attempts.", winner, when);
    else if (!best->rank[EXACT_NAME] &&
             !starts_with(path_name(best->file->name), chooser->student->person.name))
        note(chooser, choice, "Took %s for %s.", winner, chooser->wanted->name);
}

static const char *describe_fault(struct arena *arena, const struct download_file *file)
{
    return arena_printf(arena, "%s %s", quote(arena, file),
                        file->state == FILE_READY ? "cannot be read" : file->reason);
}

// A refusal is the student's failure. A file that we could not read leaves the matter open.
static void settle_by_fault(const struct chooser *chooser, const struct download_file *file,
                            struct choice *choice)
{
    const char *fault = describe_fault(chooser->arena, file);
    choice->flagged = true;
    choice->kind = file->state == FILE_REFUSED ? CHOICE_MADE : CHOICE_UNDECIDED;
    choice->notes = (struct strings){0};
    note(chooser, choice, file->state == FILE_REFUSED ? "Refused: %s." : "%s.", fault);
    submission_from_text(chooser->arena, chooser->wanted->main_file, bytes_of(""), &choice->submission);
    choice->submission.refusal = arena_printf(chooser->arena, "%s, so it was refused.", fault);
}

static void date(struct choice *choice, const struct download_file *file, const struct moment *due)
{
    choice->path = file->path;
    choice->hand_in = file->hand_in;
    choice->lateness = choice_lateness(file->hand_in, due);
}

static const struct download_file *first_in_state(const struct student *student, enum file_state state,
                                                  bool only_containers)
{
    for (size_t i = 0; i < student->files.count; i++) {
        const struct download_file *file = student->files.items[i];
        if (file->state == state &&
            (!only_containers || naming_archive_suffix(file->name) || !strchr(path_name(file->name), '.')))
            return file;
    }
    return NULL;
}

// The answer may be inside something that was not opened.
static void explain_absence(const struct chooser *chooser, struct choice *choice)
{
    const struct student *student = chooser->student;
    const struct download_file *closed = first_in_state(student, FILE_UNREADABLE, true);
    closed = closed ? closed : first_in_state(student, FILE_REFUSED, !chooser->wanted->is_the_only_one);
    if (closed) {
        date(choice, closed, chooser->wanted->due);
        settle_by_fault(chooser, closed, choice);
        return;
    }
    struct strings strays = {0};
    for (size_t i = 0; i < student->files.count && strays.count < MOST_QUOTED; i++) {
        const struct download_file *file = student->files.items[i];
        if (file->state == FILE_READY && !file->graded_as &&
            (chooser->wanted->is_the_only_one || (naming_source_suffix(file->name) && !file->exercise)))
            strings_add(chooser->arena, &strays, quote(chooser->arena, file));
    }
    choice->may_be_misnamed =
        strays.count > 0 && !chooser->wanted->is_the_only_one && !strchr(chooser->wanted->main_file, '/');
    if ((choice->flagged = strays.count > 0))
        note(chooser, choice, "No file is named %s; handed in: %s.", chooser->wanted->main_file,
             strings_join(chooser->arena, strays, ", "));
}

static void take_best(const struct chooser *chooser, struct choice *choice)
{
    struct download_file *main = chooser->candidates[0].file;
    struct view view = gather(chooser, main, &choice->submission);
    if (view.unreadable) {
        settle_by_fault(chooser, view.unreadable, choice);
        return;
    }
    choice->kind = CHOICE_MADE;
    choice->is_starter = main->is_starter;
    for (size_t i = 0; i < view.read.count; i++)
        view.read.items[i]->graded_as = chooser->wanted->name;
    explain_losers(chooser, choice);
    const char *folder = strchr(main->name, '/') ? path_folder(chooser->arena, main->name) : NULL;
    if (naming_is_set_aside(main->name) ||
        (!chooser->candidates[0].rank[IN_FOLDER] && folder && !naming_archive_suffix(folder))) {
        note(chooser, choice, "Took %s, for want of an answer in another folder.",
             quote(chooser->arena, main));
        choice->flagged = true;
    }
    strings_extend(chooser->arena, &choice->notes, choice->submission.notes);
    choice->submission.notes = (struct strings){0};
    const struct download_file *other = first_in_state(chooser->student, FILE_UNREADABLE, false);
    if (other || (other = first_in_state(chooser->student, FILE_REFUSED, false))) {
        note(chooser, choice, "Refused: %s.", describe_fault(chooser->arena, other));
        choice->flagged = true;
    }
}

static int compare_hand_ins(const void *first, const void *second)
{
    int64_t a = (*(const struct hand_in *const *)first)->order,
            b = (*(const struct hand_in *const *)second)->order;
    return (a < b) - (a > b);
}

struct hand_ins choice_attempts(struct arena *arena, const struct download *download,
                                const struct student *student, const struct wanted_exercise *wanted)
{
    struct chooser chooser = {arena, arena, download, student, wanted, NULL, 0};
    struct hand_ins attempts = {0};
    find_candidates(&chooser);
    for (size_t i = 0; i < chooser.candidate_count; i++) {
        const struct hand_in *hand_in = chooser.candidates[i].file->hand_in;
        size_t at = 0;
        while (at < attempts.count && !are_one_attempt(&chooser, attempts.items[at], hand_in))
            at++;
        if (at == attempts.count)
            *ARENA_PUSH(arena, attempts.items, attempts.count) = hand_in;
    }
    if (attempts.count)
        qsort(attempts.items, attempts.count, sizeof *attempts.items, compare_hand_ins);
    return attempts;
}

void choice_make(struct arena *arena, struct arena *lasting, const struct download *download,
                 const struct student *student, const struct wanted_exercise *wanted, struct choice *choice)
{
    struct chooser chooser = {arena, lasting, download, student, wanted, NULL, 0};
    *choice = (struct choice){0};
    find_candidates(&chooser);
    if (chooser.candidate_count == 0) {
        explain_absence(&chooser, choice);
        return;
    }
    if (download->pools_uploads)
        drop_replaced_uploads(&chooser);
    const struct download_file *best = chooser.candidates[0].file;
    date(choice, best, wanted->due);
    if (best->state != FILE_READY) {
        settle_by_fault(&chooser, best, choice);
    } else if (find_rivals(&chooser, choice)) {
        choice->kind = CHOICE_UNDECIDED;
        choice->flagged = true;
        choice->path = NULL;
    } else {
        take_best(&chooser, choice);
    }
}

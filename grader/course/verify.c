#include "course/verify.h"

#include "base/file.h"
#include "base/pool.h"
#include "base/text.h"
#include "course/lazy.h"
#include "cxx/gather.h"
#include "grade/grade.h"
#include "profile/profile.h"
#include "report/report.h"
#include "rubric/build.h"
#include "rubric/trial.h"

// A right answer may be slower than the solution, or run on a slower machine.
#define MOST_OF_A_LIMIT 0.5

enum subject {
    SUBJECT_SOLUTION,
    SUBJECT_STARTER,
    SUBJECT_MUTANT,
};

struct job {
    struct entry *entry;
    enum subject subject;
    size_t mutant;
};

struct entry {
    struct verification verification;
    struct rubric rubric; // with nothing hidden, since the author may see it all
    struct submission starter;
    bool starter_compiles;
    size_t jobs_left;
};

struct verifier {
    struct arena *arena;
    const struct verify_request *request;
    struct machine machine;
    struct entry *entries;
    size_t reported;
    struct job *jobs;
    size_t job_count;
};

void verify_solution(struct arena *arena, const struct machine *machine, const struct rubric *rubric,
                     struct result *result)
{
    struct machine fresh = *machine;
    fresh.fresh_runs = true;
    grade_submission(arena, &fresh, rubric, &rubric->solution, result);
    result_defer_marks(result);
}

static bool compiled(const struct result *result)
{
    for (size_t i = 0; i < result->diagnostic_count; i++)
        if (!result->diagnostics[i].warning)
            return false;
    return true;
}

// A starter may leave out the very kernel that a harness calls.
static bool compiles_alone(struct arena *arena, const struct machine *machine, const struct entry *entry)
{
    struct compile_request request = {
        .submission = &entry->starter,
        .provided = entry->rubric.provided,
        .provided_count = entry->rubric.provided_count,
        .project = entry->rubric.project,
        .flags = entry->rubric.flags,
        .libraries = entry->rubric.libraries,
        .architecture = profile_find(machine->settings.profile)->architecture,
        .jobs = 1,
    };
    struct program program;
    return compile_program(arena, machine->sandbox, &machine->toolkit, machine->cache, &request, &program,
                           NULL) &&
           program.compiled;
}

// On a GPU, a mutant with a race lives or dies by luck, and one that hangs holds the card until its timeout.
static void grade_mutant(struct arena *arena, struct machine machine, const struct job *job,
                         const struct mutant *mutant, struct result *result)
{
    const struct mutants *mutants = &job->entry->verification.mutants;
    struct submission planted = mutant_plant(arena, mutants, mutant);
    machine.kernel_mode = mutant->kernels;
    // Each check that zeros pass is worth telling of.
    machine.stop_at_failure = mutant->kernels != KERNELS_ZERO;
    if ((machine.settings.device == DEVICE_AUTO || mutant->kernels == KERNELS_ZERO) && machine.gpu_count &&
        job->entry->rubric.device != DEVICE_GPU) {
        struct machine without_gpu = machine;
        without_gpu.gpu_count = 0;
        without_gpu.settings.device = DEVICE_AUTO;
        grade_submission(arena, &without_gpu, &job->entry->rubric, &planted, result);
        result_defer_marks(result);
        if (result->verdict != VERDICT_UNGRADED || mutant->kernels == KERNELS_ZERO)
            return;
    }
    grade_submission(arena, &machine, &job->entry->rubric, &planted, result);
    result_defer_marks(result);
}

// Whether a lazy mutant that has passed is a fair answer, since every launch is small.
static bool launches_are_small(struct arena *arena, const struct machine *machine, const struct job *job,
                               const struct mutant *mutant)
{
    struct mutant probe = {.file = mutant->file,
                           .replaced = job->entry->verification.mutants.original.files[mutant->file].content,
                           .replacement = mutant->probe};
    struct result result;
    grade_mutant(arena, *machine, job, &probe, &result);
    return result.verdict == VERDICT_PASSED;
}

static void work(void *context, struct arena *arena, size_t number, struct buffer *output)
{
    const struct verifier *verifier = context;
    const struct job *job = &verifier->jobs[number];
    const struct mutant *mutant =
        job->subject == SUBJECT_MUTANT ? &job->entry->verification.mutants.items[job->mutant] : NULL;
    struct result result;
    if (mutant)
        grade_mutant(arena, verifier->machine, job, mutant, &result);
    else if (job->subject == SUBJECT_SOLUTION)
        verify_solution(arena, &verifier->machine, &job->entry->rubric, &result);
    else
        grade_submission(arena, &verifier->machine, &job->entry->rubric, &job->entry->starter, &result);
    result_defer_marks(&result);
    bool is_fair = mutant && mutant->probe && result.verdict == VERDICT_PASSED &&
                   launches_are_small(arena, &verifier->machine, job, mutant);
    bool compiles = compiled(&result) || (job->subject == SUBJECT_STARTER &&
                                          compiles_alone(arena, &verifier->machine, job->entry));
    json_t *answer = json_pack("{so sb sb sf sf}", "result", result_to_json(&result, true), "compiles",
                               compiles, "is_fair", is_fair, "time_share", result.time_share,
                               "instruction_share", result.instruction_share);
    buffer_add_string(output, json_format(arena, answer, false).data);
}

static void add_problem(struct arena *arena, struct verification *verification, enum exit_status status,
                        const char *text)
{
    // A proven fault says more than a grade that could not be made.
    if (verification->status == EXIT_PASSED || verification->status == EXIT_UNGRADED)
        verification->status = status;
    strings_add(arena, &verification->problems, text_printable(arena, bytes_of(text)));
}

PRINTF_LIKE(3)
static void add_note(struct arena *arena, struct verification *verification, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add(arena, &verification->notes,
                text_printable(arena, bytes_of(arena_vprintf(arena, format, arguments))));
    va_end(arguments);
}

static void add_failed_grade(struct arena *arena, struct verification *verification, const char *what,
                             const struct result *result)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s\n", what);
    report_text(arena, &(struct report){.results = result, .count = 1}, &text);
    add_problem(arena, verification, EXIT_FAILED, buffer_take(&text, arena).data);
}

static void add_ungraded(struct arena *arena, struct verification *verification, const char *subject,
                         const char *reason)
{
    add_problem(
        arena, verification, EXIT_UNGRADED,
        arena_printf(arena, "%s could not be graded: %s", subject, reason ? reason : "no reason was given"));
}

static void judge_solution(struct arena *arena, struct verification *verification)
{
    const struct result *result = &verification->solution;
    if (result->verdict == VERDICT_UNGRADED) {
        add_ungraded(arena, verification, "The solution", result->reason);
        return;
    }
    if (result->verdict != VERDICT_PASSED) {
        add_failed_grade(arena, verification, "The solution does not get full marks:", result);
        return;
    }
    const struct {
        const char *key;
        double share;
    } limits[] = {{"time", result->time_share}, {"instructions", result->instruction_share}};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (limits[i].share > MOST_OF_A_LIMIT)
            add_problem(
                arena, verification, EXIT_FAILED,
                arena_printf(arena,
                             "The solution uses %.0f%% of limits.%s, which leaves a slower right answer "
                             "no room. Raise the limit until it uses under %.0f%%.",
                             100 * limits[i].share, limits[i].key, 100 * MOST_OF_A_LIMIT));
}

// Students lose nothing for these, so only this tells the author of them.
static void note_provided_findings(struct arena *arena, struct entry *entry)
{
    const struct result *result = &entry->verification.solution;
    for (const struct finding *finding = result->findings; finding < result->findings + result->finding_count;
         finding++)
        if (finding->advice && place_is_provided(&entry->rubric, &entry->rubric.solution, finding->place))
            add_note(arena, &entry->verification, "%s: %s This is at line %u of %s, a file that you provide.",
                     finding_kind_name(finding->kind), finding->message, finding->place.line,
                     finding->place.file);
}

static void note_checks_that_take_zeros(struct arena *arena, struct entry *entry, const struct result *result)
{
    for (size_t i = 0; result->verdict == VERDICT_FAILED && i < result->check_count; i++) {
        const struct check *check = &entry->rubric.checks[i];
        if (result->checks[i].verdict == VERDICT_PASSED && check->trial_count &&
            check->trials[0].needs.buffer)
            add_note(arena, &entry->verification, "\"%s\" passes when the kernels leave only zeros.",
                     check->name);
    }
}

static void judge_starter(struct arena *arena, struct entry *entry)
{
    struct verification *verification = &entry->verification;
    if (verification->starter.verdict == VERDICT_UNGRADED)
        add_ungraded(arena, verification, "The starter", verification->starter.reason);
    else if (!entry->starter_compiles)
        add_failed_grade(arena, verification, "The starter does not compile:", &verification->starter);
    else if (verification->starter.verdict == VERDICT_PASSED)
        add_problem(arena, verification, EXIT_FAILED, "The starter gets full marks, with no work done.");
}

static void add_survivor(struct arena *arena, struct verification *verification, const struct mutant *mutant,
                         const char *place)
{
    if (mutant->is_advice) {
        add_note(arena, verification,
                 "With %s, the solution still gets full marks: no check looks at the results.",
                 mutant->label);
        return;
    }
    add_problem(arena, verification, EXIT_FAILED,
                arena_printf(arena,
                             "%s: the mutant with \"%s\" survives, with full marks\n    %s\n"
                             "%s\nIf it is no mistake, write above that line of the solution\n"
                             "    // " MUTANT_MARK "%s): YOUR REASON",
                             place, mutant->label,
                             text_excerpt(arena, mutant_original_line(&verification->mutants, mutant), 200),
                             mutant->remedy ? mutant->remedy : "Add a check that catches it.",
                             mutant->group ? mutant->group : mutant->label));
}

static void judge_mutants(struct arena *arena, struct verification *verification)
{
    const struct mutants *mutants = &verification->mutants;
    for (size_t i = 0; i < mutants->count; i++) {
        const struct mutant *mutant = &mutants->items[i];
        enum mutant_status status = verification->mutant_statuses[i];
        const char *place =
            arena_printf(arena, "%s:%u", mutants->original.files[mutant->file].name, mutant->line);
        verification->mutant_counts[status]++;
        if (status == MUTANT_UNGRADED && !mutant->harmless)
            add_problem(
                arena, verification, EXIT_UNGRADED,
                arena_printf(arena, "%s: the mutant with \"%s\" could not be graded", place, mutant->label));
        if (status == MUTANT_SURVIVED)
            add_survivor(arena, verification, mutant, place);
        if (status == MUTANT_CAUGHT && mutant->harmless && !mutant->group)
            add_note(arena, verification, "%s: a mutant with \"%s\" is marked harmless, but loses marks",
                     place, mutant->label);
    }
}

static void report_finished(struct verifier *verifier)
{
    const struct verify_request *request = verifier->request;
    for (; verifier->reported < request->course->count; verifier->reported++) {
        struct entry *entry = &verifier->entries[verifier->reported];
        if (entry->jobs_left)
            return;
        struct verification *verification = &entry->verification;
        if (entry->rubric.solution.file_count)
            judge_solution(verifier->arena, verification);
        note_provided_findings(verifier->arena, entry);
        if (entry->starter.file_count)
            judge_starter(verifier->arena, entry);
        if (verification->solution.verdict != VERDICT_PASSED)
            verification->mutants.count = 0;
        judge_mutants(verifier->arena, verification);
        request->report(request->context, verifier->arena, verification);
    }
}

static enum mutant_status mutant_status_of(const struct mutant *mutant, const struct result *result,
                                           bool compiles)
{
    if (result->verdict == VERDICT_UNGRADED)
        return MUTANT_UNGRADED;
    if (result->verdict == VERDICT_PASSED)
        return mutant->harmless ? MUTANT_HARMLESS : MUTANT_SURVIVED;
    return compiles ? MUTANT_CAUGHT : MUTANT_NOT_COMPILED;
}

static bool done(void *context, struct arena *scratch, const struct pool_outcome *outcome,
                 struct error *error)
{
    struct verifier *verifier = context;
    const struct job *job = &verifier->jobs[outcome->job];
    struct verification *verification = &job->entry->verification;
    struct result result = grade_ungraded(verifier->arena, &job->entry->rubric, NULL,
                                          arena_strdup(verifier->arena, outcome->death));
    const json_t *answer = outcome->death ? NULL : json_parse(scratch, outcome->output);
    struct arena *arena = job->subject == SUBJECT_MUTANT ? scratch : verifier->arena;
    if (!outcome->death && !result_from_json(arena, json_object_get(answer, "result"), &result, error))
        return false;
    result.time_share = json_get_number(answer, "time_share");
    result.instruction_share = json_get_number(answer, "instruction_share");
    bool compiles = json_get_bool(answer, "compiles");
    if (job->subject == SUBJECT_SOLUTION) {
        verification->solution = result;
    } else if (job->subject == SUBJECT_STARTER) {
        verification->starter = result;
        job->entry->starter_compiles = compiles;
    } else {
        const struct mutant *mutant = &verification->mutants.items[job->mutant];
        verification->mutant_statuses[job->mutant] = json_get_bool(answer, "is_fair")
                                                         ? MUTANT_NOT_APPLICABLE
                                                         : mutant_status_of(mutant, &result, compiles);
        if (mutant->kernels == KERNELS_ZERO)
            note_checks_that_take_zeros(verifier->arena, job->entry, &result);
    }
    job->entry->jobs_left--;
    report_finished(verifier);
    return true;
}

static void add_job(struct verifier *verifier, struct entry *entry, enum subject subject, size_t mutant)
{
    *ARENA_PUSH(verifier->arena, verifier->jobs, verifier->job_count) = (struct job){entry, subject, mutant};
    entry->jobs_left++;
}

static struct rubric revealed(struct arena *arena, const struct rubric *rubric)
{
    struct rubric copy = *rubric;
    copy.for_author = true;
    copy.checks = ARENA_ARRAY(arena, struct check, copy.check_count);
    for (size_t i = 0; i < copy.check_count; i++) {
        copy.checks[i] = rubric->checks[i];
        copy.checks[i].hidden = copy.checks[i].deferred;
    }
    return copy;
}

static bool runs_main(const struct rubric *rubric)
{
    for (size_t i = 0; i < rubric->check_count; i++)
        for (size_t row = 0; row < rubric->checks[i].trial_count; row++)
            if (!rubric->checks[i].trials[row].run.harness && check_runs_program(&rubric->checks[i]))
                return true;
    return false;
}

static bool sees_inside_kernels(const struct rubric *rubric)
{
    for (const struct check *check = rubric->checks; check < rubric->checks + rubric->check_count; check++)
        for (const struct trial *trial = check->trials; trial < check->trials + check->trial_count; trial++)
            if (trial->needs.compile_only || trial->run.limits.instructions ||
                (trial->needs.inside_view && !trial->needs.findings))
                return true;
    return false;
}

static void plan_mutants(struct verifier *verifier, struct entry *entry)
{
    struct arena *arena = verifier->arena;
    // A provided file takes the place of the solution's own.
    struct strings provided = {0};
    for (size_t i = 0; i < entry->rubric.provided_count; i++)
        strings_add(arena, &provided, entry->rubric.provided[i].name);
    struct mutants *mutants = &entry->verification.mutants;
    struct lazy_setting setting = {&entry->starter, runs_main(&entry->rubric),
                                   sees_inside_kernels(&entry->rubric),
                                   .has_cpu_device = entry->rubric.device != DEVICE_GPU};
    *mutants = mutants_of_solution(arena, &entry->rubric.solution, provided);
    lazy_add_empty(arena, &setting, mutants);
    if (verifier->request->mutants) {
        lazy_add_serial(arena, &setting, mutants);
        mutants_add_mistakes(arena, setting.in_main, mutants);
    }
    mutants_read_marks(arena, mutants);
    entry->verification.mutant_statuses =
        ARENA_ARRAY(arena, enum mutant_status, entry->verification.mutants.count);
    for (size_t i = 0; i < entry->verification.mutants.count; i++)
        add_job(verifier, entry, SUBJECT_MUTANT, i);
}

static void plan_starter(struct verifier *verifier, struct entry *entry)
{
    struct arena *arena = verifier->arena;
    const char *course = verifier->request->course->folder;
    struct starter starter;
    struct error error;
    if (!course_starter(arena, course, &entry->rubric, &starter, &error)) {
        add_problem(arena, &entry->verification, EXIT_FAILED, error.message);
        return;
    }
    entry->starter = starter.files;
    // Of a folder, only what a student would hand in is graded.
    if (starter.has_folder)
        submission_gather_for(arena,
                              file_tree_of_folder(arena, path_join(arena, course, starter.files.folder)),
                              entry->rubric.main_file, &entry->rubric.submit_rules, &entry->starter);
    entry->starter.folder = starter.files.folder;
    add_job(verifier, entry, SUBJECT_STARTER, 0);
}

static void plan(struct verifier *verifier, const struct exercise *exercise, struct entry *entry)
{
    struct arena *arena = verifier->arena;
    entry->verification.exercise = exercise;
    if (!exercise->rubric) {
        add_problem(arena, &entry->verification, EXIT_USAGE, exercise->mistakes);
        return;
    }
    entry->rubric = revealed(arena, exercise->rubric);
    if (entry->rubric.solution.file_count)
        add_job(verifier, entry, SUBJECT_SOLUTION, 0);
    else
        add_problem(arena, &entry->verification, EXIT_FAILED,
                    arena_printf(arena, "%s has no solution: solutions/%s.cu is missing", exercise->name,
                                 exercise->name));
    plan_starter(verifier, entry);
    plan_mutants(verifier, entry);
}

bool verify_course(struct arena *arena, const struct verify_request *request, struct error *error)
{
    const struct course *course = request->course;
    struct verifier verifier = {arena, request, *request->machine,
                                .entries = ARENA_ARRAY(arena, struct entry, course->count)};
    verifier.machine.jobs = 1;
    for (size_t i = 0; i < course->count; i++)
        plan(&verifier, &course->exercises[i], &verifier.entries[i]);
    report_finished(&verifier);
    struct pool pool = {
        .job_count = verifier.job_count,
        .workers = request->workers,
        .context = &verifier,
        .work = work,
        .done = done,
    };
    return pool_run(&pool, error);
}

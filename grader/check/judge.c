#include "check/judge.h"

#include "base/text.h"
#include "check/judgement.h"
#include "cxx/functions.h"
#include "cxx/lexer.h"
#include "protocol/kernel_name.h"

bool rubric_expects_refusal(const struct rubric *rubric)
{
    for (size_t i = 0; i < rubric->check_count; i++) {
        const struct check *check = &rubric->checks[i];
        if (check->trial_count > 0 && check->trials[0].needs.refused_launch)
            return true;
    }
    return false;
}

static struct judgement explain_compile_error(struct arena *arena, const struct observation *seen)
{
    for (size_t i = 0; i < seen->diagnostic_count; i++) {
        const struct diagnostic *error = &seen->diagnostics[i];
        if (error->warning)
            continue;
        struct judgement judgement = judgement_failed(arena, "It does not compile: %s", error->message);
        judgement.why.place = error->place;
        judgement.why.remedy = error->remedy;
        judgement.diagnosed = true;
        return judgement;
    }
    return judgement_failed(arena, "It does not compile.");
}

// Lines that hold `skipped`, which may be NULL, do not count.
static const char *last_line(struct arena *arena, struct bytes text, const char *skipped)
{
    struct bytes last = {0};
    for (struct bytes line; bytes_next_line(&text, &line);)
        last =
            line.size && !(skipped && memmem(line.data, line.size, skipped, strlen(skipped))) ? line : last;
    return last.size ? text_excerpt(arena, last, 200) : NULL;
}

static struct judgement explain_bad_end(struct arena *arena, const struct evidence *evidence)
{
    const struct observation *seen = evidence->seen;
    struct judgement judgement =
        judgement_failed(arena, "%s", seen->reason ? seen->reason : outcome_name(seen->outcome));
    judgement.why.place = seen->place;
    judgement.mistake = outcome_name(seen->outcome);
    // A driver may say which result is wrong, and then fail an assert, whose line is shown anyway.
    const char *words =
        seen->outcome == OUTCOME_CRASH ? last_line(arena, seen->stderr_text, ": Assertion `") : NULL;
    if (words)
        judgement.why.message = arena_printf(arena, "%s It last said: %s", judgement.why.message, words);
    // A stray finding does not explain a limit; a deadlock does.
    bool may_have_cause = seen->outcome == OUTCOME_CRASH;
    for (size_t i = 0; i < evidence->inside->finding_count; i++) {
        const struct finding *finding = &evidence->inside->findings[i];
        if (finding->kind == FINDING_DEADLOCK ||
            (may_have_cause && finding->kind == FINDING_DEVICE_POINTER)) {
            struct judgement cause = judgement_of_finding(arena, finding);
            cause.why.remedy =
                arena_printf(arena, "%s\n%s", finding->remedy ? finding->remedy : "", judgement.why.message);
            return cause;
        }
    }
    return judgement;
}

static struct judgement explain_status(struct arena *arena, const struct evidence *evidence)
{
    const struct observation *seen = evidence->seen;
    struct judgement judgement = judgement_failed(
        arena, "The program exited with status %d, which says that it failed.", seen->exit_code);
    const char *words = last_line(arena, seen->stderr_text.size ? seen->stderr_text : seen->host_text, NULL);
    if (!evidence->trial->run.harness &&
        functions_have_main(arena, evidence->submission->files, evidence->submission->file_count))
        judgement.why.remedy = "When all is well, main should return 0.";
    if (words)
        judgement.why.message = arena_printf(arena, "%s Its last line was: %s", judgement.why.message, words);
    return with_cause(arena, evidence, judgement);
}

bool status_is_expected(const struct evidence *evidence, int status)
{
    return status == 0 || evidence->statuses->accepts[status & 0xff] ||
           evidence->trial->run.options.input_count;
}

struct judgement judge_run(struct arena *arena, const struct evidence *evidence)
{
    const struct observation *seen = evidence->seen;
    if (seen->outcome == OUTCOME_COMPILE_ERROR)
        return explain_compile_error(arena, seen);
    if (evidence->trial->needs.compile_only)
        return JUDGEMENT_PASSED;
    if (seen->outcome == OUTCOME_UNSUPPORTED) {
        struct judgement judgement =
            judgement_ungraded(arena, "%s", seen->reason ? seen->reason : "This device cannot run it.");
        judgement.why.place = seen->place;
        return judgement;
    }
    if (seen->outcome != OUTCOME_EXITED)
        return explain_bad_end(arena, evidence);
    return status_is_expected(evidence, seen->exit_code) || evidence->trial->needs.statuses
               ? JUDGEMENT_PASSED
               : explain_status(arena, evidence);
}

static bool harness_names(struct arena *arena, const struct source_file *harness, const char *kernel)
{
    struct lexemes lexemes = lexer_scan(arena, text_decode(arena, harness->content), false);
    for (size_t i = 0; i + 1 < lexemes.count; i++) {
        struct bytes word = lexemes.items[i].text;
        if (lexemes.items[i].kind == LEXEME_WORD && *lexemes.items[i + 1].text.data == '<' &&
            kernel_name_matches(kernel, arena_strndup(arena, word.data, word.size)))
            return true;
    }
    return false;
}

// A harness shares the student's process, so what it prints proves nothing unless the kernel really ran.
static struct judgement require_launch(struct arena *arena, const struct evidence *evidence)
{
    const struct run_spec *run = &evidence->trial->run;
    const struct observation *solution = evidence->solution;
    const char *kernel = run->kernel ? run->kernel : run->harness ? "*" : NULL;
    bool refusal_will_do = rubric_expects_refusal(evidence->rubric) && evidence->seen->launch_count > 0;
    if (!kernel || evidence->trial->needs.compile_only || refusal_will_do ||
        (solution && !find_launch(solution, kernel)))
        return JUDGEMENT_PASSED;
    if (!find_launch(evidence->seen, kernel) &&
        !(evidence->kind->names_kernel && evidence->seen->launch_count == 0))
        return explain_no_launch(arena, evidence, kernel);
    struct strings tried = {0};
    for (size_t i = 0; run->harness && solution && i < solution->launch_count; i++) {
        const char *name = solution->launches[i].kernel;
        if (solution->launches[i].error || strings_contain(tried, name))
            continue;
        strings_add(arena, &tried, name);
        const char *plain = arena_strndup(arena, name, strcspn(name, "<"));
        if (harness_names(arena, run->harness, name) && !find_launch(evidence->seen, plain))
            return explain_no_launch(arena, evidence, plain);
    }
    return JUDGEMENT_PASSED;
}

static struct judgement require_inputs(struct arena *arena, const struct evidence *evidence)
{
    const struct run_options *options = &evidence->trial->run.options;
    if (options->input_count && evidence->solution && evidence->solution->input_problem)
        return judgement_ungraded(arena, "The rubric's `inputs` do not fit the solution: %s.",
                                  evidence->solution->input_problem);
    for (size_t i = 0; i < options->input_count; i++)
        if (!find_launch(evidence->seen, options->inputs[i].kernel))
            return explain_no_launch(arena, evidence, options->inputs[i].kernel);
    if (!options->input_count || !evidence->seen->input_problem)
        return JUDGEMENT_PASSED;
    return with_cause(arena, evidence,
                      judgement_failed(arena, "The grader could not give the kernel its test data: %s.",
                                       evidence->seen->input_problem));
}

// Speed counts only for a result that is right in the very run that was timed.
static struct judgement require_result(struct arena *arena, const struct evidence *evidence)
{
    const struct trial *trial = evidence->trial;
    struct judgement best = JUDGEMENT_PASSED;
    for (size_t i = 0; i < trial->result_check_count; i++) {
        const struct check *check = trial->result_checks[i];
        struct trial borrowed = *trial;
        borrowed.spec = check->trials->spec;
        struct evidence again = *evidence;
        again.trial = &borrowed;
        again.kind = check->kind;
        struct judgement judgement = check->kind->judge(arena, &again);
        if (judgement.verdict == VERDICT_FAILED) {
            judgement.why.message = arena_printf(arena, "In the run that is timed, the result is wrong. %s",
                                                 judgement.why.message);
            judgement.diagnosed = true;
            return judgement;
        }
        // A check that was written for another mode of the program may find nothing to compare here.
        if (i == 0 || best.verdict != VERDICT_PASSED)
            best = judgement;
    }
    return best;
}

static struct judgement judge_launched(struct arena *arena, const struct evidence *evidence)
{
    struct judgement judgement =
        evidence->trial->needs.compile_only ? JUDGEMENT_PASSED : require_inputs(arena, evidence);
    if (judgement.verdict == VERDICT_PASSED)
        judgement = require_result(arena, evidence);
    if (judgement.verdict != VERDICT_PASSED)
        return judgement;
    struct judgement own = evidence->kind->judge(arena, evidence);
    own.may_be_cleared |= judgement.may_be_cleared;
    return own;
}

struct judgement judge_trial(struct arena *arena, const struct evidence *evidence)
{
    struct judgement judgement = judge_run(arena, evidence);
    if (judgement.verdict != VERDICT_PASSED)
        return judgement;
    judgement = require_launch(arena, evidence);
    bool saw_no_launch = evidence->seen->launch_count == 0;
    if (judgement.verdict == VERDICT_PASSED) {
        judgement = judge_launched(arena, evidence);
    } else if (saw_no_launch && !evidence->trial->run.kernel) {
        struct judgement rest = judge_launched(arena, evidence);
        judgement.only_lacks_launch = rest.verdict == VERDICT_PASSED || rest.only_lacks_launch;
    }
    judgement.saw_no_launch = saw_no_launch;
    return judgement;
}

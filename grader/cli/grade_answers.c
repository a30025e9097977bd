#include "cli/grade_answers.h"

#include "base/file.h"
#include "base/install.h"
#include "base/pool.h"
#include "base/text.h"
#include "grade/grade.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define STEP_SUMMARY_BYTES MIB
#define MOST_JOBS 4096

static const struct report_format *printed_format(const struct invocation *invocation, struct error *error)
{
    const char *name = flag_value(invocation, "--format");
    return report_format_find(name ? name : "text", error);
}

// FORMAT=FILE
static const struct report_format *format_of_file(struct arena *arena, const char *request, const char **path,
                                                  struct error *error)
{
    size_t size = strcspn(request, "=");
    *path = request + size + (request[size] != '\0');
    if (**path)
        return report_format_find(arena_strndup(arena, request, size), error);
    error_usage(error, "--report takes FORMAT=FILE, such as junit=report.xml, not '%s'", request);
    return NULL;
}

bool grading_check_flags(const struct invocation *invocation, struct error *error)
{
    struct strings requests = flag_values(invocation, "--report");
    const char *path;
    for (size_t i = 0; i < requests.count; i++)
        if (!format_of_file(invocation->arena, requests.items[i], &path, error))
            return false;
    long long jobs;
    return printed_format(invocation, error) && flag_number(invocation, "--jobs", 1, MOST_JOBS, &jobs, error);
}

bool grading_open_machine(const struct invocation *invocation, struct machine *machine, struct error *error)
{
    long long jobs = 0;
    flag_number(invocation, "--jobs", 1, MOST_JOBS, &jobs, NULL);
    bool opened = settings_open_machine(invocation->arena, &invocation->settings, machine, error);
    machine->jobs = (int)jobs;
    return opened;
}

bool grading_accept_rubric(const struct rubric *rubric, const char *mistakes, struct error *error)
{
    if (!rubric) {
        fputs(mistakes, stderr);
        *error = (struct error){.status = EXIT_USAGE};
    }
    return rubric != NULL;
}

struct work {
    struct machine machine;
    struct answers answers;
};

static void grade_in_worker(void *context, struct arena *arena, size_t job, struct buffer *output)
{
    const struct work *work = context;
    struct result result;
    grade_submission(arena, &work->machine, work->answers.items[job].rubric,
                     &work->answers.items[job].submission, &result);
    result_defer_marks(&result);
    buffer_add_string(output, json_format(arena, result_to_json(&result, false), false).data);
}

struct result *grading_grade(struct arena *arena, const struct machine *machine, const char *why_no_machine,
                             struct answers answers)
{
    struct result *results = ARENA_ARRAY(arena, struct result, answers.count);
    if (machine && answers.count == 1) {
        grade_submission(arena, machine, answers.items[0].rubric, &answers.items[0].submission, results);
        result_defer_marks(results);
        return results;
    }
    struct error error = {0};
    struct pool_outcome *outcomes = NULL;
    if (machine && answers.count) {
        struct work work = {*machine, answers};
        work.machine.jobs = 1;
        outcomes = pool_collect(arena,
                                &(struct pool){.job_count = answers.count,
                                               .workers = machine->jobs,
                                               .context = &work,
                                               .work = grade_in_worker},
                                &error);
    }
    for (size_t i = 0; i < answers.count; i++) {
        const char *death = outcomes ? outcomes[i].death : why_no_machine;
        if (!outcomes || death ||
            !result_from_json(arena, json_parse(arena, outcomes[i].output), &results[i], &error))
            results[i] = grade_ungraded(arena, answers.items[i].rubric, &answers.items[i].submission,
                                        death ? death : error.message);
    }
    return results;
}

static struct bytes render(struct arena *arena, const struct report_format *format,
                           const struct report *report)
{
    struct buffer out = {0};
    format->write(arena, report, &out);
    return buffer_take(&out, arena);
}

static bool add_step_summary(struct arena *arena, const struct report *report, struct error *error)
{
    const char *path = getenv("GITHUB_STEP_SUMMARY");
    if (!path || !*path)
        return true;
    struct bytes summary = render(arena, report_format_find("markdown", NULL), report);
    AUTO_CLOSE int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    struct stat status;
    if (file >= 0 && fstat(file, &status) == 0 && (size_t)status.st_size + summary.size > STEP_SUMMARY_BYTES)
        return true;
    return (file >= 0 && descriptor_write(file, summary.data, summary.size)) ||
           error_errno(error, "cannot write %s", path);
}

// /dev/stdout and the like cannot be replaced.
static bool write_report(const char *path, struct bytes content, struct error *error)
{
    if (!starts_with(path, "/dev/"))
        return file_replace(path, content, 0666, error);
    AUTO_CLOSE int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return (file >= 0 && descriptor_write(file, content.data, content.size)) ||
           error_errno(error, "cannot write %s", path);
}

// A failure outranks "could not grade", as it does inside one result.
static enum exit_status status_of(const struct report *report)
{
    enum exit_status status = EXIT_PASSED;
    for (size_t i = 0; i < report->count && status != EXIT_FAILED; i++)
        if (report->results[i].verdict != VERDICT_PASSED)
            status = report->results[i].verdict == VERDICT_FAILED ? EXIT_FAILED : EXIT_UNGRADED;
    return status;
}

enum exit_status grading_report(struct arena *arena, const struct invocation *invocation,
                                struct report report, struct error *error)
{
    const struct report_format *format = printed_format(invocation, error);
    report.style = report_style_for(STDOUT_FILENO);
    struct bytes printed = render(arena, format, &report);
    fwrite(printed.data, 1, printed.size, stdout);
    fflush(stdout);
    bool has_no_notes = report_format_has(format, FORMAT_LACKS_NOTES) ||
                        (report_format_has(format, FORMAT_NOTES_IN_RESULTS) && report.count == 0);
    for (size_t i = 0; has_no_notes && i < report.notes.count; i++)
        fprintf(stderr, "%s\n", text_printable(arena, bytes_of(report.notes.items[i])));

    bool written = true, summarises = report_format_has(format, FORMAT_ADDS_STEP_SUMMARY);
    report.style = (struct report_style){.unicode = true};
    struct strings requests = flag_values(invocation, "--report");
    for (size_t i = 0; i < requests.count; i++) {
        const char *path;
        format = format_of_file(arena, requests.items[i], &path, error);
        written &= write_report(path, render(arena, format, &report), error);
        summarises |= report_format_has(format, FORMAT_ADDS_STEP_SUMMARY);
    }
    written &= !summarises || add_step_summary(arena, &report, error);
    return written ? status_of(&report) : EXIT_UNGRADED;
}

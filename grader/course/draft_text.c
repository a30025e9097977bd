// A draft as YAML.

#include "course/draft.h"

#include "base/buffer.h"
#include "course/yaml.h"

#include <ctype.h>

PRINTF_LIKE(3) static void add_entry(struct arena *arena, struct strings *entries, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add(arena, entries, arena_vprintf(arena, format, arguments));
    va_end(arguments);
}

static struct strings describe_case(struct arena *arena, const struct sampled_case *run)
{
    const struct run_case *given = run->given;
    struct strings entries = {0}, names = {0}, pairs = {0};
    if (given->arguments.count)
        add_entry(arena, &entries, "args: %s", yaml_list(arena, given->arguments));
    if (given->input.file.name)
        add_entry(arena, &entries, "stdin: {file: %s}", yaml_text(arena, given->input.stored));
    for (const struct case_file *file = given->files; file < given->files + given->file_count; file++) {
        add_entry(arena, &pairs, "%s: %s", yaml_text(arena, file->file.name), yaml_text(arena, file->stored));
        if (strcmp(file->file.name, file->stored) == 0)
            strings_add(arena, &names, file->stored);
    }
    if (pairs.count)
        add_entry(arena, &entries, "files: %s",
                  names.count == pairs.count ? yaml_list(arena, names) : yaml_map(arena, pairs));
    if (run->first.exit_code != 0)
        add_entry(arena, &entries, "exit: %d", run->first.exit_code);
    return entries;
}

static struct strings describe_build(struct arena *arena, const struct sample *sample)
{
    const struct assignment *assignment = sample->assignment;
    struct strings entries = {0};
    if (assignment->provided_count)
        add_entry(arena, &entries, "provided: %s",
                  yaml_list(arena, assignment_provided_entries(arena, assignment)));
    if (assignment->project.command) {
        add_entry(arena, &entries, "command: %s", yaml_text(arena, assignment->project.command));
        add_entry(arena, &entries, "program: %s", yaml_text(arena, sample->program.path));
    }
    if (sample->flags.count)
        add_entry(arena, &entries, "flags: %s", yaml_list(arena, sample->flags));
    if (sample->libraries.count)
        add_entry(arena, &entries, "libs: %s", yaml_list(arena, sample->libraries));
    return entries;
}

static const char *describe_inputs(struct arena *arena, const struct sample *sample)
{
    struct strings lines = {0};
    for (const struct secret_input *input = sample->inputs; input < sample->inputs + sample->input_count;
         input++) {
        int digits = input->type.number_class == NUMBER_FLOAT ? 7 : 17;
        add_entry(arena, &lines, "\n        - {kernel: %s, arg: %u, type: %s, min: %.*g, max: %.*g}",
                  yaml_text(arena, input->kernel), input->argument,
                  sample_array(sample, input->kernel, input->argument)->type, digits, input->least, digits,
                  input->most);
    }
    return lines.count ? arena_printf(arena, "\n      inputs:%s", strings_join(arena, lines, "")) : NULL;
}

static const char *title_of(struct arena *arena, const char *name)
{
    char *title = arena_strdup(arena, name);
    title[0] = (char)toupper((unsigned char)title[0]);
    for (char *at = title; (at = strchr(at, '_'));)
        *at = ' ';
    return title;
}

struct draft draft_begin(struct arena *arena, const char *name, const struct sample *sample)
{
    struct strings lines = {0}, rows = {0}, build = describe_build(arena, sample),
                   run = describe_case(arena, sample->cases);
    double seconds = 0;
    for (size_t i = 0; i < sample->case_count; i++) {
        struct strings row = describe_case(arena, &sample->cases[i]);
        add_entry(arena, &rows, "\n      - %s", row.count ? yaml_map(arena, row) : "{args: []}");
        seconds = sample->cases[i].first.seconds > seconds ? sample->cases[i].first.seconds : seconds;
    }
    add_entry(arena, &lines, "version: 1\ntitle: %s\n%s", yaml_text(arena, title_of(arena, name)),
              sample->needs_gpu ? "device: gpu\n" : "");
    if (sample->assignment->keeps_names)
        add_entry(arena, &lines, "submit: %s\n", yaml_list(arena, sample->assignment->project.submitted));
    if (seconds > RUN_DEFAULT_SECONDS / 4.0)
        add_entry(arena, &lines, "limits: {time: %.0fs}\n", 5 * seconds);
    if (build.count)
        add_entry(arena, &lines, "build:\n  %s\n", strings_join(arena, build, "\n  "));
    if (sample->case_count == 1 && run.count)
        add_entry(arena, &lines, "run: %s\n", yaml_map(arena, run));
    struct draft draft = {.preamble = strings_join(arena, lines, ""),
                          .inputs = describe_inputs(arena, sample)};
    if (sample->case_count > 1) {
        draft.rows = strings_join(arena, rows, "");
        draft.largest_row = rows.items[sample->largest - sample->cases];
    }
    return draft;
}

// The first check to use it writes it out, and the rest refer to that.
static void add_shared(struct buffer *out, const char *key, const char *anchor, const char *text,
                       bool *is_written)
{
    buffer_printf(out, "    %s: %c%s%s\n", key, *is_written ? '*' : '&', anchor, *is_written ? "" : text);
    *is_written = true;
}

struct bytes draft_text(struct arena *arena, const struct draft *draft)
{
    struct buffer out = {0};
    buffer_printf(&out, "%schecks:", draft->preamble);
    const struct drafted_check *strongest = NULL;
    bool has_rows = false, has_inputs = false;
    for (const struct drafted_check *check = draft->checks; check < draft->checks + draft->check_count;
         check++) {
        if (check->dropped)
            continue;
        bool is_result = check->confirms == CONFIRMS_HOST_RESULT || check->confirms == CONFIRMS_KERNEL_RESULT;
        buffer_printf(&out, "\n  - name: %s\n    points: %d\n", yaml_text(arena, check->name), check->points);
        // Partial credit for one check must not hang on all of another's rows.
        if (strongest && (check->confirms == CONFIRMS_NO_WORK ||
                          (check->confirms == CONFIRMS_HOST_RESULT && !draft->rows)))
            buffer_printf(&out, "    needs: [%s]\n", yaml_text(arena, strongest->name));
        if (check->on_device)
            buffer_add_string(&out, "    on_device: true\n");
        if (draft->rows && is_result)
            buffer_add_string(&out, "    partial: true\n");
        if (draft->rows && check->one_case)
            buffer_printf(&out, "    matrix:%s\n", draft->largest_row);
        else if (draft->rows)
            add_shared(&out, "matrix", "cases", draft->rows, &has_rows);
        else if (check->draws)
            buffer_printf(&out, "    matrix: {draw: 1..%d}\n", check->draws);
        if (check->takes_inputs && draft->inputs)
            add_shared(&out, "run", "secret", draft->inputs, &has_inputs);
        if (check->comment)
            buffer_printf(&out, "    # %s\n", check->comment);
        buffer_printf(&out, "    %s\n", check->body);
        if (!strongest || check->confirms >= strongest->confirms)
            strongest = check;
    }
    return buffer_take(&out, arena);
}

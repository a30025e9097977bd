// The quick way to objects: nvcc's own commands, as `nvcc -dryrun` lists them, run side by side where they
// allow it, and on headers that have been pruned. For each .cu file they are:
//
//   gcc -E (host)   -> cudafe++ -------------------> gcc -c
//   gcc -E (device) -> cicc -> ptxas -> fatbinary ---^

#include "base/file.h"
#include "base/hash.h"
#include "compile/cache.h"
#include "compile/compilation.h"
#include "compile/dry_run.h"
#include "compile/patterns.h"
#include "compile/prune.h"

#define FOLDER_MARK "\x01"

enum tool {
    TOOL_GCC,
    TOOL_HOST_FRONT_END,
    TOOL_DEVICE_FRONT_END,
    TOOL_PTXAS,
    TOOL_FATBINARY,
    TOOL_COUNT
};

static const char *const tool_names[TOOL_COUNT] = {"gcc", "cudafe++", "cicc", "ptxas", "fatbinary"};

struct step {
    size_t unit;
    enum tool tool;
    struct process_request request;
    const char *preprocessed; // what it writes, if it is the preprocessor
    bool started, done;
};

struct schedule {
    struct compilation *compilation;
    struct step *steps;
    size_t count;
    struct process **processes; // one for each step
};

// The list depends on the file's name and not on its content, so a whole class shares one.
static enum step_end list_commands(struct compilation *compilation, size_t unit, struct dry_run *dry_run)
{
    struct arena *arena = compilation->arena;
    struct strings command = compilation_unit_command(compilation, unit);
    strings_add(arena, &command, "-dryrun");
    struct hash hash;
    hash_start(&hash);
    hash_string(&hash, compilation->toolkit->identity);
    hash_strings(&hash, command);
    const char *key = hash_finish(&hash, arena);
    struct bytes printed;
    if (!cache_get(compilation->cache, arena, key, &printed)) {
        enum step_end end = compilation_run(compilation, command);
        if (end != STEP_DONE)
            return end;
        printed = patterns_replace_text(arena, buffer_take(compilation->log, arena), compilation->root,
                                        FOLDER_MARK);
        cache_put(compilation->cache, key, printed);
    }
    *dry_run = dry_run_parse(arena, patterns_replace_text(arena, printed, FOLDER_MARK, compilation->root));
    return dry_run->needs_shell || dry_run->command_count == 0 ? STEP_REFUSED : STEP_DONE;
}

static const char *argument_after(struct strings words, const char *flag)
{
    for (size_t i = 0; i + 1 < words.count; i++)
        if (strcmp(words.items[i], flag) == 0)
            return words.items[i + 1];
    return NULL;
}

// The CPU device runs PTX, so there the program need not wait for ptxas, whose verdict and figures still
// count.
static bool embeds_machine_code(const struct compilation *compilation)
{
    return compilation->request->for_gpu || !compilation->plain_flags;
}

// The front ends have to agree on a name for the unit. Given one, neither waits for the other to invent it.
static bool name_unit(const struct compilation *compilation, size_t unit, struct strings words)
{
    const char *file = argument_after(words, "--module_id_file_name");
    const char *name = arena_printf(compilation->arena, "_00000000_7_unit_cu_%08zx", unit);
    return file && starts_with(file, COMPILATION_UP) &&
           file_create(path_join(compilation->arena, compilation->root, file + strlen(COMPILATION_UP)),
                       bytes_of(name), 0644, NULL);
}

static struct strings adapt_command(const struct compilation *compilation, struct strings words)
{
    struct strings adapted = {0};
    for (size_t i = 0; i < words.count; i++) {
        bool is_machine_code = starts_with(words.items[i], "--image3=kind=elf");
        if (strcmp(words.items[i], "--gen_module_id_file") != 0 &&
            (!is_machine_code || embeds_machine_code(compilation)))
            strings_add(compilation->arena, &adapted, words.items[i]);
    }
    // It only serves gcc's own messages.
    if (strings_contain(words, "-E"))
        strings_add(compilation->arena, &adapted, "-ftrack-macro-expansion=0");
    if (strings_contain(words, "-c"))
        strings_add(compilation->arena, &adapted, "-pipe");
    return adapted;
}

static bool add_step(struct schedule *schedule, size_t unit, const struct dry_run *dry_run,
                     struct strings words)
{
    static const char *const variables[] = {"PATH", "LD_LIBRARY_PATH", "CICC_PATH", "NVVMIR_LIBRARY_DIR"};
    struct compilation *compilation = schedule->compilation;
    struct step *step = ARENA_PUSH(compilation->arena, schedule->steps, schedule->count);
    *step = (struct step){.unit = unit,
                          .request = compilation_request(compilation, adapt_command(compilation, words)),
                          .preprocessed = strings_contain(words, "-E") ? argument_after(words, "-o") : NULL};
    const char *tool = path_name(words.items[0]);
    tool = strcmp(tool, path_name(compilation->toolkit->host_cxx)) == 0 ? tool_names[TOOL_GCC] : tool;
    while (step->tool < TOOL_COUNT && strcmp(tool_names[step->tool], tool) != 0)
        step->tool++;
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        // An empty part of a search path is the current folder, which holds the student's files.
        const char *value = dry_run_variable(dry_run, variables[i]);
        size_t size = strlen(value) - ends_with(value, ":");
        if (size)
            compilation_set_variable(compilation, &step->request, variables[i],
                                     arena_strndup(compilation->arena, value, size));
    }
    return step->tool < TOOL_COUNT &&
           (!strings_contain(words, "--gen_module_id_file") || name_unit(compilation, unit, words));
}

static enum step_end plan_unit(struct schedule *schedule, size_t unit)
{
    struct dry_run dry_run;
    enum step_end end = list_commands(schedule->compilation, unit, &dry_run);
    for (size_t i = 0; end == STEP_DONE && i < dry_run.command_count; i++)
        if (!add_step(schedule, unit, &dry_run, dry_run.commands[i]))
            return STEP_REFUSED;
    return end;
}

static struct bytes source_of(const struct compilation *compilation, const char *unit)
{
    for (size_t i = 0; i < compilation->sources->count; i++)
        if (strcmp(sources_safe_name(compilation->arena, compilation->sources->files[i].name), unit) == 0)
            return compilation->sources->files[i].content;
    return bytes_of("");
}

// Writes the pruned text under a new name, and has the later steps read that.
static void prune(struct schedule *schedule, size_t index)
{
    struct compilation *compilation = schedule->compilation;
    const struct step *step = &schedule->steps[index];
    const char *unit = compilation->sources->units.items[step->unit];
    const char *name = arena_printf(compilation->arena, "pruned-%zu.ii", index);
    uint32_t first_own_line = prune_first_own_line(source_of(compilation, unit));
    bool for_host = true;
    for (size_t i = 0; i < step->request.arguments.count; i++)
        for_host &= !starts_with(step->request.arguments.items[i], "-D__CUDA_ARCH__=");
    struct arena *scratch = arena_new();
    struct bytes text;
    bool pruned = compilation->plain_flags && !compilation->sources->moves_lines &&
                  compilation_read(compilation, scratch, step->preprocessed, PRUNE_MOST_BYTES, &text) &&
                  file_create(path_join(scratch, compilation->root, name),
                              prune_headers(scratch, text, unit, first_own_line, for_host), 0644, NULL);
    arena_free(scratch);
    for (size_t later = index + 1; pruned && later < schedule->count; later++) {
        struct strings words = schedule->steps[later].request.arguments;
        for (size_t i = 0; i < words.count; i++)
            if (strcmp(words.items[i], step->preprocessed) == 0)
                words.items[i] = arena_printf(compilation->arena, COMPILATION_UP "%s", name);
    }
}

static bool needs(const struct compilation *compilation, const struct step *step, const struct step *earlier)
{
    if (earlier->unit != step->unit || step->preprocessed)
        return false;
    if (earlier->preprocessed)
        return strings_contain(step->request.arguments, earlier->preprocessed);
    if (earlier->tool == TOOL_HOST_FRONT_END)
        return step->tool == TOOL_GCC;
    if (earlier->tool == TOOL_PTXAS)
        return embeds_machine_code(compilation);
    return step->tool != TOOL_HOST_FRONT_END;
}

static bool is_ready(const struct schedule *schedule, size_t index)
{
    const struct step *step = &schedule->steps[index];
    for (size_t i = index; !step->started && i-- > 0 && schedule->steps[i].unit == step->unit;)
        if (!schedule->steps[i].done && needs(schedule->compilation, step, &schedule->steps[i]))
            return false;
    return !step->started;
}

static enum step_end run_steps(struct schedule *schedule)
{
    struct compilation *compilation = schedule->compilation;
    int most = compilation->request->jobs > 0 ? compilation->request->jobs : COMPILE_MOST_PROCESSES,
        running = 0;
    for (;;) {
        // Of steps that are ready together, nvcc lists the one on the longer path later.
        for (size_t i = schedule->count; i-- > 0 && running < most;) {
            if (!is_ready(schedule, i))
                continue;
            struct step *step = &schedule->steps[i];
            step->request.limits = compilation_limits(compilation);
            if (!(schedule->processes[i] =
                      process_start(compilation->arena, compilation->sandbox, &step->request, NULL)))
                return STEP_REFUSED;
            step->started = true;
            running++;
        }
        size_t ended = process_wait_any(schedule->processes, schedule->count);
        if (ended >= schedule->count)
            return STEP_DONE;
        struct step *step = &schedule->steps[ended];
        enum step_end end =
            compilation_judge(compilation, &step->request, process_result(schedule->processes[ended]));
        schedule->processes[ended] = NULL;
        running--;
        if (end != STEP_DONE)
            return end;
        if (step->preprocessed)
            prune(schedule, ended);
        step->done = true;
    }
}

enum step_end compilation_compile_quickly(struct compilation *compilation)
{
    struct schedule schedule = {.compilation = compilation};
    for (size_t unit = compilation->first_unit; unit < compilation->sources->units.count; unit++) {
        enum step_end end = plan_unit(&schedule, unit);
        if (end != STEP_DONE)
            return end;
    }
    schedule.processes = ARENA_ARRAY(compilation->arena, struct process *, schedule.count);
    return run_steps(&schedule);
}

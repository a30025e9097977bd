// Which threads printed which lines: `printed_by`, and the lane picture.

#include "base/text.h"
#include "check/judgement.h"
#include "check/lines.h"

#include <inttypes.h>

enum {
    MOST_ROWS = 8,
    MOST_WARPS = 2048,          // that the picture looks at
    MOST_EVALUATIONS = 4000000, // for the picture
};

static void split_index(uint64_t index, const uint32_t size[3], struct value slots[3])
{
    for (int axis = 0; axis < 3; axis++) {
        uint32_t extent = size[axis] ? size[axis] : 1;
        slots[axis] = value_integer((int64_t)(index % extent));
        index /= extent;
    }
}

static void fill_thread(const struct launch *launch, uint64_t block, uint32_t thread, struct value *slots)
{
    slots[PRINTER_LANE] = value_integer(thread % 32);
    slots[PRINTER_WARP] = value_integer(thread / 32);
    slots[PRINTER_THREAD] = value_integer(thread);
    slots[PRINTER_BLOCK] = value_integer((int64_t)block);
    slots[PRINTER_GLOBAL_THREAD] = value_integer((int64_t)(block * size_volume(launch->block) + thread));
    split_index(thread, launch->block, &slots[PRINTER_THREAD_INDEX]);
    split_index(block, launch->grid, &slots[PRINTER_BLOCK_INDEX]);
    for (int axis = 0; axis < 3; axis++) {
        slots[PRINTER_BLOCK_SIZE + axis] = value_integer(launch->block[axis]);
        slots[PRINTER_GRID_SIZE + axis] = value_integer(launch->grid[axis]);
    }
}

// False if `each` did not write that expected line, so that it has no variables.
static bool fill_bindings(const struct output_spec *spec, size_t line_number, struct value *slots)
{
    size_t row = line_number - spec->binding_first_line;
    if (line_number < spec->binding_first_line || row >= spec->binding_rows)
        return false;
    memcpy(slots, &spec->bindings[row * spec->binding_width], spec->binding_width * sizeof *slots);
    return true;
}

static const struct expression *broken_condition(const struct output_spec *spec, const struct value *slots)
{
    for (size_t i = 0; i < spec->printed_by.count; i++)
        if (!expression_holds(spec->printed_by.items[i], slots))
            return spec->printed_by.items[i];
    return NULL;
}

// The first print that ends after this offset. Prints are in the order of their text.
static size_t first_print(const struct observation *seen, size_t offset)
{
    size_t low = 0, high = seen->print_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((size_t)seen->prints[middle].offset + seen->prints[middle].size <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// A print knows its line but not its file, so this looks for the file that has a printf there.
static struct place place_of(struct arena *arena, const struct submission *submission,
                             const struct print *print)
{
    for (size_t i = 0; print->line > 0 && i < submission->file_count; i++) {
        struct bytes rest = text_decode(arena, submission->files[i].content), line = {0};
        uint32_t number = 0;
        while (number < print->line && bytes_next_line(&rest, &line))
            number++;
        if (number == print->line && memmem(line.data, line.size, "printf", strlen("printf")))
            return (struct place){submission->files[i].name, number,
                                  arena_strndup(arena, line.data, line.size)};
    }
    return (struct place){0};
}

struct place place_of_print(struct arena *arena, const struct evidence *evidence, size_t offset)
{
    const struct observation *seen = evidence->seen;
    size_t index = first_print(seen, offset);
    return index < seen->print_count ? place_of(arena, evidence->submission, &seen->prints[index])
                                     : (struct place){0};
}

// The first print of a line whose thread breaks a condition, which `slots` then describe.
static const struct print *stray_print(const struct evidence *evidence, const struct lines *actual,
                                       size_t line, struct value *slots)
{
    const struct observation *seen = evidence->seen;
    size_t start = actual->items[line].start, end = start + line_text(actual, line).size;
    for (size_t i = first_print(seen, start);
         i < seen->print_count && (seen->prints[i].offset < end || seen->prints[i].offset <= start); i++) {
        const struct print *print = &seen->prints[i];
        fill_thread(&seen->launches[print->launch], print->block, print->thread, slots);
        if (print->size > 0 && broken_condition(evidence->trial->spec, slots))
            return print;
    }
    return NULL;
}

// Equal expected lines differ only in their variables, and pairing chose between them blindly. This tries the
// others that no line has claimed, from the first.
static bool claim_equal_line(const struct evidence *evidence, const struct lines *expected,
                             const struct lines *actual, size_t line, size_t partner, bool *claimed,
                             size_t *first_unclaimed)
{
    struct value slots[PRINTER_SLOT_COUNT];
    while (*first_unclaimed < expected->count && claimed[*first_unclaimed])
        ++*first_unclaimed;
    for (size_t other = *first_unclaimed; other < expected->count; other++)
        if (!claimed[other] && bytes_equal(line_plain(expected, other), line_plain(expected, partner)) &&
            fill_bindings(evidence->trial->spec, expected->items[other].number, slots) &&
            !stray_print(evidence, actual, line, slots))
            return claimed[other] = true;
    return false;
}

static void draw_launch(struct arena *arena, const struct evidence *evidence, uint32_t launch,
                        struct explanation *why);

static const char *describe_thread(struct arena *arena, uint64_t block, uint32_t thread)
{
    return arena_printf(arena, "thread %u of block %" PRIu64 " (warp %u, lane %u)", thread, block,
                        thread / 32, thread % 32);
}

// The one thread of the launch that meets the conditions with these `each` values, or NULL.
static const char *rightful_printer(struct arena *arena, const struct output_spec *spec,
                                    const struct launch *launch, const struct value *given)
{
    struct value slots[PRINTER_SLOT_COUNT];
    memcpy(slots, given, sizeof slots);
    uint64_t threads = size_volume(launch->block), blocks = size_volume(launch->grid);
    const char *found = NULL;
    for (uint64_t index = 0; blocks <= MOST_WARPS && index < blocks * threads; index++) {
        uint32_t thread = (uint32_t)(index % threads);
        fill_thread(launch, index / threads, thread, slots);
        if (broken_condition(spec, slots))
            continue;
        if (found)
            return NULL;
        found = describe_thread(arena, index / threads, thread);
    }
    return found;
}

// "It must come from a thread whose lane is 0; here lane is 3."
static const char *describe_demand(struct arena *arena, const struct expression *condition,
                                   const struct value *slots)
{
    struct demand demand;
    if (!expression_demand(condition, slots, PRINTER_SLOT_COUNT, &demand) ||
        demand.slot < EACH_MOST_VARIABLES)
        return NULL;
    const char *name = NULL;
    for (size_t i = 0; i < condition->variable_count; i++)
        if (condition->variables[i]->in_slot && condition->variables[i]->slot == demand.slot)
            name = condition->variables[i]->name;
    return arena_printf(arena, "It must come from a thread whose %s is %s; here %s is %" PRId64 ".", name,
                        demand.relation == DEMAND_EQUAL ? words_for_number(arena, demand.bound)
                                                        : words_for_demand(arena, &demand),
                        name, slots[demand.slot].integer);
}

static struct judgement explain_printer(struct arena *arena, const struct evidence *evidence,
                                        struct bytes text, const struct print *print,
                                        const struct value *slots)
{
    const struct output_spec *spec = evidence->trial->spec;
    const struct expression *condition = broken_condition(spec, slots);
    struct judgement judgement =
        judgement_failed(arena, "The line \"%s\" is right, but the wrong thread printed it: %s.",
                         text_excerpt(arena, text, 100), describe_thread(arena, print->block, print->thread));
    const char *rightful =
        condition ? rightful_printer(arena, spec, &evidence->seen->launches[print->launch], slots) : NULL;
    const char *demanded = condition ? describe_demand(arena, condition, slots) : NULL;
    if (rightful)
        judgement.why.remedy = arena_printf(arena, "It should come from %s.", rightful);
    else if (demanded)
        judgement.why.remedy = demanded;
    else
        judgement.why.remedy = "Each line must come from the thread that it is about.";
    judgement.why.place = place_of(arena, evidence->submission, print);
    judgement.mistake = "printed by the wrong thread";
    draw_launch(arena, evidence, print->launch, &judgement.why);
    return judgement;
}

struct judgement judge_printers(struct arena *arena, const struct evidence *evidence,
                                const struct lines *expected, const struct lines *actual,
                                const struct pairing *pairing)
{
    const struct output_spec *spec = evidence->trial->spec;
    bool binds = spec->bindings && expected;
    bool *claimed = ARENA_ARRAY(arena, bool, binds ? expected->count : 0);
    size_t first_unclaimed = 0, judged = 0;
    struct value slots[PRINTER_SLOT_COUNT] = {0};
    for (size_t line = 0; line < actual->count && evidence->seen->print_count > 0; line++) {
        uint32_t partner = pairing->of_actual[line];
        if (partner >= (binds ? PAIRING_WANTED : PAIRING_SURPLUS) ||
            (binds && !fill_bindings(spec, expected->items[partner].number, slots)))
            continue;
        judged++;
        const struct print *stray = stray_print(evidence, actual, line, slots);
        if (binds && !stray && !claimed[partner])
            claimed[partner] = true;
        else if (binds
                     ? !claim_equal_line(evidence, expected, actual, line, partner, claimed, &first_unclaimed)
                     : stray != NULL)
            return explain_printer(
                arena, evidence, line_text(actual, line),
                stray ? stray
                      : &evidence->seen->prints[first_print(evidence->seen, actual->items[line].start)],
                slots);
    }
    if (judged == 0 && !(expected && expected->count == 0))
        return judgement_failed(arena, "No thread of a kernel printed these lines.");
    return JUDGEMENT_PASSED;
}

static void mark_prints(const struct observation *seen, uint32_t launch, uint64_t warps_per_block,
                        uint32_t *masks, size_t count)
{
    for (size_t i = 0; i < seen->print_count; i++) {
        const struct print *print = &seen->prints[i];
        uint64_t warp = print->block * warps_per_block + print->thread / 32;
        if (print->launch == launch && print->block < count && warp < count)
            masks[warp] |= 1U << print->thread % 32;
    }
}

static bool may_print(const struct output_spec *spec, struct value *slots)
{
    for (size_t row = 0; row < spec->binding_rows; row++)
        if (fill_bindings(spec, spec->binding_first_line + row, slots) && !broken_condition(spec, slots))
            return true;
    return spec->binding_rows == 0 && !broken_condition(spec, slots);
}

// Who should have printed: by the conditions, or else as in the solution's like launch.
static bool mark_expected(const struct evidence *evidence, uint32_t index, uint64_t warps_per_block,
                          uint32_t *masks, size_t count)
{
    const struct output_spec *spec = evidence->trial->spec;
    const struct launch *launch = &evidence->seen->launches[index];
    const struct observation *solution = evidence->solution;
    if (spec->printed_by.count > 0 && count * 32 * spec->binding_rows <= MOST_EVALUATIONS) {
        struct value slots[PRINTER_SLOT_COUNT] = {0};
        for (size_t warp = 0; warp < count; warp++) {
            for (uint32_t lane = 0; lane < 32; lane++) {
                fill_thread(launch, warp / warps_per_block, (uint32_t)(warp % warps_per_block) * 32 + lane,
                            slots);
                masks[warp] |= (uint32_t)may_print(spec, slots) << lane;
            }
        }
        return true;
    }
    if (!solution || solution->print_count == 0 || index >= solution->launch_count ||
        memcmp(solution->launches[index].grid, launch->grid, sizeof launch->grid) != 0 ||
        memcmp(solution->launches[index].block, launch->block, sizeof launch->block) != 0)
        return false;
    mark_prints(solution, index, warps_per_block, masks, count);
    return true;
}

static void draw_launch(struct arena *arena, const struct evidence *evidence, uint32_t index,
                        struct explanation *why)
{
    const struct launch *launch = &evidence->seen->launches[index];
    uint64_t threads = size_volume(launch->block), warps_per_block = (threads + 31) / 32;
    uint64_t warps = size_volume(launch->grid) * warps_per_block;
    size_t count = warps < MOST_WARPS ? warps : MOST_WARPS;
    uint32_t *printed = ARENA_ARRAY(arena, uint32_t, count), *expected = ARENA_ARRAY(arena, uint32_t, count);
    if (count == 0 || !mark_expected(evidence, index, warps_per_block, expected, count))
        return;
    mark_prints(evidence->seen, index, warps_per_block, printed, count);
    bool differs = false;
    for (size_t warp = 0; warp < count && why->row_count < MOST_ROWS; warp++) {
        uint64_t lanes = threads - warp % warps_per_block * 32;
        uint32_t present = lanes >= 32 ? UINT32_MAX : (1U << lanes) - 1;
        struct warp_row row = {warp / warps_per_block, (uint32_t)(warp % warps_per_block), present,
                               printed[warp], expected[warp] & present};
        differs |= row.printed != row.expected;
        if (warps <= MOST_ROWS || row.printed != row.expected)
            *ARENA_PUSH(arena, why->rows, why->row_count) = row;
    }
    why->row_count = differs ? why->row_count : 0;
    why->rows_omitted = differs ? warps - why->row_count : 0;
}

void draw_lanes(struct arena *arena, const struct evidence *evidence, struct explanation *why)
{
    if (evidence->seen->print_count > 0)
        draw_launch(arena, evidence, evidence->seen->prints[0].launch, why);
}

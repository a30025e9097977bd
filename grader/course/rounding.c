#include "course/rounding.h"

#include "base/buffer.h"

#include <math.h>
#include <stdlib.h>

// In units of the last place.
#define EXACT_ERROR 2      // x * x written as pow(x, 2), and the like
#define FORMULA_ERROR 16   // a few operations, arranged in another way
#define FUNCTION_ERROR 160 // __expf for expf, and the like

#define LOOSEST_RELATIVE 0.05

struct moved_value {
    double size, moved;
};

// instruction: OPERATION ['.rn'] ['.ftz'] ('.f32' | '.f64') blank. `size` is that of all before the last two
// parts.
static bool rounds_to_nearest(const char *word, size_t *operation_size, size_t *size)
{
    static const char *const operations[] = {"add", "sub", "mul", "fma", "div", "sqrt", "rcp"};
    *operation_size = strcspn(word, ". \t\n");
    *size = *operation_size + (starts_with(word + *operation_size, ".rn.") ? strlen(".rn") : 0);
    const char *type = word + *size + (starts_with(word + *size, ".ftz.") ? strlen(".ftz") : 0);
    if (!starts_with(type, ".f32 ") && !starts_with(type, ".f64 "))
        return false;
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (bytes_equal(bytes_of(operations[i]), (struct bytes){word, *operation_size}))
            return true;
    return false;
}

struct program rounding_apply(struct arena *arena, const struct program *program, enum rounding_way rounding)
{
    struct program rounded = *program;
    rounded.ptx = ARENA_ARRAY(arena, struct bytes, program->ptx_count);
    for (size_t i = 0; i < program->ptx_count; i++) {
        struct buffer text = {0};
        for (struct bytes rest = program->ptx[i], line; bytes_next_line(&rest, &line);) {
            size_t start = strspn(line.data, " \t"), operation_size, size, copied = 0;
            if (rounds_to_nearest(line.data + start, &operation_size, &size)) {
                buffer_add(&text, line.data, start + operation_size);
                buffer_add_string(&text, rounding == ROUNDING_UP ? ".rp" : ".rm");
                copied = start + size;
            }
            buffer_add(&text, line.data + copied, line.size - copied);
            buffer_add_char(&text, '\n');
        }
        rounded.ptx[i] = buffer_take(&text, arena);
    }
    return rounded;
}

bool rounding_misses_some(const struct program *program)
{
    static const char *const marks[] = {".approx.", ".full.", ".f16",     ".bf16",   ".tf32",
                                        "mma.",     "tex.",   ".add.f32", ".add.f64"};
    for (size_t i = 0; i < program->ptx_count; i++)
        for (size_t k = 0; k < COUNT_OF(marks); k++)
            if (memmem(program->ptx[i].data, program->ptx[i].size, marks[k], strlen(marks[k])))
                return true;
    return false;
}

void spread_add(struct arena *arena, struct value_spread *spread, double value, double moved)
{
    if (isfinite(value) && isfinite(moved))
        *ARENA_PUSH(arena, spread->items, spread->count) = (struct moved_value){fabs(value), moved};
}

bool spread_is_exact(const struct value_spread *spread)
{
    for (size_t i = 0; i < spread->count; i++)
        if (spread->items[i].moved > 0)
            return false;
    return true;
}

static int compare_sizes(const void *a, const void *b)
{
    double left = ((const struct moved_value *)a)->size, right = ((const struct moved_value *)b)->size;
    return (left > right) - (left < right);
}

// The upper quartile of those that are not zero, which a few huge ones do not move.
static struct moved_value typical_value(struct value_spread *spread)
{
    size_t zeros = 0;
    if (spread->count)
        qsort(spread->items, spread->count, sizeof *spread->items, compare_sizes);
    while (zeros < spread->count && spread->items[zeros].size == 0)
        zeros++;
    return zeros < spread->count ? spread->items[zeros + (spread->count - zeros) * 3 / 4]
                                 : (struct moved_value){0};
}

// Up to one digit, for the rubric's reader.
static double rounded_up(double value)
{
    double unit = value > 0 ? pow(10, floor(log10(value))) : 1;
    return ceil(value / unit - 1e-9) * unit;
}

// Rounding in one direction adds up over a thread's operations, where on random data errors grow with their
// root.
static double margin_for(const struct arithmetic *arithmetic)
{
    return fmin(4, fmax(arithmetic->is_random ? 0.1 : 1, 16 / sqrt(arithmetic->depth)));
}

struct tolerance spread_tolerance(struct value_spread *spread, const struct arithmetic *arithmetic)
{
    double last_place = ldexp(1, 1 - arithmetic->precision), margin = margin_for(arithmetic);
    struct moved_value typical = typical_value(spread);
    if (arithmetic->is_measured && spread_is_exact(spread))
        return (struct tolerance){true, arithmetic->is_random ? 0 : rounded_up(last_place * typical.size),
                                  rounded_up(EXACT_ERROR * last_place)};
    // An answer may add in one long row what the solution adds as a tree.
    double places =
        fmax(arithmetic->has_functions ? FUNCTION_ERROR : FORMULA_ERROR, 2 * sqrt(arithmetic->terms));
    double relative = fmin(places * last_place, LOOSEST_RELATIVE), absolute = relative * typical.size;
    // More than this is cancellation, which does not shrink with the value.
    if (typical.size > 0)
        relative =
            fmax(relative, fmin(margin * typical.moved / typical.size, FUNCTION_ERROR * ldexp(1, -23)));
    for (size_t i = 0; i < spread->count; i++)
        absolute = fmax(absolute, margin * spread->items[i].moved - relative * spread->items[i].size);
    return (struct tolerance){true, rounded_up(absolute), rounded_up(relative)};
}

struct tolerance tolerance_join(struct tolerance a, struct tolerance b)
{
    return (struct tolerance){a.given || b.given, fmax(a.absolute, b.absolute), fmax(a.relative, b.relative)};
}
